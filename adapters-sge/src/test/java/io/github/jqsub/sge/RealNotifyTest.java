package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs with {@code -notify}. The queues announce a suspension a minute ahead, and these tests call it off sooner. */
class RealNotifyTest extends RealGridEngine {
    private static final String WAIT = "touch started; until [ -e go ]; do sleep 0.2; done";
    private static final String OUTLIVES = "trap 'touch told' USR1; trap 'touch resumed' CONT; " + WAIT;

    private static JobSpec notified(String text) {
        return JobSpec.shell(text).withNativeOption("sge", "-notify");
    }

    private void untilThereIs(String file) throws InterruptedException {
        until(() -> Files.exists(directory.resolve(file)));
    }

    private void suspendAndResume(String id) throws InterruptedException {
        untilThereIs("started");
        shell("qmod -sj $1", id);
        untilThereIs("told");
        shell("qmod -usj $1", id);
        untilThereIs("resumed");
    }

    @Test
    void aResumedJobSucceedsAndItsChildRunsWithoutADriver() throws IOException, InterruptedException {
        Scheduler first = connect();
        Job parent = first.submit(notified(OUTLIVES));
        Job child = first.submit(JobSpec.command("touch", "child").afterSuccessOf(parent));
        String id = parent.nativeId().orElseThrow();
        first.close();
        suspendAndResume(id);
        Files.createFile(directory.resolve("go"));
        untilThereIs("child");
        Scheduler second = connect();
        ends(second.attach(parent.id()), Outcome.SUCCEEDED);
        ends(second.attach(child.id()), Outcome.SUCCEEDED);
    }

    @Test
    void aSoftLimitAfterASuspensionIsStillATimeLimit() throws InterruptedException {
        Job job = connect()
                .submit(notified(OUTLIVES.replace(
                                "[ -e go ]", "[ -e resumed ] && grep -q 'queued signal USR1' $SGE_JOB_SPOOL_DIR/trace"))
                        .withOptions(GridEngine.softWallTime(Duration.ofSeconds(15))));
        suspendAndResume(job.nativeId().orElseThrow());
        ends(job, Outcome.TIMED_OUT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "trap 'exit 0' USR1; "})
    void aProgramThatEndsAtTheAnnouncementIsPreempted(String trap) throws InterruptedException {
        Scheduler cluster = connect();
        Job job = cluster.submit(notified(trap + WAIT));
        Job child = cluster.submit(ECHO.afterSuccessOf(job));
        untilThereIs("started");
        shell("qmod -sj $1", job.nativeId().orElseThrow());
        ends(job, Outcome.PREEMPTED);
        ends(child, Outcome.DEPENDENCY_FAILED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "trap 'exit 0' USR2; "})
    void aDeletedJobIsCancelledHoweverItsProgramEnds(String trap) throws InterruptedException {
        Scheduler cluster = connect();
        Job job = cluster.submit(notified(trap + WAIT).withRetry(Retry.upTo(2)));
        Job child = cluster.submit(ECHO.afterSuccessOf(job));
        untilThereIs("started");
        shell("qdel $1", job.nativeId().orElseThrow());
        ends(job, Outcome.CANCELLED);
        assertThat(job.attempts()).hasSize(1);
        ends(child, Outcome.DEPENDENCY_FAILED);
    }
}
