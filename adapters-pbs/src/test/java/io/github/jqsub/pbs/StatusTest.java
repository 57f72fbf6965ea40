package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.TOKEN;
import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static io.github.jqsub.pbs.Fixtures.adapterOf;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatusTest {
    private static List<Observation> rows(String recording) {
        return adapterOf(recording).list(Replay.of(recording), JobFilter.all());
    }

    private static Observation row(String recording) {
        return Iterables.getOnlyElement(rows(recording));
    }

    private static String summary(Observation row) {
        return row.outcome()
                .map(Outcome::name)
                .or(() -> row.state().map(JobState::name))
                .orElse("?");
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/finished-ok, SUCCEEDED",
        "openpbs/finished-exit-3, FAILED",
        "openpbs/finished-script-killed-signal-9, FAILED",
        "openpbs/finished-top-shell-killed-signal-9, FAILED",
        "openpbs/finished-cancelled-before-start, CANCELLED",
        "openpbs/finished-cancelled-running, CANCELLED",
        "openpbs/finished-dependency-parent-failed, DEPENDENCY_FAILED",
        "openpbs/finished-walltime-exceeded, TIMED_OUT",
        "openpbs/finished-array-one-subjob-failed-child-still-ran, FAILED SUCCEEDED SUCCEEDED",
        "openpbs/status-array-subjobs-part-done, FAILED SUCCEEDED RUNNING ENDED",
        "openpbs/status-array-held-one-subjob-deleted, HELD CANCELLED HELD",
        "openpbs/finished-array-deleted-while-waiting, CANCELLED CANCELLED CANCELLED",
        "openpbs/finished-array-dependency-parent-failed, DEPENDENCY_FAILED DEPENDENCY_FAILED",
        "openpbs/finished-preempted-by-deletion, PREEMPTED",
        "openpbs/finished-routed-nowhere, FAILED",
        "openpbs/status-user-full-all-states, RUNNING HELD HELD PENDING PENDING",
        "openpbs/status-dependency-waiting, PENDING",
        "openpbs/status-running-wrapped, RUNNING",
        "torque/finished-ok, SUCCEEDED",
        "torque/finished-exit-3, FAILED",
        "torque/finished-script-killed-signal-9, FAILED",
        "torque/finished-cancelled-before-start, CANCELLED",
        "torque/finished-cancelled-running, CANCELLED",
        "torque/finished-dependency-parent-failed, DEPENDENCY_FAILED",
        "torque/finished-walltime-exceeded, TIMED_OUT",
        "torque/status-array-throttled, RUNNING PENDING PENDING",
        "torque/status-running-wrapped, RUNNING",
        "torque/status-variables-odd-values, SUCCEEDED"
    })
    void readsStatesAndEndings(String recording, String expected) {
        assertThat(rows(recording).stream().map(StatusTest::summary).collect(joining(" ")))
                .isEqualTo(expected);
    }

    @Test
    void keepsExitCodesAndSignalsApart() {
        assertThat(row("openpbs/finished-exit-3").exitCode()).hasValue(3);
        assertThat(row("torque/finished-exit-3").exitCode()).hasValue(3);
        Observation killed = row("openpbs/finished-top-shell-killed-signal-9");
        assertThat(killed.signal()).hasValue(9);
        assertThat(killed.exitCode()).isEmpty();
        assertThat(row("torque/finished-walltime-exceeded").exitCode()).isEmpty();
    }

    @Test
    void aNegativeStatusMeansWhatTheDialectSays() {
        ScriptedTransport rerun = Replay.printing(Replay.stdout("torque/finished-walltime-exceeded"));
        assertThat(PRO.list(rerun, JobFilter.all()).get(0).outcome()).hasValue(Outcome.FAILED);
    }

    @Test
    void aJobDeletedAtItsLimitTimedOut() {
        ScriptedTransport moab = Replay.printing(
                Replay.stdout("torque/finished-walltime-exceeded").replace("= -11", "= 271"));
        assertThat(TORQUE.list(moab, JobFilter.all()).get(0).outcome()).hasValue(Outcome.TIMED_OUT);
    }

    @Test
    void readsUsageAndOwner() {
        Observation row = row("openpbs/finished-walltime-exceeded");
        assertThat(List.of(row.job(), row.name(), row.user(), row.queue()))
                .containsExactly("13.node1", "overtime", "pbsuser", "workq");
        assertThat(row.usage().startTime()).hasValue(Instant.parse("2027-01-01T09:30:09Z"));
        assertThat(row.usage().endTime()).hasValue(Instant.parse("2027-01-01T09:30:55Z"));
        assertThat(row.usage().hosts()).containsExactly("node1");
        assertThat(row.usage().peakMemory()).hasValue(Memory.mib(5));
        assertThat(row("torque/finished-walltime-exceeded").usage().endTime())
                .hasValue(Instant.parse("2027-01-01T09:34:03Z"));
    }

    @Test
    void saysWhyAJobWaits() {
        Observation huge = row("openpbs/status-can-never-run");
        assertThat(huge.stuck()).isTrue();
        assertThat(huge.reason()).contains("ncpus (R: 512");
        assertThat(row("openpbs/status-dependency-waiting").reason()).contains("7.node1");
        assertThat(row("openpbs/status-start-time").expectedStart()).hasValue(Instant.parse("2030-01-02T03:04:05Z"));
        assertThat(row("torque/status-start-time").expectedStart()).hasValue(Instant.parse("2030-01-02T03:04:05Z"));
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/status-array-held-one-subjob-deleted, 23[].node1",
        "torque/status-array-throttled, 32[].node1",
        "torque/status-token-in-variable, 33.node1"
    })
    void findsASubmissionByItsToken(String recording, String job) {
        assertThat(adapterOf(recording).find(Replay.of(recording).as("tester"), TOKEN, Instant.EPOCH))
                .hasValue(job);
    }

    @Test
    void searchesPbsProsHistoryWhereThereIsOne() {
        ScriptedTransport finished =
                Replay.printing("").then(Replay.of("openpbs/status-array-held-one-subjob-deleted"));
        assertThat(PRO.find(finished, TOKEN, Instant.EPOCH)).hasValue("23[].node1");
        assertThat(finished.lines()).containsExactly("qstat -f -w -u pbsuser", "qstat -x -f -w -u pbsuser");
        assertThat(PRO.find(Replay.printing("").then(Replay.of("openpbs/status-x-history-off")), TOKEN, Instant.EPOCH))
                .isEmpty();
    }

    @Test
    void aTaskOfWhichAHistoryHasNoRecordWasDeletedWhileItWaited() {
        String deleted = Replay.stdout("openpbs/finished-array-deleted-part-begun");
        String finished = deleted.replace("substate = 91", "substate = 92");
        assertThat(lastTask(PRO, deleted)).isEqualTo("CANCELLED");
        assertThat(lastTask(PRO, finished)).isEqualTo("CANCELLED");
        assertThat(lastTask(PRO, finished.replace(TOKEN, "own")))
                .as("another's task, which the history may have forgotten")
                .isEqualTo("ENDED");
        assertThat(lastTask(PRO.connect(Replay.printing("pbs_version = 14.1.0\n")), deleted))
                .as("a release that keeps no records of tasks")
                .isEqualTo("ENDED");
    }

    private static String lastTask(SchedulerAdapter adapter, String history) {
        return summary(Iterables.getLast(adapter.history(Replay.printing(history), Set.of("7[].node1"), Instant.EPOCH)
                .orElseThrow()));
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/status-held-by-operator, true",
        "openpbs/status-held-by-system, true",
        "openpbs/status-array-held-by-operator, true",
        "torque/status-held-by-operator, true",
        "torque/status-held-by-system, true",
        "openpbs/status-user-full-all-states, false",
        "openpbs/status-dependency-waiting, false",
        "torque/status-user-full-all-states, false",
        "torque/status-array-held, false",
        "torque/status-array-throttled, false"
    })
    void onlyAnAdministratorsHoldIsStuck(String recording, boolean stuck) {
        assertThat(rows(recording)).isNotEmpty().allSatisfy(row -> {
            assertThat(row.stuck()).isEqualTo(stuck);
            assertThat(row.reason().contains("administrator")).isEqualTo(stuck);
        });
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/status-array-held-one-subjob-deleted, 23[].node1, held",
        "torque/status-array-throttled-after-restart, 7[].node1, thr"
    })
    void eachTaskHasItsSubmissionsNameAndTime(String recording, String job, String name) {
        SchedulerAdapter adapter = adapterOf(recording);
        List<Observation> tasks = adapter.query(Replay.of(recording), Set.of(job), false);
        assertThat(tasks)
                .extracting(Observation::name)
                .containsOnly(adapter.nativeName(
                        Fixtures.submission(adapter, Fixtures.JOB.withName(name).asArray(1, 3))));
        assertThat(tasks.stream()
                        .map(row -> row.usage().submitTime().orElseThrow())
                        .distinct())
                .hasSize(1);
    }

    @Test
    void historyMayBeOff() {
        assertThat(PRO.history(Replay.of("openpbs/status-x-history-off"), Set.of("0.node1"), Instant.EPOCH))
                .isEmpty();
        assertThat(PRO.history(Replay.of("openpbs/finished-ok"), Set.of("6.node1"), Instant.EPOCH)
                        .orElseThrow())
                .extracting(StatusTest::summary)
                .containsExactly("SUCCEEDED");
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/status-unknown-id, 0",
        "openpbs/status-finished-without-x, 0",
        "openpbs/status-finished-history-off, 0",
        "openpbs/status-mixed-known-unknown, 2",
        "torque/status-unknown-id, 0",
        "torque/status-no-jobs, 0",
        "torque/status-finished-keep-completed-0, 0",
        "torque/status-mixed-known-unknown, 2"
    })
    void aJobThatIsGoneDoesNotFailTheQuery(String recording, int rows) {
        assertThat(adapterOf(recording).query(Replay.of(recording), Set.of("1.node1"), false))
                .hasSize(rows);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "openpbs/server-down-status",
                "torque/server-down-status",
                "openpbs/status-user-table",
                "torque/status-array-table"
            })
    void anOutageOrAnUnreadableAnswerFailsTheQuery(String recording) {
        assertThatThrownBy(() -> rows(recording)).isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void tasksThatTorqueHasYetToCreateAreNotGone() {
        List<Observation> rows =
                TORQUE.query(Replay.of("torque/status-array-being-created"), Set.of("37[].node1"), false);
        assertThat(rows).extracting(StatusTest::summary).containsExactly("HELD", "HELD", "?");
        assertThat(rows.get(2).tasks()).isEmpty();
        assertThat(TORQUE.query(Replay.printing("").then(0, "", ""), Set.of("37[].node1"), false))
                .extracting(StatusTest::summary)
                .containsExactly("?");
        assertThat(TORQUE.query(Replay.of("torque/status-array-held"), Set.of("36[].node1"), false))
                .hasSize(2);
        assertThat(TORQUE.query(Replay.of("torque/status-unknown-array"), Set.of("9999[].node1"), false))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "=>> PBS: job killed: walltime 45 exceeded limit 5, TIMED_OUT",
        "=>> PBS: job killed: cput job total 70 secs exceeded limit 60 secs, TIMED_OUT",
        "=>> PBS: job killed: mem 204800kb exceeded limit 102400kb, OUT_OF_MEMORY",
        "=>> PBS: job killed: pvmem exceeded limit 1048576, OUT_OF_MEMORY",
        "=>> PBS: job killed: ncpus 3.9 exceeded limit 1 (burst),",
        "Terminated,"
    })
    void theLogNamesTheLimitThatEndedAJob(String line, @Nullable Outcome outcome) {
        assertThat(PRO.outcomeInLog("Welcome\n" + line + "\nlogout\n")).isEqualTo(Optional.ofNullable(outcome));
    }

    @Test
    void aPartialAnswerFailsTheQuery() {
        String some = Replay.stdout("openpbs/finished-ok");
        String gone = "qstat: Unknown Job Id 9.node1\n";
        for (ScriptedTransport replay : List.of(
                Replay.of().then(ScriptedTransport.TIMES_OUT, some, gone),
                Replay.of().then(153, some, gone + "qstat: End of File 8.node1\n"),
                Replay.of().then(0, "", "qstat: Unauthorized Request\n"),
                Replay.of().then(139, some, ""))) {
            assertThatThrownBy(() -> PRO.query(replay, Set.of("6.node1"), false))
                    .isInstanceOf(SchedulerUnavailableException.class);
        }
    }

    @Test
    void asksForNothingWithoutIdsAndSplitsVeryMany() {
        assertThat(TORQUE.query(Replay.of(), Set.of(), false)).isEmpty();
        ScriptedTransport replay = Replay.printing("").then(0, "", "");
        TORQUE.query(
                replay, IntStream.range(0, 10_000).mapToObj(i -> i + ".server").collect(toSet()), false);
        assertThat(replay.commands()).hasSize(2).allSatisfy(command -> {
            assertThat(command.words()).startsWith("qstat", "-t", "-f", "-1");
            assertThat(command.hidden()).accepts("PBS_QSTAT_NO_COMPLETE");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"6", "6.node1.example.org"})
    void aJobIsReportedAsItWasAskedFor(String id) {
        assertThat(PRO.query(Replay.of("openpbs/finished-ok"), Set.of(id), true))
                .extracting(Observation::job)
                .containsExactly(id);
    }

    @Test
    void anOlderReleaseIsListedInFullAndFilteredHere() {
        SchedulerAdapter old = PRO.connect(Replay.printing("pbs_version = 19.1.3\n"));
        ScriptedTransport replay =
                Replay.printing(Replay.stdout("openpbs/finished-ok").replace("pbsuser@", "other@")
                        + Replay.stdout("openpbs/finished-exit-3"));
        assertThat(old.list(replay, JobFilter.mine()))
                .extracting(Observation::job)
                .containsExactly("7.node1");
        assertThat(replay.lines()).containsExactly("qstat -t -f -w");
    }

    @Test
    void oddRowsSpoilNoOthers() {
        String listing = """
                Welcome!

                Job Id: what?
                    job_state = R

                Job Id: 1.s
                    job_state = Z
                    ctime = soon

                Job Id: 2.s
                    job_state = Q
                    Variable_List = A=x\\
                \\
                Job Id: 3.s\\
                    job_state = C,B=\\\\
                    queue = q
                """;
        List<Observation> rows = TORQUE.list(Replay.printing(listing), JobFilter.all());
        assertThat(rows)
                .extracting(row -> row.job() + " " + row.nativeState() + " " + summary(row) + " " + row.queue())
                .containsExactly("1.s Z ? ", "2.s Q PENDING q");
    }

    @Property(seed = "13", tries = 300)
    void noValueHidesTheNextJob(
            @ForAll("keys") String key,
            @ForAll @Chars({'0', '9', ':', '-', '+', '/', '@', 'k', 'b', 'w', ' ', '\r', '\n', '\t'}) String value) {
        String listing = "Job Id: 1.s\n    " + key + " = " + value
                + "\n    job_state = F\n    exec_host = n/0\n\nJob Id: 2.s\n    job_state = R\n";
        assertThat(PRO.list(Replay.printing(listing), JobFilter.all()))
                .extracting(Observation::job)
                .containsExactly("1.s", "2.s");
    }

    @Provide
    Arbitrary<String> keys() {
        return Arbitraries.of(
                "Exit_status",
                "exec_host",
                "ctime",
                "Job_Owner",
                "resources_used.mem",
                "resources_used.cput",
                "Variable_List");
    }

    @Property(seed = "14", tries = 200)
    void idsAreReadAsTheyAreWritten(
            @ForAll @IntRange(max = 99_999_999) int number,
            @ForAll @IntRange(max = 99_999) int task,
            @ForAll boolean withServer) {
        String server = withServer ? ".pbs-1.example.org" : "";
        for (NativeId id : List.of(
                NativeId.of(number + server),
                NativeId.of(number + "[]" + server),
                NativeId.of(number + "[]" + server, task))) {
            assertThat(PRO.parse(PRO.format(id))).hasValue(id);
        }
        assertThat(PRO.parse("-W" + number)).isEmpty();
    }

    @Test
    void readsAHundredThousandJobs() {
        String listing = IntStream.range(0, 100_000)
                .mapToObj(i -> "Job Id: " + i / 10 + "[" + i % 10 + "].s\n    job_state = Q\n\n")
                .collect(joining());
        assertThat(TORQUE.list(Replay.printing(listing), JobFilter.all())).hasSize(100_000);
    }
}
