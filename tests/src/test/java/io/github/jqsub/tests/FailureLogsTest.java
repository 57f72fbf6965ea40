package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.view.Failure;
import io.github.jqsub.view.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** What the explanation of a failure shows of the job's logs. */
class FailureLogsTest {
    abstract static class Rules extends OnEachBackEnd {
        Rules(String address) {
            super(address);
        }

        static JobSpec failing(String text) {
            return JobSpec.shell(text + "; exit 3").withResources(SMALL);
        }

        /** Returns the content of each file that the explanation names, by its label. */
        Map<String, String> named(JobResult result) throws IOException {
            Map<String, String> files = new HashMap<>();
            Matcher line = Pattern.compile("(?m)^(Output|Error output): (.*)$").matcher(result.explanation());
            while (line.find()) {
                Path copy = Files.createTempFile(directory, "log", "");
                scheduler.download(Path.of(line.group(2)), copy);
                files.put(line.group(1), Files.readString(copy));
            }
            return files;
        }

        @Test
        void theOutputIsQuotedOnlyIfThereAreNoErrors() throws IOException {
            JobResult quiet = scheduler
                    .submit(failing("echo ERROR: lost atoms; echo >&2"))
                    .await();
            assertThat(quiet.explanation()).startsWith("exit code 3\nIts output ends:\n    ERROR: lost atoms\n");
            assertThat(named(quiet)).isEqualTo(Map.of("Output", "ERROR: lost atoms\n", "Error output", "\n"));
            JobResult loud =
                    scheduler.submit(failing("echo chatter; echo why >&2")).await();
            assertThat(loud.explanation())
                    .contains("Its error output ends:\n    why")
                    .doesNotContain("chatter");
            assertThat(named(loud)).isEqualTo(Map.of("Output", "chatter\n", "Error output", "why\n"));
        }

        @Test
        void onlyFilesThatExistAreNamedAndEachOnce() throws IOException {
            List<JobResult> results = scheduler
                    .submitAll(List.of(
                            failing("echo a").withStdout(Path.of("logs/a.log")).withStderr(Path.of("/dev/null")),
                            failing("echo b >&2").withStdout(Path.of("b.log")).withStderr(Path.of("b.log")),
                            failing("true")
                                    .withStdout(Path.of("c.log"))
                                    .withStderr(Path.of("c.err"))
                                    .withSetup("rm c.log")))
                    .await();
            assertThat(results.get(0).explanation()).endsWith("\nOutput: " + directory + "/logs/a.log");
            assertThat(results.get(1).explanation())
                    .endsWith("Its output ends:\n    b\nOutput: " + directory + "/b.log");
            assertThat(named(results.get(2))).isEqualTo(Map.of("Error output", ""));
        }

        @Test
        void aPooledTaskHasAPathWhereItsLogIsAFile() throws IOException {
            JobGroup tasks = scheduler.farm(
                    List.of(
                            failing("echo short"),
                            failing("seq 9000"),
                            failing("echo own").withStdout(Path.of("own.log"))),
                    SMALL,
                    1);
            List<JobResult> results = tasks.await();
            assertThat(results.get(0).explanation()).isEqualTo("exit code 3\nIts output ends:\n    short");
            assertThat(named(results.get(1)).get("Output")).startsWith("1\n2\n").endsWith("\n9000\n");
            assertThat(results.get(2).explanation()).endsWith("    own\nOutput: " + directory + "/own.log");
        }

        @Test
        void aSummaryGivesTheCauseAndNotThePath() {
            JobGroup jobs = scheduler.submitAll(List.of(failing("echo no basis >&2"), failing("echo no basis")));
            jobs.await();
            assertThat(Summary.of(jobs).failures()).extracting(Failure::cause).containsExactly("exit code 3 no basis");
        }
    }

    abstract static class OnSlurm extends Rules {
        OnSlurm(String address) {
            super(address);
        }

        @Test
        void aScriptsOwnLogIsNamedAsItsSchedulerNamesIt() throws IOException {
            Path script =
                    Files.writeString(directory.resolve("job.sh"), "#!/bin/sh\n#SBATCH -t 5\necho stopped\nexit 3\n");
            Job job = scheduler.submit(JobScripts.read(script).spec());
            assertThat(job.await().explanation())
                    .endsWith("    stopped\nOutput: " + directory + "/slurm-"
                            + job.nativeId().orElseThrow() + ".out");
        }
    }

    @Nested
    class Local extends Rules {
        Local() {
            super("local");
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class Slurm extends OnSlurm {
        Slurm() {
            super("slurm");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OverSsh extends OnSlurm {
        OverSsh() {
            super("slurm+ssh://testbed");
        }
    }
}
