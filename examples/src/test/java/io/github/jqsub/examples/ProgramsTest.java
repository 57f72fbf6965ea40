package io.github.jqsub.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgramsTest {
    @TempDir
    Path directory;

    @Test
    void theExampleRanksEverySite() {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        CompareSites.print(
                CompareSites.request(List.of("threads", "12", "28G", "48")), new PrintStream(printed, true, UTF_8));
        assertThat(printed.toString(UTF_8)
                        .lines()
                        .filter(line -> line.startsWith("=== "))
                        .map(line -> line.substring(4, line.indexOf(':'))))
                .containsExactly("leo3e", "hydra", "vsc3", "mach", "jubl", "leo3");
        assertThat(printed.toString(UTF_8))
                .contains("#$ -q mThC.q", "#SBATCH --partition=mem_0064", "#PBS -l select=1:ncpus=12:mem=28gb");
        assertThatThrownBy(() -> CompareSites.request(List.of("12"))).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void theTour() {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        Tour.run(Schedulers.builder("local").withDirectory(directory), new PrintStream(printed, true, UTF_8));
        assertThat(printed.toString(UTF_8))
                .contains("SUCCEEDED -> 2.8 -0.223", "chaos at r = 3.9", "FAILED: exit code 1", "missing.dat")
                .doesNotContain("chaos at r = 3.83");
    }
}
