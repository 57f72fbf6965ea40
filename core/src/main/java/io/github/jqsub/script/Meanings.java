package io.github.jqsub.script;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Run;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** What the variables of schedulers hold for a job. */
final class Meanings {
    private Meanings() {}

    static boolean isAboutArray(Meaning meaning) {
        return meaning.compareTo(Meaning.INDEX) >= 0 && meaning.compareTo(Meaning.INDEX_COUNT) <= 0;
    }

    /** Returns whether the two hold the same number for a request. */
    static boolean agree(Meaning meaning, Meaning other, ResourceRequest request) {
        Set<Meaning> both = EnumSet.of(meaning, other);
        return meaning == other
                || (request.shape() == ResourceRequest.Shape.SINGLE
                        && EnumSet.of(Meaning.CPUS, Meaning.THREADS, Meaning.CPUS_PER_NODE)
                                .containsAll(both))
                || (request.totalCpus().equals(OptionalInt.of(request.tasks()))
                        && EnumSet.of(Meaning.CPUS, Meaning.TASKS).containsAll(both));
    }

    /** Returns the value where the spec settles it. */
    static Optional<String> valueIn(Meaning meaning, JobSpec spec) {
        ResourceRequest request = spec.resources();
        Optional<Indices> array = spec.array();
        boolean even = request.chunkList().isEmpty() && request.totalCpus().isPresent();
        Optional<Integer> nodes = request.nodes().stream().boxed().findFirst();
        Optional<Integer> perNode =
                nodes.filter(n -> even && request.tasks() % n == 0).map(n -> request.tasks() / n);
        Optional<?> value = switch (meaning) {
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
