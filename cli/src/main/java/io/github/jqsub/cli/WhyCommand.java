package io.github.jqsub.cli;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Usage;
import io.github.jqsub.view.JobView;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(description = "Say why a job waits, or how it ended.")
final class WhyCommand implements Callable<Integer> {
    private static final int MOST_LISTED = 10;

    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    @Parameters(paramLabel = "KEY", description = "The job's key, name or id. KEY[3] is a task of an array.")
    String word = "";

    WhyCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        Jobs jobs = Jobs.in(cluster);
        JobView job = jobs.one(word);
        String reason = Wording.reason(job);
        screen.print(Jobs.label(job) + " " + Wording.state(job) + (reason.isEmpty() ? "" : ": " + reason));
        if (!Jobs.hasEnded(job) && reason.contains("waiting for a driver")) {
            screen.print("If no program is following it, \"jqsub resume\" does that.");
        }
        screen.verbatim("\n");
        Usage usage = job.usage();
        fact("Id", Optional.of(job.id()));
        fact("Name", job.spec().name());
        fact(
                "Scheduler",
                Optional.of(
                        job.dialect() + job.nativeId().map(id -> ", as " + id).orElse("")));
        fact("Request", Optional.of(job.spec().resources()));
        fact("Queue", job.spec().queue());
        fact("Started", usage.startTime().map(Wording::time));
        fact("Ended", usage.endTime().map(Wording::time));
        fact("Hosts", Optional.of(String.join(", ", usage.hosts())).filter(hosts -> !hosts.isEmpty()));
        fact("Time", Wording.wallTime(usage).map(Durations::clock));
        fact("CPU time", usage.cpuTime().map(Durations::clock));
        fact("Memory", usage.peakMemory());
        for (JobResult attempt : job.attempts()) {
            if (!job.result().equals(Optional.of(attempt))) {
                fact(
                        "Attempt " + attempt.attempt(),
                        Optional.of(attempt.outcome() + ": " + firstLine(attempt.explanation())));
            }
        }
        if (Wording.isArray(job)) {
            fact("Tasks", Optional.of(Wording.tally(job.tasks())));
            list("Task", job.tasks().stream().filter(Jobs::hasFailed).toList());
        }
        Set<JobId> parents = new HashSet<>();
        job.spec().dependencies().forEach(parent -> parent.id().ifPresent(parents::add));
        list(
                "Parent",
                jobs.all().stream()
                        .flatMap(each -> parents.contains(each.id()) ? Stream.of(each) : each.tasks().stream())
                        .filter(each -> parents.contains(each.id()) && !Jobs.hasSucceeded(each))
                        .toList());
        return Main.OK;
    }

    private void list(String heading, List<JobView> jobs) {
        for (JobView job : Iterables.limit(jobs, MOST_LISTED)) {
            String reason = firstLine(Wording.reason(job));
            fact(
                    heading,
                    Optional.of(Jobs.label(job) + " " + Wording.state(job) + (reason.isEmpty() ? "" : ": " + reason)));
        }
        if (jobs.size() > MOST_LISTED) {
            fact("", Optional.of("and " + (jobs.size() - MOST_LISTED) + " more"));
        }
    }

    private static String firstLine(String text) {
        return text.lines().findFirst().orElse("");
    }

    private void fact(String heading, Optional<?> value) {
        value.ifPresent(it -> screen.print(Strings.padEnd(heading, 11, ' ') + Screen.line(it.toString())));
    }
}
