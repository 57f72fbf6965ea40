package io.github.jqsub.lsf;

import com.google.common.collect.Streams;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What LSF's reasons for ending a job mean, such as {@code TERM_OWNER: job killed by owner}. */
final class Endings {
    private static final Pattern REASON = Pattern.compile("TERM_([A-Z_]+):");

    private Endings() {}

    /** Marks a row as ended. It gets no outcome if it may be on its way back into the queue, or if the reason has no keyword. */
    static void set(Observation.Builder row, boolean isDone, String reason) {
        boolean isOpen = !reason.isEmpty() && (!reason.startsWith("TERM_") || reason.matches("TERM_RE(QUEUE|RUN).*"));
        if (isOpen && !isDone) {
            row.state(JobState.ENDED);
        } else {
            row.ended(imposed(reason).orElse(isDone ? Outcome.SUCCEEDED : Outcome.FAILED));
        }
    }

    /** The report in a job's log repeats its script, so only the start of a line counts. */
    static Optional<Outcome> inLog(String tail) {
        return Streams.findLast(tail.lines().flatMap(line -> imposed(line).stream()));
    }

    private static Optional<Outcome> imposed(String reason) {
        Matcher keyword = REASON.matcher(reason);
        return Optional.ofNullable(
                switch (keyword.lookingAt() ? keyword.group(1) : "") {
                    case "OWNER", "ADMIN", "FORCE_OWNER", "FORCE_ADMIN", "BUCKET_KILL" -> Outcome.CANCELLED;
                    case "RUNLIMIT", "CPULIMIT", "DEADLINE", "WINDOW" -> Outcome.TIMED_OUT;
                    case "MEMLIMIT", "SWAP" -> Outcome.OUT_OF_MEMORY;
                    case "PREEMPT" -> Outcome.PREEMPTED;
                    case "ZOMBIE", "REMOVE_HUNG_JOB" -> Outcome.NODE_FAILED;
                    case "ORPHAN_SYSTEM" -> Outcome.DEPENDENCY_FAILED;
                    default -> null;
                });
    }
}
