package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.script.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LookingTest extends InSpool {
    private void campaign() {
        JobSpec bad = JobSpec.shell("echo so far; printf '\\033]0;x\\007no input\\n' >&2; exit 3")
                .withKey("bad");
        try (Scheduler local = local()) {
            local.submitAll(List.of(
                            JobSpec.shell("echo hello").withKey("good").withName("greeting"),
                            bad,
                            JobSpec.shell("true").withKey("child").afterSuccessOf(bad),
                            JobSpec.shell("echo task $JQSUB_INDEX; [ $JQSUB_INDEX != 2 ]")
                                    .withKey("sweep")
                                    .asArray(1, 3)))
                    .await();
        }
    }

    @Test
    void showsWhatHappenedAndChangesNothing() throws IOException {
        campaign();
        Map<Path, String> journalled = spool();
        forgetEnds();
        Map<Path, String> before = spool();
        assertThat(before).isNotEqualTo(journalled);

        assertThat(jqsub("status").succeeded())
                .containsPattern("good +SUCCEEDED +greeting")
                .containsPattern("bad +FAILED .*3")
                .containsPattern("child +DEPENDENCY_FAILED")
                .containsPattern("sweep +FAILED .*1 of 3 tasks");
        assertThat(jqsub("status", "--failed", "--tasks").succeeded())
                .contains("sweep[2]", "bad")
                .doesNotContain("sweep[1]", "good");
        assertThat(jqsub("status", "--json", "greeting").succeeded())
                .contains("\"key\":\"good\",\"name\":\"greeting\"", "\"state\":\"ENDED\",\"outcome\":\"SUCCEEDED\"")
                .hasLineCount(3);
        assertThat(jqsub("status", "--watch").code()).isEqualTo(1);
        assertThat(jqsub("log", "good").succeeded()).isEqualTo("hello\n");
        assertThat(jqsub("log", "sweep").succeeded()).isEqualTo("task 1\ntask 2\ntask 3\n");
        assertThat(jqsub("log", "sweep[3]").succeeded()).isEqualTo("task 3\n");
        assertThat(jqsub("log", "--stderr", "bad").succeeded()).endsWith("no input\n");
        assertThat(jqsub("why", "bad").succeeded())
                .contains("bad FAILED", "no input")
                .doesNotContain("\033", "\007");
        assertThat(jqsub("why", "child").succeeded()).containsPattern("Parent +bad FAILED");
        Path svg = directory.resolve("run.svg");
        assertThat(jqsub("report", "--timeline", svg.toString()).succeeded()).startsWith("6 jobs: 3 succeeded");
        assertThat(svg).content().contains("<svg", "greeting");

        assertThat(spool()).isEqualTo(before);
    }

    @Test
    void showsAPoolAsItsTasks() throws IOException {
        JobSpec parent = JobSpec.shell("cat input").withKey("parent");
        try (Scheduler pool = Schedulers.localBuilder(4)
                .withDirectory(directory)
                .withPool(ResourceRequest.serial(), 1)
                .connect()) {
            pool.submitAll(List.of(
                            JobSpec.shell("echo done").withKey("good"),
                            parent,
                            JobSpec.shell("true").withKey("child").afterSuccessOf(parent),
                            JobSpec.shell("true").withKey("wide").withResources(ResourceRequest.threads(2))))
                    .onEnd()
                    .join();
        }
        forgetEnds();
        Map<Path, String> before = spool();
        assertThat(jqsub("status").succeeded()).endsWith("4 jobs: 1 DEPENDENCY_FAILED, 1 FAILED, 2 SUCCEEDED\n");
        assertThat(jqsub("log", "good").succeeded()).isEqualTo("done\n");
        assertThat(spool()).isEqualTo(before);

        file("input", "");
        jqsub("retry", "--failed", "--wait").succeeded();
        assertThat(jqsub("status").succeeded()).endsWith("4 jobs: 4 SUCCEEDED\n");
    }

    @Test
    void anEmptyDirectoryStaysEmpty() {
        assertThat(jqsub("status", "--json").succeeded()).isEqualTo("[]\n");
        assertThat(jqsub("status").succeeded()).isEqualTo("0 jobs\n");
        assertThat(jqsub("report").succeeded()).isEqualTo("0 jobs\n");
        assertThat(jqsub("plan", "--on", "local", "--", "true").succeeded()).contains("true");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void onlyATerminalGetsColour() {
        try (Scheduler local = local()) {
            local.submit(JobSpec.shell(": '\033[2J\u009b1m'")).await();
        }
        assertThat(jqsub("status").succeeded()).doesNotContain("\033", "\u009b");
        assertThat(run(true, "status", "--dir", directory.toString()).succeeded())
                .contains("\033[32mSUCCEEDED")
                .doesNotContain("\033[2J", "\u009b");
    }

    @Test
    void followsARunningJobBesideItsDriver() throws Exception {
        try (Scheduler local = local()) {
            JobSpec first = JobSpec.shell("echo one; until [ -e go ]; do sleep 0.05; done; echo two")
                    .withKey("first");
            JobGroup group = local.submitAll(
                    List.of(first, JobSpec.shell("true").withKey("second").afterSuccessOf(first)));
            try (InputStream output = group.jobs().get(0).followStdout()) {
                assertThat(output.read()).isEqualTo('o');
            }
            CompletableFuture<Run> log = CompletableFuture.supplyAsync(() -> jqsub("log", "-f", "first"));
            try {
                assertThat(jqsub("status").succeeded())
                        .containsPattern("first +RUNNING")
                        .containsPattern("second +PENDING .*waiting for its parents");
            } finally {
                file("go", "");
            }
            assertThat(log.get().succeeded()).isEqualTo("one\ntwo\n");
            assertThat(group.await()).allMatch(JobResult::succeeded);
        }
    }
}
