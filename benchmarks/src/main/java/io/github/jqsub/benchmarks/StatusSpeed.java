package io.github.jqsub.benchmarks;

import com.google.common.math.Quantiles;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** How long {@code jqsub status} takes, from starting its launcher to its exit, and how many scheduler commands it runs. */
public final class StatusSpeed {
    private static final Duration LIMIT = Duration.ofMinutes(5);

    private StatusSpeed() {}

    /** Prints the figures. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(args, "jobs", "address", "heap", "runs", "directory");
        Path root = options.newDirectory();
        for (int jobs : options.numbers("jobs", 100, 100_000)) {
            Path directory = Options.openDirectory(root);
            Schedulers.Builder cluster =
                    Schedulers.builder(options.text("address").orElse("slurm")).withDirectory(directory);
            List<JobId> ids;
            try (Scheduler scheduler = cluster.connect()) {
                ids = scheduler
                        .submitAll(IntStream.range(0, jobs)
                                .mapToObj(i -> JobSpec.command("echo", "case " + i)
                                        .withKey("case-" + i)
                                        .withHold())
                                .toList())
                        .jobs()
                        .stream()
                        .map(Job::id)
                        .toList();
            }
            try {
                measure(options, directory, jobs, "HELD");
            } finally {
                try (Scheduler scheduler = cluster.connect()) {
                    JobGroup group = scheduler.attachAll(ids);
                    group.cancel();
                    group.await();
                }
            }
            measure(options, directory, jobs, "CANCELLED");
        }
        Programs.delete(root);
    }

    private static void measure(Options options, Path directory, int jobs, String state)
            throws IOException, InterruptedException {
        Path scratch = Files.createDirectory(directory.resolve(state));
        Path output = scratch.resolve("output");
        Path commands = Files.createFile(scratch.resolve("commands"));
        ProcessBuilder program = new ProcessBuilder(System.getProperty("jqsub.root") + "/scripts/jqsub", "status")
                .directory(directory.toFile())
                .redirectOutput(output.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        program.environment().put("JQSUB_JAVA_OPTIONS", "-Xmx" + options.number("heap", 256) + "m");
        CommandCounter.install(program, commands);
        int runs = options.number("runs", 5);
        List<Double> seconds = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            seconds.add(Programs.run(program, LIMIT));
            if (!Files.readString(output).endsWith(": " + jobs + " " + state + "\n")) {
                throw new IOException("Not all jobs are " + state + " in " + output);
            }
        }
        System.out.printf(
                Locale.ROOT,
                "status of %,d jobs that are %s: %.2f s (median of %d; %.2f to %.2f), with %.1f scheduler commands%n",
                jobs,
                state,
                Quantiles.median().compute(seconds),
                runs,
                Collections.min(seconds),
                Collections.max(seconds),
                (double) Files.readAllLines(commands).size() / runs);
    }
}
