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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The ways in which a program asks for another attempt, with a driver that follows it. */
class ContinueTest {
    @Nested
    @Execution(ExecutionMode.CONCURRENT)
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
    @Execution(ExecutionMode.CONCURRENT)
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

        @Test
        void ranksGetASignalThatTheirLauncherWouldTakeForACancel() throws IOException {
            program("saver", SAVER);
            JobSpec ranks = JobSpec.command("./saver", "TERM")
                    .withResources(ResourceRequest.mpi(2).withWallTime(Duration.ofSeconds(60)))
                    .withWarningBefore(Duration.ofSeconds(55), Signal.TERM);
            List<Job> jobs = scheduler
                    .submitAll(List.of(
                            ranks,
                            ranks.withLauncher("mpiexec", "--allow-run-as-root", "--oversubscribe", "-n", "{tasks}")))
                    .jobs();
            assertThat(jobs).allSatisfy(job -> {
                assertThat(outcomes(job)).containsExactly(TIMED_OUT);
                assertThat(job.stdout()).isEqualTo("saved\nsaved\n");
            });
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
            assertThat(outcomes(scheduler.submit(job("true", retry.until("grep 'unclosed")))))
                    .containsExactly(FAILED);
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

        /** Saves for a second after the signal that it is given. */
        static final String SAVER = "#!/bin/sh\ntrap 'sleep 1; echo saved; exit' $1\nwhile :; do sleep 0.1; done\n";

        Path program(String name, String text) throws IOException {
            return Files.setPosixFilePermissions(
                    Files.writeString(directory.resolve(name), text), PosixFilePermissions.fromString("rwxr-xr-x"));
        }

        @Test
        void aWarningGetsPastAScriptThatDoesNotExpectIt() throws IOException {
            program("saver", SAVER);
            program("run.sh", "#!/bin/bash\n./saver USR1\necho next\n");
            Job job = scheduler.submit(JobSpec.command("./run.sh")
                    .withResources(SMALL)
                    .withRetry(Retry.untilDone(2).whileExitCode(75))
                    .withWarningBefore(SMALL.wallTime().orElseThrow().minusSeconds(2)));
            assertThat(outcomes(job)).containsExactly(TIMED_OUT, TIMED_OUT);
            assertThat(job.stdout()).isEqualTo("saved\nsaved\n");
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
