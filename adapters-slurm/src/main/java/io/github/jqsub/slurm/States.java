package io.github.jqsub.slurm;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import java.util.Optional;
import java.util.regex.Pattern;

/** Turns Slurm's states and reasons into jqsub's. A word that is not known here ends nothing. */
final class States {
    private static final Pattern HELD =
            Pattern.compile("JobHeld\\w+|JobHoldMaxRequeue|.*requeued.held|.*in.held.state");

    /** Reasons that no amount of waiting removes. */
    private static final Pattern NEVER = Pattern.compile(
            "Partition(?:TimeLimit|NodeLimit|Config)|DependencyNeverSatisfied|BadConstraints|MaxMemPerLimit"
                    + "|(?:Account|QOS)NotAllowed|(?:QOS|Assoc)Max\\w+Per(?:Job|Node)(?:Limit)?|QOSMin\\w+"
                    + "|JobHoldMaxRequeue|.*requeued.held");

    /** What the job's log says when Slurm, which polls memory, kills the script or one of its steps. */
    static final String OVER_MEMORY = "error: Exceeded job memory limit";

    private static final Pattern MEMORY_KILL = Pattern.compile(OVER_MEMORY + "|error: Detected \\d+ oom.kill event");

    /** Slurm puts numbers of its own above this, such as 125 for a lack of memory. */
    private static final int LAST_SIGNAL = 31;

    private States() {}

    /** Returns the state's first word: {@code CANCELLED by 1001} and {@code CANCELLED+} are both {@code CANCELLED}. */
    static String word(String state) {
        int end = CharMatcher.anyOf(" +").indexIn(state);
        return end < 0 ? state : state.substring(0, end);
    }

    static void read(Observation.Builder row, String state, String reason, String partition) {
        switch (word(state)) {
            case "PENDING", "REQUEUED", "REQUEUE_FED" -> waiting(row, reason, partition);
            case "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT" ->
                row.state(JobState.HELD).reason(reason);
            case "RUNNING", "CONFIGURING", "COMPLETING", "RESIZING", "SIGNALING", "STAGE_OUT" ->
                row.state(JobState.RUNNING);
            case "SUSPENDED", "STOPPED" -> row.state(JobState.SUSPENDED);
            case "COMPLETED" -> row.ended(Outcome.SUCCEEDED);
            case "FAILED" -> row.ended(Outcome.FAILED).reason(reason);
            case "CANCELLED" -> {
                // A cancelled job keeps whatever reason it last had for waiting.
                if (reason.equals("DependencyNeverSatisfied")) {
                    row.ended(Outcome.DEPENDENCY_FAILED).reason(reason);
                } else {
                    row.ended(Outcome.CANCELLED);
                }
            }
            case "TIMEOUT", "DEADLINE" -> row.ended(Outcome.TIMED_OUT).reason(reason);
            case "OUT_OF_MEMORY" -> row.ended(Outcome.OUT_OF_MEMORY).reason(reason);
            case "NODE_FAIL", "BOOT_FAIL" -> row.ended(Outcome.NODE_FAILED).reason(reason);
            case "PREEMPTED" -> row.ended(Outcome.PREEMPTED);
            default -> row.reason(reason);
        }
    }

    /** A job that waits in several partitions shows the reason of just one. */
    private static void waiting(Observation.Builder row, String reason, String partition) {
        row.state(HELD.matcher(reason).matches() ? JobState.HELD : JobState.PENDING)
                .reason(reason);
        if (!partition.contains(",") && NEVER.matcher(reason).matches()) {
            row.stuck();
        }
    }

    /**
     * Reads the job's log, which alone tells of a kill by polled memory and outlasts Slurm's memory of the job. Ends
     * after which Slurm requeues are left out, since their lines may be those of an earlier run.
     */
    static Optional<Outcome> inLog(String tail) {
        if (MEMORY_KILL.matcher(tail).find()) {
            return Optional.of(Outcome.OUT_OF_MEMORY);
        }
        return tail.contains("DUE TO TIME LIMIT ***") ? Optional.of(Outcome.TIMED_OUT) : Optional.empty();
    }

    /** Notes how the script ended. A job that Slurm ended can show an exit code of 0, which means nothing. */
    static void exit(Observation.Builder row, String state, int code, int signal) {
        if (signal > 0 && signal <= LAST_SIGNAL) {
            row.signal(signal);
        } else if (state.equals("COMPLETED") || (state.equals("FAILED") && code > 0)) {
            row.exitCode(code);
        }
    }
}
