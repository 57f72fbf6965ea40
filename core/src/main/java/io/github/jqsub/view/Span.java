package io.github.jqsub.view;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * One attempt's wait and run, in milliseconds of the epoch. The times come from several machines' clocks, and are
 * moved so that they are in order. An attempt that never started has a run of no length.
 */
record Span(long submitted, long started, long ended, boolean ran, Outcome outcome) {
    /** Returns the span; empty if no time is known. */
    static Optional<Span> of(JobResult result) {
        return result.startTime()
                .or(result::endTime)
                .or(result.usage()::submitTime)
                .map(Instant::toEpochMilli)
                .map(start -> new Span(
                        Math.min(
                                start,
                                result.usage()
                                        .submitTime()
                                        .map(Instant::toEpochMilli)
                                        .orElse(start)),
                        start,
                        Math.max(
                                start,
                                result.endTime().map(Instant::toEpochMilli).orElse(start)),
                        result.startTime().isPresent(),
                        result.outcome()));
    }

    @Override
    public String toString() {
        return Words.of(outcome) + ", waited " + Words.of(Duration.ofMillis(started - submitted))
                + (ran ? ", ran " + Words.of(Duration.ofMillis(ended - started)) : "");
    }
}
