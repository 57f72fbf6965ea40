package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Grid Engine starts a child when its parents have gone, however they ended. */
class RealDependencyTest extends RealGridEngine {
    private static JobSpec marks(String name) {
        return JobSpec.command("touch", name + ".mark").withName(name);
    }

    @Test
    void aChildWaitsForItsOwnMemberOfAnArrayAndNoOther() {
        Scheduler cluster = connect();
        List<Job> parents = cluster.submitAll(List.of(
                        JobSpec.shell("until [ -e go ]; do sleep 1; done"),
                        JobSpec.shell("until [ -e go ]; do sleep 1; done; false"),
                        JobSpec.command("sleep", "200")))
                .jobs();
        assertThat(parents)
                .extracting(job -> job.nativeId().orElseThrow().replaceAll("\\..*", ""))
                .containsOnly(parents.get(0).nativeId().orElseThrow().replaceAll("\\..*", ""));
        JobSpec good = marks("good").afterSuccessOf(parents.get(0));
        assertThat(cluster.plan(good).toString()).contains("one task of an array", "stays held");
        List<Job> children = cluster.submitAll(List.of(good, marks("bad").afterSuccessOf(parents.get(1))))
                .jobs();
        shell("touch \"$1\"/go", directory.toString());
        ends(children.get(0), Outcome.SUCCEEDED);
        ends(children.get(1), Outcome.DEPENDENCY_FAILED);
        assertThat(parents.get(2).result()).isEmpty();
        assertThat(directory.resolve("bad.mark")).doesNotExist();
    }

    @Test
    void withNoDriverEachMemberReleasesItsOwnChild() throws InterruptedException {
        Scheduler first = connect();
        List<Job> parents = first.submitAll(
                        List.of(ECHO.withHold(), JobSpec.command("false").withHold()))
                .jobs();
        List<Job> children = first.submitAll(List.of(
                        marks("good").afterSuccessOf(parents.get(0)),
                        marks("bad").afterSuccessOf(parents.get(1))))
                .jobs();
        first.close();
        String array = parents.get(0).nativeId().orElseThrow().replaceAll("\\..*", "");
        shell("qrls $1", array);
        until(() ->
                children.stream().noneMatch(child -> isQueued(child.nativeId().orElseThrow())));
        assertThat(directory.resolve("good.mark")).exists();
        assertThat(connect().attachAll(Lists.transform(children, Job::id)).await())
                .extracting(JobResult::outcome)
                .containsExactly(Outcome.SUCCEEDED, Outcome.DEPENDENCY_FAILED);
        assertThat(directory.resolve("bad.mark")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"true, SUCCEEDED", "false, DEPENDENCY_FAILED", "exit 100, DEPENDENCY_FAILED"})
    void aChainRunsOrStopsWithNoDriver(String parentText, Outcome outcome) throws InterruptedException {
        JobSpec parent = JobSpec.shell(parentText).withHold();
        JobSpec child = marks("child").afterSuccessOf(parent);
        JobSpec grandchild = marks("grandchild").afterSuccessOf(child);
        Scheduler first = connect();
        List<Job> jobs = first.submitAll(List.of(parent, child, grandchild)).jobs();
        first.close();
        shell("qrls $1", jobs.get(0).nativeId().orElseThrow());
        until(() -> !isQueued(jobs.get(2).nativeId().orElseThrow()));
        for (String mark : List.of("child.mark", "grandchild.mark")) {
            assertThat(Files.exists(directory.resolve(mark))).isEqualTo(outcome == Outcome.SUCCEEDED);
        }
        ends(connect().attach(jobs.get(2).id()), outcome);
    }

    @Test
    void aParentThatSomeoneDeletesStartsNoProgram() {
        Scheduler cluster = connect(builder -> builder.withGracePeriod(Duration.ofSeconds(3)));
        Job parent = cluster.submit(ECHO.withHold());
        Job child = cluster.submit(marks("child").afterSuccessOf(parent));
        Job grandchild = cluster.submit(marks("grandchild").afterSuccessOf(child));
        shell("qdel $1", parent.nativeId().orElseThrow());
        ends(child, Outcome.DEPENDENCY_FAILED);
        ends(grandchild, Outcome.DEPENDENCY_FAILED);
        assertThat(directory).isDirectoryNotContaining("glob:**.mark");
    }
}
