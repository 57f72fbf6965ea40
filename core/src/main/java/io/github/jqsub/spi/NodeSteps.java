package io.github.jqsub.spi;

/**
 * What the wrapper, the script around each job's program, must do on the node for one dialect. The texts are POSIX
 * shell, in which no line starts with {@code #}, and an empty one does nothing.
 *
 * @param epilogue lines that run after the program and before its end is recorded. They may change the exit code in
 *     {@code $jq_code}, and read the start in seconds since 1970 in {@code $jq_began} and the name of the file with the error
 *     output in {@code $jq_err}, of which {@code $jq_err_before} bytes are from earlier runs. They work on the notes, from which the outcome is judged, with {@code jq_noted WORD},
 *     {@code jq_note WORD} and {@code jq_forget WORD}. A note is the name of a signal that the wrapper got, or {@code
 *     OOM} if a part of the job was killed for memory, {@code PREEMPTED} if the job was being preempted, or {@code ASK}
 *     if only the scheduler can say whether the exit code counts. The note {@code CANCELLED} says that a user has certainly cancelled the job, so that no attempt follows.
 * @param secondsLeft a command that prints the seconds until the job's time limit, or nothing if it cannot tell. It
 *     runs when a time warning seems due, which then follows a limit that was extended.
 * @param forwardedSignal the name or number of a signal that a directive has the scheduler send to the job's shell, and that the
 *     wrapper must pass on to the program; or empty
 * @param ownScript lines for a script on its own scheduler, which run once its files are named and before they are opened. They may
 *     name a file anew with {@code jq_log out WORD}, {@code jq_log err WORD} or {@code jq_path in WORD}, and define {@code
 *     jq_no_folder}, which is called with the missing folder of a log and by default makes it; {@code jq_needs_folder} fails the
 *     job instead. {@code $jq_script} is the script's file, and an exported {@code JQSUB_SHELL} replaces its interpreter.
 */
public record NodeSteps(String epilogue, String secondsLeft, String forwardedSignal, String ownScript) {
    /** No steps. */
    public static final NodeSteps NONE = new NodeSteps("", "", "");

    /** Makes steps that are the same for a script as for any job. */
    public NodeSteps(String epilogue, String secondsLeft, String forwardedSignal) {
        this(epilogue, secondsLeft, forwardedSignal, "");
    }

    /** Returns a copy for a script on its own scheduler, with more lines for before and after its run. */
    public NodeSteps forScript(String before, String after) {
        return new NodeSteps(epilogue + "\n" + after, secondsLeft, forwardedSignal, ownScript + "\n" + before);
    }
}
