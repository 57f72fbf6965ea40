package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.testkit.FakeScheduler.Mishap;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The engine's promises on a polled cluster that misbehaves. */
class TroubleTest {
    private static final JobSpec JOB = JobSpec.command("work");
    private static final Duration HOUR = Duration.ofHours(1);

    private final FakeScheduler fake = FakeScheduler.builder().withPolling().build();

    private long runs() {
        return fake.tasks().stream()
                .filter(task -> task.startTime().isPresent())
                .count();
    }

    @Test
    void aShortOutageOnlyDelaysASubmission() {
        fake.outage(Duration.ofMinutes(1));
        assertThat(fake.submit(JOB).await().succeeded()).isTrue();
    }

    @Test
    void aLongOutageFailsASubmissionWithoutEffect() {
        fake.outage(Duration.ofDays(3));
        assertThatThrownBy(() -> fake.submit(JOB.withKey("k"))).isInstanceOf(SchedulerUnavailableException.class);
        fake.advance(Duration.ofDays(3));
        assertThat(fake.tasks()).isEmpty();
        assertThat(fake.submit(JOB.withKey("k")).await().succeeded()).isTrue();
    }

    @Test
    void anOutageEndsNoJobAndHidesNoRecord() {
        fake.when(spec -> true, FakeRun.success().taking(HOUR));
        fake.whenNamed("crashed", FakeRun.endingAs(Outcome.NODE_FAILED).taking(HOUR));
        List<Job> jobs = fake.submitAll(List.of(JOB, JOB.withName("crashed"))).jobs();
        fake.outage(Duration.ofDays(1));
        fake.advance(Duration.ofHours(23));
        assertThat(jobs.get(0).result().map(JobResult::outcome)).contains(Outcome.SUCCEEDED);
        assertThat(jobs.get(1).result()).isEmpty();
        assertThat(jobs.get(1).await().outcome()).isEqualTo(Outcome.NODE_FAILED);
    }

    @Test
    void aCancelDuringAnOutageArrivesAfterIt() {
        Job job = fake.submit(JobSpec.command("x").withHold());
        fake.outage(Duration.ofMinutes(10));
        assertThatThrownBy(job::cancel).isInstanceOf(SchedulerUnavailableException.class);
        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void aCancelThatFailedCanBeRepeated() {
        fake.when(spec -> true, FakeRun.success().taking(Duration.ofDays(9)));
        Job job = fake.submit(JOB);
        fake.outage(Duration.ofDays(1));
        assertThatThrownBy(job::cancel).isInstanceOf(SchedulerException.class);
        fake.outage(Duration.ZERO);
        job.cancel();
        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void aRetryWaitsOutAnOutage() {
        fake.when(spec -> true, FakeRun.endingAs(Outcome.PREEMPTED).taking(HOUR), FakeRun.success());
        Job job = fake.submit(JOB.withRetry(Retry.upTo(2)));
        fake.limitQueue(0);
        fake.advance(Duration.ofHours(2));
        fake.limitQueue(1).outage(Duration.ofDays(1));
        assertThat(job.await().outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void moreJobsThanTheQueueTakesGoInAsThereIsRoom() {
        fake.limitQueue(10).when(spec -> true, FakeRun.success().taking(Duration.ofSeconds(30)));
        assertThat(fake.submitAll(Collections.nCopies(45, JOB)).await())
                .hasSize(45)
                .allMatch(JobResult::succeeded);
        assertThat(runs()).isEqualTo(45);
    }

    @ParameterizedTest
    @EnumSource
    void aSubmissionInDoubtRunsOnce(Mishap mishap) {
        fake.failSubmissions(mishap)
                .when(
                        spec -> true,
                        FakeRun.exit(4)
                                .afterWaiting(Duration.ofMinutes(20))
                                .taking(HOUR)
                                .withStdout("ran"));
        JobGroup group = fake.submitAll(List.of(JOB, JOB));
        assertThat(group.await()).allMatch(result -> result.exitCode().equals(OptionalInt.of(4)));
        fake.advance(HOUR);
        assertThat(runs()).isEqualTo(2);
        assertThat(group.jobs()).extracting(Job::stdout).containsOnly("ran");
    }

    @Test
    void aLateCopyOfACancelledJobDoesNotRun() {
        fake.failSubmissions(Mishap.REQUEST_DELAYED)
                .when(spec -> true, FakeRun.success().afterWaiting(HOUR));
        Job job = fake.submit(JOB);
        job.cancel();
        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
        fake.advance(Duration.ofHours(3));
        assertThat(runs()).isZero();
    }

    @Test
    void aSubmissionThatStaysInDoubtCanBeAttached() {
        fake.failSubmissions(Collections.nCopies(10_000, Mishap.REQUEST_LOST).toArray(Mishap[]::new));
        SubmissionInDoubtException doubt =
                catchThrowableOfType(SubmissionInDoubtException.class, () -> fake.submit(JOB));
        fake.failSubmissions();
        assertThat(fake.attachAll(doubt.ids()).await()).singleElement().matches(JobResult::succeeded);
        assertThat(runs()).isEqualTo(1);
    }
}
