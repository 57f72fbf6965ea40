package io.github.jqsub.engine.state;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** Makes the results of attempts. */
public final class Results {
    private static final int TAIL_LINES = 10;

    private Results() {}

    /** Under the lock: returns the result of a job's current attempt, with what its record and the scheduler say it used. */
    static JobResult of(TrackedJob job, Verdict.End end, String details, Instant now) {
        Usage usage = job.evidence().record().usage();
        Observation seen = job.evidence().seen();
        if (seen != null
                && (job.isForeign()
                        || usage.startTime().isPresent()
                        || end.exitCode().isPresent())) {
            // The scheduler counts all the job's nodes and processes; the record has the finer clock.
            usage = new Usage(
                            Optional.empty(),
                            usage.startTime(),
                            usage.endTime(),
                            seen.usage().hosts(),
                            Optional.empty(),
                            Optional.empty())
                    .or(usage)
                    .or(seen.hasEnded() ? seen.usage() : Usage.UNKNOWN);
        }
        Optional<Instant> submitted =
                Optional.ofNullable(job.isForeign() ? null : job.nativeJob()).map(NativeJob::time);
        // The journal keeps milliseconds, and a result must read the same after attaching.
        usage = usage.or(new Usage(
                submitted.map(time -> time.truncatedTo(ChronoUnit.MILLIS)),
                Optional.empty(),
                Optional.of(now.truncatedTo(ChronoUnit.MILLIS)),
                List.of(),
                Optional.empty(),
                Optional.empty()));
        return of(job, end.because(end.cause() + details), usage);
    }

    /** Returns the result of a job's current attempt. */
    public static JobResult of(TrackedJob job, Verdict.End end, Usage usage) {
        return new JobResult(
                job.id(),
                job.specIfOwn().flatMap(JobSpec::name),
                job.attempt(),
                end.outcome(),
                end.exitCode(),
                end.signal(),
                end.cause(),
                usage);
    }

    static Verdict.End verdictOf(JobResult result) {
        return new Verdict.End(result.outcome(), result.exitCode(), result.signal(), result.explanation());
    }

    /** Returns the last lines of a file as an explanation quotes them; nothing if there are none. */
    public static String quote(String source, String tail) {
        List<String> lines = tail.stripTrailing().lines().toList();
        return lines.isEmpty()
                ? ""
                : "\n" + source + " ends:\n    "
                        + String.join("\n    ", lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size()));
    }
}
