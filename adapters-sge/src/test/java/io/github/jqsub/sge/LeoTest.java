package io.github.jqsub.sge;

import static io.github.jqsub.api.Memory.gib;
import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static io.github.jqsub.sge.Jobs.SGE;
import static io.github.jqsub.sge.Jobs.assertOptions;
import static io.github.jqsub.sge.Jobs.assertRefused;
import static io.github.jqsub.sge.Jobs.directives;
import static io.github.jqsub.sge.Jobs.interactive;
import static io.github.jqsub.sge.Jobs.job;
import static io.github.jqsub.sge.Jobs.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import io.github.jqsub.spi.Request;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeoTest {
    private static final Site LEO3 = GridEngine.leo3();
    private static final Site LEO3E = GridEngine.leo3e();

    @Test
    void leo3GivesTwoGibByDefault() {
        Request request = request(LEO3, job(serial().withWallTime(Duration.ofHours(1))));
        assertThat(directives(request)).containsExactly("-l h_rt=01:00:00", "-r n");
        assertThat(request.placement().notes()).containsExactly("No memory is stated, so each slot gets 2 GiB.");
    }

    @Test
    void leo3ThreadsFillOneNodeAtMost() {
        assertOptions(LEO3, threads(12).withMemory(gib(24)), "-pe openmp 12 -l h_vmem=2G");
        assertRefused(LEO3, threads(13), "the largest has 12");
        assertRefused(LEO3, serial().withMemory(Memory.mib(24577)), "the largest has 24 GiB");
    }

    @Test
    void ranksFillTheMachineAtMost() {
        assertOptions(LEO3, mpi(1944), "-pe openmpi-fillup 1944");
        assertRefused(LEO3, mpi(1945), "hold 1944");
        assertOptions(LEO3E, mpi(900), "-pe openmpi-fillup 900");
        assertRefused(LEO3E, mpi(901), "hold 900");
    }

    @Test
    void leo3RanksPerNodeMustFitItsMemory() {
        ResourceRequest request = mpi(48).withTasksPerNode(6);
        assertOptions(LEO3, request.withMemoryPerCpu(gib(4)), "-pe openmpi-6perhost 48 -l h_vmem=4G");
        assertRefused(LEO3, request.withMemoryPerCpu(gib(5)), "30 GiB of memory on one node");
    }

    @Test
    void ranksPerNodeNeedTheirOwnEnvironment() {
        assertRefused(LEO3, mpi(40).withTasksPerNode(10), "No parallel environment", "openmpi-12perhost=12");
        assertRefused(LEO3, mpi(50).withTasksPerNode(12), "50 is not a multiple of 12");
        assertOptions(LEO3, mpi(12).withTasksPerNode(12), "-pe openmpi-12perhost 12");
        assertOptions(LEO3E, mpi(40).withTasksPerNode(10), "-pe openmpi-10perhost 40");
        assertOptions(LEO3E, hybrid(4, 10), "-pe openmpi-10perhost 40");
        assertRefused(LEO3E, mpi(9).withTasksPerNode(3), "No parallel environment");
    }

    @Test
    void leo3eGivesOneGibByDefault() {
        assertOptions(LEO3E, serial(), "");
        assertThat(LEO3E.place(job(serial())).notes()).containsExactly("No memory is stated, so each slot gets 1 GiB.");
        assertOptions(LEO3E, serial().withMemory(gib(2)), "-l h_vmem=2G");
    }

    @Test
    void leo3eThreadsFillOneNodeAtMost() {
        assertOptions(LEO3E, threads(20).withMemory(gib(60)), "-pe openmp 20 -l h_vmem=3G");
        assertRefused(LEO3E, threads(21), "the largest has 20");
    }

    @Test
    void leo3eHasTwoLargeNodes() {
        assertOptions(LEO3E, serial().withMemory(gib(512)), "-l h_vmem=512G");
        assertThat(LEO3E.place(job(serial().withMemory(gib(65)))).notes())
                .singleElement()
                .asString()
                .contains("Only 2 of the 45 nodes");
        assertThat(LEO3E.place(job(serial().withMemory(gib(64)))).notes()).isEmpty();
        assertRefused(LEO3E, serial().withMemory(gib(513)), "the largest has 512 GiB");
        assertOptions(
                LEO3E, mpi(40).withTasksPerNode(20).withMemoryPerCpu(gib(4)), "-pe openmpi-20perhost 40 -l h_vmem=4G");
        assertRefused(
                LEO3E, mpi(60).withTasksPerNode(20).withMemoryPerCpu(gib(4)), "needs 3 nodes, and 2 are large enough");
    }

    @Test
    void wholeNodesAreAllTheirSlots() {
        assertOptions(LEO3, wholeNodes(1).withMemory(gib(24)), "-pe openmp 12 -l h_vmem=2G");
        assertOptions(LEO3, wholeNodes(3).withMemoryPerNode(gib(12)), "-pe openmpi-12perhost 36 -l h_vmem=1G");
    }

    @Test
    void hybridRanksAreSpreadOverTheirHosts() {
        List<String> launcher = List.of("mpiexec", "-n", "4");
        assertThat(SGE.launch(request(LEO3E, job(hybrid(4, 10))), launcher, List.of("a")))
                .containsExactly("mpiexec", "-n", "4", "-npernode", "1", "a");
        assertThat(SGE.launch(request(LEO3E, job(mpi(4))), launcher, List.of("a")))
                .containsExactly("mpiexec", "-n", "4", "a");
        assertThat(SGE.launch(request(LEO3E, job(hybrid(4, 10)).withLauncher("go")), List.of("go"), List.of("a")))
                .containsExactly("go", "a");
    }

    @Test
    void theShellIsQlogin() {
        assertThat(interactive(LEO3, threads(4))).isEqualTo("qlogin -pe openmp 4");
        assertThat(interactive(LEO3, serial(), "echo", "a; b"))
                .isEqualTo("qrsh -pty y /bin/sh -c 'cd /home/tester && exec echo '\\''a; b'\\'''");
    }

    @Test
    void onlyHomeIsBackedUp() {
        assertThat(LEO3E.storage())
                .extracting(StorageArea::name, StorageArea::shared, StorageArea::backedUp)
                .containsExactly(tuple("HOME", true, true), tuple("SCRATCH", true, false));
    }
}
