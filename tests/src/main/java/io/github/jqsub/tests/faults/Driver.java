package io.github.jqsub.tests.faults;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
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
import java.util.stream.IntStream;

/**
 * The program that is killed: it submits the campaign by its keys, a chunk at a time, and reports each job's end. Its
 * arguments are the testbed, the run's directories on this machine and on the cluster, the number of jobs and a seed.
 */
public final class Driver {
    private Driver() {}

    /** Submits no more jobs than the file {@code allowed} has bytes, and writes the files {@code results} and {@code attempts}. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path directory = Path.of(arguments[1]);
        int count = Integer.parseInt(arguments[3]);
        Testbed testbed = Testbed.valueOf(arguments[0]);
        Campaign campaign = new Campaign(testbed.preempts());
        Transport faulty = new FaultyTransport(
                testbed.logIn(), Long.parseLong(arguments[4]), fault -> FaultRun.tally(directory, fault));
        List<Job> jobs = new ArrayList<>();
        try (Scheduler scheduler = Schedulers.builder(testbed.dialect)
                .withTransport(faulty)
                .withDirectory(Path.of(arguments[2]))
                .connect()) {
            while (jobs.size() < count) {
                int end = Math.min(count, jobs.size() + Campaign.CHUNK);
                while (Files.size(directory.resolve("allowed")) < end) {
                    Thread.sleep(50);
                }
                submit(scheduler, campaign, end, jobs);
            }
            List<String> results = new ArrayList<>();
            for (Job job : jobs) {
                results.add(results.size() + " " + job.await().outcome() + " "
                        + job.stdout().lines().reduce("", (earlier, last) -> last));
            }
            Files.write(
                    directory.resolve("attempts"),
                    jobs.stream()
                            .map(job -> job.attempts().stream()
                                    .map(result -> result.outcome().name())
                                    .collect(joining(" ")))
                            .toList());
            Files.write(directory.resolve("results"), results);
        }
    }

    /** Chunks take turns between one graph, a call for each job, and a farm. */
    private static void submit(Scheduler scheduler, Campaign campaign, int end, List<Job> jobs) {
        int first = jobs.size();
        if (Campaign.isFarmed(first)) {
            jobs.addAll(scheduler
                    .farm(
                            IntStream.range(first, end).mapToObj(campaign::spec).toList(),
                            ResourceRequest.threads(2).withWallTime(Duration.ofMinutes(10)),
                            2)
                    .jobs());
            return;
        } else if (first / Campaign.CHUNK % 3 == 0) {
            List<JobSpec> specs = new ArrayList<>();
            for (int job = first; job < end; job++) {
                OptionalInt parent = Campaign.parent(job);
                specs.add(
                        parent.isPresent()
                                ? campaign.spec(job).afterSuccessOf(specs.get(parent.getAsInt() - first))
                                : campaign.spec(job));
            }
            jobs.addAll(scheduler.submitAll(specs).jobs());
            return;
        }
        List<CompletableFuture<Job>> calls = new ArrayList<>();
        for (int job = first; job < end; job++) {
            OptionalInt parent = Campaign.parent(job);
            JobSpec spec = campaign.spec(job);
            calls.add(
                    parent.isPresent()
                            ? calls.get(parent.getAsInt() - first)
                                    .thenCompose(it -> scheduler.submitAsync(spec.afterSuccessOf(it)))
                            : scheduler.submitAsync(spec));
        }
        calls.forEach(call -> jobs.add(call.join()));
    }
}
