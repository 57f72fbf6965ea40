package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.FakeScheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Times the main calls on awkward work at several sizes, to show whatever grows faster than the jobs. */
public final class Shapes {
    private static final String FAKE = "fake";

    private final Options options;
    private final Path root;

    private Shapes(Options options) throws IOException {
        this.options = options;
        root = options.newDirectory();
    }

    /** Prints a table. docs/performance.md describes the options. */
    public static void main(String[] args) throws IOException {
        Options options = new Options(args, "on", "shapes", "jobs", "array-size", "seconds", "ssh-config", "directory");
        List<String> chosen = options.choice(
                "shapes", Stream.of(Shape.values()).map(Shape::id).toList());
        Shapes run = new Shapes(options);
        System.out.println("| On | Shape | Jobs | Submit, s | List, s | Attach, s | End, s | Clear, s |");
        System.out.println("|---|---|--:|--:|--:|--:|--:|--:|");
        for (String backEnd : options.words("on", FAKE)) {
            for (Shape shape : Shape.values()) {
                if (chosen.contains(shape.id())) {
                    run.grow(backEnd, shape);
                }
            }
        }
        Programs.delete(run.root);
    }

    /** Goes through the sizes, and stops ahead of one that would take too long. */
    private void grow(String backEnd, Shape shape) throws IOException {
        double secondsPerJob = 0;
        for (int count : options.numbers("jobs", 1, 100, 10_000, 100_000)) {
            if (count > 100 && secondsPerJob * count > options.number("seconds", 60)) {
                return;
            }
            List<Double> seconds = measure(backEnd, shape, count);
            secondsPerJob = seconds.get(0) / count;
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %s | %,d | %s |%n",
                    backEnd,
                    shape.id(),
                    count,
                    String.join(" | ", Lists.transform(seconds, Table::number)));
        }
    }

    /** The fake runs its jobs to the end. Others get them held, and end them by a cancel. */
    private List<Double> measure(String backEnd, Shape shape, int count) throws IOException {
        boolean isFake = backEnd.startsWith(FAKE);
        List<Double> seconds = new ArrayList<>();
        try (Scheduler scheduler = isFake ? fake(backEnd) : connect(backEnd)) {
            List<Job> jobs =
                    timed(seconds, () -> shape.submit(scheduler, count, isFake ? Jobs::different : Jobs::held));
            checkState(timed(seconds, scheduler::list).size() >= count, "Jobs are missing from the list");
            JobGroup group = timed(seconds, () -> scheduler.attachAll(Lists.transform(jobs, Job::id)));
            Jobs.expect(
                    timed(seconds, () -> {
                        if (!isFake) {
                            group.cancel();
                        }
                        return group.await();
                    }),
                    count,
                    isFake ? Outcome.SUCCEEDED : Outcome.CANCELLED);
            checkState(
                    timed(seconds, () -> scheduler.clearEnded(Duration.ZERO)) == count, "Jobs are left in the spool");
        }
        return seconds;
    }

    private static <T> T timed(List<Double> seconds, Supplier<T> work) {
        Stopwatch watch = Stopwatch.createStarted();
        T value = work.get();
        seconds.add(watch.elapsed().toNanos() / 1e9);
        return value;
    }

    private Scheduler fake(String backEnd) {
        if (backEnd.equals(FAKE)) {
            return FakeScheduler.builder()
                    .withArrays(options.number("array-size", 1001), Traits.Waiting.TASKS)
                    .build();
        }
        return FakeScheduler.builder()
                .withDialect(ServiceLoader.load(SchedulerAdapter.class).stream()
                        .map(ServiceLoader.Provider::get)
                        .filter(adapter -> backEnd.equals(FAKE + "-" + adapter.dialect()))
                        .findAny()
                        .orElseThrow(() -> new IllegalArgumentException("--on: " + backEnd + " names no dialect")))
                .build();
    }

    private Scheduler connect(String address) throws IOException {
        return Schedulers.builder(address)
                .withSshCommand("ssh", "-F", options.sshConfig())
                .withDirectory(Options.openDirectory(root))
                .withCancelOnShutdown()
                .connect();
    }
}
