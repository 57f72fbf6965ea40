package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How calls share submit commands, in simulated time. */
class QueueOfSubmissionsTest {
    private static final JobSpec WORK = JobSpec.command("work");
    private static final Duration GAP = Duration.ofMillis(200);

    private static List<CompletableFuture<Job>> trickle(FakeScheduler fake, int count, List<Instant> calls) {
        return IntStream.range(0, count)
                .mapToObj(i -> {
                    calls.add(fake.now());
                    CompletableFuture<Job> future = fake.submitAsync(WORK.withName("job" + i));
                    fake.advance(GAP);
                    return future;
                })
                .toList();
    }

    @Test
    void callsThatKeepComingShareCommandsInOrderAndTheFirstLeavesAtOnce() {
        FakeScheduler fake = FakeScheduler.create();
        List<Instant> calls = new ArrayList<>();
        trickle(fake, 300, calls).forEach(CompletableFuture::join);
        assertThat(fake.submitCommands()).isLessThanOrEqualTo(30);
        List<FakeTask> tasks = fake.tasks();
        assertThat(tasks).hasSize(300);
        for (int i = 0; i < 300; i++) {
            assertThat(tasks.get(i).spec().name()).contains("job" + i);
            assertThat(Duration.between(calls.get(i), tasks.get(i).submitTime()))
                    .isLessThan(i == 0 ? Duration.ofMillis(20) : Duration.ofSeconds(3));
        }
    }

    @Test
    void aCallerWhoWaitsForEachAnswerIsNotSlowed() {
        FakeScheduler fake = FakeScheduler.create();
        Instant start = fake.now();
        for (int i = 0; i < 50; i++) {
            fake.submitAsync(WORK).join();
            fake.advance(GAP);
        }
        assertThat(Duration.between(start, fake.now())).isEqualTo(GAP.multipliedBy(50));
    }

    @Test
    void callsThatWaitForTheIntervalShareItsNextCommand() {
        FakeScheduler fake = FakeScheduler.builder()
                .withEngine(engine -> engine.withSubmitInterval(Duration.ofSeconds(5)))
                .build();
        trickle(fake, 60, new ArrayList<>()).forEach(CompletableFuture::join);
        assertThat(fake.submitCommands()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10})
    void aFullQuotaIsKnockedAtSeldom(int room) {
        FakeScheduler fake = FakeScheduler.create()
                .limitQueue(room)
                .when(spec -> true, FakeRun.success().taking(Duration.ofHours(1)));
        List<CompletableFuture<Job>> futures = trickle(fake, 40, new ArrayList<>());
        fake.advance(Duration.ofSeconds(32));
        assertThat(fake.tasks()).hasSize(room);
        assertThat(fake.scenario.refusals).hasValueBetween(1, 10);
        fake.limitQueue(99);
        futures.forEach(CompletableFuture::join);
        assertThat(fake.tasks())
                .extracting(task -> task.spec().name().orElseThrow())
                .containsExactlyElementsOf(
                        IntStream.range(0, 40).mapToObj(i -> "job" + i).toList());
    }

    @Test
    void aJobThatWaitsForRoomHoldsUpNoJobOfAnotherAccount() {
        FakeScheduler fake = FakeScheduler.create().limitQueue(0);
        CompletableFuture<Job> blocked = fake.submitAsync(WORK.withAccount("full"));
        fake.advance(Duration.ofMinutes(2));
        fake.limitQueue(99);
        Instant now = fake.now();
        fake.submit(WORK.withAccount("other"));
        assertThat(fake.now()).isEqualTo(now);
        assertThat(blocked).isNotDone();
    }

    @Test
    void jobsOfDifferentCallsMakeOneGroupThatOneCommandCancels() {
        FakeScheduler fake = FakeScheduler.create();
        JobGroup group = fake.groupOf(List.of(fake.submit(WORK.withHold()), fake.submit(WORK.withHold())));
        AtomicInteger halves = new AtomicInteger();
        fake.scenario.duringCommand = halves::incrementAndGet;
        group.cancel();
        assertThat(halves).hasValue(2);
        assertThat(group.await()).extracting(JobResult::outcome).containsExactly(Outcome.CANCELLED, Outcome.CANCELLED);
    }
}
