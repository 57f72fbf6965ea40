package io.github.jqsub.slurm;

import com.google.common.math.IntMath;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Writes a job's memory. Slurm has no amount for a whole job, so ranks on several nodes get theirs by CPU, wherever they
 * land. On a whole node that would also count the CPUs that were not asked for, so there each node gets what the ranks
 * of the fullest one need.
 */
final class MemoryOptions {
    private final ResourceRequest request;
    private final QueueInfo queue;

    private MemoryOptions(ResourceRequest request, QueueInfo queue) {
        this.request = request;
        this.queue = queue;
    }

    static void write(Placement placement, Directives directives) {
        if (placement.resources().memory().isPresent() && !placement.omits(Setting.MEMORY)) {
            new MemoryOptions(placement.resources(), placement.queue().orElse(QueueInfo.unnamed())).write(directives);
        }
    }

    private void write(Directives directives) {
        Optional<Memory> perNode = Optional.empty();
        if (request.memoryScope() == ResourceRequest.MemoryScope.NODE
                || (request.memoryScope() == ResourceRequest.MemoryScope.JOB
                        && request.nodes().equals(OptionalInt.of(1)))) {
            perNode = request.memoryPerNode();
        } else if ((request.isExclusive() || queue.hasWholeNodes())
                && request.totalMemory().isPresent()) {
            perNode = onWholeNodes(directives);
        }
        perNode.map(memory -> "--mem=" + size(memory))
                .or(() -> request.memoryPerCpu().map(memory -> "--mem-per-cpu=" + size(memory)))
                .ifPresent(directives::add);
    }

    /** Returns the memory of the fullest node; empty if nothing says how full that is. */
    private Optional<Memory> onWholeNodes(Directives directives) {
        int tasks = request.tasks();
        if (request.tasksPerNode().isPresent()) {
            return Optional.of(shareOf(Math.min(tasks, request.tasksPerNode().getAsInt())));
        }
        if (request.nodes().isPresent() && tasks % request.nodes().getAsInt() == 0) {
            return request.memoryPerNode();
        }
        Optional<Integer> most = queue.nodes().stream()
                .map(this::tasksOn)
                .filter(this::spreadsTheJob)
                .min(Comparator.naturalOrder());
        // Slurm would otherwise fill a node's CPUs with more ranks than its memory was asked for.
        most.filter(each -> each < tasks).ifPresent(each -> directives.add(Setting.CPUS, "--ntasks-per-node=" + each));
        return most.map(this::shareOf);
    }

    /** Returns how many of the job's ranks such a node would hold, if they are spread over the fewest nodes that it asks for. */
    private int tasksOn(NodeKind kind) {
        long byMemory = kind.memory()
                .map(has -> has.times(request.tasks()).toMib()
                        / request.totalMemory().orElseThrow().toMib())
                .orElse(Long.MAX_VALUE);
        int wanted = IntMath.divide(request.tasks(), request.minNodes().orElse(1), RoundingMode.CEILING);
        return (int) Math.min(byMemory, Math.min(wanted, kind.cpus() / request.threadsPerTask()));
    }

    /** Returns whether the job may have, and the queue has, enough nodes that hold this many ranks. */
    private boolean spreadsTheJob(int each) {
        int able = queue.nodes().stream()
                .filter(kind -> tasksOn(kind) >= each)
                .mapToInt(NodeKind::count)
                .sum();
        int allowed = Math.min(request.maxNodes().orElse(able), queue.maxNodes().orElse(able));
        return (long) each * Math.min(able, allowed) >= request.tasks();
    }

    private Memory shareOf(int tasks) {
        return request.totalMemory().orElseThrow().times(tasks).dividedBy(request.tasks());
    }

    private static String size(Memory memory) {
        return memory.toMib() % 1024 == 0 ? memory.toMib() / 1024 + "G" : memory.toMib() + "M";
    }
}
