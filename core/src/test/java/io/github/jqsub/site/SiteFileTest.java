package io.github.jqsub.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SiteFileTest {
    private static final String OWN = """
            dialect = slurm
            queues = short, big.q
            queue.short.default = yes
            queue.short.maxWallTime = 1d 12h
            queue.short.nodes = 40 x 32 CPUs, 128G
            queue.big.q.Max-Wall-Time = 7-00:00:00
            queue.big.q.nodes = 2 x 64 CPUs, 1T, 4 a100 GPUs + 1x8 cpus
            queue.big.q.access = on request
            queue.big.q.directives = --qos=big\\n--constraint=ib
            unitCpus = 32
            omit = memory, cpu-time
            launcher = srun --mpi=pmix
            storage.SCRATCH = /scratch/USER, shared
            property.a.b = c
            """;

    @TempDir
    Path directory;

    private Site read(String text) throws IOException {
        Path file = Files.writeString(directory.resolve("mine.properties"), text);
        return Site.read(
                file,
                name -> Optional.of(QueueChooserTest.SITE)
                        .filter(site -> site.name().equals(name)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void describesASite(boolean savedOnWindows) throws IOException {
        Site site = read(savedOnWindows ? "\uFEFF" + OWN.replace("\n", " \r\n\r\n") : OWN);
        assertThat(site).hasToString("mine (slurm)");
        QueueInfo first = site.queues().get(0);
        assertThat(first.isDefault()).isTrue();
        assertThat(first.maxWallTime()).hasValue(Duration.ofHours(36));
        assertThat(first.nodes()).containsExactly(NodeKind.of(40, 32, Memory.gib(128)));
        QueueInfo big = site.queue("big.q").orElseThrow();
        assertThat(big.maxWallTime()).hasValue(Duration.ofDays(7));
        assertThat(big.access()).isEqualTo(QueueInfo.Access.ON_REQUEST);
        assertThat(big.directives()).containsExactly("--qos=big", "--constraint=ib");
        assertThat(big.nodes())
                .containsExactly(
                        NodeKind.of(2, 64, Memory.gib(1024)).withGpus(4, "a100"),
                        new NodeKind(1, 8, Optional.empty(), Map.of()));
        assertThat(site.unitCpus()).isEqualTo(32);
        assertThat(site.place(JobSpec.command("true")).omits(Setting.CPU_TIME)).isTrue();
        assertThat(site.launcher()).hasValue(List.of("srun", "--mpi=pmix"));
        assertThat(site.storage()).containsExactly(new StorageArea("SCRATCH", "/scratch/USER", true, false));
        assertThat(site.property("a.b")).hasValue("c");
    }

    @Test
    void adjustsABuiltInSiteWhereverTheBaseStands() throws IOException {
        Site site = read("queue.short.maxWallTime = 90m\nBASE\u00a0=\u00a0Lab\n");
        assertThat(site.name()).isEqualTo("lab");
        assertThat(site.queues()).hasSameSizeAs(QueueChooserTest.SITE.queues());
        assertThat(site.queue("short").orElseThrow().maxWallTime()).hasValue(Duration.ofMinutes(90));
        assertThat(site.queue("short").orElseThrow().nodes()).isNotEmpty();
    }

    @Test
    void limitsWithoutAQueuesNameApplyToEveryJob() throws IOException {
        Site site = read("dialect = sge\nqueue.maxCpus = 4\n");
        assertThatThrownBy(() -> site.place(QueueChooserTest.job(ResourceRequest.threads(5))))
                .hasMessageContaining("limit of 4");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            name = x                                     | give a dialect
            base = moon                                  | no built-in site "moon"
            base = lab; dialect = sge                    | lab runs slurm
            base = lab; colour = red                     | colour: unknown key
            base = lab; name = a; name = b               | name is given twice
            base = lab; unitCpus = 2; unit_cpus = 4      | unit_cpus is given twice
            base = lab; queue.long.maxCpus = 2; Queue.long.max-cpus = 4 | is given twice
            base = lab; launcher = "srun -l"             | launcher: write the value without quotes
            base = lab; queue.long.accounts = ml # ours  | a comment needs a line of its own
            base = lab; queue.lnog.maxCpus = 2           | no queue "lnog"
            base = lab; queue.long.maxCpu = 2            | maxCpus
            base = lab; queue.long.maxCpus = 1,000       | whole number
            base = lab; queue.long.maxWallTime = 10:00   | a time such as
            base = lab; queue.long.maxWallTime = 60      | a time such as
            base = lab; queue.long.maxMemory = 4096      | with a unit
            base = lab; queue.long.nodes = many          | like 40 x 32 CPUs
            base = lab; queue.long.access = all          | one of
            base = lab; storage.TMP = /tmp               | shared or local
            """)
    void refusesAMistakeByFileAndKey(String lines, String cause) {
        assertThatThrownBy(() -> read(lines.replace("; ", "\n")))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContaining("mine.properties")
                .hasMessageContaining(cause);
    }

    @Test
    void refusesAFileThatIsTooLarge() {
        assertThatThrownBy(() -> read("#".repeat((1 << 20) + 1))).hasMessageContaining("1 MiB");
    }
}
