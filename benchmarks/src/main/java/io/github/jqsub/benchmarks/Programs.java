package io.github.jqsub.benchmarks;

import com.google.common.collect.ImmutableList;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts the programs that are measured. */
final class Programs {
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private Programs() {}

    /** Returns the command that runs a main class of this module in a new JVM. */
    static List<String> java(List<String> options, Class<?> main, String... arguments) {
        return ImmutableList.<String>builder()
                .add(JAVA, "-cp", System.getProperty("java.class.path"))
                .addAll(options)
                .add(main.getName())
                .add(arguments)
                .build();
    }

    /** Runs a program and returns the seconds that it took. Throws unless it succeeds in time. */
    static double run(ProcessBuilder builder, Duration limit) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process process = builder.start();
        if (!process.waitFor(limit.toSeconds(), TimeUnit.SECONDS)) {
            process.descendants().forEach(ProcessHandle::destroy);
            process.destroy();
            throw new IOException("The run took over " + limit.toMinutes() + " minutes");
        }
        if (process.exitValue() != 0) {
            throw new IOException("The run ended with exit code " + process.exitValue());
        }
        return (System.nanoTime() - start) / 1e9;
    }

    static void delete(Path directory) throws IOException {
        MoreFiles.deleteRecursively(directory);
    }
}
