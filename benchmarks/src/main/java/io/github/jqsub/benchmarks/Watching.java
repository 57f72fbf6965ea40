package io.github.jqsub.benchmarks;

import com.google.common.math.Quantiles;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.LinuxNode;
import io.github.jqsub.qcdoc.Protection;
import io.github.jqsub.qcdoc.RecoveryController;
import io.github.jqsub.qcdoc.Verdict;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** What the idle watch costs, and how soon it notices an end and a hang. Linux only; takes about three minutes. */
public final class Watching {
    private static final Duration WARM_UP = Duration.ofSeconds(10);
    private static final Duration WINDOW = Duration.ofMinutes(2);
    private static final Duration LIMIT = Duration.ofSeconds(1);
    private static final Duration INTERVAL = Duration.ofMillis(200);
    private static final int TRIALS = 11;

    private Watching() {}

    /** Prints the figures. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Path directory = new Options(args, "directory").newDirectory();
        cost(directory, List.of(Duration.ofSeconds(60), Duration.ofSeconds(1)));
        List<Duration> ends = new ArrayList<>();
        List<Duration> hangs = new ArrayList<>();
        for (int i = 0; i < TRIALS; i++) {
            // The pause moves the last write through the interval.
            String lastWrite = "sleep " + INTERVAL.toMillis() * (TRIALS + i) / 1e3 / TRIALS + "; date +%s.%N";
            ends.add(delay(
                    directory,
                    lastWrite,
                    IdleWatch.of(Duration.ofHours(1), directory.resolve("out")),
                    step -> step.state() == RecoveryController.State.FINISH));
            hangs.add(delay(
                            directory,
                            lastWrite + "; sleep 60",
                            IdleWatch.of(LIMIT, directory.resolve("out")).checkingEvery(INTERVAL),
                            step -> step.event()
                                    .filter(Event.Idle.class::isInstance)
                                    .isPresent())
                    .minus(LIMIT));
        }
        print("an end is noticed, with checks every 60 s, after", ends);
        print("a hang is noticed, with checks every " + INTERVAL.toMillis() + " ms, past its limit by", hangs);
        Programs.delete(directory);
    }

    /** Measures one controller for each interval, side by side, around a program that writes every second. */
    private static void cost(Path directory, List<Duration> intervals) throws IOException, InterruptedException {
        List<Process> controllers = new ArrayList<>();
        try {
            for (Duration interval : intervals) {
                JobSpec spec = Protection.restartingWhenIdleFor(Duration.ofMinutes(10))
                        .checkingEvery(interval)
                        .wrap(JobSpec.command("sh"));
                List<String> words = new ArrayList<>(spec.supervisor());
                Collections.addAll(words, "sh", "-c", "while echo step; do sleep 1; done");
                controllers.add(new ProcessBuilder(words)
                        .directory(directory.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(directory.resolve(interval + ".log").toFile())
                        .start());
            }
            Thread.sleep(WARM_UP.toMillis());
            List<Long> before = new ArrayList<>();
            for (Process controller : controllers) {
                before.add(cpuNanos(controller));
            }
            Thread.sleep(WINDOW.toMillis());
            for (int i = 0; i < controllers.size(); i++) {
                long used = cpuNanos(controllers.get(i)) - before.get(i);
                System.out.printf(
                        Locale.ROOT,
                        "checks every %d s: %.4f%% of a core, %s%n",
                        intervals.get(i).toSeconds(),
                        100.0 * used / WINDOW.toNanos(),
                        memory(controllers.get(i)));
            }
        } finally {
            for (Process controller : controllers) {
                controller.destroy();
                controller.waitFor();
            }
        }
    }

    /** Adds up the time on a CPU of all the process's threads. */
    private static long cpuNanos(Process process) throws IOException {
        long nanos = 0;
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads) {
                String line = Files.readString(thread.resolve("schedstat"));
                nanos += Long.parseLong(line.substring(0, line.indexOf(' ')));
            }
        }
        return nanos;
    }

    private static String memory(Process process) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmRSS"))
                .findFirst()
                .orElseThrow()
                .replaceAll("\\s+", " ");
    }

    /** Runs a script that prints the time, and returns how much later a step of the history came. */
    private static Duration delay(Path directory, String script, IdleWatch watch, Predicate<Verdict.Step> notice)
            throws IOException {
        Path output = Files.writeString(directory.resolve("out"), "");
        Verdict verdict = RecoveryController.builder(
                        LinuxNode.running(List.of("sh", "-c", script))
                                .output(output)
                                .build(),
                        LinuxNode.DEFAULT_LIMITS)
                .diagnosticsIn(directory)
                .watch(watch)
                .maxPowerCycles(0)
                .notifier((job, event) -> {})
                .onStep(step -> {})
                .build()
                .run();
        long printed = new BigDecimal(Files.readAllLines(output).get(0))
                .movePointRight(9)
                .longValueExact();
        return Duration.between(
                Instant.ofEpochSecond(0, printed),
                verdict.history().stream()
                        .filter(notice)
                        .findFirst()
                        .orElseThrow()
                        .time());
    }

    private static void print(String what, List<Duration> times) {
        List<Double> millis =
                times.stream().map(time -> time.toNanos() / 1e6).sorted().toList();
        System.out.printf(
                Locale.ROOT,
                "%s %.1f ms (median of %d; %.1f to %.1f)%n",
                what,
                Quantiles.median().compute(millis),
                millis.size(),
                millis.get(0),
                millis.get(millis.size() - 1));
    }
}
