package io.github.jqsub.slurm;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Turns Slurm's states and reasons into jqsub's. A word that is not known here ends nothing. */
final class States {
    private static final Pattern HELD =
            Pattern.compile("JobHeld\\w+|JobHoldMaxRequeue|.*requeued.held|.*in.held.state");

    /** Holds that the job's owner did not ask for. */
    private static final Pattern HELD_BY_OTHERS = Pattern.compile("JobHeldAdmin|JobHoldMaxRequeue|.*requeued.held");

    /** Other reasons that no amount of waiting removes. */
    private static final Pattern NEVER = Pattern.compile(
            "Partition(?:TimeLimit|NodeLimit|Config)|DependencyNeverSatisfied|BadConstraints|MaxMemPerLimit"
                    + "|(?:Account|QOS)NotAllowed|(?:QOS|Assoc)Max\\w+Per(?:Job|Node)(?:Limit)?|QOSMin\\w+"
                    + "|Job's (?:QOS|account) not (?:permitted|known).*|ReservationDeleted");

    /** A row for several tasks lists all their reasons. A sentence may hold commas of its own. */
    private static final Splitter REASONS = Splitter.onPattern(",(?=[A-Z]|launch|job)(?![^(]*\\))");

    /** What the job's log says when Slurm, which polls memory, kills the script or one of its steps. */
    static final String OVER_MEMORY = "error: Exceeded job memory limit";

    private static final Pattern CGROUP_KILL = Pattern.compile("error: Detected \\d+ oom.kill event");
    private static final Pattern CANCEL =
            Pattern.compile("\\*\\*\\* JOB \\S+ ON \\S+ CANCELLED AT \\S+ (?:DUE to SIGNAL Terminated )?\\*\\*\\*");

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
            case "PENDING", "EXPEDITING", "REQUEUED", "REQUEUE_FED" -> waiting(row, reason, partition);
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

    /** A row whose tasks differ gets no state. A job that waits in several partitions shows the reason of just one. */
    private static void waiting(Observation.Builder row, String reason, String partition) {
        List<String> reasons = REASONS.splitToList(reason);
        long held = reasons.stream().filter(HELD.asMatchPredicate()).count();
        if (held == 0 || held == reasons.size()) {
            row.state(held == 0 ? JobState.PENDING : JobState.HELD);
        }
        row.reason(reason);
        if (reasons.stream()
                .allMatch(each -> HELD_BY_OTHERS.matcher(each).matches()
                        || (!partition.contains(",") && NEVER.matcher(each).matches()))) {
            row.stuck();
        }
    }

    /**
     * Reads the job's log, which alone tells of a kill by polled memory and outlasts Slurm's memory of the job. Ends
     * after which Slurm requeues are left out, since their lines may be those of an earlier run.
     *
     * <p>A kill by polled memory is logged as a cancel too. A cgroup's kill is not, so there a cancel was someone's wish.
     */
    static Optional<Outcome> inLog(String tail) {
        if (tail.contains(OVER_MEMORY)
                || (CGROUP_KILL.matcher(tail).find() && !CANCEL.matcher(tail).find())) {
            return Optional.of(Outcome.OUT_OF_MEMORY);
        }
        return tail.contains("DUE TO TIME LIMIT ***") ? Optional.of(Outcome.TIMED_OUT) : Optional.empty();
    }

    /** Notes how the script ended. A job that Slurm ended can show an exit code of 0, which means nothing. */
    static void exit(Observation.Builder row, String state, Fields.Exit exit) {
        if (wasSignalled(exit)) {
            row.signal(exit.signal());
        } else if (exit.signal() == 0 && (state.equals("COMPLETED") || (exit.code() > 0 && state.equals("FAILED")))) {
            row.exitCode(exit.code());
        }
    }

    static boolean wasSignalled(Fields.Exit exit) {
        return exit.signal() > 0 && exit.signal() <= LAST_SIGNAL;
    }
}
