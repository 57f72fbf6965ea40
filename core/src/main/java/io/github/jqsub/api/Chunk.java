package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.Optional;

/**
 * One kind of piece in a mixed request: {@code count} pieces, each of which lies within one node.
 *
 * @param count how many such pieces
 * @param cpus CPUs in each
 * @param tasks MPI ranks in each
 * @param memory memory in each, if stated
 * @param gpus GPUs in each
 */
public record Chunk(int count, int cpus, int tasks, Optional<Memory> memory, int gpus) {
    /** Checks the numbers. */
    public Chunk {
        Checks.positive("chunk count", count);
        Checks.positive("chunk CPUs", cpus);
        Checks.positive("chunk tasks", tasks);
        checkArgument(tasks <= cpus, "chunk tasks must not exceed its %s CPUs, got %s", cpus, tasks);
        checkArgument(gpus >= 0, "chunk GPUs must not be negative, got %s", gpus);
    }

    /** Returns {@code count} pieces of {@code cpus} CPUs, with one rank on each CPU. */
    public static Chunk of(int count, int cpus) {
        return new Chunk(count, cpus, cpus, Optional.empty(), 0);
    }

    /** Returns a copy with this many ranks in each piece. */
    public Chunk withTasks(int tasks) {
        return new Chunk(count, cpus, tasks, memory, gpus);
    }

    /** Returns a copy with this much memory in each piece. */
    public Chunk withMemory(Memory memory) {
        return new Chunk(count, cpus, tasks, Optional.of(memory), gpus);
    }

    /** Returns a copy with this many GPUs in each piece. */
    public Chunk withGpus(int gpus) {
        return new Chunk(count, cpus, tasks, memory, gpus);
    }
}
