package io.github.jqsub.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
@EnabledOnOs(OS.LINUX)
class HangRecoveryTest {
    @Test
    void runsLocally(@TempDir Path directory) {
        assertRecovers("local", directory);
    }

    @Test
    @OnRealScheduler("slurm")
    void runsOnSlurm(@TempDir Path directory) {
        assertRecovers("slurm", directory);
    }

    @Test
    @OnRealScheduler("sge")
    void runsOnGridEngine(@TempDir Path directory) {
        assertRecovers("sge", directory);
    }

    private static void assertRecovers(String address, Path directory) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();

        HangRecovery.run(Schedulers.builder(address).withDirectory(directory), new PrintStream(out, true, UTF_8));

        assertThat(out.toString(UTF_8))
                .containsSubsequence("SUCCEEDED", "step 3: 14", "resuming after step 3", "step 5: 55", "restarts: 1")
                .containsOnlyOnce("step 1:");
    }
}
