package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class Vsc3Test {
    private static Placement place(ResourceRequest request) {
        return Slurm.vsc3().place(JobSpec.command("true").withResources(request));
    }

    private static ResourceRequest node(int gib) {
        return ResourceRequest.threads(16).withMemory(Memory.gib(gib));
    }

    static Stream<Arguments> examples() {
        String threads = " --nodes=1 --ntasks=1 --cpus-per-task=16";
        return Stream.of(
                Arguments.of(
                        "V1",
                        ResourceRequest.mpi(16).withWallTime(Duration.ofHours(1)),
                        "mem_0064 --nodes=1 --ntasks=16 --time=01:00:00"),
                Arguments.of("V1", ResourceRequest.mpi(17), "mem_0064 --nodes=2 --ntasks=17"),
                Arguments.of("V2", ResourceRequest.serial(), "mem_0064 --nodes=1 --ntasks=1"),
                Arguments.of("V3", node(64), "mem_0064" + threads),
                Arguments.of("V3", node(65), "mem_0128" + threads),
                Arguments.of("V3", node(128), "mem_0128" + threads),
                Arguments.of("V3", node(129), "mem_0256" + threads),
                Arguments.of("V3", node(256), "mem_0256" + threads),
                Arguments.of(
                        "V5",
                        ResourceRequest.hybrid(8, 4).withMemoryPerCpu(Memory.gib(8)),
                        "mem_0128 --nodes=2 --ntasks=8 --cpus-per-task=4"),
                Arguments.of(
                        "V6",
                        ResourceRequest.mpi(32).withTasksPerNode(8).withMemoryPerCpu(Memory.gib(20)),
                        "mem_0256 --nodes=4 --ntasks=32 --ntasks-per-node=8"),
                Arguments.of(
                        "fullest node",
                        ResourceRequest.mpi(17).withMemoryPerCpu(Memory.gib(6)),
                        "mem_0128 --nodes=2 --ntasks=17"),
                Arguments.of(
                        "few ranks",
                        ResourceRequest.mpi(2).withMemoryPerCpu(Memory.gib(32)),
                        "mem_0064 --nodes=1 --ntasks=2"));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("examples")
    void writesThePartitionAndWholeNodes(String example, ResourceRequest request, String options) {
        Placement placement = place(request);
        Directives directives = new Directives("slurm", placement);
        Slurm.adapter()
                .describe(
                        new Request(JobSpec.command("true"), Slurm.vsc3(), placement, "/home", ZoneOffset.UTC),
                        directives);
        assertThat(String.join(" ", directives.lines()))
                .as(example)
                .isEqualTo("--partition=" + options + " --no-requeue");
    }

    @Test
    void v1AndV2SayWhatStandsIdle() {
        assertThat(place(ResourceRequest.mpi(17)).notes())
                .singleElement()
                .asString()
                .contains("15 of 32 CPUs stand idle");
        assertThat(place(ResourceRequest.serial()).notes())
                .singleElement()
                .asString()
                .contains("15 of 16 CPUs stand idle");
    }

    @Test
    void v4IsRefusedWithTheLimit() {
        assertThatThrownBy(() -> place(node(257)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("the largest has 256 GiB");
        assertThatThrownBy(() -> place(ResourceRequest.threads(17)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("the largest has 16");
    }

    @Test
    void anInteractiveJobIsRefused() {
        assertThatThrownBy(() -> Slurm.vsc3().placeInteractive(JobSpec.command("true")))
                .hasMessageContaining("interactive");
    }

    @Property(seed = "6")
    void theChosenPartitionIsTheSmallestThatHoldsAFullNode(
            @ForAll @IntRange(min = 1, max = 2000) int tasks,
            @ForAll @IntRange(min = 1, max = 16) int threads,
            @ForAll @IntRange(min = 1, max = 16) int gibPerCpu) {
        int perNode = Math.min(tasks, 16 / threads);
        int gib = perNode * threads * gibPerCpu;
        Placement placement = place(ResourceRequest.hybrid(tasks, threads).withMemoryPerCpu(Memory.gib(gibPerCpu)));
        assertThat(placement.queueName()).contains(gib <= 64 ? "mem_0064" : gib <= 128 ? "mem_0128" : "mem_0256");
        assertThat(placement.resources().nodes()).hasValue((tasks + perNode - 1) / perNode);
    }
}
