package io.github.jqsub.examples.faults;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/**
 * The program that is killed: it submits the campaign by its keys, a chunk at a time, and reports each job's end. Its
 * arguments are the dialect, the directory, the number of jobs, a seed and the SSH configuration.
 */
public final class Driver {
    private Driver() {}

    /** Submits no more jobs than the file {@code allowed} has bytes, and writes the file {@code results}. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path directory = Path.of(arguments[1]);
        int count = Integer.parseInt(arguments[2]);
        Transport ssh = Transport.ssh(List.of("ssh", "-F", arguments[4]), "testbed", Duration.ofMinutes(3));
        Transport faulty =
                new FaultyTransport(ssh, Long.parseLong(arguments[3]), fault -> FaultRun.tally(directory, fault));
        List<Job> jobs = new ArrayList<>();
        try (Scheduler scheduler = Schedulers.builder(arguments[0])
                .withTransport(faulty)
                .withDirectory(directory)
                .connect()) {
            while (jobs.size() < count) {
                int end = Math.min(count, jobs.size() + Campaign.CHUNK);
                while (Files.size(directory.resolve("allowed")) < end) {
                    Thread.sleep(50);
                }
                submit(scheduler, end, jobs);
            }
            List<String> results = new ArrayList<>();
            for (Job job : jobs) {
                results.add(results.size() + " " + job.await().outcome() + " "
                        + job.stdout().strip());
            }
            Files.write(directory.resolve("results"), results);
        }
    }

    /** Chunks take turns between one graph and a call for each job. */
    private static void submit(Scheduler scheduler, int end, List<Job> jobs) {
        int first = jobs.size();
        if (first / Campaign.CHUNK % 2 == 0) {
            List<JobSpec> specs = new ArrayList<>();
            for (int job = first; job < end; job++) {
                OptionalInt parent = Campaign.parent(job);
                specs.add(
                        parent.isPresent()
                                ? Campaign.spec(job).afterSuccessOf(specs.get(parent.getAsInt() - first))
                                : Campaign.spec(job));
            }
            jobs.addAll(scheduler.submitAll(specs).jobs());
            return;
        }
        List<CompletableFuture<Job>> calls = new ArrayList<>();
        for (int job = first; job < end; job++) {
            OptionalInt parent = Campaign.parent(job);
            JobSpec spec = Campaign.spec(job);
            calls.add(
                    parent.isPresent()
                            ? calls.get(parent.getAsInt() - first)
                                    .thenCompose(it -> scheduler.submitAsync(spec.afterSuccessOf(it)))
                            : scheduler.submitAsync(spec));
        }
        calls.forEach(call -> jobs.add(call.join()));
    }
}
