package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.JOB;
import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.spi.NodeSteps;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a node makes of the server's listing of its job, whose limit was raised from 20 seconds to 40. */
@EnabledOnOs(OS.LINUX)
class SecondsLeftTest {
    @TempDir
    Path bin;

    private String secondsLeft(SchedulerAdapter adapter, String listing) throws IOException {
        Fixtures.standIn(bin, "qstat", "[ \"$*\" = '-f 7[2].s' ] && printf %s " + Shell.quote(listing));
        NodeSteps steps = adapter.nodeSteps(Fixtures.submission(adapter, JOB));
        return Transport.local()
                .run(Command.of("sh", "-c", steps.secondsLeft())
                        .withVariable("PATH", bin + ":" + System.getenv("PATH"))
                        .withVariable("TZ", "Asia/Tokyo")
                        .withVariable("PBS_JOBID", "7[2].s"))
                .stdout()
                .strip();
    }

    @Test
    void pbsProCountsFromTheStart() throws IOException {
        String listing = Replay.stdout("openpbs/status-limit-extended");
        long end = Attributes.all(listing, JobRows.HEADING)
                        .get(0)
                        .time("stime")
                        .orElseThrow()
                        .getEpochSecond()
                + Duration.ofHours(908).plusMinutes(9).plusSeconds(40).toSeconds();
        long before = Instant.now().getEpochSecond();
        long left = Long.parseLong(secondsLeft(PRO, listing.replace("00:00:40", "908:09:40")));
        assertThat(end - left).isBetween(before, Instant.now().getEpochSecond());
    }

    @Test
    void torqueSaysIt() throws IOException {
        assertThat(secondsLeft(TORQUE, Replay.stdout("torque/status-limit-extended")))
                .isEqualTo("36");
    }

    @ParameterizedTest
    @ValueSource(strings = {"openpbs/server-down-status", "openpbs/status-start-time", "torque/server-down-status"})
    void withoutAnAnswerNothingIsPrinted(String recording) throws IOException {
        assertThat(secondsLeft(Fixtures.adapterOf(recording), Replay.stdout(recording)))
                .isEmpty();
    }
}
