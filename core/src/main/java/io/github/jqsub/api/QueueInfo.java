package io.github.jqsub.api;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.format.Times;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue, partition or class with its limits. Immutable. Limits are inclusive, and one that is empty does not apply. */
public final class QueueInfo {
    /** Who gets a queue. */
    public enum Access {
        /** It is chosen for any job that fits. */
        OPEN,
        /** It is scarce or needs permission, so only a job that names it gets it. */
        ON_REQUEST,
        /** It takes interactive jobs only. */
        INTERACTIVE,
        /** It is disabled, or this user may not use it. */
        CLOSED
    }

    private final Fields f;

    /** Written only before it is handed to the constructor. */
    private static final class Fields implements Cloneable {
        String name = "";
        boolean isDefault;
        boolean wholeNodes;
        Access access = Access.OPEN;

        @Nullable
        Duration maxWallTime;

        @Nullable
        Duration defaultWallTime;

        @Nullable
        Duration maxCpuTime;

        @Nullable
        Memory maxMemory;

        @Nullable
        Memory maxMemoryPerCpu;

        @Nullable
        Memory defaultMemoryPerCpu;

        @Nullable
        Memory reservedAbove;

        OptionalInt maxCpus = OptionalInt.empty();
        OptionalInt maxTasks = OptionalInt.empty();
        OptionalInt maxNodes = OptionalInt.empty();
        int minNodes = 1;
        OptionalInt freeCpus = OptionalInt.empty();
        ImmutableList<NodeKind> nodes = ImmutableList.of();
        ImmutableList<String> hostGroups = ImmutableList.of();
        ImmutableList<String> accounts = ImmutableList.of();
        ImmutableList<String> directives = ImmutableList.of();

        Fields copy() {
            try {
                return (Fields) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private QueueInfo(Fields fields) {
        f = fields;
    }

    private QueueInfo with(Consumer<Fields> change) {
        Fields copy = f.copy();
        change.accept(copy);
        return new QueueInfo(copy);
    }

    /** Returns an open queue without limits. */
    public static QueueInfo named(String name) {
        return new QueueInfo(new Fields()).with(f -> f.name = Checks.word("queue", name));
    }

    /** Returns the default queue of a site whose queues have no known names. Its limits apply to any name. */
    public static QueueInfo unnamed() {
        return new QueueInfo(new Fields()).withDefault(true);
    }

    /** Returns a copy that is, or is not, where jobs go that name no queue. */
    public QueueInfo withDefault(boolean isDefault) {
        return with(f -> f.isDefault = isDefault);
    }

    /** Returns a copy that gives every job whole nodes, however few CPUs it asks for, or one that does not. */
    public QueueInfo withWholeNodes(boolean wholeNodes) {
        return with(f -> f.wholeNodes = wholeNodes);
    }

    /** Returns a copy with this access. */
    public QueueInfo withAccess(Access access) {
        return with(f -> f.access = access);
    }

    /** Returns a copy with this limit on running time. */
    public QueueInfo withMaxWallTime(Duration time) {
        return with(f -> f.maxWallTime = Checks.positive("maximum wall time", time));
    }

    /** Returns a copy that gives this running time to a job that states none. */
    public QueueInfo withDefaultWallTime(Duration time) {
        return with(f -> f.defaultWallTime = Checks.positive("default wall time", time));
    }

    /** Returns a copy with this limit on processor time for each CPU. */
    public QueueInfo withMaxCpuTime(Duration time) {
        return with(f -> f.maxCpuTime = Checks.positive("maximum CPU time", time));
    }

    /** Returns a copy with this limit on a job's whole memory. */
    public QueueInfo withMaxMemory(Memory memory) {
        return with(f -> f.maxMemory = memory);
    }

    /** Returns a copy with this limit on memory for each CPU. */
    public QueueInfo withMaxMemoryPerCpu(Memory memory) {
        return with(f -> f.maxMemoryPerCpu = memory);
    }

    /** Returns a copy that gives this memory for each CPU to a job that states none. */
    public QueueInfo withDefaultMemoryPerCpu(Memory memory) {
        return with(f -> f.defaultMemoryPerCpu = memory);
    }

    /** Returns a copy that is chosen only for jobs that need more than this memory for each CPU. */
    public QueueInfo reservedAbove(Memory memoryPerCpu) {
        return with(f -> f.reservedAbove = memoryPerCpu);
    }

    /** Returns a copy with this limit on a job's CPUs. */
    public QueueInfo withMaxCpus(int cpus) {
        return with(f -> f.maxCpus = OptionalInt.of(Checks.positive("maximum CPUs", cpus)));
    }

    /** Returns a copy with this limit on a job's tasks, whatever their threads. */
    public QueueInfo withMaxTasks(int tasks) {
        return with(f -> f.maxTasks = OptionalInt.of(Checks.positive("maximum tasks", tasks)));
    }

    /** Returns a copy with this limit on a job's nodes. */
    public QueueInfo withMaxNodes(int nodes) {
        return with(f -> f.maxNodes = OptionalInt.of(Checks.positive("maximum nodes", nodes)));
    }

    /** Returns a copy that takes no job of fewer nodes. */
    public QueueInfo withMinNodes(int nodes) {
        return with(f -> f.minNodes = Checks.positive("minimum nodes", nodes));
    }

    /** Returns a copy with this many idle CPUs. */
    public QueueInfo withFreeCpus(int cpus) {
        return with(f -> f.freeCpus = OptionalInt.of(cpus));
    }

    /** Returns a copy with these nodes. With none, the size of nodes is not checked. */
    public QueueInfo withNodes(List<NodeKind> nodes) {
        return with(f -> f.nodes = ImmutableList.copyOf(nodes));
    }

    /** Returns a copy with these host groups. */
    public QueueInfo withHostGroups(List<String> groups) {
        return with(f -> f.hostGroups = ImmutableList.copyOf(groups));
    }

    /** Returns a copy that is chosen only for jobs that name one of these accounts. */
    public QueueInfo withAccounts(List<String> accounts) {
        return with(f -> f.accounts = ImmutableList.copyOf(accounts));
    }

    /** Returns a copy whose jobs all carry these raw directives, such as {@code -l lopri}. */
    public QueueInfo withDirectives(List<String> directives) {
        directives.forEach(directive -> Checks.line("directive", directive));
        return with(f -> f.directives = ImmutableList.copyOf(directives));
    }

    /** Returns the name; empty for {@link #unnamed}. */
    public String name() {
        return f.name;
    }

    /** Returns whether jobs that name no queue go here. */
    public boolean isDefault() {
        return f.isDefault;
    }

    /** Returns whether every job here gets whole nodes. */
    public boolean hasWholeNodes() {
        return f.wholeNodes;
    }

    /** Returns who gets the queue. */
    public Access access() {
        return f.access;
    }

    /** Returns the limit on running time. */
    public Optional<Duration> maxWallTime() {
        return Optional.ofNullable(f.maxWallTime);
    }

    /** Returns the running time of a job that states none. */
    public Optional<Duration> defaultWallTime() {
        return Optional.ofNullable(f.defaultWallTime).or(this::maxWallTime);
    }

    /** Returns the limit on processor time for each CPU. */
    public Optional<Duration> maxCpuTime() {
        return Optional.ofNullable(f.maxCpuTime);
    }

    /** Returns the limit on a job's whole memory. */
    public Optional<Memory> maxMemory() {
        return Optional.ofNullable(f.maxMemory);
    }

    /** Returns the limit on memory for each CPU. */
    public Optional<Memory> maxMemoryPerCpu() {
        return Optional.ofNullable(f.maxMemoryPerCpu);
    }

    /** Returns the memory for each CPU of a job that states none. */
    public Optional<Memory> defaultMemoryPerCpu() {
        return Optional.ofNullable(f.defaultMemoryPerCpu);
    }

    /** Returns the memory for each CPU that a job must exceed to be sent here unasked. */
    public Optional<Memory> reservedAbove() {
        return Optional.ofNullable(f.reservedAbove);
    }

    /** Returns the limit on a job's CPUs. */
    public OptionalInt maxCpus() {
        return f.maxCpus;
    }

    /** Returns the limit on a job's tasks. */
    public OptionalInt maxTasks() {
        return f.maxTasks;
    }

    /** Returns the limit on a job's nodes. */
    public OptionalInt maxNodes() {
        return f.maxNodes;
    }

    /** Returns the fewest nodes of a job. */
    public int minNodes() {
        return f.minNodes;
    }

    /** Returns the CPUs that were idle when the cluster was read. */
    public OptionalInt freeCpus() {
        return f.freeCpus;
    }

    /** Returns the nodes; empty if unknown. */
    public List<NodeKind> nodes() {
        return f.nodes;
    }

    /** Returns the host groups that a job can be confined to. */
    public List<String> hostGroups() {
        return f.hostGroups;
    }

    /** Returns the accounts that may use the queue; empty for all. */
    public List<String> accounts() {
        return f.accounts;
    }

    /** Returns the raw directives that jobs here must carry. */
    public List<String> directives() {
        return f.directives;
    }

    @Override
    public String toString() {
        return (f.name.isEmpty() ? "the default queue" : f.name)
                + maxWallTime()
                        .map(time -> " (up to " + Times.clock(time) + ")")
                        .orElse("");
    }
}
