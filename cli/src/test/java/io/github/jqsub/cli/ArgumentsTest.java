package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.github.jqsub.spi.script.Run;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArgumentsTest extends InSpool {
    @ParameterizedTest
    @CsvSource({
        "status --fialed, --fialed",
        "status --on nonsense, nonsense",
        "status --site nowhere, nowhere",
        "log, KEY",
        "why missing, missing",
        "retry, --failed",
        "clear, --all",
        "cancel --all a, only one",
        "submit, job script",
        "submit --on local hostname, put -- before it",
        "submit --time 10 -- true, 1h30m",
        "submit --memory 4 -- true, unit",
        "submit --on local --cpus 0 -- true, 0",
        "submit --workers 2 -- true, --farm",
        "report --timeline /no/such/folder/a.svg, folder"
    })
    void aWrongArgumentGetsOneLine(String line, String cause) {
        List<String> words = Splitter.on(' ').splitToList(line);
        Run run = jqsub(words.get(0), words.subList(1, words.size()).toArray(String[]::new));
        assertThat(run.code()).isEqualTo(2);
        assertThat(run.err())
                .startsWith("jqsub: ")
                .contains(cause)
                .hasLineCount(1)
                .doesNotContain("Exception");
        assertThat(run.out()).isEmpty();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void everyCommandHasHelpAndCompletion() {
        String help = run(false, "--help").succeeded();
        String completion = run(false, "completion").succeeded();
        for (String command : Main.parser(new Screen(System.out, System.err, false))
                .getSubcommands()
                .keySet()) {
            assertThat(help).contains("  " + command + " ");
            assertThat(completion).contains("_picocli_jqsub_" + command);
            assertThat(run(false, command, "--help").succeeded()).startsWith("Usage: jqsub " + command);
        }
        assertThat(run(false).code()).isEqualTo(2);
        assertThat(run(false, "stauts").err()).contains("stauts").hasLineCount(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"slurm", "sge", "pbspro", "torque", "lsf", "htcondor", "loadleveler"})
    void everyAdapterIsThere(String dialect) {
        assertThat(jqsub("status", "--on", dialect).succeeded()).isEqualTo("0 jobs\n");
    }

    @Test
    void translatesAndPlansWithoutAScheduler() throws IOException {
        String script = file("job.sh", "#!/bin/bash\n#SBATCH --time=01:00:00\n#SBATCH --nice=5\necho\thi\n");
        Run run = run(false, "translate", "--to", "sge", script);
        assertThat(run.succeeded()).contains("#$ ", "h_rt=", "echo\thi").doesNotContain("#SBATCH");
        assertThat(run.err()).contains("line 3");
        assertThat(jqsub("plan", "--site", "vsc3", "--mpi", "32", "--time", "2h", script)
                        .succeeded())
                .contains("#SBATCH", "02:00:00", "32");
        assertThat(jqsub("queues", "--site", "hydra").succeeded()).startsWith("QUEUE");
    }
}
