package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The two halves of {@code .ci/upgrade}. An earlier release queues jobs on Slurm and exits, and this one must take them
 * to their ends. So the class may use only what that release had.
 */
public final class Upgrade {
    private static final String WAIT = "until [ -e go ]; do sleep 0.2; done; ";

    /** Format 1 ran tasks in their worker's process group, and format 2 two generations below the worker. */
    private static final String KILL_WORKER =
            "grep -q 'spool 1' format-then && kill -9 0; kill -9 -- -$(echo $(ps -o pgid= -p $(ps -o ppid= -p $PPID))); sleep 600";

    /** Takes {@code queue} or {@code finish}, and a directory. */
    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[1]);
        JobSpec parent = JobSpec.shell("echo parent >>marks; echo $SECRET")
                .withKey("parent")
                .withHold();
        JobSpec continued = JobSpec.shell(
                        "echo attempt$JQSUB_ATTEMPT$SECRET >>marks; [ $JQSUB_ATTEMPT = 2 ] || exec sleep 600")
                .withResources(ResourceRequest.serial().withWallTime(Duration.ofMinutes(1)))
                .withWarningBefore(Duration.ofSeconds(58))
                .withRetry(Retry.untilDone(3))
                .withKey("continued")
                .withHold();
        JobSpec child = JobSpec.shell("echo child >>marks").withKey("child").afterSuccessOf(parent, continued);
        JobSpec unwanted =
                JobSpec.shell("echo unwanted >>marks").withKey("unwanted").withHold();
        // The second task ends the old worker, so that one of this release must take over the rest.
        List<JobSpec> tasks = IntStream.range(0, 4)
                .mapToObj(i -> JobSpec.shell(
                                "echo task" + i + " >>marks; echo " + i + "; " + WAIT + (i == 1 ? KILL_WORKER : ""))
                        .withKey("task" + i))
                .toList();
        try (Scheduler slurm = Schedulers.builder("slurm")
                .withDirectory(directory)
                .withPollInterval(Duration.ofSeconds(2))
                .connect()) {
            JobGroup jobs = slurm.submitAll(List.of(parent, continued, child, unwanted));
            JobGroup farm = slurm.farm(tasks, ResourceRequest.serial(), 1);
            while (!farm.jobs().get(0).stdout().equals("0\n")) {
                farm.await(Duration.ofMillis(200));
            }
            if (arguments[0].equals("queue")) {
                Files.copy(directory.resolve(".jqsub/format"), directory.resolve("format-then"));
            } else {
                jobs.jobs().get(3).cancel();
                jobs.release();
                Files.createFile(directory.resolve("go"));
                assertThat(jobs.await())
                        .extracting(JobResult::outcome)
                        .containsExactly(Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.CANCELLED);
                assertThat(farm.await()).extracting(JobResult::succeeded).containsExactly(true, false, true, true);
                assertThat(jobs.jobs().get(0).stdout()).isEqualTo("-old\n");
                assertThat(Files.readAllLines(directory.resolve("marks")))
                        .containsExactlyInAnyOrder(
                                "parent", "attempt1-old", "attempt2-old", "child", "task0", "task1", "task2", "task3");
            }
        }
    }

    private Upgrade() {}
}
