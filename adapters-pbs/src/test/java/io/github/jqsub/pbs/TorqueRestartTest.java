package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobState;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.testkit.ScriptedTransport;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The arrays that a restart of Torque's server leaves behind. */
class TorqueRestartTest {
    /** Four of its six tasks have ended. The array's own listing has only the first. */
    private static final NativeId THROTTLED = NativeId.of("13[].node1");

    /** It was held by its user. */
    private static final NativeId HELD = NativeId.of("8[].node1");

    private static ScriptedTransport throttled() {
        return Replay.of("torque/status-array-short-after-restart", "torque/status-user-after-restart");
    }

    private static ScriptedTransport held() {
        return Replay.of("torque/status-array-held-after-restart", "torque/status-array-held-after-restart");
    }

    private static List<String> states(ScriptedTransport replay, String job) {
        return TORQUE.query(replay, Set.of(job), false).stream()
                .map(row -> row.state().map(JobState::name).orElse("?") + (row.stuck() ? " stuck" : ""))
                .toList();
    }

    @Test
    void tasksThatTheArrayHasLostAreFoundAndStuck() {
        ScriptedTransport replay = throttled();
        assertThat(states(replay, THROTTLED.job()))
                .containsExactly("ENDED", "ENDED", "ENDED", "ENDED", "HELD stuck", "HELD stuck");
        assertThat(replay.lines()).containsExactly("qstat -t -f -1 13[].node1", "qstat -t -f -1 -u pbsuser");
    }

    @Test
    void theyAreFoundAfterTheListedTaskIsForgottenToo() {
        assertThat(states(Replay.printing("").then(Replay.of("torque/status-user-after-restart")), THROTTLED.job()))
                .endsWith("HELD stuck", "HELD stuck");
    }

    @Test
    void anArrayThatIsWholeCostsOneCommand() {
        ScriptedTransport replay = Replay.of("torque/status-array-throttled-after-restart");
        assertThat(states(replay, "7[].node1")).containsExactly("RUNNING", "PENDING", "PENDING", "PENDING");
        assertThat(replay.lines()).hasSize(1);
    }

    @Test
    void theMomentBetweenTwoTasksIsNotStuck() {
        String running = Replay.stdout("torque/status-array-throttled-after-restart");
        ScriptedTransport replay = Replay.printing(running.replace("job_state = R", "job_state = C"))
                .then(0, running, "");
        assertThat(states(replay, "7[].node1")).endsWith("PENDING", "PENDING", "PENDING");
    }

    @Test
    void aHeldArrayIsStillHeldAndNotStuck() {
        assertThat(states(held(), HELD.job())).containsExactly("HELD", "HELD");
    }

    @Test
    void aParentThatIsListedAsHeldWhileItRunsIsNotStuck() {
        assertThat(TORQUE.query(Replay.of("torque/status-user-after-restart"), Set.of("6.node1"), false))
                .filteredOn(row -> row.job().equals("6.node1"))
                .singleElement()
                .matches(row -> !row.stuck());
    }

    @Test
    void cancellingNamesTheTasksThatTheArrayHasLost() {
        ScriptedTransport replay = throttled().then(0, "", "");
        assertThat(TORQUE.control(replay, Action.CANCEL, List.of(THROTTLED))).isEmpty();
        assertThat(replay.lines()).endsWith("qdel 13[].node1 13[5].node1 13[6].node1");
    }

    @Test
    void aListingThatFailsKeepsNoArrayFromBeingCancelled() {
        ScriptedTransport replay = Replay.of("torque/status-array-table").then(0, "", "");
        assertThat(TORQUE.control(replay, Action.CANCEL, List.of(THROTTLED))).isEmpty();
        assertThat(replay.lines()).endsWith("qdel 13[].node1");
    }

    @Test
    void releasingLiftsTheHoldThatQrlsCannot() {
        String queued = Replay.stdout("torque/status-array-held-after-restart")
                .replace("job_state = H", "job_state = Q")
                .replace("Hold_Types = l", "Hold_Types = n");
        ScriptedTransport replay = held().then(0, "", "").then(0, queued, "");
        assertThat(TORQUE.control(replay, Action.RELEASE, List.of(HELD))).isEmpty();
        assertThat(replay.lines()).contains("qalter -h n 8[1].node1 8[2].node1");
    }

    @Test
    void aReleaseThatHadNoEffectIsARefusal() {
        ScriptedTransport replay = held().then(0, "", "").then(held());
        assertThat(TORQUE.control(replay, Action.RELEASE, List.of(HELD)))
                .hasEntrySatisfying(HELD, words -> assertThat(words).contains("still held", "restart"));
    }
}
