package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.JOB;
import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.TOKEN;
import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static io.github.jqsub.pbs.Fixtures.adapterOf;
import static io.github.jqsub.pbs.Fixtures.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Verification;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.JobsNotReadyException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsTest {
    private static final NativeId PARENT = NativeId.of("7.node1");

    private static Accepted submit(SchedulerAdapter adapter, ScriptedTransport replay, NativeId... parents) {
        return adapter.submit(replay, submission(adapter, JOB, parents), "script");
    }

    @Test
    void eachDialectKnowsItsOwnAnswerAndNamesAnother() {
        assertThat(PRO.identify(Replay.of("openpbs/version")).dialect()).isEqualTo("pbspro");
        assertThat(TORQUE.identify(Replay.of("torque/version")).dialect()).isEqualTo("torque");
        assertThatThrownBy(() -> PRO.identify(Replay.of("torque/version")))
                .hasMessageContainingAll("that of torque", "6.1.3");
        assertThatThrownBy(() -> TORQUE.identify(Replay.of("openpbs/version")))
                .hasMessageContainingAll("that of pbspro", "23.06.06");
        for (SchedulerAdapter adapter : List.of(PRO, TORQUE)) {
            assertThatThrownBy(() -> adapter.identify(Replay.of().then(1, "", "SGE 8.1.9\nusage: qstat [options]\n")))
                    .hasMessageContainingAll("neither", "SGE 8.1.9");
        }
    }

    @Test
    void bothDialectsAreServices() {
        assertThat(ServiceLoader.load(SchedulerAdapter.class))
                .extracting(SchedulerAdapter::dialect)
                .contains("pbspro", "torque");
    }

    @Test
    void submitsFromTheSpoolWithTheTokenInTheLogsName() {
        ScriptedTransport pro = Replay.of("openpbs/submit-array-throttled");
        assertThat(PRO.submit(pro, submission(PRO, JOB.asArray(1, 4)), "script").job())
                .isEqualTo("21[].node1");
        assertThat(pro.lines()).containsExactly("qsub -f -j oe -o " + TOKEN + ".^array_index^.log");
        Command qsub = pro.commands().get(0);
        assertThat(qsub.input()).isEqualTo("script");
        assertThat(qsub.directory()).hasValue("/home/me/.jqsub");
        assertThat(qsub.hidden()).accepts("PBS_JOBID", "PBS_DPREFIX").rejects("PBS_CONF_FILE", "PBS_DEFAULT");

        ScriptedTransport torque = Replay.of("torque/submit-array-throttled");
        assertThat(TORQUE.submit(torque, submission(TORQUE, JOB.asArray(1, 4)), "script")
                        .job())
                .isEqualTo("29[].node1");
        assertThat(torque.lines()).containsExactly("qsub -j oe -o " + TOKEN + ".log");
        assertThat(TORQUE.traits().logFile(TOKEN, Optional.of("2"))).isEqualTo(TOKEN + ".log-2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/a b", "/$HOME", "/it's", "/a\nb", "/a*"})
    void torqueGetsNoLogPathThatItWouldExpand(String spool) {
        ScriptedTransport replay = Replay.of("torque/submit-nodes-ppn");
        TORQUE.submit(replay, submission(TORQUE, JOB, spool, List.of(), List.of()), "script");
        assertThat(replay.lines()).containsExactly("qsub -j oe -o /dev/null -v JQSUB_SUBMISSION=" + TOKEN);
    }

    @Test
    void noiseAroundTheIdIsKeptAsAWarning() {
        assertThat(submit(PRO, Replay.of().then(0, "Welcome to cluster 3\n12.pbs\n", "low on quota\n")))
                .isEqualTo(new Accepted("12.pbs", "low on quota\nWelcome to cluster 3"));
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/reject-unknown-queue, JobRejectedException",
        "openpbs/reject-queue-disabled, JobRejectedException",
        "openpbs/reject-over-queue-walltime, JobRejectedException",
        "openpbs/reject-unknown-resource, JobRejectedException",
        "openpbs/reject-bad-resource-value, JobRejectedException",
        "openpbs/reject-name-with-space, JobRejectedException",
        "openpbs/reject-array-too-large, JobRejectedException",
        "openpbs/server-down-submit, SchedulerUnavailableException",
        "torque/reject-unknown-queue, JobRejectedException",
        "torque/reject-queue-disabled, JobRejectedException",
        "torque/reject-over-queue-walltime, JobRejectedException",
        "torque/reject-unknown-resource, JobRejectedException",
        "torque/reject-bad-resource-value, JobRejectedException",
        "torque/reject-name-with-space, JobRejectedException",
        "torque/reject-dependency-parent-finished-ok, ParentGoneException",
        "torque/server-down-submit, SchedulerUnavailableException"
    })
    void tellsRefusalsApart(String recording, String kind) {
        Throwable thrown = catchThrowable(() -> submit(adapterOf(recording), Replay.of(recording)));
        assertThat(thrown.getClass().getSimpleName()).isEqualTo(kind);
        assertThat(thrown).hasMessageContaining("qsub:");
    }

    @Test
    void anUnclearAnswerLeavesTheSubmissionInDoubt() {
        for (ScriptedTransport replay : List.of(
                Replay.of().then(ScriptedTransport.TIMES_OUT, "", "qsub: cannot connect to server a\n"),
                Replay.printing("that job went in\n"),
                Replay.printing("1.a\n2.a\n"),
                Replay.of().then(1, "1.a\n", "the site's wrapper failed\n"),
                Replay.of().then(139, "", ""),
                Replay.of().then(183, "", "qsub: Protocol error\n"))) {
            assertThatThrownBy(() -> submit(PRO, replay)).isExactlyInstanceOf(SchedulerException.class);
        }
    }

    @Test
    void aChildThatPbsProRemovesAtOnceIsLeftToTheEngine() {
        assertThatThrownBy(() -> submit(
                        PRO,
                        Replay.of("openpbs/submit-dependency-unknown-parent", "openpbs/status-child-of-unknown-parent"),
                        PARENT))
                .isInstanceOf(ParentGoneException.class);
        assertThat(submit(
                                PRO,
                                Replay.of("openpbs/submit-dependency-afterok", "openpbs/status-dependency-waiting"),
                                PARENT)
                        .job())
                .isEqualTo("8.node1");
        assertThat(submit(PRO, Replay.of("openpbs/submit-dependency-afterok", "openpbs/server-down-status"), PARENT)
                        .job())
                .isEqualTo("8.node1");
    }

    @Test
    void whatTheSchedulerCannotWaitForIsLeftToTheEngine() {
        assertThatThrownBy(() ->
                        PRO.submit(Replay.of(), submission(PRO, JOB, "/spool", List.of(), List.of(PARENT)), "script"))
                .isInstanceOf(ParentGoneException.class);
        NativeId[] many = IntStream.range(0, 500)
                .mapToObj(i -> NativeId.of(i + ".server"))
                .toArray(NativeId[]::new);
        assertThatThrownBy(() -> submit(TORQUE, Replay.of(), many)).isInstanceOf(ParentGoneException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs/cancel-running, CANCEL",
        "openpbs/cancel-finished, CANCEL",
        "openpbs/cancel-finished-subjob, CANCEL",
        "openpbs/cancel-mixed-known-unknown, CANCEL",
        "openpbs/hold-finished, HOLD",
        "openpbs/hold-queued, HOLD",
        "openpbs/release-held, RELEASE",
        "torque/cancel-finished, CANCEL",
        "torque/cancel-mixed-known-unknown, CANCEL",
        "torque/hold-queued, HOLD",
        "torque/hold-unknown-id, HOLD",
        "torque/release-unknown-id, RELEASE",
        "torque/release-not-held, RELEASE"
    })
    void actingOnAJobThatIsGoneIsNoFailure(String recording, Action action) {
        ScriptedTransport replay = Replay.of(recording, "torque/status-unknown-id");
        assertThat(adapterOf(recording).control(replay, action, List.of(PARENT)))
                .isEmpty();
        assertThat(replay.lines())
                .hasSize(action == Action.RELEASE ? 2 : 1)
                .startsWith(Map.of(Action.CANCEL, "qdel", Action.HOLD, "qhold", Action.RELEASE, "qrls")
                                .get(action) + " 7.node1");
    }

    @ParameterizedTest
    @CsvSource({"openpbs, 9.node1", "torque, 2.node1"})
    void releasingAJobThatAnAdministratorHoldsIsARefusal(String folder, String job) {
        ScriptedTransport replay =
                Replay.of(folder + "/release-held-by-administrator", folder + "/status-held-by-system");
        assertThat(adapterOf(folder).control(replay, Action.RELEASE, List.of(NativeId.of(job), PARENT)))
                .containsOnlyKeys(NativeId.of(job))
                .allSatisfy((id, words) -> assertThat(words).contains("only an administrator"));
    }

    @Test
    void aRefusalIsReportedForItsJobAlone() {
        NativeId task = NativeId.of("23[].node1", 1);
        assertThat(PRO.control(Replay.of("openpbs/hold-subjob-refused"), Action.HOLD, List.of(PARENT, task)))
                .isEqualTo(Map.of(task, "qhold: Invalid request 23[1].node1"));
        assertThat(TORQUE.control(
                        Replay.of("torque/status-unknown-array").then(159, "", "qdel: Unauthorized Request\n"),
                        Action.CANCEL,
                        List.of(PARENT, NativeId.of("9999[].node1"))))
                .containsOnlyKeys(PARENT, NativeId.of("9999[].node1"));
        assertThatThrownBy(() -> TORQUE.control(Replay.of("torque/server-down-submit"), Action.CANCEL, List.of(PARENT)))
                .isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void pbsProDeletesOneIdOrRunOfTasksAtATime() {
        List<NativeId> ids = new ArrayList<>(List.of(PARENT));
        IntStream.of(5, 2, 3, 1).forEach(task -> ids.add(NativeId.of("8[].s", task)));
        ScriptedTransport pro = Replay.printing("")
                .then(159, "", "qdel: Unauthorized Request  8[1-3].s\n")
                .then(0, "", "");
        assertThat(PRO.control(pro, Action.CANCEL, ids)).containsOnlyKeys(ids.subList(2, 5));
        assertThat(pro.lines()).containsExactly("qdel 7.node1", "qdel 8[1-3].s", "qdel 8[5].s");
        ScriptedTransport torque =
                Replay.printing("Job Id: 8[1].s\n    job_state = Q\n").then(0, "", "");
        TORQUE.control(torque, Action.CANCEL, ids);
        assertThat(torque.lines()).containsExactly("qstat -t -f -1 8[].s", "qdel 7.node1 8[5].s 8[2].s 8[3].s 8[1].s");
    }

    @ParameterizedTest
    @EnumSource(Action.class)
    void torqueActsOnNoTaskOfAnArrayThatItIsStillCreating(Action action) {
        ScriptedTransport replay = Replay.of("torque/status-array-being-created");
        assertThatThrownBy(() -> TORQUE.control(replay, action, List.of(NativeId.of("37[].node1", 400))))
                .isInstanceOf(JobsNotReadyException.class);
        assertThat(replay.lines()).containsExactly("qstat -t -f -1 37[].node1");
    }

    @Test
    void torqueReleasesAPartlyHeldArrayTaskByTask() {
        NativeId array = NativeId.of("0[].node1");
        ScriptedTransport replay = Replay.of("torque/status-array-part-released")
                .then(159, "", "qrls: Unauthorized Request 0[3].node1\n")
                .then(0, "", "");
        assertThat(TORQUE.control(replay, Action.RELEASE, List.of(array, PARENT)))
                .containsOnlyKeys(array);
        assertThat(replay.lines()).contains("qrls 0[2].node1 0[3].node1 7.node1");
    }

    @Test
    void verifyingSubmitsTheDirectivesHeldAndDeletesTheJob() {
        ScriptedTransport replay = Replay.printing("7.node1\n").then(Replay.of("openpbs/cancel-running"));
        Verification answer = PRO.verify(replay, submission(PRO, JOB.withAccount("climate")), "#!/bin/sh\n./solve\n");
        assertThat(answer.accepted()).isTrue();
        assertThat(replay.lines()).containsExactly("qsub -f -h -m n -j oe -o /dev/null", "qdel 7.node1");
        assertThat(replay.commands().get(0).input())
                .contains("#PBS -A climate\n")
                .doesNotContain("solve");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "openpbs/reject-over-queue-walltime",
                "torque/reject-unknown-queue",
                "torque/reject-user-submit-limit"
            })
    void verifyingPassesOnARefusal(String recording) {
        Verification answer =
                adapterOf(recording).verify(Replay.of(recording), submission(adapterOf(recording), JOB), "");
        assertThat(answer.accepted()).isFalse();
        assertThat(answer.answer()).startsWith("qsub:");
    }

    @Test
    void verifyingFailsIfTheServerIsAwayAndNamesAJobThatItLeaves() {
        assertThatThrownBy(() -> PRO.verify(Replay.of("openpbs/server-down-submit"), submission(PRO, JOB), ""))
                .isInstanceOf(SchedulerUnavailableException.class);
        for (ScriptedTransport replay : List.of(
                Replay.printing("7.node1\n").then(Replay.of("openpbs/server-down-submit")),
                Replay.printing("7.node1\n").then(159, "", "qdel: Unauthorized Request 7.node1\n"))) {
            assertThatThrownBy(() -> PRO.verify(replay, submission(PRO, JOB), ""))
                    .hasMessageContaining("trial job 7.node1");
        }
    }

    @Test
    void readsTheArrayLimit() {
        assertThat(PRO.arrayLimit(
                        Replay.printing(Replay.stdout("openpbs/server-status").replace("= 10000\n", "= 50\n"))))
                .isEqualTo(50);
        assertThat(TORQUE.arrayLimit(Replay.of("torque/server-status"))).isEqualTo(99_999);
        assertThat(TORQUE.arrayLimit(
                        Replay.printing("Server: s\n    max_job_array_size = 900\n    idle_slot_limit = 200\n")))
                .isEqualTo(200);
    }
}
