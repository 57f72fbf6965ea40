package io.github.jqsub.pbs;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Cuts a request into the pieces that both dialects ask for, each of which lies within one node. */
final class Layout {
    private Layout() {}

    /** Returns the request's own chunks, or its ranks and GPUs spread evenly over this many pieces. */
    static List<Chunk> spread(ResourceRequest request, int pieces) {
        if (request.shape() == ResourceRequest.Shape.CHUNKS) {
            return request.chunkList();
        }
        int moreTasks = request.tasks() % pieces;
        int moreGpus = request.gpus() % pieces;
        List<Chunk> chunks = new ArrayList<>(1);
        int start = 0;
        for (int end : new int[] {Math.min(moreTasks, moreGpus), Math.max(moreTasks, moreGpus), pieces}) {
            if (end > start) {
                int tasks = request.tasks() / pieces + (start < moreTasks ? 1 : 0);
                int gpus = request.gpus() / pieces + (start < moreGpus ? 1 : 0);
                chunks.add(new Chunk(end - start, tasks * request.threadsPerTask(), tasks, Optional.empty(), gpus));
                start = end;
            }
        }
        return chunks;
    }

    /** Returns whether the request says anything of how its ranks lie on nodes. */
    static boolean countsNodes(ResourceRequest request) {
        return request.nodes().isPresent() || request.minNodes().isPresent();
    }

    /** Returns the nodes that the request settles on, or else the fewest that hold it, and says so in the plan. */
    static int nodes(Request request, Directives directives) {
        ResourceRequest resources = request.resources();
        if (resources.nodes().isPresent()) {
            return resources.nodes().getAsInt();
        }
        int perNode = resources
                .tasksPerNode()
                .orElseGet(() -> nodeKinds(request).stream()
                        .mapToInt(kind -> tasksThatFit(kind, resources))
                        .max()
                        .orElse(1));
        int nodes = Ints.constrainToRange(
                IntMath.divide(resources.tasks(), perNode, RoundingMode.CEILING),
                resources.minNodes().orElse(1),
                resources.maxNodes().orElse(resources.tasks()));
        directives.note("The scheduler needs a number of nodes, so the job asks for " + nodes + ".");
        return nodes;
    }

    /** Returns the nodes of the job's queue; empty if they are unknown. */
    static List<NodeKind> nodeKinds(Request request) {
        return request.placement().queue().map(QueueInfo::nodes).orElse(List.of());
    }

    private static int tasksThatFit(NodeKind kind, ResourceRequest request) {
        long tasks = kind.cpus() / request.threadsPerTask();
        if (kind.memory().isPresent() && request.totalMemory().isPresent()) {
            Memory each = request.totalMemory().get().dividedBy(request.tasks());
            tasks = Math.min(tasks, kind.memory().get().toMib() / each.toMib());
        }
        if (request.gpus() > 0) {
            long gpus = kind.gpus().values().stream().mapToLong(count -> count).sum();
            tasks = Math.min(tasks, gpus * request.tasks() / request.gpus());
        }
        return (int) Math.max(1, tasks);
    }

    /** Writes a size as both dialects read it. */
    static String size(Memory memory) {
        return memory.toMib() % 1024 == 0 ? memory.toMib() / 1024 + "gb" : memory.toMib() + "mb";
    }
}
