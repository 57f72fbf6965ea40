package io.github.jqsub.site;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** Finds the request that fits and gives up the least of one that does not. */
final class NearestFit {
    /** One thing that a request can ask less of. */
    private record Dimension(
            ToLongFunction<ResourceRequest> amount, BiFunction<ResourceRequest, Long, ResourceRequest> resize) {}

    private static final List<Dimension> DIMENSIONS = List.of(
            new Dimension(
                    r -> r.wallTime().map(Times::seconds).orElse(0L), (r, n) -> r.withWallTime(Duration.ofSeconds(n))),
            new Dimension(
                    r -> r.cpuTime().map(Times::seconds).orElse(0L), (r, n) -> r.withCpuTime(Duration.ofSeconds(n))),
            new Dimension(
                    r -> r.memory().map(Memory::toMib).orElse(0L),
                    (r, n) -> r.withMemory(Memory.mib(n), r.memoryScope())),
            new Dimension(
                    r -> r.chunkList().isEmpty() ? r.threadsPerTask() : 0,
                    (r, n) -> reshaped(r, r.tasks(), n.intValue())),
            new Dimension(
                    r -> r.chunkList().isEmpty() ? r.tasks() : 0,
                    (r, n) -> reshaped(r, n.intValue(), r.threadsPerTask())),
            new Dimension(r -> r.chunkList().isEmpty() ? r.gpus() : 0, (r, n) -> gpus(r, n.intValue(), r.gpuType())));

    private NearestFit() {}

    static Optional<ResourceRequest> find(ResourceRequest request, Predicate<ResourceRequest> fits) {
        ResourceRequest best = null;
        double bestShare = 0;
        ResourceRequest least = request;
        for (Dimension dimension : DIMENSIONS) {
            long asked = dimension.amount.applyAsLong(request);
            if (asked > 1) {
                least = dimension.resize.apply(least, 1L);
                long most = mostThatFits(request, dimension, asked, fits);
                if ((double) most / asked > bestShare) {
                    bestShare = (double) most / asked;
                    best = dimension.resize.apply(request, most);
                }
            }
        }
        if (best != null || !fits.test(least)) {
            return Optional.ofNullable(best);
        }
        // No single change is enough, so grow each part back from nothing.
        for (Dimension dimension : Lists.reverse(DIMENSIONS)) {
            long most = mostThatFits(least, dimension, dimension.amount.applyAsLong(request), fits);
            least = most > 1 ? dimension.resize.apply(least, most) : least;
        }
        return Optional.of(least);
    }

    private static long mostThatFits(
            ResourceRequest request, Dimension dimension, long limit, Predicate<ResourceRequest> fits) {
        long low = 0;
        long high = limit;
        while (low < high) {
            long middle = (low + high + 1) / 2;
            if (fits.test(dimension.resize.apply(request, middle))) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private static ResourceRequest reshaped(ResourceRequest from, int tasks, int threads) {
        ResourceRequest to = switch (from.shape()) {
            case SINGLE -> ResourceRequest.threads(threads);
            case WHOLE_NODES -> ResourceRequest.wholeNodes(tasks);
            case MPI, CHUNKS -> ResourceRequest.hybrid(tasks, threads);
        };
        if (from.isMpi() && from.tasksPerNode().isPresent()) {
            to = to.withTasksPerNode(from.tasksPerNode().getAsInt());
        }
        if (from.isMpi() && from.maxNodes().isPresent() && from.tasksPerNode().isEmpty()) {
            to = to.withNodes(
                    Math.min(tasks, from.minNodes().orElse(1)),
                    Math.min(tasks, from.maxNodes().getAsInt()));
        }
        to = from.isExclusive() ? to.withExclusiveNodes() : to;
        to = from.memory().isPresent() ? to.withMemory(from.memory().get(), from.memoryScope()) : to;
        to = from.wallTime().map(to::withWallTime).orElse(to);
        to = from.cpuTime().map(to::withCpuTime).orElse(to);
        return gpus(to, from.gpus(), from.gpuType());
    }

    private static ResourceRequest gpus(ResourceRequest request, int gpus, Optional<String> type) {
        return type.isPresent() ? request.withGpus(gpus, type.get()) : request.withGpus(gpus);
    }
}
