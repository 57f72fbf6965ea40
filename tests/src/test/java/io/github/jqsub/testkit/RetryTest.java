package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.site.Site;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Retry by outcome. */
@ParameterizedClass
@EnumSource(
        value = Kind.class,
        names = {"PUSHED", "POLLED"})
class RetryTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final JobSpec JOB = JobSpec.command("work")
            .withResources(ResourceRequest.serial().withMemory(Memory.gib(1)).withWallTime(HOUR));
    private static final FakeRun CRASH = FakeRun.endingAs(Outcome.NODE_FAILED);
    private static final Site SITE = Site.of("home", "slurm")
            .withQueue(QueueInfo.named("short").withDefault(true).withMaxWallTime(HOUR))
            .withQueue(QueueInfo.named("long").withMaxWallTime(Duration.ofHours(2)));

    private final FakeScheduler.Builder builder;
    private final FakeScheduler fake;

    RetryTest(Kind kind) {
        builder = kind.builder();
        fake = builder.build();
    }

    @Test
    void retriesGrowWhatRanOutAndEachStaysReadable() {
        fake.when(
                spec -> true,
                FakeRun.success()
                        .using(Memory.gib(3))
                        .taking(Duration.ofMinutes(90))
                        .withStdout("."));
        Job job = fake.submit(JOB.withRetry(Retry.upTo(9)));
        assertThat(job.await().attempt()).isEqualTo(4);
        assertThat(fake.tasks().get(3).resources().totalMemory()).contains(Memory.gib(4));
        for (Job each : List.of(job, fake.reconnect().attach(job.id()))) {
            assertThat(each.attempts())
                    .map(JobResult::outcome)
                    .containsExactly(
                            Outcome.OUT_OF_MEMORY, Outcome.OUT_OF_MEMORY, Outcome.TIMED_OUT, Outcome.SUCCEEDED);
            assertThat(each.stdout()).isEqualTo("....");
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "DEPENDENCY_FAILED")
    void onlyTheClustersOwnEndsAreRetriedAndOnlySoOften(Outcome outcome) {
        fake.when(spec -> true, FakeRun.endingAs(outcome));
        assertThat(fake.submit(JOB.withRetry(Retry.upTo(3))).await().outcome()).isEqualTo(outcome);
        boolean isFinal = Set.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.CANCELLED, Outcome.LOST)
                .contains(outcome);
        assertThat(fake.tasks()).hasSize(isFinal ? 1 : 3);
    }

    @Test
    void theQueueIsChosenAfreshUntilNoneHasMore() {
        FakeScheduler site = builder.withSite(SITE)
                .build()
                .when(spec -> true, FakeRun.success().taking(Duration.ofHours(5)));
        Job job = site.submit(JOB.withRetry(Retry.upTo(9)));
        assertThat(job.await().outcome()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(job.await().explanation()).contains("could not be tried again");
        assertThat(site.tasks()).map(task -> task.queue().orElseThrow()).containsExactly("short", "long");
        assertThat(site.reconnect().attach(job.id()).attempts()).hasSize(2);
    }

    @Test
    void untilDoneGoesOnUnchanged() {
        fake.when(spec -> true, task -> FakeRun.success().taking(Duration.ofMinutes(240 - 50 * (task.attempt() - 1))));
        Job job = fake.submit(JOB.withWarningBefore(Duration.ofMinutes(10)).withRetry(Retry.untilDone(30)));
        assertThat(job.await().succeeded()).isTrue();
        assertThat(fake.tasks()).hasSize(5).map(FakeTask::resources).containsOnly(JOB.resources());
    }

    @Test
    void childrenWaitForTheLastAttemptEvenAcrossARestart() {
        fake.whenNamed("parent", CRASH, CRASH, FakeRun.success());
        JobSpec parent = JOB.withName("parent").withKey("p").withRetry(Retry.upTo(3));
        List<JobSpec> graph = List.of(
                parent,
                JOB.withKey("a").afterSuccessOf(parent),
                JOB.withKey("b").afterEndOf(parent));
        fake.submitAll(graph);
        fake.close();
        fake.advance(HOUR);
        List<JobResult> results = fake.reconnect().submitAll(graph).await();
        assertThat(results)
                .allMatch(JobResult::succeeded)
                .map(JobResult::attempt)
                .containsExactly(3, 1, 1);
        assertThat(results.subList(1, 3))
                .allMatch(child -> child.startTime()
                        .orElseThrow()
                        .isAfter(results.get(0).startTime().orElseThrow()));
    }

    @Test
    void aRetryThatAClosingProgramCannotSubmitIsLeftToTheNext() {
        Job job = fake.when(spec -> true, CRASH, FakeRun.success()).submit(JOB.withRetry(Retry.upTo(2)));
        fake.limitQueue(0).advance(Duration.ofMinutes(5));
        fake.close();
        assertThat(fake.reconnect().limitQueue(1).attach(job.id()).await().succeeded())
                .isTrue();
    }

    @Test
    void aRetryWaitsOutAFullDisk() {
        Driver driver = new Driver(fake.when(spec -> true, CRASH, FakeRun.success()));
        Job job = driver.fake.submit(JOB.withRetry(Retry.upTo(2)));
        driver.fillDiskAfter(0);
        assertThat(job.await(HOUR)).isEmpty();
        driver.recover();
        assertThat(job.await().succeeded()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void childrenLeaveTheirParentItsPlaceInTheQueue(boolean capped) {
        FakeScheduler small =
                capped ? builder.withEngine(engine -> engine.withMaxQueued(3)).build() : fake.limitQueue(3);
        small.whenNamed("parent", CRASH.taking(Duration.ofSeconds(63)), FakeRun.success());
        small.cluster.time.at(
                small.now().plus(HOUR), () -> assertThat(small.list()).isEmpty());
        JobSpec parent = JOB.withName("parent").withRetry(Retry.upTo(2));
        assertThat(small.submitAll(List.of(parent, JOB.asArray(1, 9).afterSuccessOf(parent)))
                        .await())
                .allMatch(JobResult::succeeded);
    }

    @Test
    void retriesKeepToTheThrottleAndStillUseIt() {
        fake.when(spec -> true, CRASH.taking(HOUR), FakeRun.success().taking(HOUR));
        Instant start = fake.now();
        JobResult result = fake.submit(JOB.asArray(1, 6).withThrottle(2).withRetry(Retry.upTo(2)))
                .await();
        assertThat(Duration.between(start, result.endTime().orElseThrow()).toHours())
                .isEqualTo(6);
    }
}
