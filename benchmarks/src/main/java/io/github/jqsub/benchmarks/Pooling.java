package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.math.Quantiles;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** Times pools on a real Slurm beside their floors, and on the fake at a large scale. */
public final class Pooling {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final Duration QUEUE_WAIT = Duration.ofSeconds(30);

    private final Path directory;
    private final Map<String, String> variables = new HashMap<>(System.getenv());

    private Pooling(Path directory) {
        this.directory = directory;
        variables.put("LC_ALL", "C");
    }

    /** Prints the figures. */
    public static void main(String[] args) throws IOException {
        Options options = new Options(args, "directory", "parts", "repeats", "tasks");
        Pooling run = new Pooling(options.newDirectory());
        for (String part : options.choice("parts", List.of("graph", "whole", "latency", "lines", "scale"))) {
            switch (part) {
                case "graph" -> run.graph();
                case "whole" -> run.wholeNodes(options.number("tasks", 1000));
                case "latency" -> run.latency();
                case "lines" -> run.lines(options.number("repeats", 5));
                default -> List.of(25_000, 50_000, 100_000).forEach(Pooling::scale);
            }
        }
        Programs.delete(run.directory);
    }

    private Scheduler connect(Transport transport, Pool pool) throws IOException {
        return Schedulers.builder("slurm")
                .withTransport(transport)
                .withDirectory(Options.openDirectory(directory))
                .withPool(pool)
                .connect();
    }

    private static ResourceRequest worker(int cpus) {
        return ResourceRequest.threads(cpus).withMemory(Memory.mib(200L * cpus)).withWallTime(Duration.ofHours(1));
    }

    private static double seconds(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    private void shell(String text) {
        Transport.local(variables)
                .run(Command.of("bash", "-c", text).in(directory.toString()).withTimeout(Duration.ofMinutes(5)))
                .checkedStdout();
    }

    private static JobSpec stage(String text, int cpus, int mib, int minutes) {
        return JobSpec.shell(text)
                .withResources(ResourceRequest.threads(cpus)
                        .withMemory(Memory.mib(mib))
                        .withWallTime(Duration.ofMinutes(minutes)));
    }

    /** A hundred samples go through three stages, where each job waits half a minute. The floor is that wait and the same commands under xargs. */
    private void graph() throws IOException {
        List<String> stages = List.of("seq @ >a@", "awk '{s+=$1} END {print s}' a@ >b@", "cat b@");
        List<JobSpec> specs = new ArrayList<>();
        for (int sample = 1; sample <= 100; sample++) {
            String number = Integer.toString(sample);
            JobSpec make = stage(stages.get(0).replace("@", number), 1, 100, 5);
            JobSpec sum = stage(stages.get(1).replace("@", number), 2, 200, 10).afterSuccessOf(make);
            specs.addAll(List.of(
                    make,
                    sum,
                    stage(stages.get(2).replace("@", number), 1, 100, 5).afterSuccessOf(sum)));
        }
        Intercepted way = new Intercepted(Transport.local(variables));
        try (Scheduler scheduler = connect(
                way.transport(),
                Pool.of(worker(8), 2)
                        .withOptions(NativeOption.raw("slurm", "--begin=now+" + QUEUE_WAIT.toSeconds())))) {
            double own = seconds(() -> Jobs.expect(scheduler.submitAll(specs).await(), 300, Outcome.SUCCEEDED));
            double floor = QUEUE_WAIT.toSeconds()
                    + seconds(() -> stages.forEach(
                            text -> shell("seq 100 | xargs -P" + CORES + " -I@ bash -c " + Shell.quote(text))));
            System.out.println("300 tasks in three stages: " + Table.number(own) + " s, " + Table.number(own / floor)
                    + " times the floor; " + way);
        }
    }

    /** The allocation is counted from the worker's start until the connection has closed. */
    private void wholeNodes(int count) throws IOException {
        int cpus;
        AtomicReference<Instant> start = new AtomicReference<>();
        try (Scheduler scheduler = connect(
                Transport.local(variables),
                Pool.of(ResourceRequest.wholeNodes(1).withWallTime(Duration.ofHours(1)), 1)
                        .withQueue("whole"))) {
            cpus = scheduler.queues().stream()
                    .filter(queue -> queue.name().equals("whole"))
                    .flatMap(queue -> queue.nodes().stream())
                    .findFirst()
                    .orElseThrow()
                    .cpus();
            scheduler.addListener((job, status) -> {
                if (status.state() == JobState.RUNNING) {
                    start.compareAndSet(null, Instant.now());
                }
            });
            Jobs.expect(
                    scheduler
                            .submitAll(Jobs.list(count, i -> JobSpec.command("sleep", "2")))
                            .await(),
                    count,
                    Outcome.SUCCEEDED);
        }
        double allocated = cpus * Duration.between(start.get(), Instant.now()).toMillis() / 1e3;
        System.out.println(count + " tasks of 2 s on a whole node of " + cpus + " CPUs use "
                + Table.number(200.0 * count / allocated) + "% of the allocation");
    }

    private void latency() throws IOException {
        List<Double> delays = new ArrayList<>();
        try (Scheduler scheduler = connect(Transport.local(variables), Pool.of(worker(2), 1))) {
            for (int i = 0; i < 51; i++) {
                delays.add(seconds(() -> checkState(
                        scheduler.submit(JobSpec.command("true")).await().succeeded())));
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100 + 7L * i));
            }
        }
        System.out.println("a task on an idle worker, until its result: "
                + Table.number(Quantiles.median().compute(delays.subList(1, delays.size()))) + " s, the median of 50");
    }

    private void lines(int repeats) throws IOException {
        List<Double> own = new ArrayList<>();
        List<Double> floor = new ArrayList<>();
        try (Scheduler scheduler = connect(Transport.local(variables), Pool.of(worker(CORES), 1))) {
            scheduler.submit(JobSpec.command("true")).await();
            for (int i = 0; i < repeats; i++) {
                own.add(seconds(() -> Jobs.expect(
                        scheduler
                                .submitAll(Jobs.list(5000, n -> JobSpec.command("/bin/echo", "line " + n)))
                                .await(),
                        5000,
                        Outcome.SUCCEEDED)));
                floor.add(seconds(() -> shell("seq 5000 | xargs -P" + CORES + " -n1 /bin/echo line >lines")));
            }
        }
        System.out.println("5,000 commands that print a line: "
                + Table.number(Quantiles.median().compute(own)) + " s; xargs "
                + Table.number(Quantiles.median().compute(floor)) + " s");
    }

    /** The heap also holds the simulated cluster and its files. */
    private static void scale(int count) {
        try (FakeScheduler fake = FakeScheduler.builder()
                .withPolling()
                .withEngine(engine -> engine.withPool(worker(16), 64))
                .build()) {
            List<JobSpec> specs = Jobs.list(count, i -> JobSpec.command("work", Integer.toString(i)));
            long[] used = new long[1];
            double time = seconds(() -> {
                JobGroup jobs = fake.submitAll(specs);
                fake.advance(Duration.ofSeconds(count / 1024 - 2));
                System.gc();
                used[0] = Runtime.getRuntime().totalMemory()
                        - Runtime.getRuntime().freeMemory();
                Jobs.expect(jobs.await(), count, Outcome.SUCCEEDED);
            });
            System.out.println(count + " tasks on " + fake.workers().size() + " simulated workers: "
                    + Table.number(time) + " s, with " + (used[0] >> 20) + " MiB in use near the end");
        }
    }
}
