package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MachTest {
    private static final Site MACH = PbsPro.adapter().sites().get(0);

    private static void check(ResourceRequest request, String options, String held) {
        assertThat(Fixtures.options(Fixtures.PRO, MACH, request)).isEqualTo(options);
        assertThat(notes(request)).contains("The job holds " + held);
    }

    private static String notes(ResourceRequest request) {
        return String.join("\n", MACH.place(Fixtures.JOB.withResources(request)).notes());
    }

    @Test
    void aJobThatFillsOneVnodeHoldsOne() {
        ResourceRequest request =
                ResourceRequest.threads(8).withMemory(Memory.gib(64)).withWallTime(Duration.ofHours(10));
        check(request, "-l select=1:ncpus=8:mem=64gb -l walltime=10:00:00", "1 vnode (");
        assertThat(notes(request)).doesNotContain("Warning", "idle");
    }

    @Test
    void oneMoreThreadTakesASecondVnode() {
        check(ResourceRequest.threads(9), "-l select=1:ncpus=9", "2 vnodes (16 CPUs, 128 GiB)");
    }

    @Test
    void memoryAloneTakesASecondVnodeAndASmallJobIsWarned() {
        ResourceRequest request = ResourceRequest.serial().withMemory(Memory.gib(65));
        check(request, "-l select=1:ncpus=1:mem=65gb", "2 vnodes");
        assertThat(notes(request)).contains("under 8 CPUs");
    }

    @Test
    void eachRankIsAChunkWithItsMemory() {
        check(ResourceRequest.mpi(64).withMemoryPerCpu(Memory.gib(4)), "-l select=64:ncpus=1:mem=4gb", "8 vnodes");
    }

    @Test
    void theMachinesCpusAreTheLimit() {
        check(ResourceRequest.hybrid(256, 8), "-l select=256:ncpus=8", "256 vnodes");
        assertThatThrownBy(() -> notes(ResourceRequest.mpi(2049)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("limit of 2048");
    }

    @Test
    void theMachinesMemoryIsTheLimit() {
        check(
                ResourceRequest.threads(8).withMemory(Memory.gib(16384)),
                "-l select=1:ncpus=8:mem=16384gb",
                "256 vnodes");
        assertThatThrownBy(() -> notes(ResourceRequest.threads(8).withMemory(Memory.gib(16385))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("limit of 16384 GiB");
    }

    @Test
    void aWholeNodeIsAVnodeAndNotTheHost() {
        check(ResourceRequest.wholeNodes(3), "-l select=3:ncpus=8 -l place=excl", "3 vnodes");
    }

    @Test
    void gpusAreRefused() {
        assertThatThrownBy(() -> notes(ResourceRequest.serial().withGpus(1))).hasMessageContaining("no GPUs");
    }
}
