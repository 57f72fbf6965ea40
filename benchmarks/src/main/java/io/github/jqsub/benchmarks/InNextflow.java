package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** A pipeline of three stages under several of Nextflow's executors, on a Slurm where each job must wait. */
public final class InNextflow {
    private static final String FLOOR = "floor";
    private static final String TUNED = "executor { queueSize = 1000; pollInterval = '100ms' }\n";
    private static final ImmutableMap<String, String> CONFIGURATIONS = ImmutableMap.of(
            FLOOR,
            "process.executor = 'local'",
            "pool",
            "process.executor = 'jqsub'\njqsub { address = 'slurm'; pool { cpus = 16; memory = '32 GB'; time = '1h'; workers = 4 } }",
            "jqsub",
            "process.executor = 'jqsub'\njqsub.address = 'slurm'",
            "slurm",
            TUNED + "process.executor = 'slurm'",
            "slurm-arrays",
            TUNED + "process { executor = 'slurm'; array = params.n }");

    private final Path root = Path.of(System.getProperty("jqsub.root"));
    private final int samples;
    private final int wait;

    private InNextflow(Options options) {
        samples = options.number("samples", 100);
        wait = options.number("wait", 30);
    }

    /** Prints a table with a row for each run. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(args, "directory", "runners", "repeats", "samples", "wait");
        InNextflow benchmark = new InNextflow(options);
        List<String> runners = options.choice("runners", CONFIGURATIONS.keySet());
        Path directory = options.newDirectory();
        Programs.run(benchmark.nextflow(directory, "-version"), Duration.ofMinutes(10)); // This builds the plugin.
        System.out.println("| Runner | Seconds | sbatch |\n|---|--:|--:|");
        for (int i = 0; i < options.number("repeats", 1); i++) {
            for (String runner : runners) {
                benchmark.measure(runner, Options.openDirectory(directory));
            }
        }
        Programs.delete(directory);
    }

    private void measure(String runner, Path directory) throws IOException, InterruptedException {
        Files.writeString(
                directory.resolve("nextflow.config"), "params.n = " + samples + "\n" + CONFIGURATIONS.get(runner));
        ProcessBuilder run = nextflow(
                directory,
                "run",
                root.resolve("benchmarks/drivers/three-stages.nf").toString());
        Path calls = Files.createFile(directory.resolve("calls"));
        delaySbatch(run, calls);

        // The floor is what one allocation would take: a single wait, and then the local executor.
        double seconds = Programs.run(run, Duration.ofMinutes(15)) + (runner.equals(FLOOR) ? wait : 0);
        long total =
                LongStream.rangeClosed(1, samples).map(n -> n * (n + 1) / 2).sum();
        checkState(
                Files.readAllLines(directory.resolve("output")).contains("TOTAL " + total),
                "The run in %s has a wrong total",
                directory);
        System.out.println("| " + runner + " | " + Table.number(seconds) + " | "
                + Files.readAllLines(calls).size() + " |");
    }

    private ProcessBuilder nextflow(Path directory, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(
                        Lists.asList(root.resolve("scripts/nextflow").toString(), arguments))
                .directory(directory.toFile())
                .redirectOutput(directory.resolve("output").toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment()
                .putAll(Map.of("NXF_HOME", directory.resolve("home").toString(), "NXF_ANSI_LOG", "false"));
        return builder;
    }

    /** Puts a script ahead of {@code sbatch} that counts the call and makes its jobs wait. */
    private void delaySbatch(ProcessBuilder run, Path calls) throws IOException {
        String path = run.environment().getOrDefault("PATH", "/usr/bin:/bin");
        Path bin = Files.createDirectory(calls.resolveSibling("bin"));
        Files.writeString(
                bin.resolve("sbatch"),
                "#!/bin/sh\necho >>" + Shell.quote(calls.toString()) + "\nPATH=" + Shell.quote(path)
                        + " exec sbatch --begin=now+" + wait + " \"$@\"\n");
        Files.setPosixFilePermissions(bin.resolve("sbatch"), PosixFilePermissions.fromString("rwxr-xr-x"));
        run.environment().put("PATH", bin + ":" + path);
    }
}
