package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.script.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ActingTest extends InSpool {
    @Test
    void submitsScriptsAndCommands() throws IOException {
        String script = file("job.sh", "#!/bin/sh\r\n#SBATCH --time=5\r\necho \"got $1\"\r\n");
        assertThat(jqsub("submit", "--on", "local", "--key", "s", script, "@a b", "--wait")
                        .succeeded())
                .isEqualTo("s\n");
        assertThat(jqsub("log", "s").succeeded()).isEqualTo("got @a b\n");

        // The spool now says which scheduler is meant.
        Run failed = jqsub("submit", "--wait", file("plain.sh", "#!/bin/sh\nexit 7\n"));
        assertThat(failed.code()).isEqualTo(1);
        assertThat(failed.err()).contains("FAILED", "7");

        String id = jqsub("submit", "--time", "1m", "--env", "A=$b", "--", "printenv", "--null", "A")
                .succeeded()
                .strip();
        assertThat(jqsub("log", id).succeeded()).isEqualTo("$b\0");
    }

    @Test
    void retriesAGraphWithItsNewParents() throws IOException {
        JobSpec parent = JobSpec.shell("cat input").withKey("parent");
        try (Scheduler local = local()) {
            local.submitAll(List.of(
                            JobSpec.shell("echo once >>count").withKey("good"),
                            parent,
                            JobSpec.shell("echo child >>count")
                                    .afterSuccessOf(parent)
                                    .withName("child")))
                    .await();
        }
        Run alone = jqsub("retry", "child");
        assertThat(alone.code()).isEqualTo(1);
        assertThat(alone.err()).contains("It needs parent");
        assertThat(jqsub("retry", "--failed", "--wait").code()).isEqualTo(1);

        file("input", "mended\n");
        assertThat(jqsub("retry", "--failed", "--wait").succeeded()).contains("2 jobs");
        assertThat(jqsub("retry", "--all").succeeded()).contains("0 jobs");
        assertThat(jqsub("status").succeeded()).endsWith("3 jobs: 3 SUCCEEDED\n");
        assertThat(jqsub("log", "parent").succeeded()).isEqualTo("mended\n");
        assertThat(directory.resolve("count")).hasContent("once\nchild\n");
        assertThat(jqsub("status", "--all").succeeded()).contains("7 jobs");
    }

    @Test
    void retriesOnlyTheFailedTasksAndForgetsAKey() throws IOException {
        JobSpec array = JobSpec.shell("echo $JQSUB_INDEX; echo x >>runs; [ $JQSUB_INDEX = 1 -o -e mended ]")
                .asArray(1, 2)
                .withKey("sweep");
        try (Scheduler local = local()) {
            local.submit(array).await();
        }
        file("mended", "");
        jqsub("retry", "sweep", "--wait").succeeded();
        assertThat(directory.resolve("runs")).hasContent("x\nx\nx\n");
        assertThat(jqsub("log", "sweep").succeeded()).isEqualTo("1\n2\n");

        assertThat(jqsub("forget", "sweep[1]").code()).isEqualTo(2);
        assertThat(jqsub("forget", "sweep").succeeded()).isEqualTo("Forgot 1 key.\n");
        try (Scheduler local = local()) {
            assertThat(local.find("sweep")).isEmpty();
        }
    }

    @Test
    void aFarmShowsAsItsTasks() throws IOException {
        String commands = file("commands", "\uFEFFecho a\r\n\r\n# a comment\r\ncat input\r\n");
        assertThat(jqsub("submit", "--on", "local", "--farm", commands, "--key", "t", "--wait")
                        .code())
                .isEqualTo(1);
        assertThat(jqsub("status").succeeded()).endsWith("2 jobs: 1 FAILED, 1 SUCCEEDED\n");
        assertThat(jqsub("log", "t-1").succeeded()).isEqualTo("a\n");
        file("input", "b\n");
        assertThat(jqsub("retry", "--failed", "--wait").succeeded()).contains("1 job ");
        assertThat(jqsub("log", "t-2").succeeded()).isEqualTo("b\n");
        assertThat(jqsub("clear", "--all").succeeded()).contains("Cleared 2 jobs");
        assertThat(jqsub("status", "--all").succeeded()).isEqualTo("0 jobs\n");
    }

    @Test
    void clearsOnlyWhatIsNamed() {
        try (Scheduler local = local()) {
            local.submit(JobSpec.shell("true").withKey("a")).await();
            local.submit(JobSpec.shell("false").withKey("b")).await();
            local.submitAll(List.of(
                            JobSpec.shell("true").withKey("c"),
                            JobSpec.shell("true").withKey("d")))
                    .await();
        }
        assertThat(jqsub("clear", "c").code()).isEqualTo(1);
        assertThat(jqsub("clear", "--failed").succeeded()).contains("Cleared 1 job.");
        assertThat(jqsub("status").succeeded()).contains("3 jobs");
        assertThat(jqsub("clear", "c", "d").succeeded()).contains("Cleared 2 jobs.");
        assertThat(jqsub("status").succeeded()).containsPattern("a +SUCCEEDED").contains("1 job:");
    }

    @Test
    void cancelsOnlyWhatIsNamed() throws IOException {
        try (Scheduler local = local()) {
            JobSpec spec = JobSpec.shell("echo up; until [ -e go ]; do sleep 0.05; done");
            List<Job> jobs = local.submitAll(List.of(spec.withKey("a"), spec.withKey("b")))
                    .jobs();
            try (InputStream output = jobs.get(0).followStdout()) {
                assertThat(output.read()).isEqualTo('u');
                assertThat(jqsub("cancel").code()).isEqualTo(2);
                assertThat(jqsub("cancel", "b", "mistyped").code()).isEqualTo(2);
                assertThat(jqsub("cancel", "a").succeeded()).contains("Cancelled 1 job.");
            } finally {
                file("go", "");
            }
            assertThat(jobs.get(0).await().outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(jobs.get(1).await().outcome()).isEqualTo(Outcome.SUCCEEDED);
        }
    }

    @Test
    void resumeStartsARetryThatLookingLeavesDue() throws IOException {
        try (Scheduler local = local()) {
            local.submit(JobSpec.shell("[ $JQSUB_ATTEMPT = 2 ] || sleep 60")
                            .withKey("long")
                            .withoutInheritedEnvironment()
                            .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(1)))
                            .withRetry(Retry.upTo(2).withTimeFactor(60)))
                    .await();
        }
        // The driver dies as soon as it has noted the first attempt's end.
        for (Map.Entry<Path, String> file : spool().entrySet()) {
            if (file.getKey().getParent().endsWith("drivers")) {
                String journal = file.getValue();
                Files.writeString(
                        file.getKey(), journal.substring(0, journal.indexOf('\n', journal.indexOf("TIMED_OUT")) + 1));
            } else if (file.getKey().endsWith("0.2")) {
                Files.delete(file.getKey());
            }
        }
        Map<Path, String> before = spool();
        assertThat(jqsub("why", "long").succeeded()).contains("waiting for a driver to try it again", "TIMED_OUT");
        assertThat(spool()).isEqualTo(before);
        jqsub("resume", "--wait").succeeded();
        assertThat(jqsub("status", "--json").succeeded()).contains("\"outcome\":\"SUCCEEDED\"", "\"attempts\":2");
    }

    @Test
    void theDoctorLeavesNoJobBehind() throws IOException {
        assertThat(jqsub("doctor", "--on", "local").succeeded()).contains("ok     shared spool");
        assertThat(jqsub("status", "--all").succeeded()).isEqualTo("0 jobs\n");
        Run broken = jqsub("doctor", "--on", "local", "--spool", file("plain", "") + "/spool");
        assertThat(broken.code()).isEqualTo(1);
        assertThat(broken.out()).contains("FAILED", "--spool");
    }
}
