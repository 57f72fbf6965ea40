package io.github.jqsub.spi.script;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** What one of a scheduler's variables holds. */
public enum Meaning {
    /** The job's id. */
    JOB_ID,
    /** The id that all tasks of an array share. */
    ARRAY_ID,
    /** The job's name. */
    JOB_NAME,
    /** The queue. */
    QUEUE,
    /** The directory of submission. */
    SUBMIT_DIRECTORY,
    /** The host of submission. */
    SUBMIT_HOST,
    /** A file with a line for each rank, which names its host. */
    HOST_FILE,
    /** A task's index. */
    INDEX,
    /** The array's lowest index. */
    FIRST_INDEX,
    /** The array's highest index. */
    LAST_INDEX,
    /** The distance between indices. */
    INDEX_STEP,
    /** The number of tasks in the array. */
    INDEX_COUNT,
    /** The CPUs of the whole job. */
    CPUS,
    /** The number of ranks. */
    TASKS,
    /** The CPUs of each rank. */
    THREADS,
    /** The number of nodes. */
    NODES,
    /** The ranks on each node. */
    TASKS_PER_NODE,
    /** The CPUs on each node. */
    CPUS_PER_NODE,
    /** The memory of each node, in MiB. */
    MIB_PER_NODE,
    /** The memory of each CPU, in MiB. */
    MIB_PER_CPU;

    boolean isAboutArray() {
        return compareTo(INDEX) >= 0 && compareTo(INDEX_COUNT) <= 0;
    }

    /** Returns whether the two hold the same number for a request. */
    boolean agreesWith(Meaning other, ResourceRequest request) {
        Set<Meaning> both = EnumSet.of(this, other);
        return this == other
                || (request.shape() == ResourceRequest.Shape.SINGLE
                        && EnumSet.of(CPUS, THREADS, CPUS_PER_NODE).containsAll(both))
                || (request.totalCpus().equals(OptionalInt.of(request.tasks()))
                        && EnumSet.of(CPUS, TASKS).containsAll(both));
    }

    /** Returns the value where the spec settles it. */
    Optional<String> valueIn(JobSpec spec) {
        ResourceRequest request = spec.resources();
        Optional<Indices> array = spec.array();
        boolean even = request.chunkList().isEmpty() && request.totalCpus().isPresent();
        Optional<Integer> nodes = request.nodes().stream().boxed().findFirst();
        Optional<Integer> perNode =
                nodes.filter(n -> even && request.tasks() % n == 0).map(n -> request.tasks() / n);
        Optional<?> value = switch (this) {
            case JOB_NAME -> spec.name();
            case QUEUE -> spec.queue();
            case FIRST_INDEX -> array.map(indices -> indices.get(0));
            case LAST_INDEX -> array.map(indices -> indices.get(indices.size() - 1));
            case INDEX_STEP -> array.map(indices -> Run.of(indices).get(0).step());
            case INDEX_COUNT -> array.map(Indices::size);
            case CPUS -> request.totalCpus().stream().boxed().findFirst();
            case TASKS -> Optional.of(request.tasks());
            case THREADS -> Optional.of(request.threadsPerTask()).filter(unused -> even);
            case NODES -> nodes;
            case TASKS_PER_NODE -> perNode;
            case CPUS_PER_NODE -> perNode.map(tasks -> tasks * request.threadsPerTask());
            case MIB_PER_NODE -> request.memoryPerNode().map(Memory::toMib);
            case MIB_PER_CPU -> request.memoryPerCpu().map(Memory::toMib);
            case JOB_ID, ARRAY_ID, SUBMIT_DIRECTORY, SUBMIT_HOST, HOST_FILE, INDEX -> Optional.empty();
        };
        return value.map(String::valueOf);
    }
}
