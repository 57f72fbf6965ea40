package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableList;
import com.google.common.io.ByteStreams;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.FakeScheduler;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;

/** One JVM of {@link Scale}: {@code ScaleStep STEP ADDRESS JOBS IDLE_SECONDS SSH_CONFIG}. */
record ScaleStep(String step, String address, int count, Duration idle, String sshConfig) {
    private static final long OUTPUT_BYTES = 3L << 30;

    public static void main(String[] args) throws Exception {
        new ScaleStep(args[0], args[1], Integer.parseInt(args[2]), Duration.ofSeconds(Long.parseLong(args[3])), args[4])
                .run();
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
                List<JobSpec> specs = Jobs.list(count, i -> Jobs.different(i).withResources(Jobs.unique(i, 1 + i % 4)));
                Site site = Schedulers.site("hydra");
                timed(
                        "plan for Hydra",
                        () -> specs.stream()
                                .mapToLong(spec -> Schedulers.plan(site, spec)
                                        .queue()
                                        .orElseThrow()
                                        .length())
                                .sum());
                timed(
                        "plan again, with each script",
                        () -> specs.stream()
                                .mapToLong(spec ->
                                        Schedulers.plan(site, spec).script().length())
                                .sum());
            }
            case "output" -> output();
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

    /** The job fails, so that its result has to quote the end of its output. */
    private void output() throws Exception {
        try (Scheduler scheduler = connect()) {
            Job job = scheduler.submit(JobSpec.shell("yes 'a line of output' | head -c " + OUTPUT_BYTES + "; exit 1")
                    .withJoinedOutput()
                    .withStdout(Path.of("large"))
                    .withResources(Jobs.SMALL));
            JobResult result = job.await();
            System.out.printf(
                    Locale.ROOT,
                    "  the result came %d ms after the end of a job that wrote %d GiB%n",
                    Duration.between(result.endTime().orElseThrow(), Instant.now())
                            .toMillis(),
                    OUTPUT_BYTES >> 30);
            List<String> cat = address.contains("+ssh://")
                    ? List.of("ssh", "-F", sshConfig, address.substring(address.indexOf("//") + 2), "cat")
                    : List.of("cat");
            timed(
                    "read it through " + cat.get(0),
                    () -> drain(new ProcessBuilder(ImmutableList.<String>builder()
                                    .addAll(cat)
                                    .add(Laps.DIRECTORY + "/large")
                                    .build())
                            .start()
                            .getInputStream()));
            timed("openStdout", () -> drain(job.openStdout()));
            timed("followStdout", () -> drain(job.followStdout()));
        }
    }

    private static long drain(InputStream stream) throws IOException {
        try (stream) {
            long bytes = ByteStreams.exhaust(stream);
            checkState(bytes == OUTPUT_BYTES, "Read %s bytes of %s", bytes, OUTPUT_BYTES);
            return bytes;
        }
    }

    private Scheduler connect() {
        return Schedulers.builder(address)
                .withSshCommand("ssh", "-F", sshConfig)
                .withDirectory(Path.of(Laps.DIRECTORY))
                .withCancelOnShutdown()
                .connect();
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
