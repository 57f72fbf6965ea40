package io.github.jqsub.site;

import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.Supplier;

/** Checks a request against one queue's limits and nodes. Each answer is worded only when it is read. */
final class QueueLimits {
    private static final List<Limit<?>> LIMITS = List.of(
            new Limit<>("wall time", QueueInfo::maxWallTime, ResourceRequest::wallTime, Times::clock),
            // A job that states only its wall time is taken to keep its CPUs busy.
            new Limit<>(
                    "CPU time per CPU",
                    QueueInfo::maxCpuTime,
                    request -> request.cpuTime().isPresent() ? request.cpuTime() : request.wallTime(),
                    Times::clock),
            new Limit<>("memory", QueueInfo::maxMemory, ResourceRequest::totalMemory, Memory::toString),
            new Limit<>("memory per CPU", QueueInfo::maxMemoryPerCpu, ResourceRequest::memoryPerCpu, Memory::toString),
            new Limit<>(
                    "CPU count",
                    queue -> boxed(queue.maxCpus()),
                    request -> boxed(request.totalCpus()),
                    String::valueOf),
            new Limit<>(
                    "task count",
                    queue -> boxed(queue.maxTasks()),
                    request -> Optional.of(request.tasks()),
                    String::valueOf),
            new Limit<>(
                    "node count",
                    queue -> boxed(queue.maxNodes()),
                    request -> Optional.of(fewestNodes(request)),
                    String::valueOf));

    private record Limit<T extends Comparable<T>>(
            String what,
            Function<QueueInfo, Optional<T>> most,
            Function<ResourceRequest, Optional<T>> asked,
            Function<T, String> words) {
        boolean isPassed(ResourceRequest request, QueueInfo queue) {
            Optional<T> limit = most.apply(queue);
            Optional<T> amount = limit.isEmpty() ? limit : asked.apply(request);
            return amount.isPresent() && amount.get().compareTo(limit.orElseThrow()) > 0;
        }

        String describe(ResourceRequest request, QueueInfo queue) {
            return what + " " + words.apply(asked.apply(request).orElseThrow()) + " is over its limit of "
                    + words.apply(most.apply(queue).orElseThrow());
        }
    }

    private QueueLimits() {}

    /** Returns the first limit that the request passes. */
    static Optional<Supplier<String>> passedBy(ResourceRequest request, QueueInfo queue) {
        for (Limit<?> limit : LIMITS) {
            if (limit.isPassed(request, queue)) {
                return Optional.of(() -> limit.describe(request, queue));
            }
        }
        if (request.nodes().orElse(request.maxNodes().orElse(request.tasks())) < queue.minNodes()) {
            return Optional.of(() -> "it takes only jobs of at least " + queue.minNodes() + " nodes");
        }
        return queue.nodes().isEmpty() ? Optional.empty() : nodesLack(request, queue);
    }

    private static Optional<Integer> boxed(OptionalInt count) {
        return count.isPresent() ? Optional.of(count.getAsInt()) : Optional.empty();
    }

    private static int fewestNodes(ResourceRequest request) {
        return request.nodes().orElse(request.minNodes().orElse(1));
    }

    private static Optional<Supplier<String>> nodesLack(ResourceRequest request, QueueInfo queue) {
        if (request.chunkList().isEmpty()) {
            return piecesLack(request, queue);
        }
        for (Chunk chunk : request.chunkList()) {
            ResourceRequest pieces =
                    ResourceRequest.hybrid(chunk.count(), chunk.cpus()).withGpus(chunk.count() * chunk.gpus());
            Optional<Supplier<String>> lack = piecesLack(
                    chunk.memory()
                            .map(each -> pieces.withMemory(each.times(chunk.count())))
                            .orElse(pieces),
                    queue);
            if (lack.isPresent()) {
                return lack;
            }
        }
        ResourceRequest all = ResourceRequest.mpi(request.totalCpus().orElseThrow());
        return piecesLack(
                request.memory()
                        .map(memory -> all.withMemory(memory, request.memoryScope()))
                        .orElse(all),
                queue);
    }

    /** Fills the roomiest nodes with tasks, as far as the job and the queue allow nodes. */
    private static Optional<Supplier<String>> piecesLack(ResourceRequest request, QueueInfo queue) {
        int tasks = request.tasks();
        int nodeLimit = Math.min(
                request.nodes().orElse(request.maxNodes().orElse(tasks)),
                queue.maxNodes().orElse(tasks));
        int perNode = Math.min(tasks, request.tasksPerNode().orElse(1));
        List<NodeKind> kinds = new ArrayList<>(queue.nodes());
        if (kinds.size() > 1) {
            kinds.sort(Comparator.comparingLong(kind -> -tasksOn(kind, request)));
        }
        long room = 0;
        long gpus = 0;
        int nodes = 0;
        for (NodeKind kind : kinds) {
            long each = tasksOn(kind, request);
            if (each >= perNode) {
                int used = Math.min(kind.count(), nodeLimit - nodes);
                nodes += used;
                room += used * Math.min(each, request.tasksPerNode().orElse(tasks));
                gpus += (long) used * gpusOn(kind, request);
            }
        }
        if (nodes == 0) {
            return Optional.of(() -> noNode(request, kinds, perNode));
        }
        int usable = nodes;
        long tasksThatFit = room;
        long gpusThere = gpus;
        if (nodes < fewestNodes(request)) {
            return Optional.of(
                    () -> "the job needs " + fewestNodes(request) + " nodes, and " + usable + " are large enough");
        }
        if (room < tasks) {
            return Optional.of(() -> "the " + usable + " nodes that the job could get hold " + tasksThatFit + " of its "
                    + tasks + " tasks");
        }
        return gpus < request.gpus()
                ? Optional.of(() -> "the job needs " + request.gpus() + " GPUs, and could get " + gpusThere)
                : Optional.empty();
    }

    private static long tasksOn(NodeKind kind, ResourceRequest request) {
        if (request.gpus() > 0
                && gpusOn(kind, request)
                        < IntMath.divide(
                                request.gpus(), request.nodes().orElse(request.tasks()), RoundingMode.CEILING)) {
            return 0;
        }
        boolean whole = request.shape() == ResourceRequest.Shape.WHOLE_NODES;
        long byCpus = whole ? 1 : kind.cpus() / request.threadsPerTask();
        if (request.memory().isEmpty() || kind.memory().isEmpty()) {
            return byCpus;
        }
        long has = kind.memory().get().toMib();
        long asked = request.memory().get().toMib();
        return Math.min(
                byCpus,
                switch (request.memoryScope()) {
                    case NODE -> has >= asked ? byCpus : 0;
                    case CPU -> has / asked / (whole ? kind.cpus() : request.threadsPerTask());
                    case JOB -> LongMath.saturatedMultiply(has, request.tasks()) / asked;
                });
    }

    private static int gpusOn(NodeKind kind, ResourceRequest request) {
        int gpus = 0;
        for (Map.Entry<String, Integer> type : kind.gpus().entrySet()) {
            gpus += request.gpuType().map(type.getKey()::equalsIgnoreCase).orElse(true) ? type.getValue() : 0;
        }
        return gpus;
    }

    private static String noNode(ResourceRequest request, List<NodeKind> kinds, int perNode) {
        int cpus = perNode * request.threadsPerTask();
        int mostCpus = kinds.stream().mapToInt(NodeKind::cpus).max().orElseThrow();
        if (cpus > mostCpus) {
            return "the job needs " + cpus + " CPUs on one node, and the largest has " + mostCpus;
        }
        if (request.gpus() > 0) {
            int mostGpus =
                    kinds.stream().mapToInt(kind -> gpusOn(kind, request)).max().orElseThrow();
            if (mostGpus < request.gpus()) {
                return "a node has at most " + mostGpus
                        + request.gpuType().map(type -> " " + type).orElse("") + " GPUs, and the job needs "
                        + request.gpus();
            }
        }
        Optional<Memory> mostMemory = kinds.stream()
                .filter(kind -> kind.cpus() >= cpus)
                .flatMap(kind -> kind.memory().stream())
                .max(Comparator.naturalOrder());
        Optional<Memory> memory = request.memoryScope() == ResourceRequest.MemoryScope.NODE
                ? request.memory()
                : request.totalMemory().map(total -> total.times(perNode).dividedBy(request.tasks()));
        if (memory.isPresent() && mostMemory.isPresent() && memory.get().compareTo(mostMemory.get()) > 0) {
            return "the job needs " + memory.get() + " of memory on one node, and the largest has " + mostMemory.get();
        }
        return "no node has all of the CPUs, memory and GPUs that the job needs on one";
    }
}
