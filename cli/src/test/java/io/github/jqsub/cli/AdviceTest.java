package io.github.jqsub.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.spi.script.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the command says when it does something else than a newcomer may think. */
class AdviceTest extends InSpool {
    @Test
    void aKnownKeyIsNotPassedOverInSilence() throws IOException {
        String script = file("job.sh", "#!/bin/sh\nexit 1\n");
        assertThat(jqsub("submit", "--on", "local", "--key", "k", script).err()).isEmpty();
        assertThat(jqsub("submit", "--key", "k", script).err())
                .contains("already has the key k", "FAILED", "jqsub retry");
        assertThat(jqsub("retry", "k").err()).contains("as it was stored", "jqsub forget");
    }

    @Test
    void anEmptySpoolIsNamed() {
        String spool = directory.resolve(".jqsub").toString();
        for (Run run : List.of(jqsub("status"), jqsub("resume"), jqsub("cancel", "--all"), jqsub("why", "k"))) {
            assertThat(run.err()).contains(spool).hasLineCount(1);
        }
    }

    @Test
    void aProgramThatIsTakenForAScriptGetsTheHint() throws IOException {
        Path program = Files.write(directory.resolve("program"), new byte[] {0x7f, 'E', 'L', 'F', (byte) 0xff, 0});
        Run run = jqsub("submit", "--on", "local", program.toString());
        assertThat(run.code()).isEqualTo(Main.WRONG_ARGUMENT);
        assertThat(run.err()).contains("not UTF-8", "put -- before it");
    }

    @Test
    void whatHoldsOnTheScriptsOwnSchedulerIsRemarkedOnlyElsewhere() throws IOException {
        String script = file("job.sh", "#!/bin/sh\n#SBATCH -t 5 -o out.%j\nsrun true\n");
        Run own = jqsub("plan", "--site", "vsc3", script);
        assertThat(own.succeeded()).contains("srun true");
        assertThat(own.err()).isEmpty();
        assertThat(jqsub("plan", "--on", "local", script).err())
                .contains("goes to the spool", "srun is a command of slurm");
    }

    @Test
    void theLinesOfARefusalStayApart() {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        new Screen(OutputStream.nullOutputStream(), err, false)
                .complain("No queue fits:\n  a: too long\n  b: closed\nAsk for less.");
        assertThat(err.toString(UTF_8))
                .isEqualToIgnoringNewLines("jqsub: No queue fits: a: too long; b: closed; Ask for less.");
    }

    @Test
    void aVariableNeedsAValue() {
        assertThat(jqsub("submit", "--on", "local", "--env", "FOO", "--", "true")
                        .err())
                .contains("--env needs NAME=VALUE, got FOO");
    }
}
