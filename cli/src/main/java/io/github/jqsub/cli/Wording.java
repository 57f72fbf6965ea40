package io.github.jqsub.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Usage;
import io.github.jqsub.view.JobView;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** How jobs are described. */
final class Wording {
    private Wording() {}

    static String count(int jobs) {
        return jobs + (jobs == 1 ? " job" : " jobs");
    }

    /** Returns the outcome of a job that has ended, and otherwise its state. */
    static String state(JobView job) {
        return job.result()
                .map(result -> result.outcome().name())
                .orElseGet(() -> job.status().state().name());
    }

    static Screen.Colour colour(JobView job) {
        if (Jobs.hasEnded(job)) {
            return Jobs.hasSucceeded(job) ? Screen.Colour.GREEN : Screen.Colour.RED;
        }
        JobStatus status = job.status();
        return status.stuck()
                ? Screen.Colour.RED
                : status.state() == JobState.RUNNING ? Screen.Colour.CYAN : Screen.Colour.YELLOW;
    }

    /** Returns how many of the jobs have each state or outcome. */
    static String tally(List<JobView> jobs) {
        Multiset<String> states = TreeMultiset.create();
        jobs.forEach(job -> states.add(state(job)));
        return states.entrySet().stream()
                .map(each -> each.getCount() + " " + each.getElement())
                .collect(joining(", "));
    }

    static boolean isArray(JobView job) {
        return job.spec().array().isPresent() && job.arrayIndex().isEmpty();
    }

    /** Returns why a job waits or how it ended, in any number of lines; empty if there is nothing to say. */
    static String reason(JobView job) {
        return job.result()
                .map(JobResult::explanation)
                .orElseGet(() -> {
                    JobStatus status = job.status();
                    return (status.stuck() ? "it cannot start: " : "")
                            + status.reason().orElse("")
                            + status.expectedStart()
                                    .map(time -> " (expected to start at " + time(time) + ")")
                                    .orElse("");
                })
                .strip();
    }

    /** Returns how many attempts have begun. An array has those of the task with the most. */
    static int attempts(JobView job) {
        if (isArray(job)) {
            return job.tasks().stream().mapToInt(Wording::attempts).max().orElse(0);
        }
        return job.result()
                .map(JobResult::attempt)
                .orElseGet(
                        () -> job.attempts().size() + (job.usage().startTime().isPresent() ? 1 : 0));
    }

    /** Returns how long the last attempt ran, or has been running. */
    static Optional<Duration> wallTime(Usage usage) {
        return usage.startTime()
                .map(start -> Duration.between(start, usage.endTime().orElseGet(Instant::now)));
    }

    static String time(Instant time) {
        return DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT)
                .format(time.atZone(ZoneId.systemDefault()));
    }

    /** Reports the jobs that did not succeed and then the sum, and returns the exit code for them. */
    static int verdict(Screen screen, List<Job> jobs) {
        int failures = 0;
        for (Job job : jobs) {
            JobResult result = job.await();
            if (!result.succeeded()) {
                failures++;
                screen.remark(
                        job.spec().flatMap(JobSpec::key).map(key -> key + ": ").orElse("") + result);
            }
        }
        screen.remark(jobs.size() - failures + " of " + count(jobs.size()) + " succeeded.");
        return failures == 0 ? Main.OK : Main.JOB_FAILED;
    }
}
