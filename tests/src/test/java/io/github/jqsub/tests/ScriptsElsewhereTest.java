package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scripts on a scheduler that is not their own. */
class ScriptsElsewhereTest extends OnEachBackEnd {
    ScriptsElsewhereTest() {
        super("local");
    }

    @ParameterizedTest
    @ValueSource(strings = {"#SBATCH -o history.log --open-mode=append", "#$ -j y -o history.log"})
    void aLogIsAddedToAlsoInAFarm(String header) throws IOException {
        Path log = Files.writeString(directory.resolve("history.log"), "earlier\n");
        JobScript script = JobScripts.parse(header + "\necho \"$1\"");
        scheduler.submit(script.withArguments("as a job").spec()).await();
        scheduler
                .farm(List.of(script.withArguments("in a $farm").spec()), SMALL, 1)
                .await();
        assertThat(log).hasContent("earlier\nas a job\nin a $farm\n");
    }

    @Test
    void aScriptWithADependencyDoesNotRunInAFarm() {
        JobSpec spec =
                JobScripts.parse("#SBATCH --dependency=afterok:7\ntouch ran").spec();
        assertThatThrownBy(() -> scheduler.farm(List.of(spec), SMALL, 1))
                .hasMessageContaining("a dependency in its script");
    }

    @Test
    void twoStreamsThatNameOneFileBothArriveInAFarm() {
        scheduler
                .farm(
                        List.of(JobScripts.parse("#PBS -o log -e log\necho out; echo error >&2")
                                .spec()),
                        SMALL,
                        1)
                .await();
        assertThat(directory.resolve("log")).hasContent("out\nerror\n");
    }

    @Test
    void aKeyedScriptIsTheSameAfterARestartUnlessItsArgumentsDiffer() {
        JobScript script = JobScripts.parse("#SBATCH --nodes=1 -o %j.log\ntrue");
        JobSpec spec = script.withArguments("a").spec().withKey("k");
        Job job = scheduler.submit(spec);
        job.await();
        try (Scheduler later = connect()) {
            assertThat(later.storedJobs().get(0).spec()).isEqualTo(spec);
            assertThat(later.submit(spec).id()).isEqualTo(job.id());
            assertThatThrownBy(
                            () -> later.submit(script.withArguments("b").spec().withKey("k")))
                    .hasMessageContaining("arguments");
        }
    }

    @Test
    void aScriptThatWasStoredWithoutItsOriginKeepsItsKey() {
        Job stored = scheduler.submit(
                JobSpec.shell("true").withName("fit").withJoinedOutput().withKey("k"));
        assertThat(scheduler.submit(
                        JobScripts.parse("#SBATCH -J fit\ntrue").spec().withKey("k")))
                .isEqualTo(stored);
    }

    @Test
    void anOutputIsNamedByIdAndName() {
        JobSpec spec = JobSpec.command("echo", "hi")
                .withName("a/b $c")
                .withStdout(Path.of("{name}/{id}.log"))
                .asArray(1, 2);
        List<Job> tasks = scheduler.submit(spec).tasks().jobs();
        for (Job task : tasks) {
            task.await();
            assertThat(directory.resolve("a_b $c/" + task.id() + ".log")).hasContent("hi");
            assertThat(task.stdout()).isEqualTo("hi\n");
        }
    }

    @Test
    void theLastIndexIsTheWrittenOneWhereTheStepPassesOverIt() {
        JobScript script = JobScripts.parse("#$ -t 1-25:10 -o /dev/null\necho $SGE_TASK_LAST $JOB_ID >>ends");
        assertThat(scheduler.submit(script.spec()).await().succeeded()).isTrue();
        assertThat(directory.resolve("ends")).content().matches("(25 \\w+\n)\\1\\1");
    }
}
