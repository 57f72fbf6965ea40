package io.github.jqsub.view;

import static io.github.jqsub.api.Outcome.CANCELLED;
import static io.github.jqsub.api.Outcome.FAILED;
import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.view.Stubs.SPEC;
import static io.github.jqsub.view.Stubs.ended;
import static io.github.jqsub.view.Stubs.group;
import static io.github.jqsub.view.Stubs.live;
import static io.github.jqsub.view.Stubs.result;
import static io.github.jqsub.view.Stubs.stub;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private static final Job DONE = ended(SPEC, result(SUCCEEDED, 0, 60));
    private static final Job PENDING = live(JobState.PENDING);
    private static final Job RUNNING = live(JobState.RUNNING);

    /** Returns a group of one job that moves on a stage with each wait. */
    private static JobGroup stages(Job... stages) {
        AtomicInteger stage = new AtomicInteger();
        return stub(
                JobGroup.class,
                method -> method.equals("jobs")
                        ? List.of(stages[stage.get()])
                        : stages[stage.incrementAndGet()].result().map(List::of));
    }

    @Test
    void countsByStateAndGuessesFromThePaceSoFar() {
        Job failed = ended(SPEC, result(FAILED, 60, 120));
        assertThat(Progress.of(group(
                        DONE,
                        failed,
                        RUNNING,
                        RUNNING,
                        PENDING,
                        PENDING,
                        PENDING,
                        PENDING,
                        PENDING,
                        live(JobState.HELD))))
                .hasToString("2/10 ended (1 unsuccessful), 2 running, 5 pending, 1 held, about 4 min left");
    }

    @Test
    void makesNoGuessWithoutARunOrWithNothingToWaitFor() {
        assertThat(Progress.of(group(ended(SPEC, result(CANCELLED, -1, 5)), PENDING))
                        .timeLeft())
                .isEmpty();
        assertThat(Progress.of(group(DONE, live(JobState.HELD))).timeLeft()).isEmpty();
        assertThat(Progress.of(group())).hasToString("0/0 ended");
    }

    @Test
    void logsALineOnlyWhenSomethingChanged() {
        List<String> lines = new ArrayList<>();
        List<JobResult> results = Progress.await(
                stages(PENDING, PENDING, RUNNING, RUNNING, DONE),
                Duration.ofSeconds(1),
                now -> lines.add(now.toString()));
        assertThat(lines).containsExactly("0/1 ended, 1 pending", "0/1 ended, 1 running", "1/1 ended");
        assertThat(results).containsExactly(DONE.result().orElseThrow());
    }

    @Test
    void redrawsOneLineOnATerminal() {
        StringBuilder terminal = new StringBuilder();
        Progress.redrawing(stages(PENDING, DONE), terminal::append);
        assertThat(terminal.toString().replaceAll("\\e\\[\\??\\d*\\w", ""))
                .isEqualTo("\r0/1 ended, 1 pending\r1/1 ended\n");
    }
}
