package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** How long it takes to find that nothing is to be done, for {@code resubmitAll} and for GNU make. Each job copies a file of its own. */
public final class Rerunning {
    private static final Duration LIMIT = Duration.ofMinutes(5);
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    private Rerunning() {}

    /** Prints the figures. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(args, "jobs", "runs", "directory");
        int jobs = options.number("jobs", 10_000);
        Path directory = options.newDirectory();
        prepare(directory, jobs);

        ProcessBuilder again = in(directory, Programs.java(List.of(), Again.class, Integer.toString(jobs)));
        Path commands = Files.createFile(directory.resolve("commands"));
        CommandCounter.install(again, commands);
        Map<String, ProcessBuilder> programs = ImmutableMap.of(
                "resubmitAll", again,
                // With --question, make fails if anything is out of date.
                "make", in(directory, List.of("make", "--question")),
                "make --no-builtin-rules", in(directory, List.of("make", "--question", "--no-builtin-rules")));
        ListMultimap<String, Double> seconds = LinkedListMultimap.create();
        for (int run = 0; run < options.number("runs", 5); run++) {
            for (Map.Entry<String, ProcessBuilder> program : programs.entrySet()) {
                seconds.put(program.getKey(), Programs.run(program.getValue(), LIMIT));
            }
        }
        seconds.asMap()
                .forEach((name, times) -> System.out.println(
                        name + " over " + jobs + " jobs that are up to date, s: " + Table.spread(times)));
        System.out.println("scheduler commands in all runs: "
                + Files.readAllLines(commands).size());
        Programs.delete(directory);
    }

    /** Writes the inputs and the makefile, and runs the jobs for the first time. */
    private static void prepare(Path directory, int jobs) throws IOException {
        Files.createDirectory(directory.resolve("in"));
        Files.createDirectory(directory.resolve("out"));
        StringBuilder makefile = new StringBuilder("all:\n");
        for (int i = 0; i < jobs; i++) {
            Files.writeString(directory.resolve("in/" + i), ("parameter " + i + "\n").repeat(64));
            makefile.append("all: out/@\nout/@: in/@\n\t/bin/cp in/@ out/@\n".replace("@", Integer.toString(i)));
        }
        Files.writeString(directory.resolve("Makefile"), makefile);
        try (Scheduler scheduler = Schedulers.builder("slurm")
                .withDirectory(directory)
                .withPool(ResourceRequest.threads(CORES).withWallTime(Duration.ofMinutes(30)), 1)
                .connect()) {
            Jobs.expect(scheduler.resubmitAll(specs(jobs)).await(), jobs, Outcome.SUCCEEDED);
        }
    }

    private static List<JobSpec> specs(int jobs) {
        return Jobs.list(
                jobs,
                i -> JobSpec.command("/bin/cp", "in/" + i, "out/" + i)
                        .withKey("copy-" + i)
                        .withInputs(Path.of("in/" + i))
                        .withOutputs(Path.of("out/" + i)));
    }

    private static ProcessBuilder in(Path directory, List<String> words) {
        return new ProcessBuilder(words).directory(directory.toFile()).inheritIO();
    }

    /** The program that is timed: {@code Again JOBS}. It fails if a job had to run. */
    static final class Again {
        private Again() {}

        public static void main(String[] args) {
            int jobs = Integer.parseInt(args[0]);
            Instant start = Instant.now();
            try (Scheduler scheduler = Schedulers.connect("slurm")) {
                List<JobResult> results = scheduler.resubmitAll(specs(jobs)).await();
                Jobs.expect(results, jobs, Outcome.SUCCEEDED);
                checkState(
                        results.stream()
                                .allMatch(
                                        result -> result.endTime().orElseThrow().isBefore(start)),
                        "A job has run again");
            }
        }
    }
}
