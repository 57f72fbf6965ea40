package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ControlTest {
    private static final List<NativeId> IDS = List.of(
            NativeId.of("5"), NativeId.of("3", 1), NativeId.of("3", 2), NativeId.of("3", 8), NativeId.of("4", 1));
    private final SchedulerAdapter slurm = Slurm.adapter();

    @Test
    void oneCommandNamesAllJobs() {
        ScriptedTransport answers = ScriptedTransport.printing("", "");
        assertThat(slurm.control(answers, Action.CANCEL, IDS)).isEmpty();
        assertThat(slurm.control(answers, Action.HOLD, IDS)).isEmpty();
        assertThat(answers.commands().get(0).words()).containsExactly("scancel", "5", "3_[1-2,8]", "4_1");
        assertThat(answers.commands().get(1).words()).containsExactly("scontrol", "uhold", "5,3_[1-2,8],4_1");
        assertThat(answers.commands().get(0).hidden()).accepts("SCANCEL_STATE", "SCANCEL_INTERACTIVE");
    }

    @Test
    void jobsThatHaveEndedAreNoFailure() {
        assertThat(slurm.control(ScriptedTransport.failing(1, """
                Invalid job id specified for job 5
                3_1-2: Job has already finished
                3_8: No error
                slurm_suspend error: No error
                """), Action.RELEASE, IDS))
                .isEmpty();
    }

    @Test
    void eachJobThatWasRefusedIsReported() {
        assertThat(slurm.control(ScriptedTransport.failing(210, """
                scancel: error: Kill job error on job id 5: Access/permission denied
                scancel: error: Kill job error on job id 3_[1-2]: Access/permission denied
                """), Action.CANCEL, IDS))
                .containsOnlyKeys(IDS.subList(0, 3))
                .containsValue("Access/permission denied");
        assertThat(slurm.control(
                        ScriptedTransport.failing(1, "Invalid user id for job 4\n3_8: Invalid user id\n"),
                        Action.HOLD,
                        IDS))
                .containsOnlyKeys(IDS.subList(3, 5));
    }

    @Test
    void aCommandThatFailsOutrightIsAnOutage() {
        for (ScriptedTransport answers : List.of(
                ScriptedTransport.failing(
                        8,
                        "scancel: error: Kill job error on job id 5: Unable to contact slurm controller (connect failure)"),
                ScriptedTransport.failing(1, "slurm_load_jobs error: Socket timed out on send/recv operation"),
                ScriptedTransport.failing(
                        1, "scancel: error: Kill job error on job id 5: Rate limit exceeded, please retry momentarily"),
                ScriptedTransport.failing(1, "Unexpected message received for job 5"),
                ScriptedTransport.failing(1, "Job can not be altered now, try again later for job 5"),
                ScriptedTransport.failing(-1, ""))) {
            assertThatThrownBy(() -> slurm.control(answers, Action.CANCEL, IDS))
                    .isInstanceOf(SchedulerUnavailableException.class);
        }
    }

    /** Under the default rate limit, 170 ids took 78 s. */
    @Test
    void manyJobsGetTheTimeThatARateLimitTakes() {
        ScriptedTransport answers =
                new ScriptedTransport().then(0, "", "scancel: _add_delay: adding delay in RPC send of 10000 usec\n");
        List<NativeId> ids = IntStream.rangeClosed(1, 170)
                .mapToObj(id -> NativeId.of(Integer.toString(id)))
                .toList();
        assertThat(slurm.control(answers, Action.CANCEL, ids)).isEmpty();
        assertThat(answers.commands().get(0).timeout()).isGreaterThan(Duration.ofSeconds(170));
    }

    @Test
    void aSignalThatWasRefusedIsAnError() {
        ScriptedTransport answers =
                ScriptedTransport.failing(210, "scancel: error: Kill job error on job id 5: Access/permission denied");
        assertThatThrownBy(() -> slurm.signal(answers, Signal.USR1, IDS))
                .hasMessageContaining("USR1 to 5 (Access/permission denied)");
        assertThat(answers.commands().get(0).words()).contains("--full", "--signal=USR1");
    }

    @Test
    void scatteredTasksOfALargeArrayFitOnCommandLines() {
        List<NativeId> odd = IntStream.range(0, 50_000)
                .mapToObj(n -> NativeId.of("3", 2 * n + 1))
                .toList();
        ScriptedTransport answers = ScriptedTransport.printing("", "", "", "", "");
        slurm.control(answers, Action.HOLD, odd);
        assertThat(answers.commands())
                .allSatisfy(
                        command -> assertThat(command.words().get(2).length()).isLessThan(128 << 10));
        assertThat(answers.commands().stream()
                        .mapToInt(command -> Splitter.on(',')
                                .splitToList(command.words().get(2))
                                .size())
                        .sum())
                .isEqualTo(odd.size());
    }
}
