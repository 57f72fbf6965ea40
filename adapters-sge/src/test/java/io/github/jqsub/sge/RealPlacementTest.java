package io.github.jqsub.sge;

import static io.github.jqsub.api.Memory.gib;
import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.collect.Maps;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Verification;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RealPlacementTest extends RealGridEngine {
    /** Prints the queue, the parallel environment, the slots and the address space in MiB that the job really has. */
    private static JobSpec report(ResourceRequest request) {
        return JobSpec.shell("echo $QUEUE ${PE:--} $NSLOTS $(($(ulimit -v) / 1024))")
                .withResources(request);
    }

    static Stream<Arguments> discovered() {
        return Stream.of(
                arguments(serial(), "sThC.q - 1 6144"),
                arguments(threads(4).withMemory(gib(8)), "sThC.q mthread 4 8192"),
                arguments(threads(3).withMemoryPerCpu(gib(1)), "sThC.q mthread 3 3072"),
                arguments(mpi(6).withMemory(gib(6)), "sThC.q orte 6 6144"),
                arguments(mpi(4).withTasksPerNode(4).withMemoryPerNode(gib(2)), "sThC.q openmpi-4perhost 4 2048"),
                arguments(hybrid(2, 2).withMemory(gib(4)), "sThC.q openmpi-4perhost 4 4096"),
                arguments(serial().withWallTime(ofDays(3)), "mThC.q - 1 6144"),
                arguments(serial().withMemory(gib(20)), "sThM.q - 1 20480"));
    }

    @ParameterizedTest
    @MethodSource
    void discovered(ResourceRequest request, String expected) {
        assertThat(output(connect().submit(report(request)))).isEqualTo(expected);
    }

    static Stream<Arguments> hydra() {
        ResourceRequest large = serial().withMemory(gib(7));
        return Stream.of(
                arguments(serial().withCpuTime(ofHours(7)).withMemory(gib(2)), "sThC.q - 1 6144"),
                arguments(serial().withCpuTime(ofHours(7).plusSeconds(1)), "mThC.q - 1 6144"),
                arguments(
                        serial().withCpuTime(ofHours(1)).withWallTime(ofDays(9).plusSeconds(1)), "lThC.q - 1 6144"),
                arguments(serial().withCpuTime(ofDays(31)).withMemory(Memory.mib(2049)), "uThC.q - 1 2049"),
                arguments(large, "sThM.q - 1 7168"),
                arguments(threads(4).withCpuTime(ofDays(6)).withMemory(gib(24)), "mThC.q mthread 4 24576"),
                arguments(threads(4).withCpuTime(ofDays(6)).withMemory(gib(28)), "mThM.q mthread 4 28672"),
                arguments(large.withCpuTime(ofDays(30)), "lThM.q - 1 7168"),
                arguments(large.withCpuTime(ofDays(365)), "uThM.q - 1 7168"),
                arguments(threads(3).withMemory(gib(10)), "sThC.q mthread 3 10242"),
                arguments(mpi(4).withWallTime(ofDays(1)).withMemoryPerCpu(gib(4)), "mThC.q orte 4 16384"));
    }

    @ParameterizedTest
    @MethodSource
    void hydra(ResourceRequest request, String expected) {
        Scheduler hydra = connect(builder -> builder.withSite(GridEngine.hydra()));
        assertThat(output(hydra.submit(report(request)))).isEqualTo(expected);
    }

    @Test
    void aHostGroupAndAWildcardReachTheirQueue() {
        Scheduler hydra = connect(builder -> builder.withSite(GridEngine.hydra()));
        JobSpec spec = report(mpi(2).withWallTime(ofDays(1)));
        assertThat(output(hydra.submit(spec.withQueue("?ThC.q@@ib-hosts")))).startsWith("mThC.q orte 2");
        assertThatThrownBy(() -> hydra.submit(spec.withQueue("mThC.q@@tcp-hosts")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("@tcp-hosts");
    }

    @Test
    void memoryPerJobIsNotDividedAndThePlanShowsWhatIs() {
        Scheduler hydra = connect(builder -> builder.withSite(GridEngine.hydra()));
        JobSpec spec = report(threads(4).withMemory(gib(12))).withHold();
        assertThat(hydra.plan(spec).notes())
                .contains("h_data and h_vmem count per slot: 12 GiB over 4 slots is 3 GiB each.");
        assertThat(shell("qstat -j $1", hydra.submit(spec).nativeId().orElseThrow()))
                .contains("mres=12G", "h_data=3G", "h_vmem=3G");
    }

    @Test
    void leosJobsGetItsEnvironments() {
        Scheduler leo = connect(builder -> builder.withSite(GridEngine.leo3()));
        List<JobSpec> specs = Stream.of(threads(2), mpi(2), mpi(2).withTasksPerNode(2))
                .map(request -> report(request.withMemory(gib(3))))
                .toList();
        assertThat(leo.submitAll(specs).jobs())
                .extracting(RealGridEngine::output)
                .containsExactly(
                        "sThC.q openmp 2 3072", "sThC.q openmpi-fillup 2 3072", "sThC.q openmpi-2perhost 2 3072");
    }

    /** Prints the CPUs that it sees. */
    public static final class Cpus {
        private Cpus() {}

        public static void main(String[] arguments) {
            System.out.println(Runtime.getRuntime().availableProcessors() + " "
                    + JobContext.current().cpus());
        }
    }

    @Test
    void aJvmStartsUnderTheQueuesLimitAndUnderItsOwn() {
        List<JobSpec> specs = Stream.of(
                        serial(), serial().withMemory(gib(1)), threads(8).withMemory(gib(2)))
                .map(JobSpec.java(Cpus.class)::withResources)
                .toList();
        assertThat(connect().submitAll(specs).jobs())
                .extracting(RealGridEngine::output)
                .containsExactly("1 1", "1 1", "8 8");
    }

    @Test
    void typedOptionsReachTheJob() {
        JobSpec spec = JobSpec.shell("echo $PE $(ulimit -s) $(ulimit -Ht)")
                .withResources(threads(2))
                .withOptions(
                        GridEngine.parallelEnvironment("openmp"),
                        GridEngine.stack(Memory.mib(32)),
                        GridEngine.hardCpuTime(Duration.ofSeconds(100)));
        assertThat(output(connect().submit(spec))).isEqualTo("openmp 65536 200");
    }

    @Test
    void theClusterIsReadOnce() throws IOException {
        Scheduler cluster = connect();
        Map<String, QueueInfo> queues = Maps.uniqueIndex(cluster.queues(), QueueInfo::name);
        assertThat(queues).hasSize(9);
        assertThat(queues).hasEntrySatisfying("mThC.q", queue -> {
            assertThat(queue.maxCpuTime()).contains(ofDays(6));
            assertThat(queue.maxWallTime()).contains(ofDays(9));
            assertThat(queue.maxMemoryPerCpu()).contains(gib(6));
            assertThat(queue.hostGroups()).containsExactly("@hicpu-hosts");
            assertThat(queue.nodes()).extracting(NodeKind::cpus).containsExactly(64);
            assertThat(queue.freeCpus()).isPresent();
        });
        assertThat(queues).hasEntrySatisfying("uThC.q", queue -> {
            assertThat(queue.access()).isEqualTo(QueueInfo.Access.ON_REQUEST);
            assertThat(queue.directives()).containsExactly("-l lopri");
        });
        List<String> before = calls();
        assertThat(cluster.plan(report(serial().withWallTime(ofDays(20)))).queue())
                .contains("lThC.q");
        assertThatThrownBy(() -> cluster.submit(report(threads(65))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("would fit: 64 threads");
        assertThat(calls()).isEqualTo(before).containsExactly("qstat", "qconf", "qconf", "qstat");
    }

    @Test
    void withoutDiscoveryTheSchedulerChoosesAndThePlanSaysSo() {
        ahead("qconf", "echo 'denied: host is no admin host' >&2; exit 1");
        Scheduler cluster = connect();
        JobSpec spec = report(serial().withWallTime(ofDays(3)));
        assertThat(cluster.plan(spec).queue()).isEmpty();
        assertThat(cluster.plan(spec).toString()).contains("no admin host");
        assertThat(output(cluster.submit(spec))).startsWith("mThC.q");
    }

    @Test
    void verifyAsksGridEngineAndSubmitsNothing() {
        Scheduler cluster = connect();
        JobSpec spec = report(threads(2)).withName("only-verified");
        Verification fits = cluster.verify(spec);
        assertThat(fits.accepted()).isTrue();
        assertThat(fits.answer()).contains("found suitable queue", "qsub -w p", "mthread range: 2");
        JobSpec impossible = spec.withNativeOption("sge", "-l arch=none");
        Verification refused = cluster.verify(impossible);
        assertThat(refused.accepted()).isFalse();
        assertThat(refused.answer()).contains("arch", "no suitable queues");
        assertThatThrownBy(() -> cluster.submit(impossible))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("no suitable queues", "arch");
        assertThat(cluster.list()).noneMatch(job -> job.name().contains("only-verified"));
    }
}
