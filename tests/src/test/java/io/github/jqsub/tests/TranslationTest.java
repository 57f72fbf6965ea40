package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs translated scripts with the variables that their scheduler would set. */
class TranslationTest {
    @TempDir
    Path directory;

    private String run(JobScript script, Map<String, String> variables) throws IOException, InterruptedException {
        Path file = Files.writeString(directory.resolve("job"), script.text());
        List<String> command = new ArrayList<>(Splitter.on(' ')
                .splitToList(script.text().lines().findFirst().orElseThrow().substring(2)));
        command.add(file.toString());
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).directory(directory.toFile());
        builder.environment().putAll(variables);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output.strip();
    }

    private static JobScript translate(String text, String target) {
        return JobScripts.translate(JobScripts.parse(text), target);
    }

    @Test
    void renamesVariablesAndDefinesThoseThatItCannotRename() throws Exception {
        JobScript script = translate("""
                #!/bin/sh
                #SBATCH -c 4 -a 1-9 --mem=1G
                echo ${SLURM_CPUS_PER_TASK:-1} $((SLURM_ARRAY_TASK_ID + 1)) $SLURM_MEM_PER_NODE $MY_SLURM_JOB_ID
                """, "sge");
        assertThat(script.text()).contains("${NSLOTS:-1}", "$MY_SLURM_JOB_ID");
        assertThat(run(script, Map.of("NSLOTS", "4", "SGE_TASK_ID", "7"))).isEqualTo("4 8 1024");
    }

    @Test
    void tasksKeepIdsOfTheirOwnWhereTheSchedulerGivesThemOne() throws Exception {
        String text = "#!/bin/sh\n#SBATCH -a 1-9\necho $SLURM_JOB_ID $SLURM_ARRAY_JOB_ID\n";
        JobScript script = translate(text, "sge");
        assertThat(run(script, Map.of("JOB_ID", "40", "SGE_TASK_ID", "7"))).isEqualTo("40_7 40");
        assertThat(script.notes())
                .filteredOn(note -> note.line() == 3)
                .singleElement()
                .asString()
                .contains("$SLURM_JOB_ID");
        assertThat(run(translate("#!/bin/sh\n#SBATCH -c 1\necho $SLURM_JOB_ID\n", "sge"), Map.of("JOB_ID", "40")))
                .isEqualTo("40");
    }

    @Test
    void anArraysIdThatBecomesTheTasksIsNoted() {
        assertThat(translate("#!/bin/sh\n#SBATCH -a 1-9\necho $SLURM_ARRAY_JOB_ID\n", "torque")
                        .notes())
                .filteredOn(note -> note.line() == 3)
                .singleElement()
                .asString()
                .contains("$SLURM_ARRAY_JOB_ID", "$PBS_JOBID");
    }

    @Test
    void aTaskWorksOutAnIndexThatItsSchedulerCannotGiveIt() throws Exception {
        JobScript script = translate("#!/bin/sh\n#SBATCH -a 0,2,4,9\necho $SLURM_ARRAY_TASK_ID\n", "sge");
        assertThat(script.text()).contains("#$ -t 1-4\n");
        assertThat(run(script, Map.of("SGE_TASK_ID", "1"))).isEqualTo("0");
        assertThat(run(script, Map.of("SGE_TASK_ID", "4"))).isEqualTo("9");
        assertThat(run(translate("#SBATCH -a 5\necho $SLURM_ARRAY_TASK_ID\n", "pbspro"), Map.of("PBS_O_WORKDIR", "/")))
                .isEqualTo("5");
    }

    @Test
    void directoryAndValuesStayText() throws Exception {
        Path odd = Files.createDirectory(directory.resolve("a $(b) 'c")).toRealPath();
        JobScript script =
                translate("#SBATCH -D \"" + odd + "\" --export=\"ALL,A=`id` #;'\"\npwd -P; echo \"$A\"\n", "pbspro");
        assertThat(run(script, Map.of())).isEqualTo(odd + "\n`id` #;'");
    }

    @Test
    void anotherLanguageRunsUnchanged() throws Exception {
        JobScript script =
                translate("#!/usr/bin/awk -f\n#$ -cwd -pe smp 3\nBEGIN { print ENVIRON[\"NSLOTS\"] }\n", "slurm");
        assertThat(run(script, Map.of("SLURM_CPUS_PER_TASK", "3"))).isEqualTo("3");
    }

    @Test
    void listsByLineWhatHasNoCounterpart() {
        JobScript script = translate("""
                #!/bin/bash
                #SBATCH --constraint=ib
                #SBATCH --gres=gpu:2
                #SBATCH -n 4 -t 60
                echo $SLURM_JOB_NODELIST
                srun --mpi=pmix ./a
                srun ./b
                """, "loadleveler");
        assertThat(script.notes())
                .filteredOn(note -> note.kind() == JobScript.Kind.NO_COUNTERPART)
                .extracting(JobScript.Note::line)
                .containsExactly(2, 3, 5, 6);
        assertThat(script.text())
                .contains("wall_clock_limit = 01:00:00", "\nmpiexec -n 4 ./b\n")
                .doesNotContain("constraint");
    }

    private static final String PORTABLE = """
            #!/bin/sh
            #PBS -N tiles -j oe -o /dev/null
            #PBS -l select=1:ncpus=2:mem=1gb,walltime=00:05:00
            #PBS -J 0-3:3
            cd "$PBS_O_WORKDIR"
            echo $NCPUS >tile-$PBS_ARRAY_INDEX
            """;

    private void assertTiles() {
        assertThat(directory.resolve("tile-0")).hasContent("2");
        assertThat(directory.resolve("tile-3")).hasContent("2");
    }

    private void submitNatively(String dialect, String... command) {
        Transport.local()
                .run(Command.of(command)
                        .in(directory.toString())
                        .withInput(translate(PORTABLE, dialect).text())
                        .withTimeout(Duration.ofMinutes(3)))
                .checkedStdout();
    }

    @Test
    void aScriptRunsAsItIsOnAnotherScheduler() {
        try (Scheduler local =
                Schedulers.localBuilder(2).withDirectory(directory).connect()) {
            assertThat(local.submit(JobScripts.parse(PORTABLE).spec()).await()).matches(JobResult::succeeded);
        }
        assertTiles();
    }

    @Test
    @OnRealScheduler("slurm")
    void sbatchRunsATranslation() {
        submitNatively("slurm", "sbatch", "--wait");
        assertTiles();
    }

    @Test
    @OnRealScheduler("sge")
    void qsubRunsATranslation() {
        submitNatively("leo3", "qsub", "-sync", "y");
        assertTiles();
    }

    @Test
    void aSiteChoosesItsQueueAndRefusesWhatIsTooLarge() {
        String script = "#SBATCH -p fat -c 4 --mem=28G -t 2-0\ntrue\n";
        assertThat(translate(script, "hydra").text()).contains("#$ -q mThM.q\n", "#$ -pe mthread 4\n", "mres=28G");
        assertThatThrownBy(() -> translate(script, "leo3"))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("24 GiB");
        assertThatThrownBy(() -> translate(script, "nosuch"))
                .hasMessageContaining("slurm")
                .hasMessageContaining("hydra");
    }
}
