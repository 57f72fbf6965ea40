package io.github.jqsub.sge;

import static io.github.jqsub.sge.Jobs.SGE;
import static io.github.jqsub.sge.Jobs.request;
import static io.github.jqsub.sge.Jobs.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.ScriptedTransport;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.ServiceLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Identification, submission and control, on set answers. */
class CommandsTest {
    private static final String DOWN =
            "error: unable to send message to qmaster using port 6444 on host \"localhost\": got send error";

    private static Accepted submit(ScriptedTransport answers) {
        return SGE.submit(answers, submission("a", 1, "/s", List.of()), "true\n");
    }

    private static Throwable failure(int code, String stdout, String stderr) {
        return catchThrowable(() -> submit(new ScriptedTransport().when("qsub", code, stdout, stderr)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SGE 8.1.9",
                "GE 6.2u5",
                "OGS/GE 2011.11p1",
                "UGE 8.6.6",
                "AGE 2023.1.0 (8.8.0)",
                "Fork 1\n  [-g c]  display cluster queue summary"
            })
    void eachForkIsKnownByItsAnswer(String banner) {
        assertThat(SGE.identify(new ScriptedTransport().when("qstat -help", banner + "\nusage: qstat [options]\n"))
                        .dialect())
                .isEqualTo("sge");
    }

    @Test
    void anotherFamilysQstatIsQuoted() {
        ScriptedTransport pbs = new ScriptedTransport()
                .when("qstat", 2, "", "qstat: invalid option -- 'h'\nusage: qstat [-f] [-J] [-p] [-t] [-x]");
        assertThatThrownBy(() -> SGE.identify(pbs))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContainingAll("Grid Engine", "invalid option");
    }

    @Test
    void theAdapterIsAService() {
        assertThat(ServiceLoader.load(SchedulerAdapter.class)).anyMatch(GridEngine.class::isInstance);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "57",
                "57.1-9:2",
                "Welcome to node 3\n57\n",
                "Your job 57 (\"a 9\") has been submitted",
                "Your job-array 57.1-3:1 (\"a\") has been submitted\r\n"
            })
    void theIdIsAWholeLine(String stdout) {
        ScriptedTransport answers = new ScriptedTransport().when("qsub", 0, stdout, "warning: 4 days of quota left");
        assertThat(submit(answers).job()).isEqualTo("57");
        assertThat(submit(answers).warning()).contains("quota");
        assertThat(answers.commands().get(0).hidden()).accepts("JOB_ID").rejects("SGE_ROOT");
    }

    @Test
    void aJobThatInheritsNothingGetsNothingFromADefaultFile() {
        Request request =
                request(Site.of("test", "sge"), JobSpec.command("true").withoutInheritedEnvironment());
        ScriptedTransport answers = new ScriptedTransport().when("qsub", "1");
        SGE.submit(
                answers,
                new Submission(
                        request,
                        List.of(),
                        "a",
                        Optional.empty(),
                        OptionalInt.empty(),
                        false,
                        List.of(),
                        List.of(),
                        Optional.empty()),
                "true");
        assertThat(answers.commands().get(0).hidden()).accepts("API_KEY").rejects("SGE_ROOT", "PATH");
    }

    @Test
    void anUnclearAnswerLeavesTheSubmissionInDoubt() {
        assertThat(
                        List.of(
                                failure(0, "", ""),
                                failure(0, "57\n58\n", ""),
                                failure(-1, "", "Unable to run job"),
                                failure(1, "57\n", "denied"),
                                failure(139, "", ""),
                                failure(
                                        1,
                                        "",
                                        "Unable to run job: failed receiving gdi request response for mid=1 (got syncron message receive timeout error).")))
                .allSatisfy(failure -> assertThat(failure).isExactlyInstanceOf(SchedulerException.class));
    }

    @Test
    void anOutageAndAQuotaAreNoRefusals() {
        assertThat(failure(1, "", "Unable to run job: " + DOWN))
                .isExactlyInstanceOf(SchedulerUnavailableException.class);
        assertThat(failure(
                        25,
                        "",
                        "Unable to run job: job rejected: only 10 jobs are allowed per user (current job count: 10)"))
                .isInstanceOf(QueueFullException.class);
        assertThat(failure(1, "", "Unable to run job: unknown resource \"nope\"\nExiting."))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("nope");
    }

    @Test
    void aJobThatFitsNoQueueIsToldWhy() {
        ScriptedTransport answers = new ScriptedTransport()
                .when("qsub -terse", 1, "", "Unable to run job: error: no suitable queues\nExiting.")
                .when("qsub -w v", 1, "", "Job 8 does not request 'forced' resource \"himem\"");
        assertThatThrownBy(() -> submit(answers))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("no suitable queues", "himem");
    }

    @Test
    void anOutageIsNoVerdict() {
        assertThatThrownBy(() -> SGE.verify(
                        new ScriptedTransport().when("qsub", 1, "", DOWN), submission("a", 1, "/s", List.of()), "true"))
                .isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void oneQdelKeepsTheOrderAndReportsOnlyRefusals() {
        ScriptedTransport answers = new ScriptedTransport().when("qdel", 1, """
                tester has deleted job-array tasks 1,2 of job 9
                job "9" task "7" does not exist
                denied: job "3" does not exist
                tester - you do not have the necessary privileges to delete the job "5"
                """, "");
        List<NativeId> ids = List.of(
                NativeId.of("9", 2), NativeId.of("9", 1), NativeId.of("9", 7), NativeId.of("3"), NativeId.of("5"));
        assertThat(SGE.control(answers, Action.CANCEL, ids)).containsOnlyKeys(NativeId.of("5"));
        assertThat(answers.lines()).containsExactly("qdel 9.1-2 9.7 3 5");
    }

    @Test
    void controlFailsInAnOutageAndTakesNoPattern() {
        ScriptedTransport answers = new ScriptedTransport().when("qhold", 1, "", DOWN);
        assertThatThrownBy(() -> SGE.control(answers, Action.HOLD, List.of(NativeId.of("1"))))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThatThrownBy(() -> SGE.control(answers, Action.CANCEL, List.of(NativeId.of("*"))))
                .isInstanceOf(IllegalArgumentException.class);
        assertThat(answers.commands()).hasSize(1);
    }

    @Test
    void idsReadAsJobsAndUsersWriteThem() {
        assertThat(SGE.parse("12.undefined")).contains(NativeId.of("12"));
        assertThat(SGE.parse("12.3").map(SGE::format)).contains("12.3");
        assertThat(List.of("", "a*", "12.0", "12.server", "12_3", "-u"))
                .allMatch(id -> SGE.parse(id).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "only 4 jobs are allowed per GPU",
                "job rejected: only 10 jobs are allowed per user of this project",
                "if you are unable to contact qmaster, try again",
                "the licence server had a receive timeout and got read error",
                "we have no suitable queues for that",
                "JSV temporarily rejected job"
            })
    void aVerifiersRefusalIsOneWhateverItSays(String words) {
        ScriptedTransport answers =
                new ScriptedTransport().when("qsub", 1, "77\n", "Unable to run job: " + words + "\nExiting.");
        assertThatThrownBy(() -> submit(answers))
                .isExactlyInstanceOf(JobRejectedException.class)
                .hasMessageContaining(words);
        assertThat(answers.commands()).hasSize(1);
    }

    @Test
    void theNativeNameIsTheOneInTheHeader() {
        Submission submission = submission("1 a", 1, "/s", List.of());
        assertThat(SGE.nativeName(submission)).startsWith("j1_a.");
        assertThat(SGE.header(submission)).contains("#$ -N " + SGE.nativeName(submission));
    }
}
