package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.pbs.PbsPro;
import io.github.jqsub.pbs.Torque;
import io.github.jqsub.sge.GridEngine;
import io.github.jqsub.slurm.Slurm;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a program can find out about a dialect or a site that is not there. */
class WithoutAClusterTest {
    private static final JobSpec JOB = JobSpec.command("./simulate")
            .withName("simulate")
            .withResources(ResourceRequest.serial().withMemory(Memory.gib(2)).withWallTime(Duration.ofHours(1)));

    @Test
    void theFakeWritesARealDialectsDirectives() {
        try (FakeScheduler fake = FakeScheduler.builder()
                .withDialect(io.github.jqsub.slurm.Slurm.adapter())
                .build()) {
            assertThat(fake.plan(JOB).toString()).contains("#SBATCH --time=01:00:00");
            assertThat(fake.submitAll(List.of(JOB, JOB.withName("other"))).await())
                    .allMatch(JobResult::succeeded);
            assertThat(fake.submitCommands()).isEqualTo(1);
        }
    }

    @Test
    void theFakeRunsThreadedJobsInGridEnginesDialect() {
        try (FakeScheduler fake =
                FakeScheduler.builder().withDialect(GridEngine.adapter()).build()) {
            JobSpec threaded = JOB.withResources(ResourceRequest.threads(4));
            assertThat(fake.plan(threaded).script()).contains("#$ -pe smp 4");
            assertThat(fake.submit(threaded).await().succeeded()).isTrue();
        }
    }

    @Test
    void theFakePacksNoHeldJobsWhereTheDialectCannot() {
        try (FakeScheduler fake =
                FakeScheduler.builder().withDialect(PbsPro.adapter()).build()) {
            fake.submitAll(List.of(JOB.withHold(), JOB.withName("other").withHold()));
            assertThat(fake.submitCommands()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        slurm  | '#SBATCH -J fit --array=3-4 --mem=2G -o %A_%a.log'
        sge    | '#$ -N fit -t 3-4 -l h_vmem=2G'
        pbspro | '#PBS -N fit -J 3-4 -l select=1:mem=2gb'
        torque | '#PBS -N fit -t 3-4 -l mem=2gb'
        """)
    void theFakeRetriesAScriptWithMoreMemoryAndThenRunsItsChild(String dialect, String header) {
        SchedulerAdapter adapter = Map.of(
                        "slurm",
                        Slurm.adapter(),
                        "sge",
                        GridEngine.adapter(),
                        "pbspro",
                        PbsPro.adapter(),
                        "torque",
                        Torque.adapter())
                .get(dialect);
        try (FakeScheduler fake = FakeScheduler.builder().withDialect(adapter).build()) {
            fake.whenNamed("fit", FakeRun.success().using(Memory.gib(3)).withStdout("done\n"));
            JobSpec script = JobScripts.parse(header + "\ntrue").spec();
            Job parent = fake.submit(script.withRetry(Retry.upTo(2)));
            assertThat(fake.submit(script.withName("child").afterSuccessOf(parent))
                            .await()
                            .succeeded())
                    .isTrue();
            Job task = parent.tasks().jobs().get(1);
            assertThat(task.attempts())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.OUT_OF_MEMORY, Outcome.SUCCEEDED);
            assertThat(task.stdout()).endsWith("done\n");
        }
    }

    @Test
    void aRetryGrowsByItsOwnFactors() {
        try (FakeScheduler fake = FakeScheduler.create()) {
            fake.whenNamed("simulate", FakeRun.success().using(Memory.gib(5)).taking(Duration.ofMinutes(210)));
            Job job =
                    fake.submit(JOB.withRetry(Retry.upTo(3).withMemoryFactor(3).withTimeFactor(4)));
            assertThat(job.await().succeeded()).isTrue();
            assertThat(job.attempts())
                    .extracting(JobResult::outcome)
                    .containsExactlyInAnyOrder(Outcome.OUT_OF_MEMORY, Outcome.TIMED_OUT, Outcome.SUCCEEDED);
        }
    }

    @Test
    void aSiteGivesItsInteractiveCommand() {
        assertThat(Schedulers.planInteractive(
                        Schedulers.site("hydra"), JOB.withDirectory(Path.of("/data")), "hostname"))
                .containsExactly(
                        "qrsh", "-l", "h_rt=01:00:00", "-pty", "y", "/bin/sh", "-c", "'cd /data && exec hostname'");
    }

    @Test
    void anInteractiveJobDropsNoSetting() {
        Map.of(
                        "environment",
                        JOB.withEnvironment("A", "b"),
                        "set-up",
                        JOB.withSetup("module load x"),
                        "output",
                        JOB.withStdout(Path.of("log")),
                        "array",
                        JOB.asArray(1, 2),
                        "hold",
                        JOB.withHold())
                .forEach((name, spec) -> assertThatThrownBy(
                                () -> Schedulers.planInteractive(Schedulers.site("hydra"), spec))
                        .isInstanceOf(JobRejectedException.class)
                        .hasMessageContaining(name));
    }
}
