package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.htcondor.HtCondor;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Submitting, cancelling, waking and waiting on a real HTCondor, and reading long listings. It must not run as root. */
public final class OnHtCondor {
    private static final int JOBS = 500;
    private static final int CALLS = 3;
    private static final String ROW =
            "\t0\t1\t5\tundefined\t15\t0\tundefined\tundefined\t1799082869\tundefined\t1799082869\t0\tundefined\tme"
                    + "\tundefined\tundefined\tjtoken00000001\tcase\tsubmitted on hold at user's request\tundefined\n";

    private final Transport bare = Transport.local();
    private final Intercepted way = new Intercepted(bare);
    private final Path directory;

    private OnHtCondor(Path directory) {
        this.directory = directory;
    }

    /** Prints the figures. Each round of submitting and cancelling has a new JVM. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options = new Options(args, "directory", "parts", "repeats", "round");
        OnHtCondor run = new OnHtCondor(options.newDirectory());
        if (options.text("round").isPresent()) {
            run.round(options.number("round", 1) % 2 == 0);
        } else {
            for (String part : options.choice("parts", List.of("submit", "wake", "wait", "listings"))) {
                switch (part) {
                    case "submit" -> run.rounds(options.number("repeats", 5));
                    case "wake" -> run.waking(options.number("repeats", 5));
                    case "wait" -> run.waiting();
                    default -> listings();
                }
            }
        }
        Programs.delete(run.directory);
    }

    private Scheduler connect() {

        return Schedulers.builder("htcondor")
                .withTransport(way.transport())
                .withDirectory(directory)
                .connect();
    }

    /** No call repeats the requests of another, whose plans would be remembered. */
    private static List<JobSpec> specs(int count, int call) {
        return Jobs.list(count, i -> Jobs.held(i).withResources(Jobs.unique(1000 * call + i, 1)));
    }

    private void rounds(int repeats) {
        ListMultimap<String, Double> figures = LinkedListMultimap.create();
        for (int round = 1; round <= repeats; round++) {
            List<String> java = Programs.java(
                    List.of(), OnHtCondor.class, "--directory", directory.toString(), "--round", "" + round);
            bare.run(Command.of(java).withTimeout(Duration.ofMinutes(5)))
                    .checkedStdout()
                    .lines()
                    .forEach(line -> figures.put(
                            line.substring(0, line.indexOf('=')),
                            Double.valueOf(line.substring(line.indexOf('=') + 1))));
        }
        figures.asMap().forEach(OnHtCondor::print);
    }

    /** Both sides first submit and cancel one job, which is not timed. The first and the last call after that are shown. */
    private void round(boolean bareFirst) {
        try (Scheduler scheduler = connect()) {
            System.out.println("connect, commands=" + way.commands().size());
            byJqsub(scheduler, 1, 0);
            byHand(1);
            for (int call = 1; call <= CALLS; call++) {
                double[] floor = bareFirst ? byHand(JOBS) : new double[0];
                double[] own = byJqsub(scheduler, JOBS, call);
                floor = bareFirst ? floor : byHand(JOBS);
                for (int i = 0; i < 2 && (call == 1 || call == CALLS); i++) {
                    String work = (i == 0 ? "submit" : "cancel") + ", call " + call;
                    System.out.println(work + ", jqsub, s=" + own[i]);
                    System.out.println(work + ", bare, s=" + floor[i]);
                    System.out.println(work + ", ratio=" + own[i] / floor[i]);
                    System.out.println(work + ", commands=" + own[i + 2]);
                }
            }
        }
    }

    /** Returns the seconds for submitting and for cancelling, and then the commands for each. */
    private double[] byJqsub(Scheduler scheduler, int count, int call) {
        way.reset();
        long start = System.nanoTime();
        JobGroup group = scheduler.submitAll(specs(count, call));
        long submitted = System.nanoTime();
        int forSubmitting = way.commands().size();
        group.cancel();
        double[] figures = {
            (submitted - start) / 1e9,
            (System.nanoTime() - submitted) / 1e9,
            forSubmitting,
            way.commands().size() - forSubmitting
        };
        Jobs.expect(group.await(), count, Outcome.CANCELLED);
        awaitEmptyQueue();
        return figures;
    }

    /** The same jobs, each with its own argument, variable, output and memory, in one description. */
    private double[] byHand(int count) {
        String description =
                """
                executable = /bin/echo
                arguments = $(Process)
                environment = "CASE=$(Process)"
                output = $(Process).out
                error = $(Process).err
                should_transfer_files = NO
                transfer_executable = false
                allowed_job_duration = 600
                request_memory = $(mib)
                hold = true
                queue mib from (
                """ + IntStream.range(0, count).mapToObj(i -> (100 + i) + "\n").collect(joining()) + ")\n";
        long start = System.nanoTime();
        String range = bare.run(Command.of("condor_submit", "-terse", "-")
                        .in(directory.toString())
                        .withInput(description))
                .checkedStdout();
        long submitted = System.nanoTime();
        bare.run(Command.of("condor_rm", range.substring(0, range.indexOf('.'))))
                .checkedStdout();
        double[] figures = {(submitted - start) / 1e9, (System.nanoTime() - submitted) / 1e9};
        awaitEmptyQueue();
        return figures;
    }

    /** The scheduler goes on removing jobs after the command has returned, which would slow the next run. */
    private void awaitEmptyQueue() {
        while (!bare.run(Command.of("condor_q", "-af", "ClusterId"))
                .checkedStdout()
                .isBlank()) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
        }
    }

    private void waking(int repeats) {
        List<Double> delays = new ArrayList<>();
        try (Scheduler scheduler = connect()) {
            for (int i = 0; i < repeats; i++) {
                Job job = scheduler.submit(JobSpec.shell("sleep " + (2 + (double) i / repeats) + "; date +%s.%N"));
                JobResult result = job.await();
                Instant woken = Instant.now();
                Jobs.expect(List.of(result), 1, Outcome.SUCCEEDED);
                delays.add(woken.getEpochSecond() + woken.getNano() / 1e9 - Double.parseDouble(job.stdout()));
            }
        }
        print("wake after a job's end, s", delays);
    }

    private void waiting() {
        try (Scheduler scheduler = connect()) {
            JobGroup group = scheduler.submitAll(specs(JOBS, 0));
            way.reset();
            checkState(group.await(Duration.ofMinutes(1)).isEmpty(), "Held jobs have ended");
            System.out.println("wait a minute on " + JOBS + " held jobs: " + way);
            group.cancel();
        }
    }

    private static void listings() {
        for (int count : List.of(10_000, 100_000, 400_000)) {
            String answer = IntStream.rangeClosed(1, count)
                    .mapToObj(cluster -> cluster + ROW)
                    .collect(joining());
            List<Double> micros = new ArrayList<>();
            for (int i = 0; i < 5; i++) {
                long start = System.nanoTime();
                List<Observation> rows = HtCondor.adapter().list(ScriptedTransport.printing(answer), JobFilter.all());
                micros.add((System.nanoTime() - start) / 1e3 / count);
                checkState(
                        rows.size() == count && rows.get(0).state().equals(Optional.of(JobState.HELD)),
                        "The listing was misread");
            }
            print("read a listing of " + count + " jobs, microseconds for each", micros);
        }
    }

    private static void print(String what, Collection<Double> values) {
        System.out.println(what + ": " + Table.spread(values));
    }
}
