package io.github.jqsub.tests;

import static io.github.jqsub.api.Outcome.CANCELLED;
import static io.github.jqsub.api.Outcome.DEPENDENCY_FAILED;
import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.api.Outcome.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Continued jobs and their children, whose driver closes before any of them may go on. */
class WithoutADriverTest {
    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends Checks {
        OnSlurm() {
            super("slurm", "scancel");
        }

        @Test
        void aCancelledAttemptLetsItsChildrenGo() {
            JobSpec chain = job("chain", "scancel $SLURM_JOB_ID; sleep 300").withRetry(Retry.untilDone(5));
            List<Job> jobs = leaveUntil(
                    List.of(
                            chain,
                            job("report", "true").afterSuccessOf(chain),
                            job("tidy", "true").afterEndOf(chain)),
                    () -> runs().contains("tidy.1"));
            assertThat(jobs).map(job -> job.await().outcome()).containsExactly(CANCELLED, DEPENDENCY_FAILED, SUCCEEDED);
        }

        @Test
        void aSiteCanLeaveAllThatToADriver() {
            scheduler.close();
            scheduler = builder()
                    .withSite(Site.of("strict", "slurm").withProperty("nodesMaySubmit", "false"))
                    .connect();
            List<JobSpec> specs = List.of(
                    job("chain", "[ $JQSUB_ATTEMPT = 2 ] || exit 75")
                            .withRetry(Retry.untilDone(2).whileExitCode(75)),
                    job("child", "true").afterSuccessOf("chain"));
            String id = scheduler.submitAll(specs).jobs().get(0).nativeId().orElseThrow();
            List<Job> jobs = leaveUntil(
                    specs, () -> shell("squeue --noheader --jobs=" + id).isBlank() && runs().contains("chain.1"));
            assertThat(jobs.get(1).await().succeeded()).isTrue();
            assertThat(shell("cat .jqsub/jobs/*/0.1")).doesNotContain("next");
        }

        @Test
        void aScriptKeepsItsIndexAndIsContinuedAfterItsOwnWarning() {
            JobSpec script = JobScripts.parse("""
                #!/bin/bash
                #SBATCH --array=3,7 --time=1 --signal=B:USR1@55 --output=log.%a --open-mode=append
                trap 'until [ -e go ]; do sleep 0.1; done; exit' USR1
                echo $SLURM_ARRAY_TASK_ID
                [ $JQSUB_ATTEMPT = 1 ] || { echo script >>runs; exit; }
                while sleep 0.1; do :; done
                """).spec().withKey("script").withRetry(Retry.untilDone(2));
            List<Job> jobs = leaveUntil(List.of(script), () -> runs().size() == 2);
            assertThat(jobs.get(0).await().succeeded()).isTrue();
            assertThat(directory.resolve("log.7")).hasContent("7\n7");
        }
    }

    @Nested
    @OnRealScheduler("sge")
    class OnGridEngine extends Checks {
        OnGridEngine() {
            super("sge", "qdel");
        }
    }

    @Nested
    @OnRealScheduler("pbspro")
    class OnPbsPro extends Checks {
        OnPbsPro() {
            super("pbspro", "qdel");
        }
    }

    @Nested
    @OnRealScheduler("torque")
    class OnTorque extends Checks {
        OnTorque() {
            super("torque", "qdel");
        }
    }

    @Test
    void aPlanSaysWhereThatIsImpossible() {
        JobSpec spec = JobSpec.command("true").withRetry(Retry.untilDone(9));
        Site site = Site.of("ours", "slurm");
        assertThat(Schedulers.plan(site, spec).notes()).anyMatch(note -> note.contains("continues with no driver"));
        assertThat(List.of(
                        Schedulers.plan(site.withProperty("nodesMaySubmit", "No"), spec),
                        Schedulers.plan(Site.of("ours", "lsf"), spec),
                        Schedulers.plan(site, spec.asArray(1, 9).withThrottle(2))))
                .allMatch(plan -> plan.toString().contains("cannot continue without a driver"));
    }

    @Execution(ExecutionMode.CONCURRENT)
    abstract static class Checks extends OnEachBackEnd {
        private static final Retry CONTINUED = Retry.untilDone(5).whileExitCode(75);
        private final String cancel;

        Checks(String address, String cancel) {
            super(address);
            this.cancel = cancel;
        }

        static JobSpec job(String key, String text) {
            return JobSpec.shell("until [ -e go ]; do sleep 0.1; done; echo " + key
                            + "$JQSUB_INDEX.$JQSUB_ATTEMPT >>runs; " + text)
                    .withKey(key)
                    .withResources(SMALL);
        }

        List<String> runs() {
            try {
                return Files.exists(directory.resolve("runs"))
                        ? Files.readAllLines(directory.resolve("runs"))
                        : List.of();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        String shell(String text) {
            return Transport.local()
                    .run(Command.of("sh", "-c", text).in(directory.toString()))
                    .checkedStdout();
        }

        /** Submits jobs, closes, and returns them in a new connection once they have got far enough by themselves. */
        List<Job> leaveUntil(List<JobSpec> specs, BooleanSupplier isFarEnough) {
            scheduler.submitAll(specs);
            scheduler.close();
            shell("touch go");
            until(isFarEnough);
            scheduler = connect();
            return scheduler.submitAll(specs).jobs();
        }

        static List<Outcome> outcomes(Job job) {
            job.await();
            return job.attempts().stream().map(JobResult::outcome).toList();
        }

        @Test
        void aSweepAndTheJobsAfterItGoOn() {
            List<Job> jobs = leaveUntil(
                    List.of(
                                    job("sweep", "[ $JQSUB_ATTEMPT -gt $JQSUB_INDEX ] || exit 75")
                                            .asArray(1, 2)
                                            .withRetry(CONTINUED),
                                    job("bare", "echo $KEPT")
                                            .withEnvironment("KEPT", "it's")
                                            .withoutInheritedEnvironment()
                                            .withRetry(Retry.untilDone(5).until("[ $JQSUB_ATTEMPT = 2 ]")),
                                    job("endless", "exit 75")
                                            .withRetry(Retry.untilDone(2).whileExitCode(75)),
                                    job("plain", "true"),
                                    job("never", "true").afterSuccessOf("endless"),
                                    job("held", "true").afterSuccessOf("sweep"),
                                    job("report", "true")
                                            .afterSuccessOf("sweep", "bare", "plain")
                                            .afterEndOf("endless"),
                                    job("mail", "true").afterEndOf("report"))
                            .stream()
                            .map(spec -> spec.key().get().equals("held") ? spec.withHold() : spec)
                            .toList(),
                    () -> runs().contains("mail.1"));
            assertThat(runs())
                    .containsExactlyInAnyOrder(
                            "sweep1.1",
                            "sweep1.2",
                            "sweep2.1",
                            "sweep2.2",
                            "sweep2.3",
                            "bare.1",
                            "bare.2",
                            "endless.1",
                            "endless.2",
                            "plain.1",
                            "report.1",
                            "mail.1")
                    .endsWith("report.1", "mail.1");
            assertThat(outcomes(jobs.get(0).tasks().jobs().get(1))).containsExactly(TIMED_OUT, TIMED_OUT, SUCCEEDED);
            assertThat(jobs.get(1).stdout()).isEqualTo("it's\nit's\n");
            jobs.get(5).release();
            assertThat(jobs)
                    .map(job -> job.await().outcome())
                    .containsExactly(
                            SUCCEEDED,
                            SUCCEEDED,
                            TIMED_OUT,
                            SUCCEEDED,
                            DEPENDENCY_FAILED,
                            SUCCEEDED,
                            SUCCEEDED,
                            SUCCEEDED);
        }

        /** The second attempt cancels itself as a user would, and would ask for more time if it could. */
        @Test
        void aPlainCancelEndsTheChain() {
            JobSpec chain = job(
                            "chain",
                            "[ $JQSUB_ATTEMPT = 1 ] && exit 75; trap 'exit 75' TERM USR2; " + cancel
                                    + " ${SLURM_JOB_ID:-${JOB_ID:-$PBS_JOBID}}; while sleep 0.1; do :; done")
                    .withName("chain")
                    .withRetry(CONTINUED);
            List<Job> jobs = leaveUntil(
                    List.of(chain, job("child", "true").afterSuccessOf(chain)), () -> runs().contains("chain.2"));
            assertThat(outcomes(jobs.get(0))).containsExactly(TIMED_OUT, CANCELLED);
            assertThat(jobs.get(1).await().outcome()).isEqualTo(DEPENDENCY_FAILED);
            assertThat(runs()).containsExactly("chain.1", "chain.2");
        }

        @Test
        void aLaterDriverCancelsTheAttemptThatRuns() {
            JobSpec chain =
                    job("chain", "[ $JQSUB_ATTEMPT = 3 ] || exit 75; sleep 300").withRetry(CONTINUED);
            Job job =
                    leaveUntil(List.of(chain), () -> runs().contains("chain.3")).get(0);
            job.cancel();
            assertThat(outcomes(job)).containsExactly(TIMED_OUT, TIMED_OUT, CANCELLED);
        }

        /** Slurm's limits are whole minutes, so there the test takes one. */
        @Test
        void aProgramThatRunsIntoItsLimitGoesOnToo() {
            JobSpec spec = job("long", "[ $JQSUB_ATTEMPT = 2 ] || { sleep 300; echo overran >>runs; }")
                    .withResources(SMALL.withWallTime(Duration.ofSeconds(40)))
                    .withRetry(Retry.untilDone(3));
            assertThat(outcomes(leaveUntil(List.of(spec), () -> runs().contains("long.2"))
                            .get(0)))
                    .containsExactly(TIMED_OUT, SUCCEEDED);
            assertThat(runs()).hasSize(2);
        }
    }
}
