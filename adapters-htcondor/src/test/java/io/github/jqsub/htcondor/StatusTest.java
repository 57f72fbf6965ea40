package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listings, the history and control, on recorded answers. */
class StatusTest {
    private static final SchedulerAdapter CONDOR = HtCondor.adapter();

    private static String summary(Observation row) {
        return row.name() + " "
                + row.outcome()
                        .map(Enum::name)
                        .orElse(row.state().map(Enum::name).orElse("?")) + (row.parked() ? " parked" : "");
    }

    private static List<Observation> list(String answer) {
        return CONDOR.list(ScriptedTransport.printing(answer), JobFilter.mine());
    }

    @ParameterizedTest
    @EnumSource
    void theRecordingsHaveTheColumnsThatAreAskedFor(Recording real) {
        assertThat(real.stdout("columns").strip()).isEqualTo(String.join(" ", Ad.COLUMNS));
    }

    @ParameterizedTest
    @EnumSource
    void theQueue(Recording real) {
        List<Observation> rows = CONDOR.list(real.answers("queue"), JobFilter.all());
        assertThat(rows)
                .map(StatusTest::summary)
                .containsExactly(
                        "tab here HELD",
                        "tab here HELD",
                        "tab here HELD",
                        "running RUNNING",
                        "suspended SUSPENDED",
                        "idle PENDING",
                        "broken FAILED parked",
                        "overdue TIMED_OUT parked",
                        "stopping RUNNING");
        assertThat(rows.get(2))
                .returns("2", Observation::job)
                .returns(Optional.of(Indices.of(3)), Observation::tasks)
                .returns("jtoken00000001", Observation::token)
                .returns("tester", Observation::user);
        assertThat(rows.get(3).tasks()).isEmpty();
        assertThat(rows.get(3).usage().hosts()).containsExactly("localhost");
        assertThat(rows.get(6).reason()).contains("Failed to execute '/nonexistent'");
    }

    @ParameterizedTest
    @EnumSource
    void theHistory(Recording real) {
        List<Observation> rows = CONDOR.history(real.answers("history"), Set.of("11"), Instant.EPOCH)
                .orElseThrow();
        assertThat(rows)
                .map(row -> summary(row) + " " + row.exitCode().orElse(-1) + " "
                        + row.signal().orElse(-1))
                .containsExactlyInAnyOrder(
                        "success SUCCEEDED 0 -1",
                        "failure FAILED 1 -1",
                        "killed FAILED -1 9",
                        "stopping CANCELLED -1 -1",
                        "evicted PREEMPTED -1 -1",
                        "overdue-removed TIMED_OUT -1 -1",
                        "hungry OUT_OF_MEMORY -1 -1",
                        "broken-removed FAILED -1 -1");
        assertThat(rows).last().returns("stopping", Observation::name);
        assertThat(rows).allMatch(row -> row.usage().endTime().isPresent());
        assertThat(CONDOR.history(real.answers("no-history"), Set.of("11"), Instant.EPOCH))
                .isEmpty();
    }

    /** These holds are not recorded. They replace the code and the words of one that is. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            34 | Job has gone over cgroup memory limit of 128 megabytes. | OUT_OF_MEMORY parked
            34 | Job has exceeded request_disk (1 GB). | FAILED parked
            47 | The job exceeded allowed execute duration of 00:05 | TIMED_OUT parked
            21 | memory usage exceeded request_memory | OUT_OF_MEMORY parked
            26 | Job runtime longer than reserved | TIMED_OUT parked
            26 | MemoryUsage > 9 or RemoteWallClockTime > 9 | FAILED parked
            1 | via condor_hold: too much memory | HELD
            """)
    void aHoldsCodeAndWordsDecide(int code, String words, String expected) {
        String answer = Recording.V23
                .stdout("queue")
                .replace("\t46\t", "\t" + code + "\t")
                .replaceFirst("The job exceeded[^\t]*", words);
        assertThat(list(answer)).map(StatusTest::summary).contains("overdue " + expected);
    }

    @Test
    void anOddRowEndsNoJobAndSpoilsNoOther() {
        assertThat(list("Welcome\n40\t0\t1\t4\n"
                        + Recording.V23.stdout("queue").replace("\n3\t0\t1\t2\t", "\n3\t0\t1\t9\t")))
                .map(StatusTest::summary)
                .hasSize(10)
                .contains(" ?", "running ?", "idle PENDING");
    }

    @ParameterizedTest
    @EnumSource
    void onlySilenceMeansAnEmptyQueue(Recording real) {
        assertThat(list("")).isEmpty();
        assertThatThrownBy(() -> list("-- Failed to fetch ads\n")).isInstanceOf(SchedulerException.class);
        assertThatThrownBy(() -> CONDOR.query(real.answers("down-queue"), Set.of("3"), false))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThatThrownBy(() -> CONDOR.identify(real.answers("down-queue")))
                .hasMessageContaining("Can't find address");
    }

    @Test
    void anyNumberOfJobsTakesOneShortQuery() {
        ScriptedTransport transport = ScriptedTransport.printing("");
        CONDOR.query(
                transport,
                IntStream.rangeClosed(9, 100_000).mapToObj(Integer::toString).collect(Collectors.toSet()),
                false);
        assertThat(transport.lines()).singleElement().asString().contains("ClusterId >= 9 && ClusterId <= 100000 ");
    }

    @ParameterizedTest
    @EnumSource
    void jobsThatAreGoneOrInAnotherStateAreNoFailure(Recording real) {
        List<NativeId> ids = List.of(NativeId.of("3"));
        assertThat(CONDOR.control(real.answers("cancel"), Action.CANCEL, ids)).isEmpty();
        assertThat(CONDOR.control(real.answers("cancel-gone"), Action.CANCEL, ids))
                .isEmpty();
        assertThat(CONDOR.control(real.answers("hold-running"), Action.HOLD, ids))
                .isEmpty();
        assertThat(CONDOR.control(real.answers("release-not-held"), Action.RELEASE, ids))
                .isEmpty();
        assertThatThrownBy(() -> CONDOR.control(real.answers("down-cancel"), Action.CANCEL, ids))
                .isInstanceOf(SchedulerUnavailableException.class);
    }

    @ParameterizedTest
    @EnumSource
    void anotherUsersJobsAreRefused(Recording real) {
        ScriptedTransport transport = real.answers("cancel-denied", "cancel-denied");
        assertThat(CONDOR.control(transport, Action.CANCEL, List.of(NativeId.of("2", 2), NativeId.of("3"))))
                .isEqualTo(Map.of(
                        NativeId.of("3"),
                        "Permission denied for job 3.0",
                        NativeId.of("2", 2),
                        "Permission denied for job 2.1"));
        assertThat(transport.lines()).containsExactly("condor_rm -long 3", "condor_rm -long 2.1");
    }

    @Test
    void aHoldPicksOnlyWaitingJobs() {
        ScriptedTransport transport = Recording.V23.answers("hold-running");
        CONDOR.control(transport, Action.HOLD, List.of(NativeId.of("2", 1), NativeId.of("3"), NativeId.of("2", 3)));
        assertThat(transport.lines())
                .containsExactly(
                        "condor_hold -long -constraint JobStatus == 1 && (ClusterId == 2 && member(ProcId, {0,2}) || ClusterId == 3)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tester", "-all", "", "0", "3 4"})
    void nothingButAnIdReachesACommand(String word) {
        assertThatThrownBy(() -> CONDOR.control(new ScriptedTransport(), Action.CANCEL, List.of(NativeId.of(word))))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
