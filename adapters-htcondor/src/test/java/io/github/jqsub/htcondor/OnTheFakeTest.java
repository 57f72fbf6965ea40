package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.FakeTask;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the engine makes of HTCondor's traits. */
class OnTheFakeTest {
    private final FakeScheduler fake =
            FakeScheduler.builder().withDialect(HtCondor.adapter()).withCpus(8).build();

    @AfterEach
    void close() {
        fake.close();
    }

    private static JobSpec asking(ResourceRequest request) {
        return JobSpec.command("true").withResources(request);
    }

    @Test
    void jobsThatDifferInMemoryTakeOneCommandAndKeepTheirOwn() {
        fake.when(spec -> true, FakeRun.success().using(Memory.mib(301)));
        List<JobResult> results = fake.submitAll(IntStream.rangeClosed(1, 500)
                        .mapToObj(mib -> asking(ResourceRequest.serial().withMemory(Memory.mib(mib))))
                        .toList())
                .await();
        assertThat(fake.submitCommands()).isEqualTo(1);
        assertThat(results.subList(0, 300)).allMatch(result -> result.outcome() == Outcome.OUT_OF_MEMORY);
        assertThat(results.subList(300, 500)).allMatch(JobResult::succeeded);
    }

    /** A process of a cluster would take the first one's amount in place of the pool's default. */
    @Test
    void aJobThatLeavesOutAnAmountGoesApart() {
        fake.submitAll(
                List.of(asking(ResourceRequest.serial().withMemory(Memory.gib(1))), asking(ResourceRequest.serial())));
        assertThat(fake.submitCommands()).isEqualTo(2);
    }

    @Test
    void aRefusalDoesNotFailOtherCallsJobs() {
        List<CompletableFuture<Job>> calls = Stream.of(1, 2, 9, 3, 9, 10, 4)
                .map(cpus -> fake.submitAsync(asking(ResourceRequest.threads(cpus))))
                .toList();
        assertThat(calls)
                .map(call -> fake.await(call.handle((job, refusal) -> job != null)))
                .containsExactly(true, true, false, true, false, false, true);
    }

    @Test
    void aThrottledArrayGoesInPieces() {
        fake.when(spec -> true, FakeRun.success().taking(Duration.ofMinutes(1)));
        JobSpec array = JobSpec.command("true").asArray(1, 7).withThrottle(3);
        assertThat(fake.plan(array).notes()).anyMatch(note -> note.contains("submissions of 3"));
        assertThat(fake.submit(array).await()).matches(JobResult::succeeded);
        assertThat(fake.submitCommands()).isEqualTo(3);
        assertThat(fake.tasks().stream()
                        .collect(Collectors.groupingBy(FakeTask::startTime, Collectors.counting()))
                        .values())
                .containsExactlyInAnyOrder(3L, 3L, 1L);
    }
}
