package io.github.jqsub.sge;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.util.List;
import java.util.Optional;

/** Leo3 and Leo3e of the University of Innsbruck. Their documentation names no queue and no limit on time. */
final class Leo {
    static final Site LEO3 =
            site("leo3", Memory.gib(2), List.of(1, 2, 4, 6, 8, 12), NodeKind.of(162, 12, Memory.gib(24)));

    static final Site LEO3E = site(
            "leo3e",
            Memory.gib(1),
            List.of(1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20),
            NodeKind.of(43, 20, Memory.gib(64)),
            NodeKind.of(2, 20, Memory.gib(512)));

    private Leo() {}

    private static Site site(String name, Memory defaultMemory, List<Integer> slotsPerHost, NodeKind... nodes) {
        String environments = slotsPerHost.stream()
                .map(slots -> ",openmpi-" + slots + "perhost=" + slots)
                .collect(joining("", "openmp=$pe_slots,openmpi-fillup=$fill_up", ""));
        return Site.of(name, GridEngine.DIALECT)
                .withQueue(QueueInfo.unnamed().withNodes(List.of(nodes)).withDefaultMemoryPerCpu(defaultMemory))
                .withProperty(ParallelEnvironment.PROPERTY, environments)
                .withProperty(Interactive.SHELL, "qlogin")
                .withStorage(new StorageArea("HOME", "/home/GROUP/USER", true, true))
                .withStorage(new StorageArea("SCRATCH", "/scratch/USER", true, false))
                .withRules(Leo::apply);
    }

    private static Placement apply(Site site, JobSpec spec, Placement placement) {
        QueueInfo queue = placement.queue().orElseThrow();
        Layout layout = Layout.of(site, spec, placement);
        Optional<Memory> memory = layout.memory(placement.resources());
        if (memory.isEmpty()) {
            return queue.defaultMemoryPerCpu()
                    .map(each -> placement.withNote("No memory is stated, so each slot gets " + each + "."))
                    .orElse(placement);
        }
        Memory perNode = memory.get().dividedBy(layout.hosts() == 0 ? layout.slots() : layout.hosts());
        int all = queue.nodes().stream().mapToInt(NodeKind::count).sum();
        int largeEnough = queue.nodes().stream()
                .filter(kind -> kind.memory().orElse(perNode).compareTo(perNode) >= 0)
                .mapToInt(NodeKind::count)
                .sum();
        return largeEnough < all
                ? placement.withNote("Only " + largeEnough + " of the " + all + " nodes have " + perNode
                        + ", so the job may wait long.")
                : placement;
    }
}
