package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Joiner;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.FakeScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The code of {@code docs/sites.md} and {@code docs/scripts.md}, with the input and output that they show. */
class SitesManualTest {
    @TempDir
    Path directory;

    /** Returns a page's fenced blocks of one kind. */
    private static List<String> blocks(String page, String kind) throws IOException {
        return Pattern.compile("(?s)```" + kind + "\n(.*?)```")
                .matcher(Files.readString(Path.of("..", "docs", page)))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    @Test
    void aPlanAndARefusal() throws IOException {
        JobSpec spec = JobSpec.command("./simulate", "in.dat")
                .withDirectory(Path.of("/data/run"))
                .withResources(
                        ResourceRequest.mpi(40).withMemoryPerCpu(Memory.gib(6)).withWallTime(Duration.ofHours(12)));
        Plan plan = Schedulers.plan("vsc3", spec);
        List<String> shown = blocks("sites.md", "text");
        assertThat(plan).hasToString(shown.get(0));
        assertThatThrownBy(() -> Schedulers.plan(
                        "leo3", spec.withResources(ResourceRequest.threads(12).withMemory(Memory.gib(28)))))
                .hasMessage(shown.get(1).strip());
    }

    @Test
    void queuesThatAreLeftForOneReasonShareALine() {
        Plan plan = Schedulers.plan("hydra", JobSpec.command("true"));
        assertThat(plan.toString().lines())
                .contains("  not sThM.q, mThM.q, lThM.q, uThM.q: it is kept for jobs that need over 6 GiB per CPU")
                .noneMatch(line -> line.startsWith("Becomes"));
    }

    /** Only compiled, since it would need Slurm. */
    static Schedulers.Builder defaultsOnAConnection() {
        Schedulers.Builder builder = Schedulers.builder("slurm")
                .withAccount("chem-42")
                .withSetup("module load lammps")
                .withEnvironment("OMP_PROC_BIND", "true");
        return builder;
    }

    @Test
    void defaultsInAFile() throws IOException {
        Path file = Files.writeString(
                directory.resolve("chem.properties"),
                blocks("sites.md", "properties").get(0));
        assertThat(Schedulers.plan(Schedulers.site(file), JobSpec.command("lmp"))
                        .toString())
                .containsSubsequence(
                        "read from " + file,
                        "--account=chem-42",
                        "export OMP_PROC_BIND",
                        "module purge",
                        "module load lammps");
    }

    @Test
    void aSiteInJavaAndInAFile() throws IOException {
        Site lab = Site.of("lab", "slurm")
                .withQueue(QueueInfo.named("short").withDefault(true).withMaxWallTime(Duration.ofHours(4)))
                .withQueue(QueueInfo.named("long").withMaxWallTime(Duration.ofDays(7)));
        Site hydra = Schedulers.site("hydra").withQueue("sThC.q", queue -> queue.withMaxCpus(16));
        Site read = Schedulers.site(Files.writeString(
                directory.resolve("lab.properties"),
                blocks("sites.md", "properties").get(1)));

        JobSpec spec = JobSpec.command("true")
                .withResources(ResourceRequest.threads(17).withWallTime(Duration.ofHours(5)));
        assertThat(Schedulers.plan(lab, spec).queue()).contains("long");
        assertThat(Schedulers.plan(read, spec).script()).contains("--partition=long\n", "--qos=long\n");
        assertThat(Schedulers.plan(hydra, spec).queue()).contains("mThC.q");
    }

    @Test
    void aScriptIsSubmittedAndTranslated() throws IOException {
        List<String> scripts = blocks("scripts.md", "bash");
        Path file = Files.writeString(directory.resolve("align.sh"), scripts.get(0));
        try (FakeScheduler cluster = FakeScheduler.create()) {
            JobScript script = JobScripts.read(file);
            Job job = cluster.submit(script.spec());
            assertThat(job.tasks().jobs()).hasSize(8);

            JobScript translated = JobScripts.translate(script, "hydra");
            assertThat(translated.text()).isEqualTo(scripts.get(1));
            assertThat(Joiner.on('\n').join(translated.notes()))
                    .isEqualTo(blocks("scripts.md", "text").get(0).strip());
        }
    }
}
