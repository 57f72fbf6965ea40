package io.github.jqsub.cli;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Try the scheduler, the spool and a tiny job, and say what to mend.")
final class DoctorCommand implements Callable<Integer> {
    private static final String GREETING = "jqsub doctor was here";
    private static final String SHARE =
            "Work in a directory that you can write to and that the nodes see under the same path, or name one with --spool.";

    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue of the tiny job.")
    @Nullable
    String queue;

    @Option(names = "--account", paramLabel = "ACCOUNT", description = "The account of the tiny job.")
    @Nullable
    String account;

    @Option(names = "--timeout", paramLabel = "TIME", description = "How long to wait for the tiny job; by default 5m.")
    Duration timeout = Duration.ofMinutes(5);

    /** The check that is under way, and what to do if it fails. */
    private String check = "scheduler";

    private String remedy =
            "Run jqsub on a login node of the cluster, or name the scheduler, as in --on slurm or --on slurm+ssh://user@host.";

    DoctorCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        try (Scheduler scheduler = cluster.connect()) {
            var unused = scheduler.list();
            passed(scheduler + " answers", "queues", "Describe the queues in a site file, and name it with --site.");
            List<String> queues = Lists.transform(scheduler.queues(), QueueInfo::name);
            passed(
                    queues.isEmpty() ? "the scheduler places each job itself" : String.join(", ", queues),
                    "submission",
                    "If the site wants an account or a queue, give --account or --queue. " + SHARE);
            Job job = scheduler.submit(tinyJob());
            try {
                follow(job);
            } finally {
                job.cancel();
                if (job.await(Jobs.SETTLING).isPresent()) {
                    scheduler.clear(List.of(job.id()));
                }
            }
            screen.print("The cluster is ready for jobs.");
            return Main.OK;
        } catch (SchedulerException e) {
            report(Screen.Colour.RED, "FAILED", String.valueOf(e.getMessage()));
            screen.print(remedy);
            return Main.JOB_FAILED;
        }
    }

    private JobSpec tinyJob() {
        JobSpec spec = JobSpec.command("echo", GREETING)
                .withName("jqsub-doctor")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(2)));
        spec = queue == null ? spec : spec.withQueue(queue);
        return account == null ? spec : spec.withAccount(account);
    }

    private void follow(Job job) {
        passed(
                "the tiny job is " + job.nativeId().orElseGet(job.id()::toString),
                "tiny job",
                "Try a queue with free CPUs with --queue, or wait longer with --timeout. \"jqsub queues\" lists them.");
        JobResult result = job.await(timeout)
                .orElseThrow(() ->
                        new SchedulerException("after " + Durations.clock(timeout) + " it is still " + job.status()));
        if (result.startTime().isEmpty()) {
            check = "shared spool";
            remedy = SHARE;
        } else {
            remedy = "Check that the nodes have bash, and that your shell's start-up files run there without an error.";
        }
        if (!result.succeeded()) {
            throw new SchedulerException(result.outcome() + ": " + result.explanation());
        }
        passed("it ran on " + String.join(", ", result.hosts()), "shared spool", SHARE);
        if (!job.stdout().contains(GREETING)) {
            throw new SchedulerException("the job's output has not arrived");
        }
        passed(
                "the node's record and output have arrived",
                "tidying up",
                "Remove the tiny job with \"jqsub clear jqsub-doctor\".");
    }

    private void passed(String finding, String next, String itsRemedy) {
        report(Screen.Colour.GREEN, "ok    ", finding);
        check = next;
        remedy = itsRemedy;
    }

    private void report(Screen.Colour colour, String verdict, String finding) {
        screen.verbatim(screen.paint(colour, verdict) + " ");
        screen.print(check + ": " + finding);
        screen.flush();
    }
}
