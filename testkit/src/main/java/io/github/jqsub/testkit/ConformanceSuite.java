package io.github.jqsub.testkit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.opentest4j.TestAbortedException;

/**
 * What every back end must do, as a JUnit Jupiter test. Extend it and say how to {@link #connect}. The checks run side
 * by side, on about seventy jobs of one CPU and a few seconds each. They reach the cluster only through {@link
 * Scheduler}, and cancel whatever they leave behind.
 *
 * <p>The system property {@code jqsub.checks}, a regular expression, selects the checks whose names contain a match.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("exports")
public abstract class ConformanceSuite {
    /** Something that a back end may lack. The checks that need it are then reported as skipped. */
    public enum Feature {
        /** A limit on how many tasks of an array run at once. */
        THROTTLE,
        /** {@link Job#signal}. */
        SIGNALS,
        /** {@link JobSpec#withStartTime}. */
        START_TIME,
        /** Jobs see this process's variables; they do not when submitted through another machine. */
        DRIVER_ENVIRONMENT,
        /** Jobs go on after {@link Scheduler#close}, and other connections see them. */
        OUTLIVING_THE_DRIVER
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private @Nullable Scheduler scheduler;
    private @Nullable Path directory;

    /** For subclasses. */
    protected ConformanceSuite() {}

    /**
     * Returns a new connection whose jobs run in {@code directory} by default, with its spool there. This is called
     * several times, also at once and for the same directory. The suite closes what it gets.
     */
    protected abstract Scheduler connect(Path directory);

    /**
     * Returns a new, empty directory, by its real path, that the nodes share. The default lies in the one that the
     * system property {@code jqsub.directory} names, or else in the temporary directory.
     */
    protected Path newDirectory() throws IOException {
        Path parent = Path.of(System.getProperty("jqsub.directory", System.getProperty("java.io.tmpdir")));
        return Files.createTempDirectory(parent, "jqsub-conformance").toRealPath();
    }

    /** Removes a directory that {@link #newDirectory} made. It is kept if a check failed. */
    protected void removeDirectory(Path directory) throws IOException {
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    /** Returns what the back end cannot do; by default nothing. */
    protected Set<Feature> unsupported() {
        return Set.of();
    }

    /** Returns the longest that a check waits for one thing, such as a job's end; by default two minutes. */
    protected Duration patience() {
        return Duration.ofMinutes(2);
    }

    /**
     * Returns the shortest wall time that the back end enforces, if a job should be left to run into it. By default
     * that check is skipped, since some schedulers count in minutes.
     */
    protected Optional<Duration> shortWallTime() {
        return Optional.empty();
    }

    /** Returns a check's job as it is submitted. Override it to add what the site demands, such as an account. */
    protected JobSpec adapt(JobSpec spec) {
        return spec;
    }

    /** Starts all checks, and returns a test for the verdict of each. */
    @TestFactory
    protected final List<DynamicTest> conforms() throws IOException {
        Pattern selected = Pattern.compile(System.getProperty("jqsub.checks", ""));
        Map<String, Consumer<Trial>> checks = new LinkedHashMap<>();
        checks.putAll(ProgramChecks.all());
        checks.putAll(QueueChecks.all());
        checks.putAll(DependencyChecks.all());
        checks.putAll(ResumeChecks.all());
        checks.keySet().removeIf(selected.asPredicate().negate());
        checkArgument(!checks.isEmpty(), "jqsub.checks matches no check: %s", selected);

        directory = newDirectory();
        Path shared = directory;
        Scheduler scheduler = connect(shared);
        this.scheduler = scheduler;
        List<DynamicTest> tests = new ArrayList<>();
        checks.forEach((name, check) -> {
            Future<?> verdict = threads.submit(() -> {
                try (Trial trial = new Trial(this, scheduler, shared)) {
                    check.accept(trial);
                }
            });
            tests.add(DynamicTest.dynamicTest(name, () -> report(name, verdict, shared)));
        });
        return tests;
    }

    private void report(String name, Future<?> verdict, Path shared) throws Throwable {
        try {
            verdict.get(patience().multipliedBy(5).toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            if (cause instanceof TestAbortedException) {
                throw cause;
            }
            directory = null;
            throw new AssertionError(name + ": " + cause + " (files kept in " + shared + ")", cause);
        }
    }

    /** Ends the checks' threads and the connection. */
    @AfterAll
    protected final void disconnect() {
        threads.shutdownNow();
        if (scheduler != null) {
            scheduler.close();
        }
        try {
            if (directory != null) {
                removeDirectory(directory);
            }
        } catch (IOException e) {
            // A job that was cancelled may still be writing there, which is no fault of the adapter.
            System.getLogger(ConformanceSuite.class.getName())
                    .log(System.Logger.Level.WARNING, "Cannot remove " + directory, e);
        }
    }
}
