package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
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

/** Reads output of other sites from the folder that the variable {@code JQSUB_CORPUS} names. */
class CorpusTest {
    private static String read(String name) throws IOException {
        String corpus = System.getenv("JQSUB_CORPUS");
        assumeTrue(corpus != null, "JQSUB_CORPUS is not set");
        return Files.readString(Path.of(corpus, "outputs", "slurm", name));
    }

    @Test
    void thePartitionsOfAProductionCluster() throws IOException {
        Site site = Slurm.adapter().discover(ScriptedTransport.printing(read("scontrol-partitions.txt"), ""));
        assertThat(site.queues()).hasSize(15);
        assertThat(site.queue("batch").orElseThrow().access()).isEqualTo(QueueInfo.Access.CLOSED);
        assertThat(site.queue("quick").orElseThrow().access()).isEqualTo(QueueInfo.Access.ON_REQUEST);
        assertThat(site.queue("parallel").orElseThrow().minNodes()).isEqualTo(2);
        assertThat(site.queue("longserial").orElseThrow().maxWallTime()).contains(Duration.ofDays(14));
    }

    @Test
    void aSubmitLimitIsAFullQueue() throws IOException {
        ScriptedTransport sbatch = ScriptedTransport.failing(1, read("sbatch-submit-limit.stderr"));
        assertThatThrownBy(() -> Slurm.adapter().submit(sbatch, Submissions.of(JobSpec.command("true")), ""))
                .isInstanceOf(QueueFullException.class);
    }

    /** The recording has other columns than jqsub asks for, so its values are put in jqsub's order. */
    @Test
    void theValuesOfAQueueListing() throws IOException {
        List<List<String>> lines = read("squeue-2026-invalid-time.txt")
                .lines()
                .map(Splitter.on('\u001f')::splitToList)
                .toList();
        List<String> wanted = List.of(
                "JOBID",
                "STATE",
                "REASON",
                "NICE",
                "SUBMIT_TIME",
                "START_TIME",
                "END_TIME",
                "NODELIST",
                "USER",
                "PARTITION",
                "COMMENT",
                "NAME");
        List<String> heading = Lists.transform(lines.get(0), name -> name.replace("\u001e", ""));
        String[] rows = lines.stream()
                .skip(1)
                .map(line -> wanted.stream()
                        .map(name -> line.get(heading.indexOf(name)).replace("\u001e", ""))
                        .collect(joining("|")))
                .toArray(String[]::new);
        List<Observation> jobs =
                Slurm.adapter().list(ScriptedTransport.printing(Answers.squeue(rows)), JobFilter.all());
        assertThat(jobs).hasSize(4);
        assertThat(jobs.get(3).job()).isEqualTo("6783828");
        assertThat(jobs.get(3).usage().hosts()).containsExactly("c0902");
        assertThat(jobs.get(3).outcome()).contains(Outcome.TIMED_OUT);
    }
}
