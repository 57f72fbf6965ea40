package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SbatchTest {
    private static final JobSpec JOB = JobSpec.command("true");
    private static final String FAILED = "sbatch: error: Batch job submission failed: ";
    private final SchedulerAdapter slurm = Slurm.adapter();

    private Accepted submit(ScriptedTransport answers) {
        return slurm.submit(
                answers, Submissions.of(JOB, "/spool", List.of(NativeId.of("5")), List.of()), "#!/bin/sh\n");
    }

    @ParameterizedTest
    @CsvSource({
        "27,27",
        "Submitted batch job 27,27",
        "27;east,27;east",
        "Submitted batch job 27 on cluster east,27;east"
    })
    void readsTerseAndWordyAnswers(String answer, String id) {
        assertThat(submit(ScriptedTransport.printing(answer + "\r\n"))).isEqualTo(new Accepted(id, ""));
    }

    @Test
    void sbatchGetsToFinishItsOwnRetriesOnAFullCluster() {
        ScriptedTransport answers = ScriptedTransport.printing("27");
        submit(answers);
        assertThat(answers.commands().get(0).timeout()).isGreaterThan(Duration.ofMinutes(2));
    }

    @Test
    void noiseAroundTheIdIsKeptAsAWarning() {
        assertThat(submit(new ScriptedTransport().then(0, "Welcome to cluster 3\n27\n", "sbatch: Warning: 4 nodes\n")))
                .isEqualTo(new Accepted("27", "sbatch: Warning: 4 nodes\nWelcome to cluster 3"));
    }

    static Stream<Arguments> failures() {
        return Stream.of(
                Arguments.of(1, "", FAILED + "Invalid partition name specified", JobRejectedException.class),
                Arguments.of(255, "", "sbatch: unrecognized option '--bogus'", JobRejectedException.class),
                Arguments.of(1, "", "sbatch: error: --mem is not allowed here", JobRejectedException.class),
                Arguments.of(
                        1,
                        "",
                        "sbatch: error: QOSMaxWallDurationPerJobLimit\n" + FAILED
                                + "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
                        JobRejectedException.class),
                Arguments.of(1, "", FAILED + "Job dependency problem", ParentGoneException.class),
                Arguments.of(1, "", "sbatch: error: AssocMaxSubmitJobLimit", QueueFullException.class),
                Arguments.of(1, "", "sbatch: error: AssocGrpSubmitJobsLimit", QueueFullException.class),
                Arguments.of(1, "", FAILED + "Resource temporarily unavailable", QueueFullException.class),
                Arguments.of(
                        1,
                        "",
                        FAILED + "Unable to contact slurm controller (connect failure)",
                        SchedulerUnavailableException.class),
                Arguments.of(
                        1,
                        "",
                        FAILED + "Unable to contact slurm controller (receive failure)",
                        SchedulerException.class),
                Arguments.of(1, "", FAILED + "Socket timed out on send/recv operation", SchedulerException.class),
                Arguments.of(1, "", FAILED + "Unable to create job record, try again", QueueFullException.class),
                Arguments.of(
                        1,
                        "",
                        FAILED + "Rate limit exceeded, please retry momentarily",
                        SchedulerUnavailableException.class),
                Arguments.of(
                        1,
                        "",
                        "sbatch: error: Your quota is spent; try again next month. Connection refused, timed out\n"
                                + FAILED + "Unspecified error",
                        JobRejectedException.class),
                Arguments.of(
                        1,
                        "",
                        "sbatch: error: See MaxSubmitJobs and \"Job dependency problem\" in our guide\n" + FAILED
                                + "Unspecified error",
                        JobRejectedException.class),
                Arguments.of(
                        1,
                        "",
                        "sbatch: error: Your grant has timed out\nsbatch: error: cli_filter plugin terminated with error",
                        JobRejectedException.class),
                Arguments.of(1, "", "Give an account and try again", JobRejectedException.class),
                Arguments.of(-1, "", "", SchedulerException.class),
                Arguments.of(139, "", "", SchedulerException.class),
                Arguments.of(1, "27\n", "the site's hook failed", SchedulerException.class),
                Arguments.of(0, "3\n27\n", "", SchedulerException.class),
                Arguments.of(0, "Your job is number 27 or so\n", "", SchedulerException.class));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void tellsFailuresApart(int exitCode, String stdout, String stderr, Class<?> kind) {
        assertThatThrownBy(() -> submit(
                        new ScriptedTransport().then(exitCode, stdout, stderr).when("assoc_mgr", "")))
                .isExactlyInstanceOf(kind)
                .hasMessageContaining(stderr);
    }

    /** Returns the records of a user whose default account is {@code a}. */
    private static String records(String counters) {
        return ("ME DefAccount=a DefWckey=;" + counters)
                .replace("ME", "UserName=tester(1001)")
                .replace(';', '\n');
    }

    private static String overLimit(String word) {
        return "sbatch: error: " + word + "\n" + FAILED
                + "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            AssocMaxSubmitJobLimit      | Account=a ME GrpSubmitJobs=N(0) MaxSubmitJobs=0(0)              | true
            AssocMaxSubmitJobLimit      | Account=a ME MaxSubmitJobs=0(0);Account=b ME MaxSubmitJobs=9(8) | true
            AssocMaxSubmitJobLimit      | Account=a ME MaxSubmitJobs=0(0);Account=b ME MaxSubmitJobs=9(9) | false
            AssocMaxSubmitJobLimit      | Account=b ME MaxSubmitJobs=0(0);Account=a ME MaxSubmitJobs=9(8) | false
            AssocMaxSubmitJobLimit      | Account=a UserName= MaxSubmitJobs=0(0)                          | false
            AssocGrpSubmitJobsLimit     | UserName= GrpSubmitJobs=0(0);UserName=tester(1001) GrpSubmitJobs=N(0)             | true
            QOSMaxSubmitJobPerUserLimit | Limits= bob(7)={MaxSubmitJobsPU=9(9)} tester(1001)={MaxJobsPU=N(0) MaxSubmitJobsPU=0(0)} | true
            QOSMaxSubmitJobPerUserLimit | Limits= bob(7)={MaxSubmitJobsPU=0(0)} tester(1001)={MaxJobsPU=N(0) MaxSubmitJobsPU=9(9)} | false
            QOSGrpSubmitJobsLimit       | QOS=off(4) GrpSubmitJobs=0(0)                                                     | true
            """)
    void aLimitOfZeroIsARefusalAndAnyOtherAFullQueue(String word, String counters, boolean refused) {
        ScriptedTransport answers =
                new ScriptedTransport().when("sbatch", 1, "", overLimit(word)).when("assoc_mgr", records(counters));
        assertThatThrownBy(() -> submit(answers))
                .isExactlyInstanceOf(refused ? JobRejectedException.class : QueueFullException.class)
                .hasMessageContaining(overLimit(word));
    }

    @Test
    void roomThatCameFreeSinceTheRefusalIsNoLimitOfZero() {
        ScriptedTransport answers = ScriptedTransport.failing(1, overLimit("AssocMaxSubmitJobLimit"))
                .then(0, "27\n", "")
                .when("assoc_mgr", records("Account=a ME MaxSubmitJobs=0(0);Account=b ME MaxSubmitJobs=1(0)"));
        assertThat(submit(answers)).isEqualTo(new Accepted("27", ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            --qos=high          | my_job
            --job-name="a b"    | a b
            --job-n other       | other
            -HJ -odd            | -odd
            -Jone --job-name=two | two
            --job-name="it's"   | ^^
            """)
    void theNativeNameIsTheLastThatADirectiveGives(String raw, String name) {
        assertThat(slurm.nativeName(Submissions.of(JOB.withName("my job").withNativeOption("slurm", raw))))
                .isEqualTo(name);
    }

    @Test
    void clearsOnlyTheVariablesThatWouldOverrideTheJob() {
        ScriptedTransport sbatch = ScriptedTransport.printing("1");
        JobSpec spec = JOB.withResources(ResourceRequest.serial().withMemory(Memory.gib(1)))
                .withNativeOption("slurm", "-q high -M east");
        slurm.submit(sbatch, Submissions.of(spec), "");
        assertThat(sbatch.commands().get(0).hidden())
                .accepts("SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_NODE", "SBATCH_QOS", "SLURM_CLUSTERS", "SBATCH_JOB_NAME")
                .accepts("SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_REQUEUE", "DISPLAY")
                .rejects("SBATCH_PARTITION", "SBATCH_ACCOUNT", "SBATCH_TIMELIMIT", "SLURM_CONF", "PATH");
    }

    @Test
    void verifyingTellsARefusalFromAnOutage() {
        assertThat(slurm.verify(ScriptedTransport.failing(1, "allocation failure: no\n"), Submissions.of(JOB), ""))
                .isEqualTo(new Verification(false, "allocation failure: no"));
        ScriptedTransport down = ScriptedTransport.failing(
                1, "allocation failure: Unable to contact slurm controller (connect failure)");
        assertThatThrownBy(() -> slurm.verify(down, Submissions.of(JOB), ""))
                .isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void connectingRunsNoCommandAndNamesAMissingOne() {
        ScriptedTransport none = new ScriptedTransport();
        assertThat(slurm.connect(none)).isSameAs(slurm);
        none.without("squeue");
        assertThatThrownBy(() -> slurm.connect(none)).hasMessageContaining("squeue is not on the PATH");
    }

    @Test
    void identifyingNeedsAControllerThatAnswers() {
        String down = "Slurmctld(primary) at head is DOWN\n";
        assertThat(slurm.identify(new ScriptedTransport().then(1, down + "Slurmctld(backup) at spare is UP\n", "")))
                .isSameAs(slurm);
        assertThatThrownBy(() -> slurm.identify(new ScriptedTransport().then(1, down, "")))
                .hasMessageContaining("head is DOWN");
        assertThatThrownBy(() -> slurm.identify(
                        ScriptedTransport.failing(1, "fatal: Could not establish a configuration source")))
                .hasMessageContaining("configuration source");
    }

    @ParameterizedTest
    @CsvSource({"1001,bf_continue,1000", "50000,max_array_tasks=200,200", "0,(null),1"})
    void readsTheArrayLimit(String size, String parameters, int limit) {
        assertThat(slurm.arrayLimit(ScriptedTransport.printing(
                        "MaxArraySize            = " + size + "\nSchedulerParameters     = " + parameters)))
                .isEqualTo(limit);
    }
}
