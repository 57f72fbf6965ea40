package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Listeners, waits, and jobs that cannot start. */
@ParameterizedClass
@EnumSource(Kind.class)
class WatchingTest {
    private static final JobSpec JOB = JobSpec.command("work");
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeScheduler fake;

    WatchingTest(Kind kind) {
        fake = kind.builder().build();
    }

    @Test
    void aListenerHearsEachStateInOrderAndTheEndOnce() {
        List<JobState> heard = new ArrayList<>();
        fake.addListener((job, status) -> heard.add(status.state()));
        Job job = fake.when(spec -> true, FakeRun.success().taking(MINUTE)).submit(JOB.withHold());
        fake.advance(MINUTE);
        job.release();
        fake.advance(Duration.ofMinutes(5));
        assertThat(heard).containsOnlyOnce(JobState.ENDED);
        assertThat(heard.stream().distinct())
                .containsExactly(JobState.HELD, JobState.PENDING, JobState.RUNNING, JobState.ENDED);
    }

    @Test
    void aListenerThatThrowsHarmsNoOneAndOneMaySubmit() {
        List<Job> followUps = new ArrayList<>();
        fake.addListener((job, status) -> {
            if (status.state() == JobState.ENDED
                    && job.spec().orElseThrow().name().isEmpty()) {
                followUps.add(fake.submit(JOB.withName("next")));
                throw new IllegalStateException("a fault in a listener, on purpose");
            }
        });
        fake.submitAll(List.of(JOB, JOB)).await();
        fake.advance(MINUTE);
        assertThat(followUps).hasSize(2).allMatch(job -> job.await().succeeded());
    }

    @Test
    void resultsComeAsTheyEnd() {
        fake.when(
                spec -> true,
                task -> FakeRun.success()
                        .taking(MINUTE.multipliedBy(3 - task.id().index())));
        assertThat(fake.submitAll(List.of(JOB, JOB, JOB))
                        .asTheyEnd()
                        .map(result -> result.id().index()))
                .containsExactly(2, 1, 0);
    }

    @Test
    void aStuckJobStopsAWaitAndCanBeCancelled() {
        JobGroup group =
                fake.whenNamed("big", FakeRun.stuck("PartitionNodeLimit")).submitAll(List.of(JOB, JOB.withName("big")));
        Job big = group.jobs().get(1);
        assertThatThrownBy(group::await)
                .isInstanceOf(JobStuckException.class)
                .hasMessageContainingAll(big.id().toString(), "PartitionNodeLimit");
        assertThat(big.await(MINUTE)).isEmpty();
        big.cancel();
        assertThat(group.await()).map(JobResult::outcome).containsExactly(Outcome.SUCCEEDED, Outcome.CANCELLED);
    }

    @Test
    void aHeldCopyThatArrivesLateIsRemoved() {
        Job job = fake.failSubmissions(FakeScheduler.Mishap.REQUEST_DELAYED).submit(JOB.withHold());
        job.release();
        job.await();
        fake.advance(Duration.ofHours(1));
        assertThat(fake.tasks())
                .map(task -> task.outcome().orElse(null))
                .containsExactly(Outcome.SUCCEEDED, Outcome.CANCELLED);
    }

    @Test
    void aRejectionPartWayLeavesNoChildBehind() {
        fake.reject(spec -> spec.account().isPresent(), "No such account");
        JobSpec bad = JOB.withAccount("typo");
        JobRejectedException refusal = catchThrowableOfType(
                JobRejectedException.class,
                () -> fake.submitAll(List.of(JOB, bad, JOB.withName("child").afterEndOf(bad))));
        assertThat(refusal.submitted()).map(job -> job.spec().orElseThrow()).containsExactly(JOB);
        fake.advance(MINUTE);
        assertThat(fake.submitted()).containsExactly(JOB);
        assertThat(fake.storedJobs()).allMatch(job -> job.result().isPresent());
    }
}
