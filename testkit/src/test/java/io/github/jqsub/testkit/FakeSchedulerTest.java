package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the fake offers a test. Each case runs with the engine told of changes, and with it polling. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class FakeSchedulerTest {
    private static final JobSpec JOB = JobSpec.command("work");
    private static final Duration HOUR = Duration.ofHours(1);

    private final FakeScheduler.Builder builder;
    private final FakeScheduler fake;

    FakeSchedulerTest(boolean polled) {
        builder = polled ? FakeScheduler.builder().withPolling() : FakeScheduler.builder();
        fake = builder.build();
    }

    @Test
    void aFailureIsExplainedByItsErrorOutput() {
        fake.whenNamed("bad", FakeRun.exit(3).withStdout("so far\n").withStderr("diverged\n"));
        JobGroup group = fake.submitAll(List.of(JOB, JOB.withName("bad")));
        List<JobResult> results = group.await();
        assertThat(results).extracting(JobResult::outcome).containsExactly(Outcome.SUCCEEDED, Outcome.FAILED);
        assertThat(results.get(1).explanation()).contains("diverged");
        assertThat(group.jobs().get(1).stdout()).isEqualTo("so far\n");
        assertThat(fake.submitCommands()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "DEPENDENCY_FAILED")
    void anyOutcomeCanBeScripted(Outcome outcome) {
        fake.when(spec -> true, FakeRun.endingAs(outcome));
        assertThat(fake.submit(JOB).await().outcome()).isEqualTo(outcome);
    }

    @Test
    void resultsCarrySimulatedTimes() {
        Instant start = fake.now();
        fake.when(spec -> true, FakeRun.success().afterWaiting(HOUR).taking(Duration.ofDays(7)));
        Job job = fake.submit(JOB);
        assertThat(job.await(Duration.ofMinutes(30))).isEmpty();
        assertThat(job.status().expectedStart()).contains(start.plus(HOUR));
        assertThat(job.await().startTime()).contains(start.plus(HOUR));
        assertThat(job.await().wallTime()).contains(Duration.ofDays(7));
    }

    @Test
    void everythingHappensOnTheWaitingThread() throws Exception {
        Set<Thread> threads = new HashSet<>();
        fake.addListener((job, status) -> threads.add(Thread.currentThread()));
        CompletableFuture<JobResult> second = fake.submitAsync(JOB)
                .thenCompose(Job::onEnd)
                .thenApply(first -> fake.submit(JOB).await());
        assertThat(second.get().succeeded()).isTrue();
        assertThat(threads).containsExactly(Thread.currentThread());
    }

    @Test
    void futuresTimeOutInSimulatedTime() {
        fake.when(spec -> true, FakeRun.success().taking(Duration.ofHours(2)));
        CompletableFuture<JobResult> end = fake.submit(JOB).onEnd();
        assertThatThrownBy(() -> end.get(1, TimeUnit.HOURS)).isInstanceOf(TimeoutException.class);
        fake.await(CompletableFuture.allOf(end));
        assertThat(end).isCompleted();
    }

    @Test
    void aWaitThatCouldNeverEndThrows() {
        Job job = fake.submit(JOB.withHold());
        assertThatThrownBy(job::await).isInstanceOf(IllegalStateException.class).hasMessageContaining("never end");
        job.release();
        assertThat(job.await().succeeded()).isTrue();
    }

    @Test
    void anInterruptedWaitLeavesTheJobAlone() {
        Job job = fake.submit(JOB);
        Thread.currentThread().interrupt();
        assertThatThrownBy(job::await).isInstanceOf(SchedulerException.class);
        assertThatThrownBy(() -> job.onEnd().get()).isInstanceOf(InterruptedException.class);
        assertThat(job.await().succeeded()).isTrue();
    }

    @Test
    void aStuckJobStopsTheWaitForItsChild() {
        fake.whenNamed("parent", FakeRun.stuck("PartitionTimeLimit"));
        Job child = fake.submit(JOB.afterSuccessOf(fake.submit(JOB.withName("parent"))));
        assertThatThrownBy(child::await)
                .isInstanceOf(JobStuckException.class)
                .hasMessageContaining("PartitionTimeLimit");
    }

    @Test
    void cpusAndThrottlesLimitWhatRuns() {
        FakeScheduler small =
                builder.withCpus(4).build().when(spec -> true, FakeRun.success().taking(HOUR));
        Instant start = small.now();
        JobSpec array = JOB.withResources(ResourceRequest.threads(2)).asArray(1, 6);
        assertThat(small.submit(array).await().endTime()).contains(start.plus(Duration.ofHours(3)));
        assertThat(small.submit(array.withThrottle(1)).await().wallTime()).contains(Duration.ofHours(6));
        assertThat(small.submitted()).containsExactly(array, array.withThrottle(1));
        assertThatThrownBy(() -> small.submit(JOB.withResources(ResourceRequest.threads(5))))
                .isInstanceOf(JobRejectedException.class);
    }

    @Test
    void aSiteChoosesQueuesAndItsDefaultTimeApplies() {
        FakeScheduler site = builder.withSite(Site.of("home", "slurm")
                        .withQueue(QueueInfo.named("short")
                                .withDefault(true)
                                .withMaxWallTime(HOUR)
                                .withDefaultWallTime(HOUR))
                        .withQueue(QueueInfo.named("long").withMaxWallTime(Duration.ofDays(1))))
                .build()
                .when(spec -> true, FakeRun.success().taking(Duration.ofHours(2)));
        assertThat(site.submit(JOB).await().outcome()).isEqualTo(Outcome.TIMED_OUT);
        site.submit(JOB.withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(3))));
        assertThat(site.tasks()).extracting(task -> task.queue().orElseThrow()).containsExactly("short", "long");
    }

    @Test
    void aWarningEndsTheRunEarly() {
        fake.when(spec -> true, FakeRun.success().taking(Duration.ofMinutes(55)));
        JobResult result = fake.submit(
                        JOB.withResources(ResourceRequest.serial().withWallTime(HOUR))
                                .withWarningBefore(Duration.ofMinutes(10)))
                .await();
        assertThat(result.outcome()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(result.wallTime()).contains(Duration.ofMinutes(50));
    }

    @Test
    void signalsAreNotedAndTermIsFatal() {
        fake.when(spec -> true, FakeRun.success().taking(HOUR));
        Job job = fake.submit(JOB);
        fake.advance(Duration.ofMinutes(5));
        job.signal(Signal.USR1);
        job.signal(Signal.TERM);
        assertThat(job.await().exitCode()).hasValue(143);
        assertThat(fake.tasks().get(0).signals()).containsExactly(Signal.USR1, Signal.TERM);
    }

    @Test
    void filesGoUpAndComeDown(@TempDir Path local) throws IOException {
        byte[] binary = {0, -1, 10};
        Files.write(Files.createDirectories(local.resolve("up/sub")).resolve("in.bin"), binary);
        fake.upload(local.resolve("up"), Path.of("run"));
        fake.when(
                spec -> true, FakeRun.success().withFile("../run/out.txt", "42").withStdout("log"));
        fake.submit(JOB.withDirectory(Path.of("run")).withStdout(Path.of("logs/a.txt")))
                .await();
        fake.download(Path.of("run"), local.resolve("down"));
        assertThat(local.resolve("down/sub/in.bin")).hasBinaryContent(binary);
        assertThat(local.resolve("down/out.txt")).hasContent("42");
        assertThat(fake.readFile("run/logs/a.txt")).contains("log");
    }

    @Test
    void badScriptsAreRefused() {
        assertThatThrownBy(() -> FakeRun.exit(256)).hasMessageContaining("256");
        assertThatThrownBy(() -> FakeRun.endingAs(Outcome.DEPENDENCY_FAILED)).hasMessageContaining("parent");
        assertThatThrownBy(() -> fake.advance(HOUR.negated())).hasMessageContaining("PT-1H");
    }
}
