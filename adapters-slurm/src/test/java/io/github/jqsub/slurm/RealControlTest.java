package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class RealControlTest extends RealSlurm {
    private static final JobSpec WAITING = JobSpec.shell("echo up; until [ -e go ]; do sleep 1; done");

    @Test
    void aSuspendedJobGoesOnAndSucceeds() throws Exception {
        assumeTrue(shell("id -u").equals("0"), "only root may suspend a job");
        Job job = submit(connect(), WAITING);
        until(() -> job.state() == JobState.RUNNING);
        shell("scontrol suspend \"$1\"", job.nativeId().orElseThrow());
        until(() -> job.state() == JobState.SUSPENDED);
        Files.createFile(directory.resolve("go"));
        shell("scontrol resume \"$1\"", job.nativeId().orElseThrow());
        ends(job, Outcome.SUCCEEDED);
    }

    @Test
    void aProgramThatIgnoresTheSignalIsStillCancelled() throws InterruptedException {
        Job job = submit(connect(), JobSpec.shell("trap '' TERM; echo up; sleep 200"));
        until(() -> !job.stdout().isEmpty());
        job.cancel();
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void jobsThatAreCancelledAsTheyStartAllEndAsCancelled() throws InterruptedException {
        Job array = submit(connect(), WAITING.asArray(1, 20));
        until(() -> array.state() == JobState.RUNNING);
        array.cancel();
        assertThat(array.tasks().await()).extracting(JobResult::outcome).containsOnly(Outcome.CANCELLED);
    }

    @Test
    void aCancelThatHangsIsReported() throws IOException {
        Job job = submit(connect(), WAITING.withHold());
        standIn("scancel", "exec sleep 300");
        assertThatThrownBy(job::cancel)
                .isInstanceOf(SchedulerUnavailableException.class)
                .hasMessageContaining("scancel");
        assertThat(job.state()).isEqualTo(JobState.HELD);
        standIn("scancel", "");
        job.cancel();
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void tasksOfALargeArrayAreCancelledAndReleasedSingly() {
        Job array = submit(
                connect(),
                JobSpec.command("printenv", "JQSUB_INDEX").asArray(1, 5000).withHold());
        List<Job> tasks = array.tasks().jobs();
        tasks.get(16).cancel();
        tasks.get(4320).release();
        ends(tasks.get(16), Outcome.CANCELLED);
        assertThat(output(tasks.get(4320))).isEqualTo("4321\n");
        assertThat(tasks).filteredOn(task -> task.state() == JobState.HELD).hasSize(4998);
        array.cancel();
        ends(array, Outcome.CANCELLED);
        assertThat(calls("sbatch")).isOne();
    }

    @Test
    void aChildWaitsForSomeoneElsesJob() {
        Scheduler slurm = connect();
        JobGroup parents = slurm.attachAll(List.of(
                JobId.parse(sbatch("--hold --wrap=true")),
                JobId.parse(sbatch("--hold --array=0,1 --wrap='exit $SLURM_ARRAY_TASK_ID'"))));
        JobSpec child = JobSpec.command("echo", "ran");
        Job lucky = submit(slurm, child.afterSuccessOf(parents.jobs().get(0)));
        Job doomed = submit(slurm, child.afterSuccessOf(parents.jobs().get(1)));
        parents.release();
        assertThat(output(lucky)).isEqualTo("ran\n");
        ends(doomed, Outcome.DEPENDENCY_FAILED);
        assertThat(doomed.stdout()).isEmpty();
    }

    @Test
    @OnRealScheduler({"slurm", "ssh"})
    void anotherUsersJobCanBeFollowedButNotCancelled() {
        String id = sbatch("--hold --wrap=true");
        try (Scheduler tester = SshConformanceTest.asTester().connect()) {
            assertThat(tester.list()).extracting(ListedJob::id).doesNotContain(JobId.parse(id));
            assertThat(tester.list(JobFilter.all())).extracting(ListedJob::id).contains(JobId.parse(id));
            Job job = tester.attach(JobId.parse(id));
            assertThatThrownBy(job::cancel).hasMessageContainingAll(id, "Access/permission denied");
            assertThatThrownBy(job::release).hasMessageContainingAll(id, "would not release");
            assertThat(job.state()).isEqualTo(JobState.HELD);
        }
    }

    @Test
    void aCancelThatFailsIsReportedAndCanBeRepeated() throws IOException {
        Job job = submit(connect(), WAITING.withHold());
        standIn(
                "scancel",
                "echo \"scancel: error: Kill job error on job id $1: Access/permission denied\" >&2; exit 210");
        assertThatThrownBy(job::cancel)
                .hasMessageContaining("Access/permission denied")
                .hasMessageContaining(job.id().toString());
        standIn("scancel", "");
        job.cancel();
        job.cancel();
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void aCancelThatHadNoEffectIsNoEnd() throws Exception {
        standIn("scancel", "exit 0");
        Job job = submit(connect(), WAITING);
        until(() -> job.state() == JobState.RUNNING);
        job.cancel();
        until(() -> job.status().nativeState().isPresent());
        assertThat(job.result()).isEmpty();
        Files.createFile(directory.resolve("go"));
        ends(job, Outcome.SUCCEEDED);
    }

    @Test
    void aCancelOnAnInterruptedThreadReachesTheQueue() {
        Job job = submit(connect(), JobSpec.command("true").withHold());
        Thread.currentThread().interrupt();
        job.cancel();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(show(job)).contains("JobState=CANCELLED");
    }

    @Test
    void twoThreadsThatAttachOneIdBothSeeItsEnd() throws Exception {
        JobId id = JobId.parse(sbatch("--hold --wrap=true"));
        // Neither gets its answer before both have asked.
        standIn("squeue", "until [ $(wc -l <\"$calls\") -ge 2 ]; do sleep 0.1; done");
        Scheduler slurm = connect();
        FutureTask<Job> other = new FutureTask<>(() -> slurm.attach(id));
        new Thread(other).start();
        Job job = slurm.attach(id);
        job.release();
        ends(job, Outcome.SUCCEEDED);
        ends(other.get(), Outcome.SUCCEEDED);
    }

    @Test
    void aSiteFileWithoutQueuesKeepsTheClustersOwn() throws Exception {
        Path file = Files.writeString(
                directory.resolve("site.properties"), "dialect = slurm\nlauncher = mpiexec -n {tasks}\n");
        Plan plan = connect(builder -> builder.withSite(Schedulers.site(file)))
                .plan(JobSpec.command("true")
                        .withResources(ResourceRequest.mpi(2).withWallTime(Duration.ofHours(5))));
        assertThat(plan.queue()).contains("long");
        assertThat(plan.script()).contains("mpiexec -n 2");
    }
}
