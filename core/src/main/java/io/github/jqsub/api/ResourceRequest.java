package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.math.IntMath;
import io.github.jqsub.format.Times;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a job needs. Immutable, and checked when made: a bad value throws {@link IllegalArgumentException}. What is not
 * stated is left to the site. For an array, the request is each task's.
 */
public final class ResourceRequest {
    /** How the CPUs are asked for. */
    public enum Shape {
        /** One process on one node, with one or more threads. */
        SINGLE,
        /** MPI ranks, each with one or more threads. */
        MPI,
        /** Whole nodes of whatever size. The command runs once, on the first. */
        WHOLE_NODES,
        /** MPI ranks on pieces of several kinds. */
        CHUNKS
    }

    /** What an amount of memory is counted for. */
    public enum MemoryScope {
        /** The whole job. */
        JOB,
        /** Each node. */
        NODE,
        /** Each CPU. */
        CPU
    }

    private static final Pattern GPU_TYPE = Pattern.compile("[A-Za-z0-9][\\w.+-]*");
    private static final ResourceRequest SERIAL = new ResourceRequest(new Fields());

    private final Fields f;

    /** Planning looks a request up once for each job that shares it. */
    private int hash;

    /** Written only before it is handed to the constructor. Zero stands for a count that was not stated. */
    private static final class Fields {
        Shape shape = Shape.SINGLE;
        int tasks = 1;
        int threads = 1;
        int tasksPerNode;
        int minNodes;
        int maxNodes;
        boolean exclusive;
        ImmutableList<Chunk> chunks = ImmutableList.of();

        @Nullable
        Memory memory;

        MemoryScope scope = MemoryScope.JOB;

        @Nullable
        Duration wallTime;

        @Nullable
        Duration cpuTime;

        int gpus;

        @Nullable
        String gpuType;

        Fields() {}

        Fields(Fields from) {
            shape = from.shape;
            tasks = from.tasks;
            threads = from.threads;
            tasksPerNode = from.tasksPerNode;
            minNodes = from.minNodes;
            maxNodes = from.maxNodes;
            exclusive = from.exclusive;
            chunks = from.chunks;
            memory = from.memory;
            scope = from.scope;
            wallTime = from.wallTime;
            cpuTime = from.cpuTime;
            gpus = from.gpus;
            gpuType = from.gpuType;
        }

        @Nullable
        Object[] values() {
            return new @Nullable Object[] {
                shape,
                tasks,
                threads,
                tasksPerNode,
                minNodes,
                maxNodes,
                exclusive,
                chunks,
                memory,
                scope,
                wallTime,
                cpuTime,
                gpus,
                gpuType
            };
        }
    }

    private ResourceRequest(Fields fields) {
        f = fields;
        checkArgument(
                (long) f.tasks * f.threads <= Integer.MAX_VALUE,
                "too many CPUs: %s tasks of %s threads",
                f.tasks,
                f.threads);
        checkArgument(f.minNodes <= f.tasks, "nodes must not exceed the %s tasks, got %s", f.tasks, f.minNodes);
        checkArgument(
                f.tasksPerNode == 0 || f.maxNodes == 0 || (long) f.tasksPerNode * f.maxNodes >= f.tasks,
                "%s tasks do not fit on %s nodes at %s tasks per node",
                f.tasks,
                f.maxNodes,
                f.tasksPerNode);
    }

    private ResourceRequest with(Consumer<Fields> change) {
        Fields copy = new Fields(f);
        change.accept(copy);
        return new ResourceRequest(copy);
    }

    /** Returns a request for one CPU. */
    public static ResourceRequest serial() {
        return SERIAL;
    }

    /** Returns a request for one process with this many CPUs on one node. */
    public static ResourceRequest threads(int threads) {
        return SERIAL.with(f -> f.threads = Checks.positive("threads", threads));
    }

    /** Returns a request for this many MPI ranks of one CPU each, on any nodes. */
    public static ResourceRequest mpi(int tasks) {
        return hybrid(tasks, 1);
    }

    /** Returns a request for MPI ranks with several CPUs each. */
    public static ResourceRequest hybrid(int tasks, int threadsPerTask) {
        return SERIAL.with(f -> {
            f.shape = Shape.MPI;
            f.tasks = Checks.positive("tasks", tasks);
            f.threads = Checks.positive("threads per task", threadsPerTask);
        });
    }

    /** Returns a request for nodes that no other job shares, whatever their size. */
    public static ResourceRequest wholeNodes(int nodes) {
        return SERIAL.with(f -> {
            f.shape = Shape.WHOLE_NODES;
            f.tasks = Checks.positive("nodes", nodes);
            f.minNodes = nodes;
            f.maxNodes = nodes;
            f.exclusive = true;
        });
    }

    /** Returns a request for pieces of several kinds, such as one large node and eight small ones. */
    public static ResourceRequest chunks(Chunk... chunks) {
        checkArgument(chunks.length > 0, "chunks must not be empty");
        long cpus = Arrays.stream(chunks)
                .mapToLong(c -> (long) c.count() * c.cpus())
                .sum();
        checkArgument(cpus <= Integer.MAX_VALUE, "too many CPUs: %s", cpus);
        long gpus = Arrays.stream(chunks)
                .mapToLong(c -> (long) c.count() * c.gpus())
                .sum();
        checkArgument(gpus <= Integer.MAX_VALUE, "too many GPUs: %s", gpus);
        return SERIAL.with(f -> {
            f.shape = Shape.CHUNKS;
            f.chunks = ImmutableList.copyOf(chunks);
            f.tasks = f.chunks.stream().mapToInt(c -> c.count() * c.tasks()).sum();
        });
    }

    /** Returns a copy with at most this many ranks on each node. Whole nodes become an MPI job that fills them so. */
    public ResourceRequest withTasksPerNode(int tasksPerNode) {
        Checks.positive("tasks per node", tasksPerNode);
        checkArgument(
                f.shape == Shape.MPI || f.shape == Shape.WHOLE_NODES,
                "tasks per node (%s) needs mpi, hybrid or wholeNodes, not %s",
                tasksPerNode,
                this);
        return with(f -> {
            if (f.shape == Shape.WHOLE_NODES) {
                checkArgument(
                        (long) f.tasks * tasksPerNode <= Integer.MAX_VALUE,
                        "too many CPUs: %s nodes of %s tasks",
                        f.tasks,
                        tasksPerNode);
                f.tasks *= tasksPerNode;
                f.shape = Shape.MPI;
            }
            f.tasksPerNode = tasksPerNode;
        });
    }

    /** Returns a copy whose ranks are spread over exactly this many nodes. */
    public ResourceRequest withNodes(int nodes) {
        return withNodes(nodes, nodes);
    }

    /** Returns a copy whose ranks are spread over {@code min} to {@code max} nodes. */
    public ResourceRequest withNodes(int min, int max) {
        checkArgument(min > 0 && min <= max, "nodes must have 0 < min <= max, got %s-%s", min, max);
        checkArgument(f.shape == Shape.MPI, "nodes (%s-%s) needs mpi or hybrid, not %s", min, max, this);
        return with(f -> {
            f.minNodes = min;
            f.maxNodes = max;
        });
    }

    /** Returns a copy whose nodes no other job shares. */
    public ResourceRequest withExclusiveNodes() {
        return with(f -> f.exclusive = true);
    }

    /** Returns a copy with this much memory for the whole job, in place of any earlier amount. */
    public ResourceRequest withMemory(Memory memory) {
        return withMemory(memory, MemoryScope.JOB);
    }

    /** Returns a copy with this much memory on each node, in place of any earlier amount. */
    public ResourceRequest withMemoryPerNode(Memory memory) {
        return withMemory(memory, MemoryScope.NODE);
    }

    /** Returns a copy with this much memory for each CPU, in place of any earlier amount. */
    public ResourceRequest withMemoryPerCpu(Memory memory) {
        return withMemory(memory, MemoryScope.CPU);
    }

    /** Returns a copy with this much memory for each {@code scope}, in place of any earlier amount. */
    public ResourceRequest withMemory(Memory memory, MemoryScope scope) {
        requireNonNull(memory, "memory");
        checkArgument(
                f.chunks.stream().allMatch(c -> c.memory().isEmpty()),
                "memory (%s) is already stated by the chunks",
                memory);
        return with(f -> {
            f.memory = memory;
            f.scope = requireNonNull(scope, "scope");
        });
    }

    /** Returns a copy that is ended after running this long. Schedulers round it up, Slurm to whole minutes. */
    public ResourceRequest withWallTime(Duration wallTime) {
        return with(f -> f.wallTime = Checks.positive("wall time", wallTime));
    }

    /** Returns a copy that may use this much processor time <em>for each of its CPUs</em>. */
    public ResourceRequest withCpuTime(Duration cpuTime) {
        return with(f -> f.cpuTime = Checks.positive("CPU time", cpuTime));
    }

    /** Returns a copy with this many GPUs of any type for the whole job; 0 for none. */
    public ResourceRequest withGpus(int gpus) {
        checkArgument(gpus >= 0, "GPUs must not be negative, got %s", gpus);
        checkArgument(f.shape != Shape.CHUNKS || gpus == 0, "GPUs (%s) of a mixed request belong in its chunks", gpus);
        return with(f -> {
            f.gpus = gpus;
            f.gpuType = null;
        });
    }

    /** Returns a copy with this many GPUs for the whole job, of a type as the site names it, such as {@code a100}. */
    public ResourceRequest withGpus(int gpus, String type) {
        Checks.matching("GPU type", type, GPU_TYPE, "must be letters, digits and . _ + -");
        return withGpus(Checks.positive("GPUs", gpus)).with(f -> f.gpuType = type);
    }

    /** Returns how the CPUs were asked for. */
    public Shape shape() {
        return f.shape;
    }

    /** Returns whether the command is started as MPI ranks. */
    public boolean isMpi() {
        return f.shape == Shape.MPI || f.shape == Shape.CHUNKS;
    }

    /** Returns the number of ranks: 1 for a single process, and one for each node of {@link #wholeNodes}. */
    public int tasks() {
        return f.tasks;
    }

    /** Returns the CPUs of each task; 1 for whole nodes and chunks. */
    public int threadsPerTask() {
        return f.threads;
    }

    /** Returns the most ranks on a node, if stated. */
    public OptionalInt tasksPerNode() {
        return stated(f.tasksPerNode);
    }

    /** Returns the fewest nodes, if stated. */
    public OptionalInt minNodes() {
        return stated(f.minNodes);
    }

    /** Returns the most nodes, if stated. */
    public OptionalInt maxNodes() {
        return stated(f.maxNodes);
    }

    /** Returns the number of nodes where the request settles it, and empty where the scheduler is free. */
    public OptionalInt nodes() {
        if (f.tasks == 1) {
            return OptionalInt.of(1);
        }
        if (f.minNodes > 0) {
            return f.minNodes == f.maxNodes ? OptionalInt.of(f.minNodes) : OptionalInt.empty();
        }
        return stated(f.tasksPerNode == 0 ? 0 : IntMath.divide(f.tasks, f.tasksPerNode, RoundingMode.CEILING));
    }

    /** Returns whether no other job may share the nodes. */
    public boolean isExclusive() {
        return f.exclusive;
    }

    /** Returns the pieces of a mixed request; empty for every other shape. */
    public List<Chunk> chunkList() {
        return f.chunks;
    }

    /** Returns the CPUs of the whole job; empty for whole nodes of unknown size. */
    public OptionalInt totalCpus() {
        return switch (f.shape) {
            case WHOLE_NODES -> OptionalInt.empty();
            case CHUNKS ->
                OptionalInt.of(
                        f.chunks.stream().mapToInt(c -> c.count() * c.cpus()).sum());
            case SINGLE, MPI -> OptionalInt.of(f.tasks * f.threads);
        };
    }

    /** Returns the memory as it was stated; {@link #memoryScope} says what for. */
    public Optional<Memory> memory() {
        return Optional.ofNullable(f.memory);
    }

    /** Returns what {@link #memory} is counted for. */
    public MemoryScope memoryScope() {
        return f.scope;
    }

    /** Returns the memory of the whole job; empty if none was stated or it depends on the nodes that the job gets. */
    public Optional<Memory> totalMemory() {
        if (f.memory == null) {
            long mib = 0;
            for (Chunk chunk : f.chunks) {
                mib += chunk.memory()
                        .map(each -> each.times(chunk.count()).toMib())
                        .orElse(0L);
            }
            return mib == 0 ? Optional.empty() : Optional.of(Memory.mib(mib));
        }
        OptionalInt count = switch (f.scope) {
            case JOB -> OptionalInt.of(1);
            case NODE -> nodes();
            case CPU -> totalCpus();
        };
        return count.isPresent() ? Optional.of(f.memory.times(count.getAsInt())) : Optional.empty();
    }

    /** Returns the memory of each CPU, rounded up; empty if it cannot be worked out. */
    public Optional<Memory> memoryPerCpu() {
        return share(MemoryScope.CPU, totalCpus());
    }

    /** Returns the memory of each node if all have the same share, rounded up; empty if it cannot be worked out. */
    public Optional<Memory> memoryPerNode() {
        return share(MemoryScope.NODE, nodes());
    }

    private Optional<Memory> share(MemoryScope scope, OptionalInt parts) {
        if (f.scope == scope) {
            return memory();
        }
        return parts.isEmpty() ? Optional.empty() : totalMemory().map(total -> total.dividedBy(parts.getAsInt()));
    }

    /** Returns the limit on running time, if stated. */
    public Optional<Duration> wallTime() {
        return Optional.ofNullable(f.wallTime);
    }

    /** Returns the limit on processor time for each CPU, if stated. */
    public Optional<Duration> cpuTime() {
        return Optional.ofNullable(f.cpuTime);
    }

    /** Returns the GPUs of the whole job, those of its chunks included. */
    public int gpus() {
        int gpus = f.gpus;
        for (Chunk chunk : f.chunks) {
            gpus += chunk.count() * chunk.gpus();
        }
        return gpus;
    }

    /** Returns the type of GPU, if stated. */
    public Optional<String> gpuType() {
        return Optional.ofNullable(f.gpuType);
    }

    private static OptionalInt stated(int count) {
        return count == 0 ? OptionalInt.empty() : OptionalInt.of(count);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof ResourceRequest that && Arrays.equals(f.values(), that.f.values()));
    }

    @Override
    public int hashCode() {
        if (hash == 0) {
            hash = Arrays.hashCode(f.values());
        }
        return hash;
    }

    /** Returns the request in words, such as {@code 16 threads, 32 GiB, wall time 04:00:00}. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ");
        text.add(
                switch (f.shape) {
                    case SINGLE -> f.threads == 1 ? "1 CPU" : f.threads + " threads";
                    case MPI -> f.tasks + " MPI tasks" + (f.threads == 1 ? "" : " of " + f.threads + " threads");
                    case WHOLE_NODES -> f.tasks + (f.tasks == 1 ? " whole node" : " whole nodes");
                    case CHUNKS ->
                        f.chunks.stream()
                                .map(c -> c.count() + " x (" + c.cpus() + " CPUs"
                                        + c.memory().map(m -> ", " + m).orElse("") + ")")
                                .collect(Collectors.joining(" + "));
                });
        tasksPerNode().ifPresent(n -> text.add(n + " per node"));
        if (f.shape != Shape.WHOLE_NODES) {
            minNodes().ifPresent(n -> text.add((n == f.maxNodes ? "" : n + "-") + f.maxNodes + " nodes"));
            if (f.exclusive) {
                text.add("exclusive");
            }
        }
        memory().ifPresent(m -> text.add(m
                + switch (f.scope) {
                    case JOB -> "";
                    case NODE -> " per node";
                    case CPU -> " per CPU";
                }));
        if (gpus() > 0) {
            text.add(gpus() + gpuType().map(type -> " " + type).orElse("") + (gpus() == 1 ? " GPU" : " GPUs"));
        }
        wallTime().ifPresent(time -> text.add("wall time " + Times.clock(time)));
        cpuTime().ifPresent(time -> text.add("CPU time " + Times.clock(time)));
        return text.toString();
    }
}
