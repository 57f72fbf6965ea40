package io.github.jqsub.loadleveler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What only LoadLeveler has, through the engine. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
class StandInTest {
    private StandIns cluster;
    private Path directory;

    @BeforeEach
    void install() throws IOException {
        cluster = new StandIns();
        directory = cluster.work();
    }

    @AfterEach
    void remove() {
        cluster.remove();
    }

    @Test
    void differentJobsAreStepsOfOneSubmission() throws IOException {
        try (Scheduler scheduler = cluster.builder(directory).connect()) {
            JobGroup group = scheduler.submitAll(IntStream.range(0, 10)
                    .mapToObj(i -> JobSpec.command("echo", "job" + i))
                    .toList());

            assertThat(group.await()).map(JobResult::outcome).containsOnly(Outcome.SUCCEEDED);
            assertThat(group.jobs().get(9).stdout()).isEqualTo("job9\n");
            assertThat(group.jobs().get(9).nativeId().orElseThrow()).matches("fe1\\.cluster\\.example\\.\\d+\\.9");
        }
        assertThat(cluster.calls()).containsOnlyOnce("llsubmit");
    }

    @Test
    void aLongJobFindsItsClass() {
        try (Scheduler scheduler = cluster.builder(directory).connect()) {
            JobSpec spec = JobSpec.command("true")
                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(30)));

            assertThat(scheduler.plan(spec).queue()).contains("long");
            assertThat(scheduler.submit(spec).await().outcome()).isEqualTo(Outcome.SUCCEEDED);
        }
    }

    @Test
    void aRefusalHasTheSchedulersWords() {
        try (Scheduler scheduler = cluster.builder(directory).connect()) {
            assertThatThrownBy(() ->
                            scheduler.submit(JobSpec.command("true").withNativeOption("loadleveler", "class = secret")))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("\"secret\" is not valid");
        }
    }

    @Test
    void aBlueGeneProgramGetsItsArgumentsAndVariablesThroughMpirun() {
        JobSpec spec = JobSpec.command("/usr/bin/printenv", "RANKS", "MODE", "WORD", "JQSUB_INDEX")
                .withEnvironment("WORD", "it's $two words")
                .withOptions(BlueGene.size(100), BlueGene.mode(BlueGene.Mode.VN))
                .asArray(4, 5);
        try (Scheduler scheduler =
                cluster.builder(directory).withSite(Schedulers.site("jubl")).connect()) {
            Job job = scheduler.submit(spec);

            assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.tasks().jobs().get(1).stdout().lines()).containsExactly("200", "VN", "it's $two words", "5");
        }
    }

    @Test
    void shellTextStartsThePartitionWithTheLauncher() {
        JobSpec spec = JobSpec.shell("$JQSUB_LAUNCHER -exe /usr/bin/printenv -args RANKS")
                .withResources(ResourceRequest.mpi(32));
        try (Scheduler scheduler =
                cluster.builder(directory).withSite(Schedulers.site("jubl")).connect()) {
            Job job = scheduler.submit(spec);

            assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.stdout()).isEqualTo("32\n");
        }
    }

    @Test
    void theManualsShapeBecomesKeywordsAndAnMpirunLine() {
        JobSpec spec = JobSpec.command("./sim", "-i", "in.dat")
                .withOptions(BlueGene.shape(1, 2, 1), BlueGene.mode(BlueGene.Mode.VN));
        Plan plan = Schedulers.plan("jubl", spec);

        assertThat(plan.script())
                .contains(
                        "# @ bg_shape = 1x2x1",
                        "# @ bg_connection = TORUS",
                        "mpirun -np 2048 -mode VN -cwd ",
                        " -exe ./sim -args '-i in.dat'");
    }
}
