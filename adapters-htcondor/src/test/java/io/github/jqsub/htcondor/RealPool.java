package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What the tests on a real HTCondor share. They must not run as root. */
@Execution(ExecutionMode.CONCURRENT)
abstract class RealPool {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    @TempDir
    Path directory;

    Scheduler scheduler;

    @BeforeEach
    void connect() {
        scheduler = builder().connect();
    }

    @AfterEach
    void cancelWhatIsLeft() {
        try (Scheduler closed = scheduler) {
            closed.attachAll(closed.storedJobs().stream().map(StoredJob::id).toList())
                    .cancel();
        }
    }

    Schedulers.Builder builder() {
        return Schedulers.builder("htcondor").withDirectory(directory).withPollInterval(Duration.ofSeconds(2));
    }

    static String run(String... words) {
        return Transport.local().run(Command.of(words)).checkedStdout().strip();
    }

    /** Submits a description without jqsub, and returns the cluster. */
    String submitBare(String description) {
        Command submit = Command.of("condor_submit", "-terse", "-")
                .in(directory.toString())
                .withInput(description);
        return Transport.local().run(submit).checkedStdout().strip().replaceFirst("\\..*", "");
    }

    static JobResult ends(Outcome outcome, Job job) {
        JobResult result = job.await(PATIENCE).orElseThrow(() -> new AssertionError(job + " is " + job.status()));
        assertThat(result.outcome()).as("%s", result).isEqualTo(outcome);
        return result;
    }

    static String printed(Job job) {
        ends(Outcome.SUCCEEDED, job);
        return job.stdout();
    }

    /** Submits a job, and waits until it has printed something. */
    Job started(JobSpec spec) {
        Job job = scheduler.submit(spec);
        until(() -> !job.stdout().isEmpty());
        return job;
    }

    static String id(Job job) {
        return job.nativeId().orElseThrow();
    }

    static void until(BooleanSupplier condition) {
        Stopwatch watch = Stopwatch.createStarted();
        while (!condition.getAsBoolean()) {
            assertThat(watch.elapsed()).as("the time waited").isLessThan(PATIENCE);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
        }
    }
}
