package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@OnRealScheduler("htcondor")
class RealEndingTest extends RealPool {
    private static final JobSpec WAITING = JobSpec.shell("echo started; until [ -e go ]; do sleep 0.2; done");

    private void letGo() throws IOException {
        Files.createFile(directory.resolve("go"));
    }

    @Test
    void aCancelReachesEveryProcessOnce() {
        Job job = started(JobSpec.shell("""
                trap 'echo parent' TERM
                bash -c 'trap "echo child; stop=1" TERM; echo started; until [ "$stop" ]; do sleep 0.2; done; sleep 1'
                """));
        job.cancel();
        assertThat(ends(Outcome.CANCELLED, job).exitCode()).isPresent();
        assertThat(job.stdout()).isEqualTo("started\nchild\nparent\n");
    }

    @Test
    void aProgramIgnoresNoSignal() {
        assertThat(printed(scheduler.submit(JobSpec.command("grep", "SigIgn", "/proc/self/status"))))
                .matches("SigIgn:\\s+\\p{XDigit}{8}[08]0{7}\n");
    }

    @Test
    void aHoldSparesARunningJob() throws IOException {
        Job job = started(WAITING);
        assertThat(HtCondor.adapter().control(Transport.local(), Action.HOLD, List.of(NativeId.of(id(job)))))
                .isEmpty();
        assertThat(run("condor_q", id(job), "-af", "JobStatus")).isEqualTo("2");
        letGo();
        assertThat(printed(job)).isEqualTo("started\n");
    }

    @Test
    void anEvictedJobDoesNotRunAgain() {
        Job job = started(WAITING);
        run("condor_vacate_job", id(job));
        ends(Outcome.PREEMPTED, job);
        assertThat(job.stdout()).isEqualTo("started\n");
    }

    @Test
    void aJobThatIsEvictedWithoutWarningDoesNotRunAgain() {
        Job job = started(WAITING);
        run("condor_vacate_job", "-fast", id(job));
        ends(Outcome.PREEMPTED, job);
        assertThat(job.stdout()).isEqualTo("started\n");
    }

    @Test
    void anEvictedJobRunsAgainIfItIsRerunnable() throws IOException {
        Job job = started(WAITING.asRerunnable());
        run("condor_vacate_job", id(job));
        until(() -> job.stdout().equals("started\nstarted\n"));
        letGo();
        ends(Outcome.SUCCEEDED, job);
    }

    @Test
    void aJobThatIsRemovedByHandIsCancelled() {
        Job running = started(WAITING);
        Job held = scheduler.submit(WAITING.withHold());
        run("condor_rm", id(running), id(held));
        ends(Outcome.CANCELLED, running);
        ends(Outcome.CANCELLED, held);
    }

    @Test
    void aJobAtItsTimeLimitLeavesTheQueueWithoutADriver() {
        JobSpec spec =
                WAITING.withKey("k").withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(2)));
        String id;
        try (Scheduler first = builder().connect()) {
            id = id(first.submit(spec));
        }
        until(() -> run("condor_q", id, "-af", "JobStatus").isEmpty());
        assertThat(ends(Outcome.TIMED_OUT, scheduler.submit(spec)).explanation())
                .contains("allowed job duration");
    }

    /** The test pool has no cgroups, so a rule of the kind that sites write takes their place. */
    @Test
    void aHoldForMemoryIsAnEndThatARetryFollows() {
        Job job = scheduler.submit(
                JobSpec.shell("[ $JQSUB_ATTEMPT = 2 ] || { x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 100; }")
                        .withResources(ResourceRequest.serial().withMemory(Memory.mib(40)))
                        .withNativeOption("htcondor", "periodic_hold = MemoryUsage > RequestMemory")
                        .withRetry(Retry.upTo(2).withMemoryFactor(10)));
        assertThat(ends(Outcome.SUCCEEDED, job).attempt()).isEqualTo(2);
    }

    @Test
    void anotherHoldIsAFailureInHtCondorsWords() {
        Job job = scheduler.submit(WAITING.withNativeOption("htcondor", "periodic_hold = true")
                .withNativeOption("htcondor", "periodic_hold_reason = \"no licence\"")
                .withStartTime(Instant.now().plusSeconds(3600)));
        assertThat(ends(Outcome.FAILED, job).explanation()).contains("no licence");
    }

    @Test
    void aSuspendedJobGoesOn() throws IOException {
        Job job = started(WAITING);
        run("condor_suspend", id(job));
        until(() -> job.state() == JobState.SUSPENDED);
        run("condor_continue", id(job));
        letGo();
        ends(Outcome.SUCCEEDED, job);
    }

    @Test
    void aFarmRunsItsTasksAndCanBeCancelled() {
        JobGroup farm = scheduler.farm(
                IntStream.range(0, 20)
                        .mapToObj(i -> JobSpec.shell(i < 19 ? "echo " + i : "echo started; sleep 200"))
                        .toList(),
                ResourceRequest.threads(2),
                2);
        for (int i = 0; i < 19; i++) {
            assertThat(printed(farm.jobs().get(i))).isEqualTo(i + "\n");
        }
        Job last = farm.jobs().get(19);
        until(() -> !last.stdout().isEmpty());
        farm.cancel();
        ends(Outcome.CANCELLED, last);
    }
}
