package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a protected job must do under any scheduler. */
@Timeout(180)
abstract class ProtectedJobs {
    private static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(2));

    Sandbox box;
    Scheduler scheduler;

    abstract Scheduler connect(Path directory);

    @BeforeEach
    void open(@TempDir Path directory) {
        box = new Sandbox(directory);
        box.program("nvidia-smi", "echo No devices were found");
        scheduler = connect(directory);
    }

    @AfterEach
    void leavesNoProcess() {
        scheduler.storedJobs().forEach(job -> scheduler.attach(job.id()).cancel());
        scheduler.close();
        Sandbox.await(() -> box.processes().isEmpty());
    }

    JobSpec protect(Duration maxIdle, JobSpec spec) {
        return Protection.restartingWhenIdleFor(maxIdle)
                .withSysfs(Path.of("sys"))
                .wrap(spec.withResources(SMALL).withEnvironment(box.environment));
    }

    @Test
    void programThatHangsOnceResumesFromItsCheckpoint() {
        Job job = scheduler.submit(protect(Duration.ofSeconds(3), JobSpec.shell("""
                step=$(cat checkpoint 2>/dev/null || echo 0)
                echo "from $step"
                while ((++step <= 4)); do
                    if ((step == 3)) && mkdir hung 2>/dev/null; then setsid sleep 600 & sleep 600; fi
                    echo "step $step"; echo $step > checkpoint
                done
                """)));

        assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(job.stdout().lines()).containsExactly("from 0", "step 1", "step 2", "from 2", "step 3", "step 4");
        assertThat(job.stderr()).containsOnlyOnce("looks idle").contains("UNCHECKED", "restarts: 1");
    }

    @Test
    void setUpRunsOnceAndItsDefinitionsReachEveryStart() {
        JobSpec spec = JobSpec.shell("greet; type -t module; mkdir hung 2>/dev/null && sleep 600; true")
                .withSetup("echo set-up", "word=hello; greet() { echo $word; }");
        Job job = scheduler.submit(protect(Duration.ofSeconds(5), spec));

        assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(job.stdout().lines()).containsExactly("set-up", "hello", "function", "hello", "function");
    }

    @Test
    void oneControllerStandsAroundTheLauncher() {
        box.program("launch", "echo launched; \"$@\"; \"$@\"");
        JobSpec spec = protect(Duration.ofMinutes(1), JobSpec.command("sh", "-c", "echo rank; exit 3"))
                .withResources(ResourceRequest.mpi(2).withWallTime(Duration.ofMinutes(2)))
                .withLauncher("launch");
        Job job = scheduler.submit(spec);

        assertThat(job.await().exitCode()).as(job.stderr()).hasValue(3);
        assertThat(job.stdout().lines()).containsExactly("launched", "rank", "rank");
        assertThat(job.stderr()).containsOnlyOnce("Starting the program");
        try (Scheduler later = connect(box.directory)) {
            assertThat(later.attach(job.id()).spec()).contains(spec);
        }
    }

    @Test
    void programHearsItsTimeWarningOnce() {
        Job job = scheduler.submit(
                protect(Duration.ofMinutes(1), JobSpec.shell("trap 'echo warned' USR1; sleep 100; sleep 1; echo saved"))
                        .withWarningBefore(Duration.ofSeconds(104)));

        assertThat(job.await().outcome()).as(job.stderr()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(job.stdout().lines()).containsExactly("warned", "saved");
    }

    @Test
    void cancelledJobIsNotRestarted() {
        Job job = scheduler.submit(protect(
                Duration.ofMinutes(1), JobSpec.shell("setsid sleep 600 & echo started; touch started; sleep 600")));
        box.awaitFile("started");

        job.cancel();

        assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(job.stdout().lines()).containsExactly("started");
    }
}
