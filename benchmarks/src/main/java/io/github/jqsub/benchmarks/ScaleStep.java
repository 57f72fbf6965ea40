package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.FakeScheduler;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;

/** One JVM of {@link Scale}: {@code ScaleStep STEP ADDRESS JOBS IDLE_SECONDS}. */
record ScaleStep(String step, String address, int count, Duration idle) {
    public static void main(String[] args) throws Exception {
        new ScaleStep(args[0], args[1], Integer.parseInt(args[2]), Duration.ofSeconds(Long.parseLong(args[3]))).run();
    }

    private void run() throws Exception {
        switch (step) {
            case "cluster" -> cluster();
            case "keyed" -> {
                try (Scheduler scheduler = connect()) {
                    timed("submit with keys", () -> scheduler.submitAll(keyed()));
                }
            }
            case "resume" -> {
                try (Scheduler scheduler = connect()) {
                    JobGroup group = timed("the same call in a new JVM", () -> scheduler.submitAll(keyed()));
                    cancel(group);
                    int stored = scheduler.storedJobs().size();
                    checkState(stored == count, "Expected %s jobs in the spool, got %s", count, stored);
                }
            }
            case "fake" -> {
                try (FakeScheduler scheduler = FakeScheduler.create()) {
                    JobGroup group = timed("submit", () -> scheduler.submitAll(Jobs.list(count, Jobs::different)));
                    Jobs.expect(timed("run to the last result", group::await), count, Outcome.SUCCEEDED);
                }
            }
            case "plan" -> {
                List<JobSpec> specs = Jobs.list(count, Jobs::withOwnResources);
                Site site = Schedulers.site("hydra");
                for (String pass : List.of("plan for Hydra, cold", "plan for Hydra, warm")) {
                    timed(
                            pass,
                            () -> specs.stream()
                                    .mapToLong(spec ->
                                            Schedulers.plan(site, spec).script().length())
                                    .sum());
                }
            }
            case "start" -> {
                try (Scheduler scheduler = connect()) {
                    Job job = scheduler.submit(Jobs.held(0));
                    Laps.lap("submit");
                    job.cancel();
                }
            }
            default -> throw new IllegalArgumentException("There is no step " + step);
        }
    }

    private void cluster() throws Exception {
        int before = ManagementFactory.getThreadMXBean().getThreadCount();
        try (Scheduler scheduler = connect()) {
            JobGroup group = timed("submit", () -> scheduler.submitAll(Jobs.list(count, Jobs::held)));
            // The first seconds go to compiling and collecting.
            group.await(idle.dividedBy(10));
            timed("track while idle", () -> {
                Duration used = cpuTime();
                checkState(group.await(idle).isEmpty(), "The held jobs have ended");
                System.out.printf(
                        Locale.ROOT,
                        "  idle, the JVM took %.2f%% of a core%n",
                        100.0 * cpuTime().minus(used).toNanos() / idle.toNanos());
                return group;
            });
            cancel(group);
        }
        System.out.printf(
                Locale.ROOT,
                "  in all: %d scheduler commands, and at most %d threads besides the JVM's %d%n",
                commands(),
                ManagementFactory.getThreadMXBean().getPeakThreadCount() - before,
                before);
    }

    private Scheduler connect() {
        return Schedulers.builder(address).withCancelOnShutdown().connect();
    }

    private List<JobSpec> keyed() {
        return Jobs.list(count, i -> Jobs.held(i).withKey("case" + i));
    }

    private void cancel(JobGroup group) throws Exception {
        Jobs.expect(
                timed("cancel, to the last result", () -> {
                    group.cancel();
                    return group.await();
                }),
                count,
                Outcome.CANCELLED);
    }

    /** Prints what some work cost, and the heap that is in use after it. */
    private <T> T timed(String what, Callable<T> work) throws Exception {
        long commands = commands();
        long began = System.nanoTime();
        T value = work.call();
        double seconds = (System.nanoTime() - began) / 1e9;
        commands = commands() - commands;
        System.gc();
        System.out.printf(
                Locale.ROOT,
                "  %s: %.2f s, %d commands, %d MiB in use%n",
                what,
                seconds,
                commands,
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20);
        return value;
    }

    private long commands() throws IOException {
        return Files.readAllLines(Path.of(step, "commands")).size();
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
