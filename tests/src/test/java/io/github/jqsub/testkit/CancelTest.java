package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.testkit.FakeScheduler.Mishap;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A cancel takes effect, and everyone hears the same end. */
class CancelTest {
    private static final JobSpec WORK = JobSpec.command("work").withKey("k");

    private static FakeScheduler slow(Kind kind) {
        return kind.builder()
                .build()
                .when(
                        spec -> true,
                        FakeRun.success().afterWaiting(Duration.ofSeconds(30)).taking(Duration.ofHours(1)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCopyThatArrivesLateNeverRunsThoughTheDiskWasFull(boolean fullFirst) {
        FakeScheduler base = slow(Kind.WITHOUT_HISTORY);
        Driver driver = new Driver(base);
        base.failSubmissions(Mishap.REQUEST_DELAYED);
        Job job = driver.fake.submit(WORK);
        driver.fillDiskAfter(fullFirst ? 0 : 1);
        job.cancel();
        assertThat(job.await(Duration.ofMinutes(1)))
                .as("while the copy can still run")
                .isEmpty();
        driver.recover();

        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
        base.advance(Duration.ofHours(2));
        assertThat(base.tasks()).hasSize(2).noneMatch(task -> task.startTime().isPresent());
    }

    @ParameterizedTest
    @EnumSource
    void twoDriversHearTheSameEnds(Kind kind) {
        FakeScheduler one = slow(kind);
        List<JobSpec> specs = List.of(WORK, WORK.withKey("held").withHold());
        JobGroup mine = one.submitAll(specs);
        one.advance(Duration.ofMinutes(1));
        JobGroup theirs = one.reconnect().submitAll(specs);
        mine.cancel();
        assertThat(Iterables.concat(mine.await(), theirs.await()))
                .extracting(JobResult::outcome)
                .containsOnly(Outcome.CANCELLED);
    }

    @Test
    void aJobThatAnotherDriverStillWaitsToSubmitStaysCancelled() {
        FakeScheduler one = slow(Kind.WITHOUT_HISTORY);
        one.limitQueue(0);
        CompletableFuture<Job> mine = one.submitAsync(WORK);
        one.advance(Duration.ofMinutes(1));
        FakeScheduler other = one.reconnect();
        CompletableFuture<Job> theirs = other.submitAsync(WORK);
        one.advance(Duration.ofMinutes(1));
        assertThat(theirs).isNotDone();
        other.attach(other.storedJobs().get(0).id()).cancel();
        one.advance(Duration.ofMinutes(1));
        one.limitQueue(10);

        assertThat(mine.join().await().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(one.tasks()).noneMatch(task -> task.startTime().isPresent());
    }

    @Test
    void aFutureThatIsCancelledDuringItsSubmissionLeavesNoJobAfterClosing() {
        FakeScheduler base = slow(Kind.WITHOUT_HISTORY);
        FakeScheduler driver = base.reconnect();
        AtomicReference<CompletableFuture<Job>> call = new AtomicReference<>();
        base.reject(spec -> !call.get().cancel(false), "never");
        call.set(driver.submitAsync(WORK));
        driver.close();
        assertThat(call.get()).isCancelled();
        assertThat(base.list()).isEmpty();
    }

    @Test
    void aCancelledFutureLeavesTheJobOfAnotherCallWithItsKey() {
        FakeScheduler driver = slow(Kind.WITHOUT_HISTORY);
        AtomicReference<CompletableFuture<Job>> second = new AtomicReference<>();
        driver.reject(spec -> !second.get().cancel(false), "never");
        CompletableFuture<Job> first = driver.submitAsync(WORK);
        second.set(driver.submitAsync(WORK));
        assertThat(first.join().await().outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(second.get()).isCancelled();
    }
}
