package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The address {@code auto}, with a path that holds only the commands that a test puts there. */
class AutoTest {
    private static final List<String> SLURM = List.of("sbatch", "squeue", "scancel", "scontrol", "sinfo", "sacct");
    private static final List<String> GRID_ENGINE = List.of("qsub", "qstat", "qdel", "qconf", "qacct");

    @TempDir
    Path directory;

    /** Another process writes it, since a file that this one has open while it starts a child cannot be run. */
    private void install(String program, String text) {
        Transport.local()
                .run(Command.of("sh", "-c", "cat >\"$0\"; chmod +x \"$0\"", directory + "/" + program)
                        .withInput("#!/bin/sh\nPATH=" + Shell.quote(System.getenv("PATH")) + "\n" + text + "\n"))
                .checkedStdout();
    }

    private void installReal(List<String> programs) {
        programs.forEach(program -> install(program, "exec " + program + " \"$@\""));
    }

    private Scheduler connect(String address) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("PATH", directory.toString());
        return Schedulers.builder(address)
                .withTransport(Transport.local(environment))
                .withDirectory(directory)
                .connect();
    }

    private void runsAJobOn(String address, String dialect, String idVariable) {
        try (Scheduler scheduler = connect(address)) {
            assertThat(scheduler.dialect()).isEqualTo(dialect);
            Job job = scheduler.submit(
                    JobSpec.command("printenv", idVariable).withEnvironment("PATH", System.getenv("PATH")));
            assertThat(job.await(Duration.ofMinutes(2))).get().matches(JobResult::succeeded);
            assertThat(job.nativeId()).contains(job.stdout().strip());
        }
    }

    @Test
    void withNoSchedulerItSaysWhatItLookedFor() {
        assertThatThrownBy(() -> connect("auto"))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContainingAll(
                        "No scheduler answers", "slurm: ", "sge: ", "pbspro: ", "torque: ", "loadleveler: ", "qstat");
    }

    @Test
    void aQstatOfNoKnownFamilyIsQuoted() {
        install("qstat", "echo 'qstat, the game server browser'");
        assertThatThrownBy(() -> connect("auto"))
                .hasMessageContainingAll("No scheduler answers", "the game server browser");
    }

    @ParameterizedTest
    @CsvSource({
        "--version, pbs_version = 23.06.06, pbspro",
        "--version, Version: 6.1.3, torque",
        "-help, SGE 8.1.9, sge",
    })
    void theThreeFamiliesOfQstatAreToldApartByTheirAnswers(String option, String answer, String dialect) {
        install(
                "qstat",
                "[ \"$1\" = " + option + " ] || { echo 'qstat: invalid option' >&2; exit 2; }; echo " + answer);
        try (Scheduler scheduler = connect("auto")) {
            assertThat(scheduler.dialect()).isEqualTo(dialect);
        }
    }

    @Test
    @OnRealScheduler("slurm")
    void findsSlurm() {
        installReal(SLURM);
        runsAJobOn("auto", "slurm", "SLURM_JOB_ID");
    }

    @Test
    @OnRealScheduler("sge")
    void findsGridEngine() {
        installReal(GRID_ENGINE);
        runsAJobOn("auto", "sge", "JOB_ID");
        assertThatThrownBy(() -> connect("pbspro"))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContaining("SGE");
    }

    @Test
    @OnRealScheduler({"slurm", "sge"})
    void withBothItAsksForAChoice() {
        installReal(SLURM);
        installReal(GRID_ENGINE);
        assertThatThrownBy(() -> connect("auto")).hasMessageContainingAll("name one", "[sge, slurm]");
        runsAJobOn("sge", "sge", "JOB_ID");
    }
}
