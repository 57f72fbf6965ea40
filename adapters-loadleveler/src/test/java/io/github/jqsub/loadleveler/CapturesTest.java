package io.github.jqsub.loadleveler;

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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads answers in the formats of other sites and versions. The README in {@code other-sites} says what each imitates. */
class CapturesTest {
    private static String answer(String name) throws IOException {
        return Files.readString(Path.of("src/test/resources/other-sites", name + ".txt"));
    }

    private static List<Observation> listing(String name) throws IOException {
        return LoadLeveler.adapter().list(ScriptedTransport.printing(answer(name)), JobFilter.all());
    }

    @ParameterizedTest
    @CsvSource({
        "llq/padded,2,1",
        "llq/trimmed,1,2",
        "llq/no-job,0,0",
        "llq/old-one-step,1,0",
        "llq/idle,0,1",
        "llq-l/parallel-idle,0,1",
        "llq-l/parallel-running,1,0",
        "llq-l/serial-running,1,0",
        "llq-l/task-geometry-idle,0,1",
        "llq-l/task-geometry-running,1,0",
        "llq-l/three-jobs,3,0",
        "llq-l/old-parallel-running,1,0"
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
        assertThat(listing("llq-l/parallel-running").get(0).usage().hosts())
                .hasSize(4)
                .startsWith("cn07n03");
        assertThat(listing("llq-l/task-geometry-running").get(0).usage().hosts())
                .containsExactly("cn05n08", "cn01n12");
        assertThat(listing("llq-l/old-parallel-running").get(0).usage().submitTime())
                .contains(Instant.parse("2007-06-12T14:02:48Z"));
    }

    @ParameterizedTest
    @CsvSource({"hyphen-host,fe07-ib.90215", "short-host,aix-f.3108", "with-filter-line,fe04c02p01.52770"})
    void submissionsGiveTheirId(String name, String id) throws IOException {
        Submission submission =
                Rendered.at(Rendered.ANYWHERE, JobSpec.command("x")).submission("x", 1, OptionalInt.empty(), false);
        assertThat(LoadLeveler.adapter()
                        .submit(ScriptedTransport.printing(answer("llsubmit/" + name)), submission, "")
                        .job())
                .isEqualTo(id);
    }

    @Test
    void classesGiveTheirLimits() throws IOException {
        Site site =
                Classes.site(answer("llclass-l"), answer("llstatus"), "nobody").orElseThrow();
        assertThat(site.queues()).hasSize(2);
        QueueInfo small = site.queue("small").orElseThrow();
        assertThat(small.maxWallTime()).contains(Duration.ofSeconds(7210));
        assertThat(small.maxMemoryPerCpu()).contains(Memory.gib(48));
        assertThat(small.freeCpus()).hasValue(40);
        assertThat(small.maxNodes()).hasValue(3);
        assertThat(site.queue("serial_ops").orElseThrow().access()).isEqualTo(QueueInfo.Access.CLOSED);
    }
}
