package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RealEndingTest extends RealSlurm {
    /** Takes the wrapper with it, so that the job leaves no record of its end. */
    private static final JobSpec SUDDEN = JobSpec.command("sh", "-c", "kill -9 $PPID");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProgramThatExitsWithZeroAtItsTimeLimitHasTimedOut(boolean fromAccounts) throws IOException {
        if (fromAccounts) {
            assumeAccounting();
            standIn("squeue", FORGETFUL);
        }
        JobSpec spec = JobSpec.shell("trap 'exit 0' TERM; sleep 250 & wait")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(1)));
        ends(submit(connect(), spec), Outcome.TIMED_OUT);
    }

    @Test
    void aProgramIsMissingEvenIfTheSearchForItMeetsARefusal() throws IOException {
        // Running a directory is refused even to root, as a closed directory on the path is to others.
        Files.createDirectory(directory.resolve("bin/absent"));
        JobResult result = ends(submit(connect(), JobSpec.command("absent")), Outcome.FAILED);
        assertThat(result.exitCode()).hasValue(127);
        assertThat(result.explanation()).contains("absent: not found");
    }

    @Test
    void aJobThatLeavesNoRecordStillEnds() {
        assertThat(ends(submit(connect(), SUDDEN), Outcome.FAILED).signal()).hasValue(9);
    }

    @Test
    void withoutAccountingARecordSufficesAndAJobWithoutOneIsLost() throws IOException {
        standIn("squeue", FORGETFUL);
        standIn("sacct", NO_ACCOUNTING);
        Scheduler slurm = connect();
        Job sudden = submit(slurm, SUDDEN);
        assertThat(ends(submit(slurm, JobSpec.shell("exit 137")), Outcome.FAILED)
                        .exitCode())
                .hasValue(137);
        ends(sudden, Outcome.LOST);
        assertThat(calls("sacct")).isOne();
    }

    @Test
    void accountingThatLagsIsAskedAgain() throws IOException {
        assumeAccounting();
        environment.put("SACCT_FORMAT", "jobname");
        standIn("squeue", FORGETFUL);
        standIn("sacct", "if [ $n = 1 ]; then \"$real\" \"$@\" | head -n 1; exit; fi");
        Job job = submit(connect(), JobSpec.command("true").withHold());
        shell("scancel \"$1\"", job.nativeId().orElseThrow());
        ends(job, Outcome.CANCELLED);
        assertThat(calls("sacct")).isGreaterThan(1);
    }

    @Test
    void anOldSuccessUnderTheSameNumberIsNotThisJobs() throws IOException {
        standIn("squeue", FORGETFUL);
        Job job = submit(connect(), JobSpec.command("true").withHold());
        String id = job.nativeId().orElseThrow();
        standIn(
                "sacct",
                "printf %s "
                        + Shell.quote(Answers.sacct(
                                id + "|COMPLETED|0:0|1500000000|1500000001|1500000002|n1|bob|short|00:00:01|||old"))
                        + "; exit");
        shell("scancel \"$1\"", id);
        ends(job, Outcome.LOST);
    }

    @ParameterizedTest
    @CsvSource({"true, CANCELLED", "false, LOST"})
    void aWaitingTaskThatSomeoneCancelsLeavesOnlyAGapInItsArray(boolean accounting, Outcome outcome)
            throws IOException {
        if (accounting) {
            assumeAccounting();
        } else {
            standIn("sacct", NO_ACCOUNTING);
        }
        List<Job> tasks = submit(
                        connect(), JobSpec.command("true").asArray(1, 3).withHold())
                .tasks()
                .jobs();
        shell("scancel \"$1\"", tasks.get(1).nativeId().orElseThrow());
        ends(tasks.get(1), outcome);
        assertThat(tasks).extracting(Job::state).containsExactly(JobState.HELD, JobState.ENDED, JobState.HELD);
    }

    @Test
    void aRequeuedJobHasNotEnded() throws InterruptedException {
        Job job = submit(
                connect(),
                JobSpec.shell("echo run; [ -n \"$SLURM_RESTART_COUNT\" ] || sleep 200")
                        .asRerunnable());
        until(() -> !job.stdout().isEmpty());
        shell("scontrol requeue \"$1\"", job.nativeId().orElseThrow());
        until(() -> job.state() != JobState.RUNNING);
        assertThat(job.state()).isEqualTo(JobState.PENDING);
        assertThat(output(job)).isEqualTo("run\nrun\n");
    }

    @Test
    void childrenOfAFailedJobEndWhenEverTheyWereSubmitted() {
        Scheduler slurm = connect();
        Job parent = submit(slurm, JobSpec.command("false").withHold());
        Job child = submit(slurm, JobSpec.command("touch", "ran").afterSuccessOf(parent));
        Job grandchild = submit(slurm, JobSpec.command("touch", "ran").afterSuccessOf(child));
        parent.release();
        ends(grandchild, Outcome.DEPENDENCY_FAILED);
        ends(child, Outcome.DEPENDENCY_FAILED);
        ends(slurm.submit(JobSpec.command("touch", "ran").afterSuccessOf(parent)), Outcome.DEPENDENCY_FAILED);
        assertThat(directory.resolve("ran")).doesNotExist();
    }

    @Test
    void someoneElsesJobIsReadFromTheAccounts() throws Exception {
        assumeAccounting();
        String id = sbatch("--wrap='sleep 5'");
        until(() -> shell("sacct -nPj \"$1\" -o state", id).equals("COMPLETED\nCOMPLETED"));
        standIn("squeue", FORGETFUL);
        JobResult result = ends(connect().attach(JobId.parse(id)), Outcome.SUCCEEDED);
        assertThat(result.peakMemory()).as("from the row of its step").isPresent();
        assertThat(result.hosts()).singleElement().asString().matches("n\\d");
    }

    @Test
    void someoneElsesJobIsFollowedToItsEnd() {
        Job job = connect().attach(JobId.parse(sbatch("--hold --wrap='exit 200'")));
        assertThat(job.state()).isEqualTo(JobState.HELD);
        job.release();
        assertThat(ends(job, Outcome.FAILED).exitCode()).hasValue(200);
    }

    @Test
    void aSimulationSavesItsStateAtEachWarningAndGoesOnUntilDone() {
        Scheduler slurm = connect();
        JobSpec simulation = JobSpec.shell("""
                        trap 'echo $JQSUB_ATTEMPT >>saved; exit 0' USR1
                        [ $JQSUB_ATTEMPT = 3 ] || while :; do sleep 1; done""")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(2)))
                .withWarningBefore(Duration.ofSeconds(95))
                .withRetry(Retry.untilDone(5));
        Job job = submit(slurm, simulation);
        Job child = submit(slurm, JobSpec.command("cat", "saved").afterSuccessOf(job));
        assertThat(output(child)).isEqualTo("1\n2\n");
        assertThat(job.attempts())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.TIMED_OUT, Outcome.TIMED_OUT, Outcome.SUCCEEDED);
        assertThat(show(job)).contains("TimeLimit=00:02:00");
    }

    @Test
    void aJobKilledForItsMemoryGetsMore() throws IOException {
        // The retry ends before its sbatch does.
        standIn("sbatch", "[ $n = 1 ] || { \"$real\" --wait \"$@\"; sleep 3; exit; }");
        JobSpec spec = JobSpec.shell("[ $JQSUB_ATTEMPT = 2 ] || { " + HUNGRY + "; }")
                .withResources(ResourceRequest.serial().withMemory(Memory.mib(20)))
                .withRetry(Retry.upTo(2));
        Job job = submit(connect(), spec);
        ends(job, Outcome.SUCCEEDED);
        assertThat(job.attempts().get(0).outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        assertThat(show(job)).contains("MinMemoryNode=40M");
    }

    /** This cluster has no cgroups, so the job writes their line itself, to its error output and to Slurm's log. */
    @ParameterizedTest
    @CsvSource({"true, OUT_OF_MEMORY, 2", "scancel $SLURM_JOB_ID; sleep 200, CANCELLED, 1"})
    void aStepsMemoryKillIsRetriedUnlessSomeoneCancelsTheJob(String then, Outcome outcome, int attempts) {
        JobSpec spec = JobSpec.shell("""
                        log=$(scontrol show job $SLURM_JOB_ID | sed -n 's/ *StdOut=//p')
                        echo "error: Detected 1 oom_kill event in StepId=$SLURM_JOB_ID.0." | tee -a "$log" >&2
                        """ + then)
                .withResources(ResourceRequest.serial().withMemory(Memory.mib(100)))
                .withRetry(Retry.upTo(2));
        Job job = submit(connect(), spec);
        ends(job, outcome);
        assertThat(job.attempts()).hasSize(attempts);
    }

    @Test
    void aJobHasNotEndedUntilItsOutputHasArrived() throws Exception {
        // The wrapper asks for the time again after it has measured the output.
        standIn("date", "[ $n = 1 ] || mv " + directory.resolve("out") + " " + directory.resolve("late"));
        Job job = submit(
                connect(builder -> builder.withGracePeriod(Duration.ofMinutes(5))),
                JobSpec.command("echo", "hi").withStdout(Path.of("out")));
        until(() -> show(job).contains("JobState=COMPLETED"));
        assertThat(job.await(Duration.ofSeconds(3))).isEmpty();
        Files.move(directory.resolve("late"), directory.resolve("out"));
        assertThat(output(job)).isEqualTo("hi\n");
    }

    @Test
    void aRecordThatIsCutShortIsNotThereYet() throws Exception {
        Job job = submit(connect(), JobSpec.shell("""
                printf 'end 0 - 1 0 0 0' >>.jqsub/jobs/${JQSUB_JOB_ID/-//}.1 && echo cut
                until [ -e go ]; do sleep 1; done
                exit 3"""));
        until(() -> !job.stdout().isEmpty());
        Job attached = connect().attach(job.id());
        assertThat(attached.state()).isEqualTo(JobState.RUNNING);
        Files.createFile(directory.resolve("go"));
        assertThat(ends(attached, Outcome.FAILED).exitCode()).hasValue(3);
    }
}
