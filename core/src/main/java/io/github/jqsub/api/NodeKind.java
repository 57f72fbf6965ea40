package io.github.jqsub.api;

import com.google.common.collect.ImmutableMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Nodes of one size.
 *
 * @param count how many there are
 * @param cpus CPUs of each
 * @param memory memory of each; empty if unknown
 * @param gpus GPUs of each, by type; an unnamed type is the empty string
 */
public record NodeKind(int count, int cpus, Optional<Memory> memory, Map<String, Integer> gpus) {
    /** Checks the numbers. */
    public NodeKind {
        Checks.positive("node count", count);
        Checks.positive("CPUs per node", cpus);
        gpus = ImmutableMap.copyOf(gpus);
    }

    /** Returns nodes without GPUs. */
    public static NodeKind of(int count, int cpus, Memory memory) {
        return new NodeKind(count, cpus, Optional.of(memory), Map.of());
    }

    /** Returns a copy that also has {@code gpus} GPUs of a type in each node. */
    public NodeKind withGpus(int gpus, String type) {
        Map<String, Integer> all = new LinkedHashMap<>(this.gpus);
        all.merge(type, Checks.positive("GPUs per node", gpus), Integer::sum);
        return new NodeKind(count, cpus, memory, all);
    }
}
