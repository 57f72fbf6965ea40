package io.github.jqsub.pbs;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.util.Optional;

/** Innsbruck's Mach: one shared-memory host of 256 vnodes, which jobs get whole. It documents no queue and no time limit. */
final class Mach {
    private static final int VNODES = 256;
    private static final int VNODE_CPUS = 8;
    private static final Memory VNODE_MEMORY = Memory.gib(64);

    static final Site SITE = Site.of("mach", PbsPro.DIALECT)
            .withQueue(QueueInfo.unnamed()
                    .withMaxCpus(VNODES * VNODE_CPUS)
                    .withMaxMemory(VNODE_MEMORY.times(VNODES))
                    .withMaxNodes(VNODES))
            .withAllocationUnit(VNODE_CPUS, Optional.of(VNODE_MEMORY))
            .withProperty(PbsPro.SINGLE_HOST, "true")
            .withStorage(new StorageArea("HOME", "/home/GROUP/USER", true, true))
            .withStorage(new StorageArea("SCRATCH", "/scratch/GROUP/USER", true, false))
            .withRules(Mach::allocation);

    private Mach() {}

    private static Placement allocation(Site site, JobSpec spec, Placement placement) {
        ResourceRequest request = placement.resources();
        if (request.gpus() > 0) {
            throw new JobRejectedException(site.name() + " has no GPUs, and the job needs " + request.gpus());
        }
        int cpus = request.totalCpus().orElse(request.tasks() * site.unitCpus());
        ResourceRequest sized = request.totalMemory()
                .map(ResourceRequest.threads(cpus)::withMemory)
                .orElse(ResourceRequest.threads(cpus));
        long vnodes = site.heldCpus(sized) / site.unitCpus();
        Placement noted = placement.withNote("The job holds " + vnodes + (vnodes == 1 ? " vnode (" : " vnodes (")
                + vnodes * site.unitCpus() + " CPUs"
                + site.unitMemory().map(memory -> ", " + memory.times(vnodes)).orElse("") + ").");
        return cpus < site.unitCpus()
                ? noted.withNote("Warning: a job of under " + site.unitCpus() + " CPUs is better run elsewhere.")
                : noted;
    }
}
