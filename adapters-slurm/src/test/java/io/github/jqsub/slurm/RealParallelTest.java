package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Signal;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RealParallelTest extends RealSlurm {
    private static final ResourceRequest TWO_RANKS = ResourceRequest.mpi(2).withWallTime(Duration.ofMinutes(5));

    private static JobSpec ranks(String text) {
        return JobSpec.command("bash", "-c", text).withResources(TWO_RANKS);
    }

    private static void awaitRanks(Job job) throws InterruptedException {
        until(() -> job.stdout().equals("up\nup\n"));
    }

    @Test
    void ranksSpreadOverNodes() {
        Job job = submit(
                connect(), JobSpec.command("printenv", "SLURMD_NODENAME").withResources(TWO_RANKS.withTasksPerNode(1)));
        assertThat(output(job).lines().distinct()).hasSize(2);
    }

    @Test
    void oneFailedRankFailsTheJob() {
        assertThat(ends(submit(connect(), ranks("exit $((SLURM_PROCID * 7))")), Outcome.FAILED)
                        .exitCode())
                .hasValue(7);
    }

    @Test
    void ranksThatAreKilledForTheirMemorySaySo() {
        ends(
                submit(connect(), ranks(HUNGRY).withResources(TWO_RANKS.withMemory(Memory.mib(40)))),
                Outcome.OUT_OF_MEMORY);
    }

    @Test
    void aScriptThatGoesOnAfterAStepWasKilledForItsMemoryHasNotSucceeded() {
        Scheduler slurm = connect();
        JobSpec script = JobSpec.shell("[ $JQSUB_INDEX = 1 ] || srun bash -c \"$HUNGRY\"; true")
                .withEnvironment("HUNGRY", HUNGRY)
                .withResources(ResourceRequest.serial().withMemory(Memory.mib(40)));
        List<Job> tasks = submit(slurm, script.asArray(1, 2)).tasks().jobs();
        Job child = submit(slurm, JobSpec.command("true").afterSuccessOf(tasks.get(1)));
        ends(tasks.get(0), Outcome.SUCCEEDED);
        assertThat(ends(tasks.get(1), Outcome.OUT_OF_MEMORY).exitCode()).hasValue(0);
        ends(child, Outcome.DEPENDENCY_FAILED);
    }

    @Test
    void ranksThatExitWithZeroWhenSomeoneCancelsThemHaveNotSucceeded() throws InterruptedException {
        Job job = submit(connect(), ranks("trap 'exit 0' TERM; echo up; sleep 200 & wait"));
        awaitRanks(job);
        shell("scancel \"$1\"", job.nativeId().orElseThrow());
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void everyRankGetsTheTimeWarning() {
        Job job = submit(
                connect(),
                ranks("trap 'echo saved; exit 0' USR1; while :; do sleep 1; done")
                        .withWarningBefore(Duration.ofSeconds(280)));
        ends(job, Outcome.TIMED_OUT);
        assertThat(job.stdout()).isEqualTo("saved\nsaved\n");
    }

    @Test
    void everyRankGetsASignal() throws InterruptedException {
        Job job = submit(connect(), ranks("trap 'echo caught; exit 0' USR2; echo up; while :; do sleep 1; done"));
        awaitRanks(job);
        until(() -> job.state() == JobState.RUNNING);
        job.signal(Signal.USR2);
        assertThat(output(job)).isEqualTo("up\nup\ncaught\ncaught\n");
    }
}
