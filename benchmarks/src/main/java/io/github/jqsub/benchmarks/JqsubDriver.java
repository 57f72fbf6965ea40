package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Lists;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** jqsub at its defaults: {@code JqsubDriver plain|async|farm|pool|ssh|ssh-pool WORK CLUSTER COUNT}. See {@link Laps}. */
record JqsubDriver(Scheduler scheduler, String style, int count) {
    public static void main(String[] args) throws Exception {
        Schedulers.Builder builder = args[2].equals("ssh") || args[0].startsWith("ssh")
                ? Schedulers.builder("slurm+ssh://" + System.getenv("SSH_HOST"))
                        .withSshCommand("ssh", "-F", System.getenv("SSH_CONFIG"))
                : Schedulers.builder(args[2]);
        if (args[0].endsWith("pool")) {
            builder.withPool(worker().withMemory(Memory.gib(2)), 1);
        }
        try (Scheduler scheduler = builder.withDirectory(Path.of(Laps.DIRECTORY))
                .withCancelOnShutdown()
                .connect()) {
            new JqsubDriver(scheduler, args[0], Integer.parseInt(args[3])).run(args[1]);
        }
    }

    private void run(String work) throws Exception {
        switch (work) {
            case "queue", "submit" -> {
                Jobs.expect(
                        cancel(scheduler.submitAll(Jobs.list(2, Jobs::held))).await(), 2, Outcome.CANCELLED);
                JobGroup group;
                if (style.equals("async")) {
                    List<Job> jobs = Laps.timed(
                            "submit",
                            () -> Jobs.join(Jobs.list(count, Jobs::held).stream()
                                    .map(scheduler::submitAsync)
                                    .toList()));
                    group = scheduler.attachAll(Lists.transform(jobs, Job::id));
                    group.cancel();
                } else {
                    group = Laps.timed("submit", () -> scheduler.submitAll(Jobs.list(count, Jobs::held)));
                    Laps.timed("cancel", () -> cancel(group));
                }
                Jobs.expect(group.await(), count, Outcome.CANCELLED);
            }
            case "watch" -> {
                JobGroup group = scheduler.submitAll(Jobs.list(count, Jobs::held));
                Laps.timed(work, () -> group.await(Laps.WATCH));
                Jobs.expect(cancel(group).await(), count, Outcome.CANCELLED);
            }
            case "wake" -> {
                JobResult result = scheduler
                        .submit(JobSpec.command("/bin/sh", Laps.WAKE_SCRIPT).withResources(Jobs.SMALL))
                        .await();
                Laps.lap(work);
                Jobs.expect(List.of(result), 1, Outcome.SUCCEEDED);
            }
            case "short" ->
                Jobs.expect(
                        Laps.timed(
                                work,
                                () -> scheduler
                                        .submitAll(Jobs.list(count, Jobs::different))
                                        .await()),
                        count,
                        Outcome.SUCCEEDED);
            case "farm" ->
                Jobs.expect(
                        Laps.timed(
                                work,
                                () -> scheduler
                                        .farm(
                                                Jobs.list(
                                                        count, i -> JobSpec.command("/bin/true", Integer.toString(i))),
                                                worker(),
                                                1)
                                        .await()),
                        count,
                        Outcome.SUCCEEDED);
            case "study" -> Jobs.expect(scheduler.submitAll(Study.specs(count)).await(), count + 1, Outcome.SUCCEEDED);
            case "map", "calls" -> {
                JobExecutor executor = style.equals("farm")
                        ? scheduler.executor(ResourceRequest.serial()).inFarm(worker(), 1)
                        : scheduler.executor(Jobs.SMALL);
                List<Integer> arguments = IntStream.range(0, count).boxed().toList();
                List<Integer> values = Laps.timed(
                        work,
                        () -> Jobs.join(
                                work.equals("map")
                                        ? executor.map(i -> -i, arguments)
                                        : executor.submitAll(Lists.transform(
                                                arguments, i -> (JobExecutor.Call<Integer>) () -> -i))));
                checkState(values.equals(Lists.transform(arguments, i -> -i)), "The values are wrong");
            }
            default -> throw new IllegalArgumentException("There is no work " + work);
        }
    }

    private static ResourceRequest worker() {
        return ResourceRequest.threads(Runtime.getRuntime().availableProcessors())
                .withWallTime(Duration.ofMinutes(30));
    }

    private static JobGroup cancel(JobGroup group) {
        group.cancel();
        return group;
    }
}
