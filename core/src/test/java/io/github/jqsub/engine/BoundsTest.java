package io.github.jqsub.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.engine.base.SystemTimeline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What a driver holds on to does not grow with its waits or its blocked callbacks. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class BoundsTest {
    @TempDir
    Path directory;

    private Scheduler connect() {
        return Schedulers.localBuilder(2).withDirectory(directory).connect();
    }

    @Test
    void aWaitThatTimesOutLeavesNothingBehind() {
        try (Scheduler scheduler = connect()) {
            JobGroup tasks = scheduler
                    .submit(JobSpec.command("true").asArray(1, 50).withHold())
                    .tasks();
            assertThat(tasks.await(Duration.ofMillis(1))).isEmpty();
            int before = dependents(tasks);
            for (int i = 0; i < 20; i++) {
                assertThat(tasks.await(Duration.ofMillis(1))).isEmpty();
            }
            assertThat(dependents(tasks)).isEqualTo(before);
            tasks.cancel();
        }
    }

    private static int dependents(JobGroup tasks) {
        return tasks.jobs().stream()
                .mapToInt(job -> ((JobHandle) job).end().getNumberOfDependents())
                .sum();
    }

    @Test
    void blockedCallbacksTakeFewThreadsAndTheRestRunLater() throws InterruptedException {
        Semaphore started = new Semaphore(0);
        Semaphore go = new Semaphore(0);
        SystemTimeline timeline = new SystemTimeline();
        for (int i = 0; i < 100; i++) {
            timeline.callBack(() -> {
                started.release();
                go.acquireUninterruptibly();
            });
        }
        started.acquire(64);
        assertThat(started.tryAcquire(10, 2, TimeUnit.SECONDS)).isFalse();
        go.release(100);
        started.acquire(36);
        timeline.close();
    }

    /** Submits a million tasks. */
    public static final class Million {
        public static void main(String[] arguments) {
            try (Scheduler scheduler = Schedulers.localBuilder(1).connect()) {
                scheduler.submit(JobSpec.command("true").asArray(1, 1_000_000).withHold());
            }
        }
    }

    @Test
    void aCallThatTheHeapCannotHoldIsRefused() {
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(JobSpec.java(Million.class).withJvmOptions("-Xmx64m"));
            assertThat(job.await().outcome()).isEqualTo(Outcome.FAILED);
            assertThat(job.stderr()).contains("1000000 tasks need a heap of 977 MiB");
        }
    }
}
