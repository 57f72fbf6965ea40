package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Counts the commands that calls for single jobs cost on a real Slurm, and the files that an array leaves. */
public final class Queueing {
    private static final Duration GAP = Duration.ofMillis(200);
    private static final JobSpec HELD = JobSpec.command("true").withHold();

    private final Intercepted way = new Intercepted();
    private final Path directory;

    private Queueing(Path directory) {
        this.directory = directory;
    }

    /** Prints the figures. The part {@code quota} needs a {@code --full-qos}, a QOS that lets the user have only a few jobs. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(args, "directory", "parts", "full-qos");
        Queueing run = new Queueing(options.newDirectory());
        for (String part : options.choice("parts", List.of("trickle", "waiting", "quota", "cancel", "files"))) {
            try (Scheduler scheduler = Schedulers.builder("slurm")
                    .withTransport(run.way.transport())
                    .withDirectory(Options.openDirectory(run.directory))
                    .connect()) {
                scheduler.submit(HELD).cancel();
                Thread.sleep(3000);
                run.way.reset();
                switch (part) {
                    case "trickle" -> run.trickle(scheduler);
                    case "waiting" -> run.waiting(scheduler);
                    case "quota" -> options.text("full-qos").ifPresent(qos -> run.quota(scheduler, qos));
                    case "cancel" -> run.cancel(scheduler);
                    default -> run.files(scheduler);
                }
            }
        }
        Programs.delete(run.directory);
    }

    private static List<CompletableFuture<Job>> submitSlowly(
            Scheduler scheduler, JobSpec spec, int count, Queue<Double> delays) {
        List<CompletableFuture<Job>> futures = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            long start = System.nanoTime();
            futures.add(scheduler.submitAsync(spec));
            var unused = futures.get(i).thenRun(() -> delays.add((System.nanoTime() - start) / 1e9));
            Uninterruptibles.sleepUninterruptibly(GAP);
        }
        return futures;
    }

    private void trickle(Scheduler scheduler) {
        Queue<Double> delays = new ConcurrentLinkedQueue<>();
        List<Job> jobs = submitSlowly(scheduler, HELD, 300, delays).stream()
                .map(CompletableFuture::join)
                .toList();
        List<Long> order = jobs.stream()
                .map(job -> Splitter.on('_').splitToList(job.nativeId().orElseThrow()))
                .map(id -> Long.parseLong(id.get(0)) * 10_000 + (id.size() > 1 ? Long.parseLong(id.get(1)) : 0))
                .toList();
        System.out.println("300 jobs by submitAsync, one each 200 ms: " + way + "; the first took "
                + Table.number(delays.element()) + " s and the slowest " + Table.number(Collections.max(delays))
                + " s; in order: " + Comparators.isInOrder(order, Comparator.naturalOrder()));
        scheduler.groupOf(jobs).cancel();
    }

    private void waiting(Scheduler scheduler) {
        List<Job> jobs = new ArrayList<>();
        for (boolean isAsync : List.of(false, true)) {
            long start = System.nanoTime();
            for (int i = 0; i < 100; i++) {
                jobs.add(isAsync ? scheduler.submitAsync(HELD).join() : scheduler.submit(HELD));
            }
            System.out.println("100 calls of " + (isAsync ? "submitAsync and join" : "submit") + ": "
                    + Table.number((System.nanoTime() - start) / 1e9) + " s");
        }
        scheduler.groupOf(jobs).cancel();
    }

    private void quota(Scheduler scheduler, String qos) {
        List<CompletableFuture<Job>> futures = submitSlowly(
                scheduler, HELD.withNativeOption("slurm", "--qos=" + qos), 40, new ConcurrentLinkedQueue<>());
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(32));
        checkState(
                futures.stream().noneMatch(CompletableFuture::isCompletedExceptionally), "Jobs were refused for good");
        List<Job> accepted = futures.stream()
                .filter(CompletableFuture::isDone)
                .map(CompletableFuture::join)
                .toList();
        System.out.println("40 jobs against a full quota for 40 s: " + accepted.size() + " accepted, " + way.failures()
                + " refused commands");
        futures.forEach(future -> future.cancel(false));
        scheduler.groupOf(accepted).cancel();
    }

    private void cancel(Scheduler scheduler) throws InterruptedException {
        JobGroup group = scheduler.submitAll(Jobs.list(500, Jobs::held));
        way.reset();
        ExecutorService threads = Executors.newFixedThreadPool(16);
        long start = System.nanoTime();
        threads.invokeAll(Lists.transform(group.jobs(), job -> Executors.callable(job::cancel)));
        System.out.println("500 calls of cancel from 16 threads: " + way + " in "
                + Table.number((System.nanoTime() - start) / 1e9) + " s");
        threads.shutdown();
        Jobs.expect(group.await(), 500, Outcome.CANCELLED);
    }

    private void files(Scheduler scheduler) {
        long before = count();
        Jobs.expect(
                scheduler
                        .submit(JobSpec.command("true").asArray(1, 200))
                        .tasks()
                        .await(),
                200,
                Outcome.SUCCEEDED);
        System.out.println("files for each of 200 silent tasks: " + Table.number((count() - before) / 200.0));
    }

    private long count() {
        return Transport.local()
                .run(Command.of("find", directory.toString()))
                .stdout()
                .lines()
                .count();
    }
}
