package io.github.jqsub.slurm;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.util.List;
import java.util.Optional;

/** The Vienna Scientific Cluster 3, which hands out whole nodes and has a partition for each size of memory. */
final class Vsc3 {
    private static final int CPUS = 16;

    /** The documentation gives about 2,000 nodes in all and no number for each partition. */
    private static final int NODES = 2000;

    static final Site SITE = Site.of("vsc3", Slurm.DIALECT)
            .withQueue(partition("mem_0064", 64).withDefault(true))
            .withQueue(partition("mem_0128", 128))
            .withQueue(partition("mem_0256", 256))
            .withAllocationUnit(CPUS, Optional.empty())
            .withStorage(new StorageArea("HOME", "/home/PROJECT/USER", true, false))
            .withStorage(new StorageArea("GLOBAL", "/global/PROJECT/USER", true, false))
            .withStorage(new StorageArea("SCRATCH", "/scratch", false, false))
            .withLayout(Vsc3::withFullNodes)
            .withRules(Vsc3::rules);

    private Vsc3() {}

    private static QueueInfo partition(String name, int gib) {
        return QueueInfo.named(name).withNodes(List.of(NodeKind.of(NODES, CPUS, Memory.gib(gib))));
    }

    private static Placement rules(Site site, JobSpec spec, Placement placement) {
        if (placement.isInteractive()) {
            throw new JobRejectedException(site.name() + " documents no way to run an interactive job");
        }
        ResourceRequest request = placement.resources();
        Placement placed = placement.omitting(Setting.MEMORY);
        if (request.memory().isPresent()) {
            placed = placed.withNote("The job has all the memory of its nodes, so no amount is written.");
        }
        return isFree(request)
                ? placed.withResources(
                        request.withNodes(withFullNodes(request).nodes().orElseThrow()))
                : placed;
    }

    /** The partition must hold the memory of the fullest node. */
    private static ResourceRequest withFullNodes(ResourceRequest request) {
        return isFree(request) ? request.withTasksPerNode(Math.max(1, CPUS / request.threadsPerTask())) : request;
    }

    /** Returns whether the request leaves it to the site how its ranks are spread. */
    private static boolean isFree(ResourceRequest request) {
        return request.shape() == ResourceRequest.Shape.MPI
                && request.tasksPerNode().isEmpty()
                && request.minNodes().isEmpty();
    }
}
