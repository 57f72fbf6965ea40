package io.github.jqsub.loadleveler;

import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.loadleveler.BlueGene.Connection;
import io.github.jqsub.loadleveler.BlueGene.Mode;
import io.github.jqsub.site.StorageArea;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JublTest {
    private static final JobSpec SIM = JobSpec.command("./sim");
    private static final NativeOption VN = BlueGene.mode(Mode.VN);

    private static Rendered plan(JobSpec spec) {
        return Rendered.at(Jubl.SITE, spec);
    }

    private static void assertRefused(JobSpec spec, String cause) {
        assertThatThrownBy(() -> plan(spec).commandLine())
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "1,32,MESH", "32,32,MESH", "33,128,MESH", "128,128,MESH",
        "129,512,TORUS", "512,512,TORUS", "513,1024,TORUS", "1025,1536,TORUS"
    })
    void nodesAreRoundedToAPartitionAndWiredAsTheSiteAdvises(int nodes, int size, String wiring) {
        for (JobSpec spec : List.of(
                SIM.withOptions(BlueGene.size(nodes)),
                SIM.withResources(wholeNodes(nodes)),
                SIM.withResources(mpi(nodes)))) {
            assertThat(plan(spec).header())
                    .contains("# @ job_type = bluegene", "# @ bg_size = " + size, "# @ bg_connection = " + wiring)
                    .noneMatch(line -> line.contains("class"))
                    .endsWith("# @ queue");
            assertThat(plan(spec).commandLine())
                    .isEqualTo("mpirun -np " + nodes + " -mode CO -cwd /data/run -exe ./sim");
        }
    }

    @ParameterizedTest
    @CsvSource({"256,VN,128,MESH", "257,VN,512,TORUS", "256,CO,512,TORUS"})
    void theModeSettlesHowManyNodesTheTasksNeed(int tasks, Mode mode, int size, String wiring) {
        Rendered plan = plan(SIM.withResources(mpi(tasks)).withOptions(BlueGene.mode(mode)));
        assertThat(plan.keywords()).contains("bg_size = " + size, "bg_connection = " + wiring);
        assertThat(plan.commandLine()).contains("-np " + tasks + " -mode " + mode);
    }

    @Test
    void aShapeCountsMidplanesAndMayRotate() {
        Rendered plan = plan(SIM.withOptions(BlueGene.shape(1, 2, 1)));
        assertThat(plan.keywords())
                .contains("bg_shape = 1x2x1", "bg_connection = TORUS")
                .noneMatch(line -> line.startsWith("bg_size") || line.startsWith("bg_rotate"));
        assertThat(plan.commandLine()).contains("-np 1024 ");
        assertThat(plan.notes()).containsExactly("The shape 1x2x1 has 1024 nodes, and is placed in any rotation.");
    }

    @Test
    void aMapFileFixesTheShape() {
        Rendered plan = plan(SIM.withOptions(BlueGene.shape(1, 2, 1), BlueGene.mapFile(Path.of("m.map"))));
        assertThat(plan.keywords()).contains("bg_shape = 1x2x1", "bg_connection = TORUS", "bg_rotate = FALSE");
        assertThat(plan.commandLine()).contains("-mapfile m.map");
    }

    @Test
    void contradictionsAreRefused() {
        assertRefused(SIM.withOptions(BlueGene.size(512), BlueGene.shape(1, 1, 1)), "not both");
        assertRefused(SIM.withOptions(BlueGene.mapFile(Path.of("m.map"))), "map file needs a shape");
        assertRefused(SIM.withOptions(BlueGene.size(512), BlueGene.rotate(false)), "needs a shape");
        assertRefused(SIM.withLauncher("mpirun", "-partition", "R00"), "-partition");
        assertRefused(JobSpec.command("/bgl/bin/mpirun", "-partition", "R00", "-exe", "sim"), "-partition");
        assertRefused(SIM.withNativeOption("loadleveler", "-partition R00"), "-partition");
        assertRefused(SIM.withNativeOption("loadleveler", "BG_Partition = R00"), "bg_partition");
        assertRefused(SIM.withResources(ResourceRequest.threads(4)), "one thread per task");
        assertRefused(SIM.withOptions(BlueGene.shape(Integer.MAX_VALUE, 9, 9)), "bg_shape");
        assertRefused(SIM.withOptions(BlueGene.size(Integer.MAX_VALUE)), "at most");
        assertThatThrownBy(() -> BlueGene.size(0)).hasMessageContaining("0 nodes");
    }

    @Test
    void aMidplaneHolds1024TasksInVirtualNodeMode() {
        JobSpec spec = SIM.withOptions(BlueGene.shape(1, 1, 1), VN);
        Rendered plan = plan(spec.withResources(mpi(1024)));
        assertThat(plan.keywords()).contains("bg_shape = 1x1x1", "bg_connection = TORUS");
        assertThat(plan.commandLine()).contains("-np 1024 -mode VN");
        assertRefused(spec.withResources(mpi(1025)), "needs 513 nodes");
    }

    @Test
    void aTorusNeedsAWholeMidplane() {
        assertRefused(SIM.withOptions(BlueGene.size(128), BlueGene.connection(Connection.TORUS)), "whole midplane");
        assertThat(plan(SIM.withOptions(BlueGene.size(128), BlueGene.connection(Connection.PREFER_TORUS)))
                        .keywords())
                .contains("bg_size = 128", "bg_connection = PREFER_TORUS");
    }

    @Test
    void memoryIsCheckedAgainstWhatATaskHas() {
        JobSpec spec = SIM.withResources(mpi(64).withMemoryPerCpu(Memory.mib(300)));
        assertThat(plan(spec).keywords()).noneMatch(line -> line.contains("Consumable"));
        assertRefused(spec.withOptions(VN), "256 MiB of memory per task");
    }

    @Test
    void rawKeywordsAreRoundedAndWrittenOnce() {
        assertThat(plan(SIM.withNativeOption("loadleveler", "BG_SIZE=40")).header())
                .filteredOn(line -> line.toLowerCase(Locale.ROOT).contains("bg_size"))
                .containsExactly("# @ bg_size = 128");
    }

    @Test
    void homeIsBackedUpAndWorkIsNot() {
        assertThat(Jubl.SITE.storage())
                .containsExactly(
                        new StorageArea("HOME", "$HOME", true, true), new StorageArea("WORK", "$WORK", true, false));
    }

    @Test
    void aSerialJobCanStayOnTheLoginNode() {
        Rendered plan = plan(SIM.withNativeOption("loadleveler", "job_type = serial"));
        assertThat(plan.keywords()).contains("job_type = serial").noneMatch(line -> line.startsWith("bg_"));
        assertThat(plan.request().resources().isMpi()).isFalse();
    }

    @Test
    void argumentsGoInOneWordAndVariablesByName() {
        assertThat(plan(JobSpec.command("./sim", "-i", "in.dat").withEnvironment("SEED", "secret"))
                        .commandLine())
                .isEqualTo("mpirun -np 1 -mode CO -exp_env SEED -cwd /data/run -exe ./sim -args '-i in.dat'");
        assertRefused(JobSpec.command("./sim", "two words"), "'two words'");
    }

    @Test
    void mpirunCanBeMovedOrWrittenOut() {
        assertThat(Rendered.at(Jubl.SITE.withLauncher("/bgl/bin/mpirun", "-verbose", "1"), SIM)
                        .commandLine())
                .startsWith("/bgl/bin/mpirun -verbose 1 -np 1 ");
        assertThat(plan(JobSpec.command("mpirun", "-exe", "sim", "-args", "a b"))
                        .commandLine())
                .isEqualTo("mpirun -exe sim -args 'a b'");
    }

    @Test
    void llrunTakesTheOptionsOfMpirunAndNothingElse() {
        assertThat(plan(SIM.withResources(mpi(64)).withOptions(VN)).interactive())
                .containsExactly("llrun", "-np", "64", "-mode", "VN", "-cwd", "/data/run", "-exe", "./sim");
        assertThatThrownBy(plan(SIM.withOptions(BlueGene.shape(1, 2, 1)))::interactive)
                .hasMessageContaining("bg_shape");
        assertThatThrownBy(plan(SIM.withResources(mpi(8).withWallTime(Duration.ofHours(1))))::interactive)
                .hasMessageContaining("wall_clock_limit");
        assertThatThrownBy(Rendered.at(Rendered.ANYWHERE, SIM)::interactive).hasMessageContaining("interactive");
    }
}
