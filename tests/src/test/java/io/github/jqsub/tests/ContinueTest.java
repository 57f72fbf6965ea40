package io.github.jqsub.tests;

import static io.github.jqsub.api.Outcome.FAILED;
import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.api.Outcome.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Signal;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** The ways in which a program asks for another attempt, with a driver that follows it. */
class ContinueTest {
    @Nested
    class Local extends Checks {
        Local() {
            super("local");
        }

        @Test
        void closingWaitsOutAPause() {
            Job job =
                    scheduler.submit(job("[ $JQSUB_ATTEMPT = 2 ]", Retry.upTo(2).afterFailure(Duration.ofSeconds(1))));
            scheduler.close();
            assertThat(outcomes(job)).containsExactly(FAILED, SUCCEEDED);
        }
    }

    @Nested
    class InAPool extends Checks {
        InAPool() {
            super("local");
        }

        @Override
        Schedulers.Builder builder() {
            return super.builder().withPool(ResourceRequest.threads(2), 1);
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends Checks {
        OnSlurm() {
            super("slurm");
        }
    }

    abstract static class Checks extends OnEachBackEnd {
        Checks(String address) {
            super(address);
        }

        static JobSpec job(String text, Retry retry) {
            return JobSpec.shell(text).withResources(SMALL).withRetry(retry);
        }

        static List<Outcome> outcomes(Job job) {
            job.await();
            return job.attempts().stream().map(JobResult::outcome).toList();
        }

        @Test
        void anExitCodeOrATestAsksForMoreTime() {
            Retry retry = Retry.untilDone(3);
            List<Job> jobs = scheduler
                    .submitAll(List.of(
                            job("echo $JQSUB_ATTEMPT; [ $JQSUB_ATTEMPT = 3 ] || exit 75", retry.whileExitCode(75)),
                            job("exit 75", retry.whileExitCode(75)),
                            job("exit 74", retry.whileExitCode(75)),
                            job(
                                            "echo x >>steps",
                                            retry.until("echo unseen; [ $(wc -l <steps) = $GOAL$MORE ] && touch done"))
                                    .withEnvironment("GOAL", "")
                                    .withSetup("MORE=2")
                                    .withOutputs(Path.of("done")),
                            job("true", retry.until("no-such-test"))))
                    .jobs();
            assertThat(jobs)
                    .map(Checks::outcomes)
                    .containsExactly(
                            List.of(TIMED_OUT, TIMED_OUT, SUCCEEDED),
                            List.of(TIMED_OUT, TIMED_OUT, TIMED_OUT),
                            List.of(FAILED),
                            List.of(TIMED_OUT, SUCCEEDED),
                            List.of(FAILED));
            assertThat(jobs.get(0).stdout()).isEqualTo("1\n2\n3\n");
            assertThat(jobs.get(1).await().explanation()).contains("more time with exit code 75");
            assertThat(jobs.get(3).stdout()).isEmpty();
            assertThat(jobs.get(4).await().explanation()).contains("no-such-test");
        }

        @Test
        void aFailureIsRepeatedAfterItsPause() {
            Job job =
                    scheduler.submit(job("[ $JQSUB_ATTEMPT = 2 ]", Retry.upTo(3).afterFailure(Duration.ofSeconds(1))));
            assertThat(outcomes(job)).containsExactly(FAILED, SUCCEEDED);
            assertThat(job.await().startTime().orElseThrow())
                    .isAfter(job.attempts().get(0).endTime().orElseThrow().plusMillis(990));

            Job pausing = scheduler.submit(job("false", Retry.upTo(3).afterFailure(Duration.ofHours(1))));
            until(() -> pausing.status().reason().equals(Optional.of("pausing after a failure")));
            pausing.cancel();
            assertThat(outcomes(pausing)).containsExactly(FAILED, Outcome.CANCELLED);
        }

        @Test
        void theWarningHasTheChosenSignalAndATestOutranksIt() {
            Duration early = Duration.ofMinutes(10).minusSeconds(2);
            String saves = "sh -c 'trap \"sleep 1; echo saved; exit\" $0; while sleep 0.1; do :; done' ";
            List<Job> jobs = scheduler
                    .submitAll(List.of(
                            JobSpec.shell(saves + "TERM; echo next")
                                    .withResources(SMALL)
                                    .withWarningBefore(early, Signal.TERM),
                            job(saves + "USR2; echo next", Retry.untilDone(2).until("true"))
                                    .withWarningBefore(early, Signal.USR2)))
                    .jobs();
            assertThat(jobs).map(Checks::outcomes).containsExactly(List.of(TIMED_OUT), List.of(SUCCEEDED));
            assertThat(jobs).map(Job::stdout).containsExactly("saved\n", "saved\nnext\n");
        }
    }
}
