package io.github.jqsub.qcdoc.machine;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.qcdoc.Failure;
import io.github.jqsub.qcdoc.MachineLostException;
import io.github.jqsub.qcdoc.support.TextFiles;
import io.github.jqsub.qcdoc.support.Waiting;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The processes that one machine has started. None outlives {@link #killAll}, or this JVM, however that ends. */
public final class Processes {
    public static final Duration COMMAND_TIMEOUT = Duration.ofMinutes(30);
    private static final Duration REAPING = Duration.ofSeconds(5);

    /** A scheduler signals a job's processes one by one, so this JVM's turn may come a moment after a child's. */
    private static final Duration SIGNAL_LAG = Duration.ofMillis(250);

    /**
     * Stands in for this JVM if it is killed outright: that closes the pipe without a line. It has a process group of
     * its own, so that a signal to the JVM's group spares it.
     */
    private static final String LIFELINE = """
            trap '' HUP INT QUIT TERM USR1 USR2 XCPU
            set -m
            {
              read -r _ && exit
              for _ in {1..100}; do
                found=$(grep -lsF "$0" /proc/[0-9]*/environ | cut -d/ -f3)
                [ -n "$found" ] || exit
                for pid in $found; do kill -KILL -- "-$pid" "$pid"; done
              done
            } &
            wait
            """;

    private final String mark = UUID.randomUUID().toString().replace("-", "");
    private final Map<String, String> environment;
    private final Path directory;
    private final List<ProcessTree> trees = new ArrayList<>();
    private @Nullable Process lifeline;
    private int started;

    public Processes(Map<String, String> environment, Path directory) {
        this.environment = ImmutableMap.copyOf(environment);
        this.directory = directory.toAbsolutePath();
    }

    public Path directory() {
        return directory;
    }

    public boolean has(String program) {
        return Transport.local(environment)
                .has(program.contains("/") ? directory.resolve(program).toString() : program);
    }

    /** Returns the words that run a hook: the program that the text names, or else the text as shell commands. */
    public List<String> hook(String text) {
        return has(text) ? List.of(text) : List.of("bash", "-c", text);
    }

    /** Returns a builder with the machine's variables and directory, and empty input. */
    public ProcessBuilder builder(List<String> words) {
        ProcessBuilder builder =
                new ProcessBuilder(words).directory(directory.toFile()).redirectInput(new File("/dev/null"));
        // Left alone, a variable keeps bytes that the JVM cannot decode.
        MapDifference<String, String> changes = Maps.difference(System.getenv(), environment);
        changes.entriesOnlyOnLeft().keySet().forEach(builder.environment()::remove);
        builder.environment().putAll(changes.entriesOnlyOnRight());
        changes.entriesDiffering()
                .forEach((name, values) -> builder.environment().put(name, values.rightValue()));
        return builder;
    }

    public ProcessBuilder builder(List<String> words, Path output) {
        return builder(words).redirectErrorStream(true).redirectOutput(output.toFile());
    }

    public ProcessTree start(ProcessBuilder builder) {
        if (lifeline == null) {
            try {
                lifeline = new ProcessBuilder("bash", "-c", LIFELINE, mark)
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start();
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot start bash: " + e.getMessage(), e);
            }
        }
        ProcessTree tree = ProcessTree.start(builder, mark + "n" + started++);
        trees.add(tree);
        return tree;
    }

    /** Runs a command to its end, and returns its exit code. Whatever it leaves running is killed. */
    public int run(String name, ProcessBuilder builder, Duration timeout) {
        ProcessTree tree = start(builder);
        try {
            return Waiting.forExitCode(name, exitCode(tree), timeout);
        } finally {
            kill(tree);
        }
    }

    /** Runs a hook with its output in a file of diagnostics. Running out of time is a failure like any other. */
    public Optional<Failure> runHook(String text, Path output, Duration timeout) {
        try {
            return failure(text, run(text, builder(hook(text), output), timeout), output);
        } catch (MachineLostException e) {
            return Optional.of(new Failure(String.valueOf(e.getMessage()), TextFiles.excerpt(output)));
        }
    }

    /** Returns the failure of a command with this exit code and output file, or empty for the code 0. */
    public static Optional<Failure> failure(String command, int exitCode, Path output) {
        return exitCode == 0
                ? Optional.empty()
                : Optional.of(new Failure(command + " exited with " + exitCode, TextFiles.excerpt(output)));
    }

    /** Returns the exit code; after a death by signal a moment late, so that a cancelled job is seen as cancelled. */
    public static CompletableFuture<Integer> exitCode(ProcessTree tree) {
        return tree.onExit().thenCompose(Processes::afterSignalLag);
    }

    static CompletableFuture<Integer> afterSignalLag(int exitCode) {
        return exitCode > 128
                ? new CompletableFuture<Integer>()
                        .completeOnTimeout(exitCode, SIGNAL_LAG.toMillis(), TimeUnit.MILLISECONDS)
                : CompletableFuture.completedFuture(exitCode);
    }

    public void kill(ProcessTree tree) {
        tree.kill();
        Waiting.stubbornly(tree.onExit(), REAPING);
        trees.remove(tree);
    }

    public void killAll() {
        List.copyOf(trees).forEach(this::kill);
        if (lifeline != null) {
            try (OutputStream pipe = lifeline.getOutputStream()) {
                pipe.write('\n');
            } catch (IOException e) {
                // It is gone already.
            }
            Waiting.stubbornly(lifeline.onExit(), REAPING);
            lifeline = null;
        }
    }
}
