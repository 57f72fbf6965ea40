package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The examples of docs/testing.md. */
@ExtendWith(FakeSchedulerExtension.class)
class ManualTest {
    @Test
    void aWeekLongRunGetsMoreTimeAndThenItsReport(FakeScheduler cluster) {
        cluster.whenNamed("simulate", FakeRun.success().taking(Duration.ofDays(7)));
        cluster.whenNamed("report", FakeRun.success().withStdout("converged\n"));

        Job simulation = cluster.submit(JobSpec.command("./simulate")
                .withName("simulate")
                .withResources(ResourceRequest.threads(16).withWallTime(Duration.ofDays(4)))
                .withRetry(Retry.upTo(2)));
        Job report =
                cluster.submit(JobSpec.command("./report").withName("report").afterSuccessOf(simulation));

        assertThat(report.await().succeeded()).isTrue();
        assertThat(report.stdout()).isEqualTo("converged\n");
        assertThat(simulation.attempts())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.TIMED_OUT, Outcome.SUCCEEDED);
    }

    @Test
    void timeIsStepped(FakeScheduler cluster) {
        cluster.when(
                spec -> true, FakeRun.exit(3).afterWaiting(Duration.ofHours(2)).taking(Duration.ofHours(1)));
        Job job = cluster.submit(JobSpec.command("./simulate"));

        cluster.advance(Duration.ofMinutes(90));
        assertThat(job.state()).isEqualTo(JobState.PENDING);
        cluster.advance(Duration.ofMinutes(60));
        assertThat(job.state()).isEqualTo(JobState.RUNNING);
        assertThat(job.await().exitCode()).hasValue(3);
    }
}
