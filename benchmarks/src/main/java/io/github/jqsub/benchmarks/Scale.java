package io.github.jqsub.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** What very many jobs cost. Each part runs in a new JVM with a limited heap. */
public final class Scale {
    private static final List<String> PARTS = List.of("cluster", "resume", "fake", "plan", "start", "output");
    private static final int STARTS = 7;
    private static final Duration LIMIT = Duration.ofMinutes(30);

    private Scale() {}

    /** Prints the figures. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(
                args, "parts", "jobs", "fake-jobs", "address", "heap", "fake-heap", "idle", "directory", "ssh-config");
        List<String> parts = options.choice("parts", PARTS);
        Path root = options.newDirectory();
        for (String part : parts) {
            boolean fake = part.equals("fake");
            int jobs = fake ? options.number("fake-jobs", 1_000_000) : options.number("jobs", 100_000);
            int heap = fake ? options.number("fake-heap", 4096) : options.number("heap", 256);
            Path directory = Options.openDirectory(root);
            Function<String, ProcessBuilder> step = name -> new ProcessBuilder(Programs.java(
                            List.of("-Xmx" + heap + "m"),
                            ScaleStep.class,
                            name,
                            options.text("address").orElse("slurm"),
                            Integer.toString(jobs),
                            Integer.toString(options.number("idle", 120)),
                            options.sshConfig()))
                    .directory(directory.toFile())
                    .inheritIO();
            if (part.equals("start")) {
                start(step.apply(part), directory.resolve("laps"));
                continue;
            }
            System.out.printf(
                    Locale.ROOT, "%s: %,d jobs, in a heap of %d MiB%n", part, part.equals("output") ? 1 : jobs, heap);
            for (String name : part.equals("resume") ? List.of("keyed", part) : List.of(part)) {
                ProcessBuilder program = step.apply(name);
                CommandCounter.install(
                        program,
                        Files.createFile(
                                Files.createDirectory(directory.resolve(name)).resolve("commands")));
                Programs.run(program, LIMIT);
            }
        }
        Programs.delete(root);
    }

    private static void start(ProcessBuilder program, Path laps) throws IOException, InterruptedException {
        List<Double> seconds = new ArrayList<>();
        for (int i = 0; i < STARTS; i++) {
            Files.writeString(laps, "start " + System.currentTimeMillis() / 1e3 + "\n");
            Programs.run(program, LIMIT);
            seconds.add(requireNonNull(Lap.parse(Files.readAllLines(laps)).get("submit"))
                    .seconds());
        }
        Collections.sort(seconds);
        System.out.printf(
                Locale.ROOT,
                "start: from starting a JVM to its first accepted job, %.2f s (median of %d; %.2f to %.2f)%n",
                Quantiles.median().compute(seconds),
                STARTS,
                seconds.get(0),
                seconds.get(STARTS - 1));
    }
}
