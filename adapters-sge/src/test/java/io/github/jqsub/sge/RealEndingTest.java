package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealEndingTest extends RealGridEngine {
    private static final String NO_RECORD_YET = "set -- -f /dev/null \"$@\"";
    private static final String NO_FILE = "set -- -f /nonexistent/accounting \"$@\"";
    private static final JobSpec SLEEPER = JobSpec.shell("echo started; exec sleep 200");
    private static final JobSpec OVERRUNS =
            SLEEPER.withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(3)));

    @ParameterizedTest
    @ValueSource(ints = {99, 100})
    void gridEnginesOwnCodesAreOrdinaryFailures(int code) throws InterruptedException {
        Job job = connect().submit(JobSpec.shell("echo ran; exit " + code).asRerunnable());
        assertThat(ends(job, Outcome.FAILED).exitCode()).hasValue(code);
        until(() -> !isQueued(job.nativeId().orElseThrow()));
        assertThat(job.stdout()).isEqualTo("ran\n");
    }

    @Test
    void aJobInErrorFailsWithItsReasonAndLeavesTheQueue() throws InterruptedException {
        ahead("qsub", "set -- \"$@\" -wd " + directory + "/missing");
        Scheduler cluster = connect();
        Job job = cluster.submit(ECHO);
        ahead("qsub", "");
        Job child = cluster.submit(ECHO.afterSuccessOf(job));
        assertThat(ends(job, Outcome.FAILED).explanation()).contains("Eqw", "can't chdir to " + directory + "/missing");
        ends(child, Outcome.DEPENDENCY_FAILED);
        until(() -> !isQueued(job.nativeId().orElseThrow()));
        assertThat(child.stdout()).isEmpty();
    }

    @Test
    void anotherProgramsJobInErrorIsReportedAndLeftAlone() {
        String id = qsub("-o missing/x.out", "true");
        Scheduler cluster = connect();
        assertThat(ends(cluster.attach(JobId.parse(id)), Outcome.FAILED).explanation())
                .contains("can't open output file");
        cluster.close();
        assertThat(isQueued(id)).isTrue();
    }

    @Test
    void anotherProgramsEndedJobIsFoundInTheAccounting() throws InterruptedException {
        String id = qsub("", "exit 3");
        until(() -> !isQueued(id));
        Scheduler cluster = connect();
        assertThat(ends(cluster.attach(JobId.parse(id)), Outcome.FAILED).exitCode())
                .hasValue(3);
        assertThatThrownBy(() -> cluster.attach(JobId.parse("9999998"))).isInstanceOf(NoSuchJobException.class);
    }

    @Test
    void aRunningJobThatIsHeldStillRuns() throws InterruptedException {
        Job job = connect().submit(SLEEPER);
        until(() -> !job.stdout().isEmpty());
        shell("qhold $1", job.nativeId().orElseThrow());
        until(() -> job.status().nativeState().equals(Optional.of("hr")));
        assertThat(job.state()).isEqualTo(JobState.RUNNING);
        shell("qmod -sj $1", job.nativeId().orElseThrow());
        until(() -> job.state() == JobState.SUSPENDED);
        shell("qdel $1", job.nativeId().orElseThrow());
        ends(job, Outcome.CANCELLED);
    }

    /**
     * A busy execution daemon may overlook a job's first processes, or lose sight of a whole job, and then enforces
     * nothing. So the job keeps adding processes, and one that says that it outlived its limit is replaced.
     */
    @Test
    void processesThatTogetherPassTheLimitAreOutOfMemory() {
        JobSpec grows = JobSpec.shell(
                        "for i in {1..15}; do dd if=/dev/zero bs=60M count=1 | sleep 16 & sleep 1; done; echo outlived")
                .withResources(ResourceRequest.serial().withMemory(Memory.mib(200)));
        Scheduler cluster = connect();
        Job job = cluster.submit(grows);
        for (int i = 0; i < 5 && job.await().succeeded() && job.stdout().equals("outlived\n"); i++) {
            job = cluster.submit(grows);
        }
        ends(job, Outcome.OUT_OF_MEMORY);
    }

    @Test
    void aSoftLimitTimesOutEvenAProgramThatExitsWithZero() {
        Job job = connect()
                .submit(JobSpec.shell("trap 'echo saved; exit 0' USR1; sleep 200 & wait")
                        .withOptions(GridEngine.softWallTime(Duration.ofSeconds(20))));
        ends(job, Outcome.TIMED_OUT);
        assertThat(job.stdout()).isEqualTo("saved\n");
    }

    @Test
    void cpuTimeRunsOut() {
        Job job = connect()
                .submit(JobSpec.shell("while :; do :; done")
                        .withResources(ResourceRequest.serial().withCpuTime(Duration.ofSeconds(1))));
        ends(job, Outcome.TIMED_OUT);
    }

    @Test
    void aWarnedProgramSavesItsStateAndIsContinued() {
        Job job = connect()
                .submit(JobSpec.shell(
                                "[ ! -e state ] || exec cat state; trap 'echo saved >state; exit 0' USR1; sleep 200 & wait")
                        .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(60)))
                        .withWarningBefore(Duration.ofSeconds(40))
                        .withRetry(Retry.untilDone(2)));
        assertThat(output(job)).isEqualTo("saved");
        assertThat(job.attempts()).extracting(JobResult::outcome).containsExactly(Outcome.TIMED_OUT, Outcome.SUCCEEDED);
    }

    @ParameterizedTest
    @ValueSource(strings = {NO_RECORD_YET, NO_FILE})
    void aLaggingAccountingIsWaitedFor(String qacct) throws Exception {
        ahead("qacct", qacct);
        Job job = connect().submit(OVERRUNS);
        while (Collections.frequency(calls(), "qacct") < 2) {
            Thread.sleep(200);
        }
        assertThat(job.result()).isEmpty();
        ahead("qacct", "");
        assertThat(ends(job, Outcome.TIMED_OUT).explanation()).startsWith("it reached its time limit (h_rt)");
    }

    @ParameterizedTest
    @ValueSource(strings = {NO_RECORD_YET, "echo 'common/accounting: Permission denied' >&2; exit 1"})
    void withoutAccountingRecordsDecideAndAKillIsNoSuccess(String qacct) throws InterruptedException {
        ahead("qacct", qacct);
        Scheduler cluster = connect(builder -> builder.withGracePeriod(Duration.ofSeconds(2)));
        List<Job> jobs = cluster.submitAll(List.of(ECHO, JobSpec.shell("exit 137"), SLEEPER, SLEEPER.withName("other")))
                .jobs();
        until(() -> !jobs.get(2).stdout().isEmpty() && !jobs.get(3).stdout().isEmpty());
        jobs.get(2).cancel();
        shell("qdel $1", jobs.get(3).nativeId().orElseThrow());
        assertThat(jobs)
                .extracting(job -> job.await().outcome())
                .containsExactly(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.CANCELLED, Outcome.LOST);
    }

    @Test
    void withoutTheCommandQacctOnlyAWarningTellsATimeOut() throws IOException {
        Files.delete(directory.resolve("bin/qacct"));
        environment.put("PATH", directory + "/bin");
        JobSpec killed = JobSpec.command("sleep", "200")
                .withEnvironment("PATH", System.getenv("PATH"))
                .withResources(OVERRUNS.resources());
        JobSpec warned = killed.withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(60)))
                .withWarningBefore(Duration.ofSeconds(58));
        assertThat(connect(builder -> builder.withGracePeriod(Duration.ofSeconds(2)))
                        .submitAll(List.of(killed, warned))
                        .await())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.LOST, Outcome.TIMED_OUT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "exit 0",
                "\"$real\" \"$@\" | head -c 200; exit 0",
                "echo '<comunication_error></comunication_error>'; exit 0",
                "echo 'error: unable to send message to qmaster' >&2; exit 1"
            })
    void anUnreadableListingEndsNoJob(String qstat) throws Exception {
        Job job = connect(builder -> builder.withGracePeriod(Duration.ZERO).withPollInterval(Duration.ofMillis(500)))
                .submit(ECHO.withHold());
        ahead("qstat", qstat);
        int polls = Collections.frequency(calls(), "qstat");
        while (Collections.frequency(calls(), "qstat") < polls + 3) {
            Thread.sleep(200);
        }
        assertThat(job.state()).isEqualTo(JobState.HELD);
        job.release();
        assertThat(output(job)).isEqualTo("ran");
    }

    /** The real record is cut down to what Open Cluster Scheduler prints, and the real file has the job's limits. */
    @Test
    void aQacctThatMarksNoKillStillTellsATimeLimitFromADeletion() throws InterruptedException {
        ahead("qacct", "\"$real\" \"$@\" | sed '/^category/d; s/^failed .*/failed 100 : assumedly after job/'; exit");
        Scheduler cluster = connect();
        Job overruns = cluster.submit(OVERRUNS);
        Job deleted = cluster.submit(SLEEPER.withRetry(Retry.upTo(2)));
        until(() -> !deleted.stdout().isEmpty());
        shell("qdel $1", deleted.nativeId().orElseThrow());
        ends(overruns, Outcome.TIMED_OUT);
        ends(deleted, Outcome.CANCELLED);
        assertThat(deleted.attempts()).hasSize(1);
    }
}
