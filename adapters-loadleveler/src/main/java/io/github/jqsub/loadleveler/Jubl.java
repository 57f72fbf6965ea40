package io.github.jqsub.loadleveler;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.util.Optional;

/** JUBL, the Blue Gene/L in Jülich, as documented in August 2007. Its documentation names no class and no time limit. */
final class Jubl {
    static final Site SITE = Site.of("jubl", LoadLeveler.DIALECT)
            .withProperty(Partition.EVERY_JOB, "true")
            .withProperty(Partition.WIRING, "TORUS")
            .withProperty(Partition.NODE_MEMORY, "512M")
            .withStorage(new StorageArea("HOME", "$HOME", true, true))
            // As documented for JUQUEEN, a later Blue Gene at the same centre.
            .withStorage(new StorageArea("WORK", "$WORK", true, false))
            .withRules(Jubl::asRanks);

    private Jubl() {}

    /** Only {@code mpirun} reaches the compute nodes, so every request becomes one for ranks. */
    private static Placement asRanks(Site site, JobSpec spec, Placement placement) {
        ResourceRequest asked = placement.resources();
        Optional<Partition> partition = Partition.of(site, spec, asked);
        if (partition.isEmpty()) {
            return placement.withNote("The job gets no partition, and runs on the login node.");
        }
        if (asked.isMpi()) {
            return placement;
        }
        ResourceRequest ranks = ResourceRequest.mpi(partition.get().tasks()).withGpus(asked.gpus());
        ranks = asked.memory().isPresent() ? ranks.withMemory(asked.memory().get(), asked.memoryScope()) : ranks;
        ranks = asked.wallTime().map(ranks::withWallTime).orElse(ranks);
        return placement.withResources(asked.cpuTime().map(ranks::withCpuTime).orElse(ranks));
    }
}
