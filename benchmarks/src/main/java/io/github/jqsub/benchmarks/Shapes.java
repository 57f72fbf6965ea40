package io.github.jqsub.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.FakeScheduler;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Times the engine on awkward work at several sizes, on the fake, to show whatever grows faster than the jobs. */
public final class Shapes {
    private static final int THREADS = 16;

    /** Submits some jobs, and returns them. */
    private interface Shape {
        List<Job> submit(Scheduler scheduler, int count);
    }

    private Shapes() {}

    /** Prints a table. docs/performance.md describes the options. */
    public static void main(String[] args) {
        Options options = new Options(args, "shapes", "jobs", "array-size");
        List<Integer> sizes = options.numbers("jobs", 1, 100, 10_000, 100_000);
        Map<String, Shape> shapes = shapes();
        List<String> chosen = options.choice("shapes", shapes.keySet());
        int arraySize = options.number("array-size", 1001);
        System.out.println("| Shape | Jobs | Submit, s | Run to the end, s | Submit commands |\n|---|--:|--:|--:|--:|");
        for (String name : chosen) {
            for (int count : sizes) {
                try (FakeScheduler scheduler = FakeScheduler.builder()
                        .withArrays(arraySize, Traits.Waiting.TASKS)
                        .build()) {
                    long began = System.nanoTime();
                    List<Job> jobs = requireNonNull(shapes.get(name)).submit(scheduler, count);
                    long submitted = System.nanoTime();
                    Jobs.expect(jobs.stream().map(Job::await).toList(), count, Outcome.SUCCEEDED);
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | %,d | %.3f | %.3f | %,d |%n",
                            name,
                            count,
                            (submitted - began) / 1e9,
                            (System.nanoTime() - submitted) / 1e9,
                            scheduler.submitCommands());
                }
            }
        }
    }

    private static Map<String, Shape> shapes() {
        String text = "it's a $long \"argument\" ".repeat(80);
        Map<String, String> variables = ImmutableMap.copyOf(IntStream.range(0, 100)
                .boxed()
                .collect(Collectors.toMap(i -> "VARIABLE_" + i, i -> "/opt/software/package-" + i + "/lib")));
        return ImmutableMap.<String, Shape>builder()
                .put("different", all(Jobs::different))
                .put("keys", all(i -> Jobs.different(i).withKey("case" + i)))
                .put("resources", all(Jobs::withOwnResources))
                .put("arguments", all(i -> JobSpec.command("/bin/echo", Integer.toString(i), text)))
                .put("environments", all(i -> Jobs.different(i).withEnvironment(variables)))
                .put("chain", graph((specs, count) -> specs.subList(specs.size() - 1, specs.size())))
                .put("fan-out", graph((specs, count) -> specs.subList(0, 1)))
                .put("fan-in", graph((specs, count) -> specs.size() == count - 1 ? specs : List.of()))
                .put(
                        "loop",
                        (scheduler, count) -> Jobs.list(count, Jobs::different).stream()
                                .map(scheduler::submit)
                                .toList())
                .put("threads", Shapes::fromThreads)
                .put(
                        "async",
                        (scheduler, count) -> Jobs.join(Jobs.list(count, Jobs::different).stream()
                                .map(scheduler::submitAsync)
                                .toList()))
                .buildOrThrow();
    }

    private static Shape all(IntFunction<JobSpec> job) {
        return (scheduler, count) -> scheduler.submitAll(Jobs.list(count, job)).jobs();
    }

    /** Returns a shape in which each job but the first picks its parents from the jobs before it. */
    private static Shape graph(BiFunction<List<JobSpec>, Integer, List<JobSpec>> parents) {
        return (scheduler, count) -> {
            List<JobSpec> specs = Lists.newArrayList(Jobs.different(0));
            while (specs.size() < count) {
                JobSpec[] chosen = parents.apply(specs, count).toArray(JobSpec[]::new);
                JobSpec spec = Jobs.different(specs.size());
                specs.add(chosen.length == 0 ? spec : spec.afterSuccessOf(chosen));
            }
            return scheduler.submitAll(specs).jobs();
        };
    }

    private static List<Job> fromThreads(Scheduler scheduler, int count) {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            return Jobs.join(Jobs.list(count, Jobs::different).stream()
                    .map(spec -> CompletableFuture.supplyAsync(() -> scheduler.submit(spec), threads))
                    .toList());
        } finally {
            threads.shutdown();
        }
    }
}
