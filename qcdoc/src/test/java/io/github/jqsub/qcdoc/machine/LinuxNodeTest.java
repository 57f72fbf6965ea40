package io.github.jqsub.qcdoc.machine;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.LinuxNode;
import io.github.jqsub.qcdoc.RecoveryController;
import io.github.jqsub.qcdoc.Verdict;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class LinuxNodeTest {
    private static final String MEMORY = "sys/devices/system/edac/mc/mc0/";
    private static final String LINK = "sys/class/infiniband/mlx5_0/ports/1/counters/";

    private Sandbox box;

    @BeforeEach
    void installNode(@TempDir Path directory) {
        box = new Sandbox(directory);
        box.program("nvidia-smi", "cat gpus");
        box.write("gpus", "No devices were found\n");
    }

    @AfterEach
    void leavesNoProcess() {
        assertThat(box.processes()).isEmpty();
    }

    private void installCounters() {
        Stream.of("ce_count", "ue_count", "ce_noinfo_count", "ue_noinfo_count", "dimm0/dimm_ue_count")
                .forEach(name -> box.write(MEMORY + name, "4\n"));
        Stream.of("link_downed", "local_link_integrity_errors", "excessive_buffer_overrun_errors", "symbol_error")
                .forEach(name -> box.write(LINK + name, "4\n"));
        box.write(MEMORY + "seconds_since_reset", "5000\n");
        box.write("gpus", "0, GPU-a, 4, 4\n1, GPU-b, 0, 0\n");
        box.environment.putAll(Map.of("MEMORY", MEMORY, "LINK", LINK));
    }

    private LinuxNode.Builder node(String script) {
        return LinuxNode.running(List.of("sh", "-c", script))
                .environment(box.environment)
                .directory(box.directory)
                .output(Path.of("output"))
                .sysfs(box.directory.resolve("sys"))
                .killGrace(Duration.ofMillis(200));
    }

    private Verdict run(LinuxNode.Builder node) {
        return RecoveryController.builder(node.build(), LinuxNode.DEFAULT_LIMITS)
                .job(new JobIdentity("job", "1"))
                .diagnosticsIn(box.directory)
                .watch(IdleWatch.of(Duration.ofSeconds(2), box.directory.resolve("output")))
                .maxPowerCycles(1)
                .notifier((job, event) -> {})
                .onStep(step -> {})
                .build()
                .run();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true                                         | OK            | within its limit
            echo 9 > $MEMORY/ce_count                    | OK            | DRAM_CORRECTED 5 has no limit
            echo 5 > $MEMORY/ue_count                    | RERUN_ADVISED | DRAM_UNCORRECTED 1 is over
            echo 6 > $LINK/link_downed                   | RERUN_ADVISED | IB_LINK_DOWNED 2 is over
            sed -i s/4$/7/ gpus                          | RERUN_ADVISED | GPU_UNCORRECTED 3 is over
            echo 0 > $MEMORY/ue_count                    | UNKNOWN       | was reset
            echo 1 > $MEMORY/seconds_since_reset         | UNKNOWN       | was reset
            rm $LINK/link_downed                         | UNKNOWN       | was missing after
            sed -i 2d gpus                               | UNKNOWN       | GPU-b was missing after
            echo junk > $MEMORY/ue_count                 | UNKNOWN       | junk
            echo exit 9 >> bin/nvidia-smi                | UNKNOWN       | nvidia-smi exited with 9
            """)
    void judgesTheDifferenceOverTheRun(String script, Verdict.Status status, String why) {
        installCounters();

        Verdict verdict = run(node(script));

        assertThat(verdict.toString()).startsWith(status + ":").contains(why);
    }

    @Test
    void counterStuckAtItsMaximumIsUnknown() {
        installCounters();
        box.write(LINK + "link_downed", "255\n");

        assertThat(run(node("true")).toString()).startsWith("UNKNOWN").contains("stuck at its maximum, 255");
    }

    @Test
    void gpuWithoutEccIsUnchecked() {
        installCounters();
        box.write("gpus", "0, GPU-a, [N/A], [N/A]\n");

        assertThat(run(node("true")).toString()).startsWith("UNCHECKED").contains("GPU-a has no ECC");
    }

    @Test
    void hangingGpuQueryIsUnknown() {
        box.program("nvidia-smi", "sleep 600");

        assertThat(run(node("true").commandTimeout(Duration.ofMillis(200))).toString())
                .startsWith("UNKNOWN")
                .contains("nvidia-smi did not end");
    }

    @Test
    void nodeWithoutCountersStillRecoversFromAHang() {
        Verdict verdict = run(node("""
                if [ -e checkpoint ]; then echo resumed; exit; fi
                touch checkpoint; echo started
                trap '' TERM; (setsid sleep 600 &); sleep 600
                """).healthCommand("echo check >> output").resetCommand("echo reset >> output"));

        assertThat(box.lines("output")).containsExactly("check", "started", "reset", "check", "resumed");
        assertThat(verdict.exitCode()).isZero();
        assertThat(verdict.isTrusted()).isFalse();
        assertThat(verdict.toString()).startsWith("UNCHECKED").contains("no EDAC", "no port", "no GPU");
    }

    @Test
    void errorsBeforeARestartStillCount() {
        installCounters();

        Verdict verdict = run(node("[ -e checkpoint ] || { touch checkpoint; echo 5 > $MEMORY/ue_count; sleep 600; }"));

        assertThat(verdict.powerCycles()).isEqualTo(1);
        assertThat(verdict.status()).isEqualTo(Verdict.Status.RERUN_ADVISED);
    }

    @Test
    void sickNodeNeverStartsTheProgram() {
        Verdict verdict = run(node("echo started").healthCommand("true").healthCommand("echo disk full; false"));

        assertThat(verdict.status()).isEqualTo(Verdict.Status.BROKEN);
        assertThat(box.read("output")).isEmpty();
        assertThat(box.read("1/health2.job.1.out.1.2")).isEqualTo("disk full\n");
    }

    @Test
    void failedIntegrityTestAdvisesARerun() {
        assertThat(run(node("true").integrityTest("false")).status()).isEqualTo(Verdict.Status.RERUN_ADVISED);
    }

    @ParameterizedTest
    @CsvSource({
        "Ethernet,state,OK",
        "Ethernet,counters/link_downed,OK",
        "Unknown,state,OK",
        "InfiniBand,state,UNCHECKED"
    })
    void onlyAnInfiniBandPortNeedsCounters(String layer, String file, Verdict.Status status) {
        installCounters();
        box.write("sys/class/infiniband/other0/ports/1/link_layer", layer + "\n");
        box.write("sys/class/infiniband/other0/ports/1/" + file, "N/A (no PMA)\n");

        assertThat(run(node("true")).status()).isEqualTo(status);
    }

    @Test
    void counterWhoseReadBlocksIsUnknown() throws IOException, InterruptedException {
        installCounters();
        Path counter = box.directory.resolve(LINK + "link_downed");
        Files.delete(counter);
        assertThat(box.start(List.of("mkfifo", counter.toString())).waitFor()).isZero();

        Verdict verdict = run(node("true").commandTimeout(Duration.ofMillis(500)));

        assertThat(verdict.toString()).startsWith("UNKNOWN").contains("did not answer within 0.5 s");
        new RandomAccessFile(counter.toFile(), "rw").close(); // Lets the abandoned reads end.
    }

    @Test
    void theFirstNodeDoesNotVouchForTheOthers() {
        installCounters();
        box.environment.putAll(Map.of(
                "PBS_JOBID",
                "1.server",
                "PBS_NODEFILE",
                box.directory.resolve("nodes").toString()));
        box.write("nodes", "one\none\n");
        assertThat(run(node("true")).status()).isEqualTo(Verdict.Status.OK);

        box.write("nodes", "one\ntwo\nthree\n");
        Verdict verdict = run(node("true"));
        assertThat(verdict.status()).isEqualTo(Verdict.Status.UNCHECKED);
        assertThat(verdict.toString()).contains("The job has 3 nodes");
        assertThat(run(node("echo 5 >$MEMORY/ue_count")).status()).isEqualTo(Verdict.Status.RERUN_ADVISED);
    }
}
