package io.github.jqsub.api;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * When and where a job ran and what it used, as far as that is known.
 *
 * @param submitTime when it was handed to the scheduler
 * @param startTime when it started; empty if it never did
 * @param endTime when it ended
 * @param hosts the nodes, or at least the first of them
 * @param cpuTime processor time, all processes together
 * @param peakMemory the most memory in use at once
 */
public record Usage(
        Optional<Instant> submitTime,
        Optional<Instant> startTime,
        Optional<Instant> endTime,
        List<String> hosts,
        Optional<Duration> cpuTime,
        Optional<Memory> peakMemory) {
    /** Nothing is known. */
    public static final Usage UNKNOWN = new Usage(
            Optional.empty(), Optional.empty(), Optional.empty(), List.of(), Optional.empty(), Optional.empty());

    /** Copies the hosts. */
    public Usage {
        hosts = List.copyOf(hosts);
    }

    /** Returns these figures, with the gaps filled from {@code other}. */
    public Usage or(Usage other) {
        return new Usage(
                submitTime.or(other::submitTime),
                startTime.or(other::startTime),
                endTime.or(other::endTime),
                hosts.isEmpty() ? other.hosts : hosts,
                cpuTime.or(other::cpuTime),
                peakMemory.or(other::peakMemory));
    }
}
