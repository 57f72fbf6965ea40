package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a pool submits and gives up its workers, and where it puts tasks. */
class SimulatedPoolTest {
    private static final ResourceRequest WORKER =
            ResourceRequest.threads(4).withMemory(Memory.gib(8)).withWallTime(Duration.ofHours(1));
    private static final JobSpec WORK = JobSpec.command("work");
    private static final FakeRun MINUTE = FakeRun.success().taking(Duration.ofMinutes(1));

    private static FakeScheduler fake(Kind kind, int most) {
        return kind.builder()
                .withEngine(engine -> engine.withPool(WORKER, most))
                .build()
                .when(spec -> true, MINUTE);
    }

    private static long mostAtOnce(List<FakeTask> runs, ToLongFunction<FakeTask> weight) {
        List<FakeTask> started =
                runs.stream().filter(run -> run.startTime().isPresent()).toList();
        return started.stream()
                .mapToLong(run -> started.stream()
                        .filter(other -> !other.startTime()
                                        .orElseThrow()
                                        .isAfter(run.startTime().orElseThrow())
                                && other.endTime()
                                        .orElse(Instant.MAX)
                                        .isAfter(run.startTime().orElseThrow()))
                        .mapToLong(weight)
                        .sum())
                .max()
                .orElse(0);
    }

    @ParameterizedTest
    @EnumSource
    void stagesPayTheQueueOnceAndIdleWorkersEnd(Kind kind) {
        FakeScheduler fake = fake(kind, 3).whenWorker(FakeRun.success().afterWaiting(Duration.ofMinutes(10)));
        Instant start = fake.now();
        for (int stage = 0; stage < 3; stage++) {
            assertThat(fake.submit(WORK.asArray(1, 24)).await().succeeded()).isTrue();
        }
        assertThat(Duration.between(start, fake.now())).isBetween(Duration.ofMinutes(16), Duration.ofMinutes(17));
        assertThat(fake.submitCommands()).isOne();
        fake.advance(Duration.ofSeconds(70));
        assertThat(fake.workers())
                .hasSize(3)
                .allMatch(worker -> worker.outcome().equals(Optional.of(Outcome.SUCCEEDED)));
    }

    @Test
    void onlyAsManyWorkersAsTheWorkNeedsAreKeptWaiting() {
        FakeScheduler fake = fake(Kind.PUSHED, 8)
                .whenWorker(FakeRun.success(), FakeRun.success().afterWaiting(Duration.ofDays(1)));
        assertThat(fake.submit(WORK.asArray(1, 9)).await().succeeded()).isTrue();
        assertThat(fake.workers())
                .extracting(worker -> worker.outcome().orElse(null))
                .containsExactly(null, Outcome.CANCELLED, Outcome.CANCELLED);
        fake.close();
        fake.advance(Duration.ofSeconds(1));
        assertThat(fake.workers().get(0).outcome()).contains(Outcome.SUCCEEDED);
    }

    @Test
    void tasksShareAWorkerByCpusAndMemoryAndALargeOneDoesNotStarve() {
        FakeScheduler fake = fake(Kind.PUSHED, 1);
        fake.submit(WORK.withResources(ResourceRequest.serial().withMemory(Memory.gib(3)))
                .asArray(1, 4));
        Job large = fake.submit(WORK.withResources(ResourceRequest.threads(4)));
        Job stream = fake.submit(WORK.asArray(1, 40));
        large.await();
        assertThat(stream.tasks().jobs()).noneMatch(job -> job.result().isPresent());
        stream.await();
        assertThat(mostAtOnce(fake.tasks(), run -> run.resources().threadsPerTask()))
                .isEqualTo(4);
        assertThat(mostAtOnce(
                        fake.tasks(),
                        run -> run.resources().totalMemory().map(Memory::toMib).orElse(0L)))
                .isEqualTo(6 * 1024);
    }

    @Test
    void aTaskWaitsForAWorkerThatHasTheTimeItAsksFor() {
        FakeScheduler fake =
                fake(Kind.PUSHED, 1).when(spec -> true, FakeRun.success().taking(Duration.ofMinutes(35)));
        JobSpec lasting = WORK.withResources(ResourceRequest.threads(4).withWallTime(Duration.ofMinutes(40)));
        assertThat(fake.submit(lasting.asArray(1, 5)).await().succeeded()).isTrue();
        assertThat(fake.workers()).hasSize(5);
        assertThat(mostAtOnce(fake.workers(), worker -> 1)).isOne();
    }

    @Test
    void nothingWaitsBehindALongTask() {
        FakeScheduler fake = fake(Kind.PUSHED, 1)
                .when(
                        spec -> true,
                        task -> FakeRun.success()
                                .taking(Duration.ofSeconds(task.arrayIndex().orElseThrow() == 1 ? 3000 : 1)));
        List<Job> tasks = fake.submit(WORK.asArray(1, 400)).tasks().jobs();
        fake.advance(Duration.ofMinutes(5));
        assertThat(tasks).filteredOn(task -> task.result().isEmpty()).containsExactly(tasks.get(0));
    }

    @ParameterizedTest
    @EnumSource(names = {"PUSHED", "POLLED"})
    void aLostWorkersTasksAreRetriedAndARetryThatOutgrowsTheWorkersGoesToTheScheduler(Kind kind) {
        FakeScheduler fake = fake(kind, 1)
                .whenWorker(FakeRun.endingAs(Outcome.NODE_FAILED).taking(Duration.ofSeconds(30)), FakeRun.success())
                .whenNamed("greedy", MINUTE.using(Memory.gib(9)));
        JobSpec greedy = WORK.withName("greedy")
                .withResources(ResourceRequest.serial().withMemory(Memory.gib(6)))
                .withRetry(Retry.upTo(3));
        JobGroup jobs = fake.submitAll(List.of(greedy, WORK, WORK.afterSuccessOf(greedy)));
        assertThat(jobs.await())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.SUCCEEDED, Outcome.NODE_FAILED, Outcome.SUCCEEDED);
        assertThat(jobs.jobs().get(0).attempts())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.NODE_FAILED, Outcome.OUT_OF_MEMORY, Outcome.SUCCEEDED);
        assertThat(jobs.jobs().get(0).nativeId()).isPresent();
    }

    @Test
    void aDriverThatIsKilledLeavesAGraphThatGoesOnAndItsSuccessorUsesTheSameWorkers() {
        FakeScheduler base = fake(Kind.POLLED, 1);
        JobSpec parent = WORK.withKey("parent");
        JobSpec child = WORK.withKey("child").afterSuccessOf(parent);
        JobSpec grandchild = WORK.withKey("grandchild").afterSuccessOf(child);
        Driver first = new Driver(base);
        first.fake.submitAll(List.of(parent, child, grandchild));
        first.kill();
        base.advance(Duration.ofSeconds(150));
        assertThat(base.tasks()).allMatch(task -> task.startTime().isPresent());
        assertThat(base.submitAll(List.of(parent, child, grandchild, WORK.withKey("new")))
                        .await())
                .allMatch(JobResult::succeeded);
        assertThat(base.tasks()).hasSize(4);
        assertThat(base.workers()).hasSize(1);
    }

    @Test
    void workersThatCannotBeSubmittedOrNeverStartATaskEndTheTasks() {
        FakeScheduler fake = fake(Kind.PUSHED, 2).outage(Duration.ofHours(1));
        JobSpec keyed = WORK.withKey("free again");
        assertThatThrownBy(() -> fake.submit(keyed)).isInstanceOf(SchedulerUnavailableException.class);
        fake.outage(Duration.ZERO);
        assertThat(fake.submit(keyed).await().succeeded()).isTrue();
        assertThat(fake.tasks())
                .filteredOn(task -> task.startTime().isPresent())
                .hasSize(1);

        FakeScheduler broken = fake(Kind.PUSHED, 2)
                .whenWorker(FakeRun.exit(127).taking(Duration.ZERO).afterWaiting(Duration.ofSeconds(1)));
        assertThat(broken.submit(WORK.asArray(1, 99)).await().succeeded()).isFalse();
    }

    @Test
    void cancellingTheWorkersFromOutsideCancelsTheTasks() {
        FakeScheduler fake = fake(Kind.POLLED, 2);
        Job array = fake.submit(WORK.asArray(1, 99));
        fake.advance(Duration.ofSeconds(10));
        fake.cluster.control(Action.CANCEL, List.of(NativeId.of("1")));
        assertThat(array.tasks().await()).allMatch(result -> result.outcome() == Outcome.CANCELLED);
        assertThat(fake.workers()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProgramThatLooksAtOneTaskLeavesTheOthersTheirWorkers(boolean isSameCall) {
        FakeScheduler fake = fake(Kind.POLLED, 2).whenWorker(FakeRun.success().afterWaiting(Duration.ofMinutes(10)));
        JobId one = fake.submitAll(isSameCall ? List.of(WORK, WORK.asArray(1, 10)) : List.of(WORK))
                .jobs()
                .get(0)
                .id();
        if (!isSameCall) {
            fake.submit(WORK.asArray(1, 10));
        }
        fake.close();
        try (FakeScheduler second = fake.reconnect()) {
            Job job = second.attach(one);
            job.cancel();
            job.await();
            second.advance(Duration.ofMinutes(1));
        }
        fake.advance(Duration.ofHours(1));
        assertThat(fake.tasks()).filteredOn(task -> task.outcome().isPresent()).hasSize(10);
    }

    @Test
    void aTaskThatNoWorkerHasTimeForGetsANewOneBelowTheMaximum() {
        FakeScheduler fake =
                fake(Kind.PUSHED, 2).whenNamed("long", FakeRun.success().taking(Duration.ofMinutes(55)));
        Job first = fake.submit(WORK.withName("long"));
        fake.advance(Duration.ofMinutes(20));
        assertThat(fake.submit(WORK.withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(50))))
                        .await()
                        .succeeded())
                .isTrue();
        assertThat(first.state()).isEqualTo(JobState.RUNNING);
    }

    @Test
    void aHeldTaskThatAnotherProgramCancelsEnds() {
        FakeScheduler fake = fake(Kind.POLLED, 1);
        Job held = fake.submit(WORK.withHold());
        fake.reconnect().attach(held.id()).cancel();
        assertThat(held.await(Duration.ofMinutes(1))).map(JobResult::outcome).contains(Outcome.CANCELLED);
    }

    @Test
    void aCallReturnsOnceOneWorkerIsInAndIdleWorkersMakeRoomUnderTheCap() {
        FakeScheduler fake = FakeScheduler.builder()
                .withEngine(engine -> engine.withPool(WORKER, 4).withMaxQueued(2))
                .build()
                .when(spec -> true, MINUTE);
        Instant start = fake.now();
        Job array = fake.submit(WORK.asArray(1, 16));
        assertThat(fake.now()).isEqualTo(start);
        array.await();
        Instant idle = fake.now();
        fake.submit(WORK.withResources(ResourceRequest.mpi(2)));
        assertThat(Duration.between(idle, fake.now())).isLessThan(Duration.ofSeconds(10));
    }

    @Test
    void aRestartedProgramKeepsToTheMaximumWhicheverKeyComesFirst() {
        FakeScheduler fake =
                fake(Kind.POLLED, 1).when(spec -> true, FakeRun.success().taking(Duration.ofMinutes(30)));
        fake.submit(WORK.withKey("old"));
        fake.close();
        FakeScheduler again = fake.reconnect();
        JobGroup jobs = again.groupOf(List.of(again.submit(WORK.withKey("new")), again.submit(WORK.withKey("old"))));
        assertThat(jobs.await()).allMatch(JobResult::succeeded);
        assertThat(fake.workers()).hasSize(1);
    }
}
