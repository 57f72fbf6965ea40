package io.github.jqsub.lsf;

import static io.github.jqsub.lsf.Fixtures.IBM;
import static io.github.jqsub.lsf.Fixtures.TOKEN;
import static io.github.jqsub.lsf.Fixtures.VOLCLAVA;
import static io.github.jqsub.lsf.Fixtures.json;
import static io.github.jqsub.lsf.Fixtures.recorded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatusTest {
    private static String brief(Observation row) {
        return IBM.format(Ids.of(row)) + " " + row.name() + " "
                + row.outcome()
                        .map(Enum::name)
                        .or(() -> row.state().map(Enum::name))
                        .orElse("?")
                + (row.exitCode().isPresent() ? " " + row.exitCode().getAsInt() : "");
    }

    private static List<Observation> listed(String... records) {
        return IBM.list(ScriptedTransport.printing(json(records)), JobFilter.mine());
    }

    @Test
    void volclavasTableLeavesTheCauseOfAnExitToTheHistory() {
        List<Observation> rows = VOLCLAVA.query(recorded("bjobs -w -a 1 2 3 4 6 7 999"), Set.of("1"), false);
        assertThat(rows)
                .map(StatusTest::brief)
                .containsExactly(
                        "4 runs RUNNING",
                        "2[3] two words HELD",
                        "1 fails ENDED",
                        "6 good SUCCEEDED",
                        "3 killed ENDED",
                        "2[2] two words ENDED",
                        "2[1] two words SUCCEEDED");
        assertThat(rows.get(0).usage().hosts()).containsExactly("vm");
        assertThat(rows)
                .allMatch(row -> row.user().equals("lava") && row.queue().equals("normal"));
    }

    @Test
    void theHistoryKnowsExitCodesKillsAndRequeues() {
        List<Observation> rows = VOLCLAVA.history(recorded("bhist -l -n 0 1 2 3 4 5 6 999"), Set.of("1"), Instant.EPOCH)
                .orElseThrow();
        assertThat(rows)
                .map(StatusTest::brief)
                .containsExactly(
                        "1 fails FAILED 3",
                        "2[1] two words SUCCEEDED",
                        "2[2] two words CANCELLED",
                        "2[3] two words ?",
                        "3 killed CANCELLED 130",
                        "4 runs ?",
                        "5 requeued ?",
                        "6 good SUCCEEDED");
        assertThat(rows.get(0).token()).isEqualTo(TOKEN);
    }

    @Test
    void aJobThatIsBeingRequeuedHasNotEnded() {
        String all = recorded("bhist -l -n 0 1 2 3 4 5 6 999")
                .run(Command.of("bhist"))
                .stdout();
        assertThat(Bhist.rows(all.substring(0, all.indexOf("Pending: Job has been requeued"))))
                .last()
                .extracting(StatusTest::brief)
                .isEqualTo("5 requeued ?");
    }

    @Test
    void ibmsHistoryIsWrappedInTheMiddleOfWords() {
        assertThat(Bhist.rows("""
                Job <81[4]>, Job Name <fit[4]>, User <ann>, Project <default>, Command <echo TE
                                     RM_OWNER: no>, Job Description <jqsub:jqaaaa
                                     aaaaaaaa>
                Tue May  6 15:45:10 2025: Dispatched 1 Task(s) on Host(s) <n1>;
                Tue May  6 15:47:10 2025: Exited with exit code 130. The CPU time used is 3.0 s
                                     econds;
                Tue May  6 15:47:10 2025: Completed <exit>; TERM_MEM
                                     LIMIT: job killed after reaching LSF memory usage limit;
                """))
                .map(row -> brief(row) + " " + row.token())
                .containsExactly("81[4] fit OUT_OF_MEMORY 130 " + TOKEN);
    }

    @Test
    void aHistoryThatCannotBeReadIsNoneButAnOutageIsNot() {
        Function<Transport, Optional<List<Observation>>> ask =
                transport -> IBM.history(transport, Set.of("999"), Instant.EPOCH);
        assertThat(ask.apply(recorded("bhist -l -n 0 999"))).contains(List.of());
        assertThat(ask.apply(ScriptedTransport.failing(255, "lsb.events: Permission denied")))
                .isEmpty();
        assertThat(ask.apply(new ScriptedTransport().without("bhist"))).isEmpty();
        assertThatThrownBy(() -> ask.apply(recorded("bjobs -w 2"))).isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void aTokenIsFoundInTheDescription() {
        assertThat(VOLCLAVA.find(recorded("bjobs -UF -a -u lava 1 2"), "jqbbbbbbbbbbbb", Instant.EPOCH))
                .contains("2");
        assertThat(VOLCLAVA.find(recorded("bjobs -UF -a -u lava"), TOKEN, Instant.EPOCH))
                .isEmpty();
        ScriptedTransport ibm = ScriptedTransport.printing(json(
                "JOBID=4|STAT=RUN|JOB_NAME=jqsub:" + TOKEN, "JOBID=5|STAT=DONE|JOB_DESCRIPTION=mine jqsub:" + TOKEN));
        assertThat(IBM.find(ibm, TOKEN, Instant.EPOCH)).contains("5");
        assertThat(ibm.lines().get(0)).endsWith("-json -a -u tester");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bjobs -w -u lava", "bjobs -w -a 999"})
    void noJobsAreAnEmptyList(String command) {
        assertThat(VOLCLAVA.list(recorded(command), JobFilter.mine())).isEmpty();
        assertThat(IBM.list(recorded(command), JobFilter.mine())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bjobs -w 1", "bjobs -w 2", "bjobs -o jobid -json"})
    void aDeadDaemonIsNoEmptyList(String command) {
        for (SchedulerAdapter adapter : List.of(IBM, VOLCLAVA)) {
            assertThatThrownBy(() -> adapter.list(recorded(command), JobFilter.mine()))
                    .isInstanceOf(SchedulerUnavailableException.class);
        }
    }

    @Test
    void anAnswerThatIsNotWholeIsNoList() {
        String whole = json("JOBID=1|STAT=RUN", "JOBID=2|STAT=RUN");
        for (ScriptedTransport transport : List.of(
                ScriptedTransport.printing(""),
                ScriptedTransport.printing(whole.substring(0, whole.length() / 2)),
                new ScriptedTransport().then(139, whole, ""),
                new ScriptedTransport().then(255, json(), "User permission denied"),
                ScriptedTransport.printing(json("JOBID=1|ERROR=Out of memory")))) {
            assertThatThrownBy(() -> IBM.list(transport, JobFilter.mine())).isInstanceOf(SchedulerException.class);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "PEND, '', PENDING",
        "PSUSP, '', HELD",
        "SSUSP, '', SUSPENDED",
        "UNKWN, '', ?",
        "DONE, '', SUCCEEDED",
        "EXIT, '', FAILED",
        "EXIT, TERM_OWNER: job killed by owner, CANCELLED",
        "DONE, TERM_MEMLIMIT: x, OUT_OF_MEMORY",
        "EXIT, TERM_RUNLIMIT: x, TIMED_OUT",
        "EXIT, TERM_PREEMPT: x, PREEMPTED",
        "EXIT, TERM_ZOMBIE: x, NODE_FAILED",
        "EXIT, TERM_EXTERNAL_SIGNAL: x, FAILED",
        "EXIT, TERM_REQUEUE_OWNER: x, ENDED",
        "DONE, TERM_REQUEUE_OWNER: x, SUCCEEDED",
        "EXIT, job killed by owner, ENDED"
    })
    void ibmsStateAndReasonGiveTheOutcome(String state, String reason, String expected) {
        assertThat(listed(
                        "JOBID=1|JOBINDEX=0|JOB_NAME=a|EXIT_CODE=|STAT=" + state + "|EXIT_REASON=" + reason,
                        "JOBID=9|ERROR=Job <9> is not found"))
                .map(StatusTest::brief)
                .containsExactly("1 a " + expected);
    }

    @Test
    void ibmsRowsHaveReasonsAndUsage() {
        List<Observation> rows = listed(
                "JOBID=1|JOBINDEX=2|STAT=EXIT|JOB_NAME=a\\/\"b\\u00e9[2]|EXIT_CODE=3|EXIT_REASON=|EXEC_HOST=4*n1:n2:n2|MAX_MEM=1.5 Gbytes|CPU_USED=61.5 second(s)",
                "JOBID=odd|STAT=RUN",
                "JOBID=2|STAT=PEND|PEND_REASON=Dependency condition invalid or never satisfied;|MAX_MEM=0 Mbytes|CPU_USED=01:00:01");
        assertThat(rows).map(StatusTest::brief).containsExactly("1[2] a/\"bé FAILED 3", "2  PENDING");
        assertThat(rows.get(0).usage().hosts()).containsExactly("n1", "n2");
        assertThat(rows).map(row -> row.usage().peakMemory().orElse(null)).containsExactly(Memory.mib(1536), null);
        assertThat(rows)
                .map(row -> row.usage().cpuTime().orElseThrow().toMillis())
                .containsExactly(61_500L, 3_601_000L);
        assertThat(rows).map(Observation::stuck).containsExactly(false, true);
    }

    @Test
    void onlyALineOfTheReportItselfDecides() {
        assertThat(IBM.outcomeInLog("echo TERM_OWNER: no\nExited with exit code 1.\n"))
                .isEmpty();
        assertThat(
                        IBM.outcomeInLog(
                                "---\n\nTERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited with exit code 140.\n"))
                .contains(Outcome.TIMED_OUT);
    }
}
