package io.github.jqsub.api;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How a job ended, and why.
 *
 * @param id the job
 * @param name its name, if it has one
 * @param attempt which run this was, from 1
 * @param outcome how it ended
 * @param exitCode the program's exit code; as in a shell, 128 + n after signal n. Empty if it never ran or left none.
 * @param signal the signal that ended it, as the scheduler reports or an exit code over 128 suggests
 * @param explanation the cause in words; for a failure, followed by the last lines of the error output, or of the
 *     output if there are none, and the paths of the files that hold the two
 * @param usage its times, hosts and consumption
 */
public record JobResult(
        JobId id,
        Optional<String> name,
        int attempt,
        Outcome outcome,
        OptionalInt exitCode,
        OptionalInt signal,
        String explanation,
        Usage usage) {
    /** Returns whether the outcome is {@link Outcome#SUCCEEDED}. */
    public boolean succeeded() {
        return outcome == Outcome.SUCCEEDED;
    }

    /** Returns when the job started; empty if it never did. */
    public Optional<Instant> startTime() {
        return usage.startTime();
    }

    /** Returns when the job ended, where known. */
    public Optional<Instant> endTime() {
        return usage.endTime();
    }

    /** Returns how long the job ran, where known. */
    public Optional<Duration> wallTime() {
        return startTime().flatMap(start -> endTime().map(end -> Duration.between(start, end)));
    }

    /** Returns the job's nodes, or at least the first of them; empty if it never started. */
    public List<String> hosts() {
        return usage.hosts();
    }

    /** Returns the processor time of all the job's processes, where known. */
    public Optional<Duration> cpuTime() {
        return usage.cpuTime();
    }

    /** Returns the most memory in use at once, where known. */
    public Optional<Memory> peakMemory() {
        return usage.peakMemory();
    }

    /** Returns the job, the outcome and the explanation. */
    @Override
    public String toString() {
        return name.map(text -> text + " (" + id + ")").orElse(id.toString()) + " " + outcome
                + (explanation.isEmpty() ? "" : ": " + explanation);
    }
}
