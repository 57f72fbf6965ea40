package io.github.jqsub.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** What one check of the conformance suite works with. Closing it cancels the jobs that it left. */
final class Trial implements AutoCloseable {
    private static final Duration WALL_TIME = Duration.ofMinutes(5);

    final ConformanceSuite suite;
    final Scheduler scheduler;
    final Path directory;
    private final List<Job> jobs = new ArrayList<>();

    Trial(ConformanceSuite suite, Scheduler scheduler, Path directory) {
        this.suite = suite;
        this.scheduler = scheduler;
        this.directory = directory;
    }

    /** Returns a trial with a connection of its own, which the caller closes, to a folder in this one's directory. */
    Trial reconnect(String folder) {
        Path own = directory.resolve(folder);
        return new Trial(suite, suite.connect(own), own);
    }

    void needs(ConformanceSuite.Feature feature) {
        assumeFalse(suite.unsupported().contains(feature), "the back end lacks " + feature);
    }

    JobSpec shell(String text) {
        return small(JobSpec.shell(text));
    }

    JobSpec command(String program, String... arguments) {
        return small(JobSpec.command(program, arguments));
    }

    private JobSpec small(JobSpec spec) {
        return suite.adapt(spec.withResources(ResourceRequest.serial().withWallTime(WALL_TIME)));
    }

    Job submit(JobSpec spec) {
        return own(scheduler.submit(spec));
    }

    JobGroup submitAll(JobSpec... specs) {
        JobGroup group = scheduler.submitAll(List.of(specs));
        jobs.addAll(group.jobs());
        return group;
    }

    Job own(Job job) {
        jobs.add(job);
        return job;
    }

    JobResult ends(Outcome outcome, Job job) {
        JobResult result = job.await(suite.patience())
                .orElseThrow(() -> new AssertionError(describe(job) + " has not ended: " + job.status()));
        assertEquals(outcome, result.outcome(), () -> describe(job) + ": " + result);
        assertEquals(JobState.ENDED, job.state());
        return result;
    }

    void prints(String stdout, Job job) {
        assertEquals(OptionalInt.of(0), ends(Outcome.SUCCEEDED, job).exitCode());
        assertEquals(stdout, job.stdout(), () -> "the output of " + describe(job));
    }

    /** Checks the outcome of a job that would have printed something. */
    void neverRuns(Outcome outcome, Job job) {
        ends(outcome, job);
        assertEquals("", job.stdout(), () -> describe(job) + " ran");
    }

    /** Waits until a job has printed something. */
    void starts(Job job) {
        until(describe(job) + " prints", () -> !job.stdout().isEmpty() || job.state() == JobState.ENDED);
        assertEquals(Optional.empty(), job.result());
    }

    void until(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + suite.patience().toNanos();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - deadline < 0, "gave up waiting until " + what);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(250));
        }
    }

    <T> T get(CompletableFuture<T> future) {
        return future.orTimeout(suite.patience().toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Writes a file on the cluster, and returns its path. */
    Path write(String name, String text) {
        return staged(local -> {
            Files.writeString(local, text);
            scheduler.upload(local, directory.resolve(name));
            return directory.resolve(name);
        });
    }

    String read(String name) {
        return staged(local -> {
            scheduler.download(directory.resolve(name), local);
            return Files.readString(local);
        });
    }

    private interface Staging<T> {
        T through(Path local) throws IOException;
    }

    private static <T> T staged(Staging<T> staging) {
        try {
            Path local = Files.createTempFile("jqsub", ".txt");
            try {
                return staging.through(local);
            } finally {
                Files.deleteIfExists(local);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String describe(Job job) {
        return job.spec().map(spec -> spec + " ").orElse("") + job.id() + "/"
                + job.nativeId().orElse("-");
    }

    @Override
    public void close() {
        Lists.reverse(jobs).stream()
                .filter(job -> job.state() != JobState.ENDED)
                .forEach(Job::cancel);
    }
}
