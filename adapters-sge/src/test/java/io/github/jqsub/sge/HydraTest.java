package io.github.jqsub.sge;

import static io.github.jqsub.api.Memory.gib;
import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.sge.Jobs.assertOptions;
import static io.github.jqsub.sge.Jobs.assertRefused;
import static io.github.jqsub.sge.Jobs.directives;
import static io.github.jqsub.sge.Jobs.interactive;
import static io.github.jqsub.sge.Jobs.job;
import static io.github.jqsub.sge.Jobs.request;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

@SuppressWarnings("CanonicalDuration") // Hours, as Grid Engine writes them.
class HydraTest {
    private static final Site HYDRA = GridEngine.hydra();

    @Test
    void cpuTimePicksTheClassAndTwoGibNeedNoReservation() {
        ResourceRequest small = serial().withMemory(gib(2));
        assertOptions(HYDRA, small.withCpuTime(ofHours(7)), "-q sThC.q");
        assertOptions(HYDRA, small.withCpuTime(ofHours(7).plusSeconds(1)), "-q mThC.q");
    }

    @Test
    void wallTimePicksTheClass() {
        ResourceRequest idle = serial().withCpuTime(ofHours(1));
        assertOptions(HYDRA, idle.withWallTime(ofHours(14)), "-q sThC.q");
        assertOptions(HYDRA, idle.withWallTime(ofHours(216)), "-q mThC.q");
        assertOptions(HYDRA, idle.withWallTime(ofHours(216).plusSeconds(1)), "-q lThC.q");
        assertThat(directives(request(HYDRA, job(idle.withWallTime(ofHours(216))))))
                .contains("-l h_rt=216:00:00", "-l s_cpu=01:00:00");
    }

    @Test
    void overTwoGibIsReservedAndTheUnlimitedClassNeedsLopri() {
        ResourceRequest request = serial().withMemory(Memory.mib(2049));
        String triple = " -l mres=2049M,h_data=2049M,h_vmem=2049M";
        assertOptions(HYDRA, request.withCpuTime(ofHours(720)), "-q lThC.q" + triple);
        assertOptions(HYDRA, request.withCpuTime(ofHours(720).plusSeconds(1)), "-q uThC.q -l lopri" + triple);
    }

    @Test
    void overSixGibPerCpuGoesToHighMemory() {
        ResourceRequest request = threads(4).withCpuTime(ofHours(144));
        assertOptions(HYDRA, request.withMemory(gib(24)), "-q mThC.q -pe mthread 4 -l mres=24G,h_data=6G,h_vmem=6G");
        assertOptions(
                HYDRA, request.withMemory(gib(28)), "-q mThM.q -pe mthread 4 -l mres=28G,h_data=7G,h_vmem=7G,himem");
    }

    @Test
    void theLargestQueueMustBeNamed() {
        ResourceRequest endless = serial().withCpuTime(Duration.ofDays(365));
        assertOptions(
                HYDRA, endless.withMemory(gib(450)), "-q uThM.q -l mres=450G,h_data=450G,h_vmem=450G,himem,lopri");
        JobSpec huge = job(endless.withMemory(gib(451)));
        assertRefused(HYDRA, huge, "uTxlM.rq: it is restricted", "nearest request that would fit: 1 CPU, 450 GiB");
        assertOptions(HYDRA, huge.withQueue("uTxlM.rq"), "-q uTxlM.rq -l mres=451G,h_data=451G,h_vmem=451G,himem");
    }

    @Test
    void mpiJobsReserveNoMresAndGetNoHighMemoryQueue() {
        ResourceRequest request = mpi(100).withWallTime(ofHours(24));
        for (String queue : List.of("mThC.q@@ib-hosts", "?ThC.q@@ib-hosts")) {
            assertOptions(
                    HYDRA,
                    job(request.withMemoryPerCpu(gib(4))).withQueue(queue),
                    "-q " + queue + " -pe orte 100 -l h_data=4G,h_vmem=4G");
        }
        assertRefused(
                HYDRA,
                request.withMemoryPerCpu(gib(7)),
                "mThC.q: memory per CPU 7 GiB is over its limit of 6 GiB",
                "mThM.q");
        assertRefused(
                HYDRA, mpi(8).withNodes(2).withMemoryPerCpu(gib(7)), "sThM.q: node count 2 is over its limit of 1");
    }

    @Test
    void aFewLargeRanksShareOneHighMemoryNode() {
        assertOptions(
                HYDRA,
                mpi(8).withMemoryPerCpu(gib(7)),
                "-q sThM.q -pe mthread 8 -l mres=56G,h_data=7G,h_vmem=7G,himem");
    }

    @Test
    void memoryPerSlotRoundsUpAndOneNodeBoundsThreads() {
        assertOptions(
                HYDRA, threads(3).withMemory(gib(10)), "-q sThC.q -pe mthread 3 -l mres=10G,h_data=3414M,h_vmem=3414M");
        assertRefused(HYDRA, threads(65), "the largest has 64", "would fit: 64 threads");
        assertRefused(HYDRA, threads(8).withMemory(gib(513)), "over its limit of 512 GiB");
    }

    @Test
    void interactiveJobsKeepToTheirQueuesLimits() {
        assertThat(interactive(HYDRA, threads(32).withWallTime(ofHours(24))))
                .isEqualTo("qrsh -pe mthread 32 -l h_rt=24:00:00 -pty y bash");
        assertThat(interactive(HYDRA, threads(32))).isEqualTo("qrsh -pe mthread 32 -pty y bash");
        assertThatThrownBy(() -> interactive(HYDRA, threads(33)))
                .hasMessageContaining("qrsh.iq: CPU count 33 is over its limit of 32");
        assertThatThrownBy(() ->
                        interactive(HYDRA, serial().withWallTime(ofHours(24).plusSeconds(1))))
                .hasMessageContaining("over its limit of 24:00:00");
        assertThatThrownBy(() -> interactive(HYDRA, serial().withCpuTime(ofHours(13))))
                .hasMessageContaining("12:00:00");
    }

    @Test
    void homeAndDataAreBackedUpAndTheSsdIsLocal() {
        assertThat(HYDRA.storage())
                .containsExactly(
                        new StorageArea("HOME", "$HOME", true, true),
                        new StorageArea("DATA", "/data/public", true, true),
                        new StorageArea("SCRATCH", "/scratch/GROUP/USER", true, false),
                        new StorageArea("SSD_DIR", "$SSD_DIR", false, false));
    }

    @Test
    void hostGroupsAreChecked() {
        assertRefused(HYDRA, job(serial()).withQueue("sThC.q@@nope"), "no host group @nope", "@ib-hosts");
        assertRefused(HYDRA, job(threads(16)).withQueue("sThC.q@@12c-hosts"), "the largest has 12");
        assertOptions(HYDRA, job(threads(16)).withQueue("sThC.q@@16c-hosts"), "-q sThC.q@@16c-hosts -pe mthread 16");
    }

    @Test
    void aNamedQueueIsCheckedAndGetsItsFlags() {
        assertRefused(HYDRA, job(serial()).withQueue("all.q"), "disabled");
        assertRefused(HYDRA, job(serial().withWallTime(ofHours(15))).withQueue("sThC.q"), "14:00:00");
        assertOptions(
                HYDRA,
                job(serial().withMemory(gib(1))).withQueue("sThM.q"),
                "-q sThM.q -l mres=1G,h_data=1G,h_vmem=1G,himem");
    }

    @Test
    void hybridJobsTakeAFixedNumberOfSlotsOnEachHost() {
        assertOptions(HYDRA, hybrid(10, 8), "-q sThC.q -pe h8 80");
        assertOptions(HYDRA, hybrid(10, 4), "-q sThC.q -pe h8 40");
    }
}
