package io.github.jqsub.loadleveler;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads public captures from real clusters, which are kept outside the repository. */
@EnabledIfEnvironmentVariable(named = "JQSUB_CORPUS", matches = ".+")
class CapturesTest {
    private static String capture(String name) throws IOException {
        return Files.readString(Path.of(System.getenv("JQSUB_CORPUS"), "loadleveler", name + ".txt"), ISO_8859_1);
    }

    private static List<Observation> listing(String name) throws IOException {
        return LoadLeveler.adapter().list(ScriptedTransport.printing(capture(name)), JobFilter.all());
    }

    @ParameterizedTest
    @CsvSource({
        "llq/cma-157-steps,151,6",
        "llq/cma-5-steps-edited,2,3",
        "llq/meso-2007-no-job,0,0",
        "llq/meso-2007-one-step,1,0",
        "llq/sr16000-idle,0,1",
        "llq-l/cma-parallel-idle,0,1",
        "llq-l/cma-parallel-running,1,0",
        "llq-l/cma-parallel-running-4-nodes,1,0",
        "llq-l/cma-serial-running,1,0",
        "llq-l/cma-task-geometry-idle,0,1",
        "llq-l/cma-task-geometry-running,1,0",
        "llq-l/cma-three-jobs,3,0",
        "llq-l/meso-2007-parallel-running,1,0"
    })
    void everyStepIsRead(String name, int running, int pending) throws IOException {
        List<Observation> rows = listing(name);
        assertThat(rows)
                .hasSize(running + pending)
                .allMatch(row -> !row.user().isEmpty() && !row.queue().isEmpty());
        assertThat(rows)
                .filteredOn(row -> row.state().orElseThrow() == JobState.RUNNING)
                .hasSize(running)
                .allMatch(row -> !row.usage().hosts().isEmpty());
    }

    @Test
    void aLongListingGivesTimesAndAllHosts() throws IOException {
        assertThat(listing("llq-l/cma-parallel-running-4-nodes").get(0).usage().hosts())
                .hasSize(4)
                .startsWith("cma13n08");
        assertThat(listing("llq-l/cma-task-geometry-running").get(0).usage().hosts())
                .contains("cma18n23", "cma05n11");
        assertThat(listing("llq-l/meso-2007-parallel-running").get(0).usage().submitTime())
                .contains(Instant.parse("2007-07-24T10:19:37Z"));
    }

    @ParameterizedTest
    @CsvSource({"hyphen-host,srv03-ib.443336", "meso-2007,meso-d.16247", "sr16000-with-filter-line,htcf02c01p02.134491"
    })
    void submissionsGiveTheirId(String name, String id) throws IOException {
        Submission submission =
                Rendered.at(Rendered.ANYWHERE, JobSpec.command("x")).submission("x", 1, OptionalInt.empty(), false);
        assertThat(LoadLeveler.adapter()
                        .submit(ScriptedTransport.printing(capture("llsubmit/" + name)), submission, "")
                        .job())
                .isEqualTo(id);
    }

    @Test
    void classesGiveTheirLimits() throws IOException {
        StringJoiner classes = new StringJoiner("\n");
        for (String name : List.of("minijob", "normal1", "operation", "serial_op")) {
            classes.add(capture("llclass-l/cma-" + name));
        }
        Site site = Classes.site(classes.toString(), capture("llstatus/zih"), "nobody")
                .orElseThrow();
        assertThat(site.queues()).hasSize(4);
        QueueInfo minijob = site.queue("minijob").orElseThrow();
        assertThat(minijob.maxWallTime()).contains(Duration.ofSeconds(3610));
        assertThat(minijob.maxMemoryPerCpu()).contains(Memory.gib(100));
        assertThat(minijob.freeCpus()).hasValue(384);
        assertThat(minijob.maxNodes()).hasValue(65);
        assertThat(site.queue("serial_op").orElseThrow().access()).isEqualTo(QueueInfo.Access.CLOSED);
    }
}
