package io.github.jqsub.benchmarks;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.Scheduler;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An awkward way to submit many jobs. */
enum Shape {
    DIFFERENT,
    KEYS,
    RESOURCES,
    ARGUMENTS,
    ENVIRONMENTS,
    CHAIN,
    FAN_OUT,
    FAN_IN,
    LOOP,
    THREADS,
    ASYNC;

    private static final int THREAD_COUNT = 16;
    private static final String LONG_TEXT = "it's a $long \"argument\" ".repeat(80);
    private static final Map<String, String> VARIABLES = IntStream.range(0, 100)
            .boxed()
            .collect(Collectors.toUnmodifiableMap(i -> "VARIABLE_" + i, i -> "/opt/software/package-" + i + "/lib"));

    String id() {
        return Ascii.toLowerCase(name()).replace('_', '-');
    }

    /** Makes jobs from plain ones, submits them, and returns them. */
    List<Job> submit(Scheduler scheduler, int count, IntFunction<JobSpec> plain) {
        List<JobSpec> specs = switch (this) {
            case DIFFERENT, LOOP, THREADS, ASYNC -> Jobs.list(count, plain);
            case KEYS -> Jobs.list(count, i -> plain.apply(i).withKey("case" + i));
            case RESOURCES -> Jobs.list(count, i -> plain.apply(i).withResources(Jobs.unique(i, 1)));
            case ARGUMENTS ->
                Jobs.list(
                        count,
                        i -> plain.apply(i).withProgram(new Program.Exec(List.of("/bin/echo", "" + i, LONG_TEXT))));
            case ENVIRONMENTS -> Jobs.list(count, i -> plain.apply(i).withEnvironment(VARIABLES));
            case CHAIN -> graph(count, plain, before -> before.subList(before.size() - 1, before.size()));
            case FAN_OUT -> graph(count, plain, before -> before.subList(0, 1));
            case FAN_IN -> graph(count, plain, before -> before.size() == count - 1 ? before : List.of());
        };
        return switch (this) {
            case LOOP -> specs.stream().map(scheduler::submit).toList();
            case THREADS -> fromThreads(scheduler, specs);
            case ASYNC -> Jobs.join(specs.stream().map(scheduler::submitAsync).toList());
            default -> scheduler.submitAll(specs).jobs();
        };
    }

    /** Each job but the first picks its parents from the jobs before it. */
    private static List<JobSpec> graph(
            int count, IntFunction<JobSpec> plain, Function<List<JobSpec>, List<JobSpec>> parents) {
        List<JobSpec> specs = Lists.newArrayList(plain.apply(0));
        while (specs.size() < count) {
            specs.add(plain.apply(specs.size()).afterSuccessOf(parents.apply(specs)));
        }
        return specs;
    }

    private static List<Job> fromThreads(Scheduler scheduler, List<JobSpec> specs) {
        ExecutorService threads = Executors.newFixedThreadPool(THREAD_COUNT);
        try {
            return Jobs.join(specs.stream()
                    .map(spec -> CompletableFuture.supplyAsync(() -> scheduler.submit(spec), threads))
                    .toList());
        } finally {
            threads.shutdown();
        }
    }
}
