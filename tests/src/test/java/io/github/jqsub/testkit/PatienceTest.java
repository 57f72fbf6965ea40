package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What a caller can limit, and how long the engine waits. */
@ParameterizedClass
@EnumSource(Kind.class)
class PatienceTest {
    private static final JobSpec JOB = JobSpec.command("work");
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeScheduler.Builder builder;

    PatienceTest(Kind kind) {
        builder = kind.builder();
    }

    private FakeScheduler fake(UnaryOperator<Schedulers.Builder> settings) {
        return builder.withEngine(settings).build();
    }

    @Test
    void packingByNameTakesOneCommandForEachName() {
        FakeScheduler fake = fake(engine -> engine.withPackingByName());
        JobGroup jobs = fake.submitAll(Stream.of("a", "b", "a", "b", "a")
                .map(name -> JobSpec.command("true").withName(name))
                .toList());
        assertThat(fake.submitCommands()).isEqualTo(2);
        assertThat(fake.list()).extracting(ListedJob::name).containsExactlyInAnyOrder("a", "a", "a", "b", "b");
        assertThat(jobs.await()).allMatch(JobResult::succeeded);
    }

    @Test
    void theCapIsReachedAndNeverPassed() {
        FakeScheduler fake = fake(engine -> engine.withMaxQueued(7))
                .when(
                        spec -> true,
                        task -> FakeRun.success()
                                .taking(Duration.ofSeconds(1 + task.id().index() % 5)));
        CompletableFuture<Job> async = fake.submitAsync(JOB.asArray(1, 20));
        assertThat(fake.submitAll(Collections.nCopies(30, JOB)).await()).allMatch(JobResult::succeeded);
        assertThat(async.join().await().succeeded()).isTrue();
        List<FakeTask> tasks = fake.tasks();
        assertThat(tasks).hasSize(50);
        assertThat(tasks.stream()
                        .map(FakeTask::submitTime)
                        .mapToLong(time -> tasks.stream()
                                .filter(task -> !task.submitTime().isAfter(time)
                                        && task.endTime().orElseThrow().isAfter(time))
                                .count())
                        .max())
                .hasValue(7);
    }

    @Test
    void aChildDoesNotOvertakeItsParentForTheLastPlace() {
        FakeScheduler fake = fake(engine -> engine.withMaxQueued(1));
        fake.cluster.time.at(
                fake.now().plus(MINUTE), () -> assertThat(fake.list()).isEmpty());
        fake.submit(JOB);
        JobSpec parent = JOB.withKey("parent");
        CompletableFuture<Job> accepted = fake.submitAsync(parent);
        fake.advance(Duration.ofMillis(100));
        assertThat(fake.submitAll(List.of(parent, JOB.afterSuccessOf(parent))).await())
                .allMatch(JobResult::succeeded);
        assertThat(accepted).isCompleted();
    }

    @Test
    void submitCommandsKeepTheirInterval() {
        FakeScheduler fake = fake(engine -> engine.withoutPacking().withSubmitInterval(MINUTE));
        Instant start = fake.now();
        fake.submitAll(List.of(JOB, JOB));
        fake.submitAsync(JOB).join();
        assertThat(fake.tasks())
                .map(task -> Duration.between(start, task.submitTime()).toSeconds())
                .containsExactly(0L, 60L, 120L);
    }

    @Test
    void patienceBoundsTheWaitForAnAbsentScheduler() {
        FakeScheduler fake = fake(engine -> engine.withPatience(Duration.ofMinutes(20)));
        fake.outage(Duration.ofMinutes(19)).submit(JOB).await();
        Instant start = fake.outage(Duration.ofHours(1)).now();
        assertThatThrownBy(() -> fake.submit(JOB))
                .isInstanceOf(SchedulerUnavailableException.class)
                .hasMessageContaining("down");
        assertThat(Duration.between(start, fake.now()).toMinutes()).isEqualTo(20);
    }

    @Test
    void aFullQueueOutlastsPatience() {
        FakeScheduler fake = fake(engine -> engine.withPatience(MINUTE))
                .limitQueue(1)
                .when(spec -> true, FakeRun.success().taking(Duration.ofHours(1)));
        assertThat(fake.submitAll(List.of(JOB, JOB)).await()).allMatch(JobResult::succeeded);
    }

    @Test
    void aTrueRejectionIsNeverRetriedAndLeavesTheKeyFree() {
        AtomicInteger asked = new AtomicInteger();
        FakeScheduler fake = builder.build()
                .reject(spec -> spec.account().isPresent() && asked.incrementAndGet() > 0, "No such account");
        JobSpec spec = JOB.withKey("k").withRetry(Retry.upTo(5));
        assertThatThrownBy(() -> fake.submit(spec.withAccount("typo"))).isInstanceOf(JobRejectedException.class);
        fake.advance(Duration.ofHours(1));
        assertThat(asked).hasValue(1);
        assertThat(fake.reconnect().submit(spec).await().succeeded()).isTrue();
    }

    @Test
    void aBurstOfAsyncCallsIsOneCommandThatClosingWaitsFor() {
        FakeScheduler fake = builder.build();
        List<CompletableFuture<Job>> calls = IntStream.range(0, 200)
                .mapToObj(i -> fake.submitAsync(JOB.withName("n" + i)))
                .toList();
        calls.get(7).cancel(false);
        fake.close();
        assertThat(fake.submitCommands()).isEqualTo(1);
        assertThat(fake.submitted()).hasSize(199).doesNotContain(JOB.withName("n7"));
        assertThat(calls.get(199).join().spec()).contains(JOB.withName("n199"));
    }

    @Test
    void asyncCallsOutlastPatience() {
        FakeScheduler fake = fake(engine -> engine.withPatience(MINUTE)).outage(Duration.ofHours(1));
        assertThat(fake.submitAsync(JOB).join().await().succeeded()).isTrue();
    }

    @Test
    void anAsyncRefusalSparesTheOtherCalls() {
        FakeScheduler fake = builder.build().reject(spec -> spec.account().isPresent(), "No such account");
        fake.submit(JOB.withKey("k"));
        List<CompletableFuture<Job>> calls = Stream.of(JOB.withKey("k").withName("other"), JOB.withAccount("typo"), JOB)
                .map(fake::submitAsync)
                .toList();
        assertThatThrownBy(calls.get(0)::join).hasMessageContaining("another job");
        assertThatThrownBy(calls.get(1)::join).hasMessageContaining("No such account");
        assertThat(calls.get(2).join().await().succeeded()).isTrue();
    }
}
