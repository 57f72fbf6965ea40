package io.github.jqsub.pbs;

import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/** Writes PBS Pro's {@code select} and {@code place}. Memory and GPUs are asked for in each chunk. */
final class Select {
    private Select() {}

    /** Takes the text that ends each chunk. */
    static void write(Request request, String suffix, Directives directives) {
        ResourceRequest resources = request.resources();
        boolean singleHost = request.site().property(PbsPro.SINGLE_HOST).equals(Optional.of("true"));
        boolean byNode = Layout.countsNodes(resources);
        int pieces = byNode ? Layout.nodes(request, directives) : resources.tasks();
        StringJoiner select = new StringJoiner("+", "-l select=", "");
        for (Chunk chunk : Layout.spread(resources, pieces)) {
            int cpus = resources.totalCpus().isPresent() ? chunk.cpus() : wholeNodeCpus(request);
            StringBuilder text =
                    new StringBuilder().append(chunk.count()).append(":ncpus=").append(cpus);
            if (chunk.tasks() > 1) {
                text.append(":mpiprocs=").append(chunk.tasks());
                text.append(":ompthreads=").append(cpus / chunk.tasks());
            }
            if (!request.placement().omits(Setting.MEMORY)) {
                chunk.memory()
                        .or(() -> share(resources, chunk, directives))
                        .ifPresent(memory -> text.append(":mem=").append(Layout.size(memory)));
            }
            if (chunk.gpus() > 0 && !request.placement().omits(Setting.GPUS)) {
                text.append(":ngpus=").append(chunk.gpus());
            }
            select.add(text.append(suffix));
        }
        directives.add(Setting.CPUS, select.toString());

        List<String> place = new ArrayList<>(2);
        if (byNode && pieces > 1 && !singleHost) {
            place.add("scatter");
        }
        if (resources.isExclusive() && !request.placement().omits(Setting.EXCLUSIVE)) {
            place.add(singleHost ? "excl" : "exclhost");
        }
        if (!place.isEmpty()) {
            directives.add(Setting.CPUS, "-l place=" + String.join(":", place));
        }
    }

    /** Asks for as many CPUs as every node has, since a cgroup may confine even an exclusive job to its request. */
    private static int wholeNodeCpus(Request request) {
        int cpus = Layout.nodeKinds(request).stream()
                .mapToInt(NodeKind::cpus)
                .min()
                .orElse(request.site().unitCpus());
        int allowed = request.placement()
                .queue()
                .map(queue -> queue.maxCpus().orElse(Integer.MAX_VALUE))
                .orElse(Integer.MAX_VALUE);
        return Math.max(1, Math.min(cpus, allowed / request.resources().tasks()));
    }

    private static Optional<Memory> share(ResourceRequest request, Chunk chunk, Directives directives) {
        if (request.memory().isEmpty()) {
            return Optional.empty();
        }
        Memory memory = request.memory().get();
        if (request.memoryScope() == ResourceRequest.MemoryScope.NODE && Layout.countsNodes(request)) {
            return Optional.of(memory);
        }
        if (request.totalMemory().isEmpty()) {
            directives.refuse(Setting.MEMORY, "memory that depends on which nodes the job gets", request);
        }
        return request.totalMemory()
                .map(total ->
                        total.times(chunk.cpus()).dividedBy(request.totalCpus().orElse(request.tasks())));
    }
}
