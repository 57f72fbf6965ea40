package io.github.jqsub.slurm;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The limits of a QOS or an association that one job can pass all by itself.
 *
 * @param wallTime the limit on running time
 * @param amounts the limits on resources by kind and resource, as in {@code MaxTRESPU cpu}, with memory in MiB
 */
record Limits(Optional<Duration> wallTime, Map<String, Long> amounts) {
    static final Limits NONE = new Limits(Optional.empty(), Map.of());

    /** Of two limits of one kind Slurm takes the one that ranks first, even if it is the wider. */
    Limits over(Limits outranked) {
        Map<String, Long> all = new HashMap<>(outranked.amounts);
        all.putAll(amounts);
        return new Limits(wallTime.or(outranked::wallTime), all);
    }

    Optional<Long> most(String resource) {
        return amounts.entrySet().stream()
                .filter(limit -> limit.getKey().endsWith(" " + resource))
                .map(Map.Entry::getValue)
                .min(Comparator.naturalOrder());
    }
}
