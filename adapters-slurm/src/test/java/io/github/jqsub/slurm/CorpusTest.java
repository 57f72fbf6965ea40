package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Reads answers in the formats of other sites and versions. The README in {@code other-sites} says what each imitates. */
class CorpusTest {
    private static String read(String name) throws IOException {
        return Files.readString(Path.of("src/test/resources/other-sites", name));
    }

    @Test
    void thePartitionsOfAProductionCluster() throws IOException {
        Site site = Slurm.adapter()
                .discover(new ScriptedTransport().when("", "").when("show partition", read("scontrol-partitions.txt")));
        assertThat(site.queues()).hasSize(4);
        assertThat(site.queue("entry").orElseThrow().access()).isEqualTo(QueueInfo.Access.CLOSED);
        assertThat(site.queue("portal").orElseThrow().access()).isEqualTo(QueueInfo.Access.ON_REQUEST);
        assertThat(site.queue("wide").orElseThrow().minNodes()).isEqualTo(2);
        assertThat(site.queue("long").orElseThrow().maxWallTime()).contains(Duration.ofDays(21));
    }

    @Test
    void aSubmitLimitIsAFullQueue() throws IOException {
        ScriptedTransport sbatch =
                ScriptedTransport.failing(1, read("sbatch-submit-limit.stderr")).when("assoc_mgr", "");
        assertThatThrownBy(() -> Slurm.adapter().submit(sbatch, Submissions.of(JobSpec.command("true")), ""))
                .isInstanceOf(QueueFullException.class);
    }

    @Test
    void theValuesOfAQueueListing() throws IOException {
        String[] rows = read("squeue-rows.txt").lines().toArray(String[]::new);
        List<Observation> jobs =
                Slurm.adapter().list(ScriptedTransport.printing(Answers.squeue(rows)), JobFilter.all());
        assertThat(jobs).hasSize(3);
        assertThat(jobs.get(2).job()).isEqualTo("40229");
        assertThat(jobs.get(2).usage().hosts()).containsExactly("k022");
        assertThat(jobs.get(2).outcome()).contains(Outcome.TIMED_OUT);
    }
}
