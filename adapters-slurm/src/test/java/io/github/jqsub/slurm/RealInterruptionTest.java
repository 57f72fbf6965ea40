package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Suspension, a changed limit and preemption. These need root, as an administrator does them. */
class RealInterruptionTest extends RealSlurm {
    /** The job suspends itself, so that however slow the test is, the job has used next to none of its time. */
    private static final String SUSPEND = "echo $SLURM_JOB_ID >id; scontrol suspend $SLURM_JOB_ID\n";

    private static final ResourceRequest ONE_MINUTE = ResourceRequest.serial().withWallTime(Duration.ofMinutes(1));

    /** Waits until the job has suspended itself and the clock has gone on for a time, and resumes it. */
    private void resumeAfter(Duration time) throws IOException, InterruptedException {
        until(() -> directory.resolve("id").toFile().length() > 0);
        String id = Files.readString(directory.resolve("id")).strip();
        until(() -> shell("squeue -h -j \"$1\" -o %T", id).equals("SUSPENDED"));
        Instant due = Instant.now().plus(time);
        until(() -> Instant.now().isAfter(due));
        shell("scontrol resume \"$1\"", id);
        Files.createFile(directory.resolve("go"));
    }

    @Test
    void theChildOfASuspendedParentRunsWithNoDriver() throws Exception {
        JobSpec parent = JobSpec.shell(SUSPEND + "until [ -e go ]; do sleep 1; done")
                .withKey("parent")
                .withHold();
        Job held;
        try (Scheduler slurm = connect()) {
            held = submit(slurm, parent);
            submit(slurm, JobSpec.command("touch", "ran").afterSuccessOf(held));
        }
        shell("scontrol release \"$1\"", held.nativeId().orElseThrow());
        resumeAfter(Duration.ofSeconds(3));
        until(() -> Files.exists(directory.resolve("ran")));
        ends(connect().attach(held.id()), Outcome.SUCCEEDED);
    }

    @Test
    void aTimeWarningGoesByTheTimeThatSlurmCounts() throws Exception {
        JobSpec spec = JobSpec.shell(
                        "trap 'squeue -h -j $SLURM_JOB_ID -o %L; exit' USR1\n" + SUSPEND + "while :; do sleep 1; done")
                .withResources(ONE_MINUTE)
                .withWarningBefore(Duration.ofSeconds(45));
        Job job = submit(connect(), spec);
        resumeAfter(Duration.ofSeconds(16));
        ends(job, Outcome.TIMED_OUT);
        assertThat(Fields.duration(job.stdout().strip()).orElseThrow())
                .as("the time left at the warning")
                .isLessThanOrEqualTo(Duration.ofSeconds(48));
    }

    @Test
    void aTimeWarningFollowsALimitThatWasExtended() throws IOException {
        standIn(
                "squeue",
                "case $* in *TimeLeft*) \"$real\" \"$@\"; touch "
                        + Shell.quote(directory.resolve("asked").toString()) + "; exit;; esac");
        JobSpec spec = JobSpec.shell("""
                        scontrol update job=$SLURM_JOB_ID timelimit=30
                        until [ -e asked ]; do sleep 1; done; sleep 3""").withResources(ONE_MINUTE).withWarningBefore(Duration.ofSeconds(45));
        ends(submit(connect(), spec), Outcome.SUCCEEDED);
    }

    @Test
    void aFarmTasksLimitDoesNotCountSuspendedTime() throws Exception {
        JobSpec task = JobSpec.shell(SUSPEND + "until [ -e go ]; do sleep 1; done; sleep 1")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(20)));
        Job job = connect()
                .farm(List.of(task), ResourceRequest.threads(1), 1)
                .jobs()
                .get(0);
        resumeAfter(Duration.ofSeconds(22));
        ends(job, Outcome.SUCCEEDED);
    }

    /** One job of higher priority preempts all three, since it needs nearly all the memory of their node. */
    @Test
    void aJobThatSavesItsStateInItsGraceTimeHasNotSucceeded() throws InterruptedException {
        // Its error output is dropped, so that only what discovery knows of the partition can tell.
        JobSpec quiet = JobSpec.shell("exec 2>/dev/null; [ -n \"$SLURM_RESTART_COUNT\" ] || srun sh -c \"$SOLVER\"");
        String solver = "trap 'echo saved; exit 0' TERM; echo up; while :; do sleep 1; done";
        ResourceRequest large = ResourceRequest.mpi(1).withMemory(Memory.gib(100));
        quiet = quiet.withEnvironment("SOLVER", solver).withResources(large).withQueue("scavenge");
        Scheduler slurm = connect();
        Job once = submit(slurm, quiet);
        Job requeued = submit(slurm, quiet.asRerunnable());
        Job undiscovered = submit(
                connect(),
                JobSpec.command("sh", "-c", solver).withResources(large).withNativeOption("slurm", "-p scavenge"));
        Job never = submit(slurm, JobSpec.command("touch", "never").afterSuccessOf(once));
        Job later = submit(slurm, JobSpec.command("touch", "later").afterSuccessOf(requeued));
        for (Job job : List.of(once, requeued, undiscovered)) {
            until(() -> job.stdout().contains("up"));
        }
        sbatch("--partition=bigmem --mem=440G --wrap=true");

        assertThat(ends(once, Outcome.PREEMPTED).exitCode()).hasValue(0);
        ends(undiscovered, Outcome.PREEMPTED);
        ends(never, Outcome.DEPENDENCY_FAILED);
        until(() -> requeued.state() != JobState.RUNNING);
        assertThat(requeued.state()).isEqualTo(JobState.PENDING);
        assertThat(directory).isDirectoryNotContaining("regex:.*/(never|later)");
        // Slurm would keep it waiting for two minutes.
        until(() -> {
            shell(
                    "scontrol update job=\"$1\" starttime=now || true",
                    requeued.nativeId().orElseThrow());
            return requeued.await(Duration.ofSeconds(3)).isPresent();
        });
        assertThat(output(requeued)).isEqualTo("up\nsaved\n");
        ends(later, Outcome.SUCCEEDED);
    }
}
