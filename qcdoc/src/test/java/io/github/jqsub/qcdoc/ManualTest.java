package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.ResourceRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The code of {@code docs/protection.md} and {@code docs/recovery.md}. */
class ManualTest {
    @Test
    void protectionKeepsTheRestOfTheJob() {
        JobSpec spec = JobSpec.command("./simulate", "in.dat").withName("md").withResources(ResourceRequest.mpi(64));

        JobSpec guarded =
                Protection.restartingWhenIdleFor(Duration.ofMinutes(10)).wrap(spec);

        assertThat(guarded.supervisor()).endsWith(Protection.class.getName(), "--max-idle", "600", "--");
        assertThat(guarded.withSupervisor(List.of())).isEqualTo(spec);
    }

    @Test
    void qbatchJobHasTheValuesOfTheOriginal() {
        JobSpec spec = QbatchJob.on("rack9", Path.of("user.qcsh"))
                .idleFile(Path.of("progress.log"))
                .powerCycleCommand("/qcdoc/bin/power-cycle $QMACHINE")
                .mail("me@example.org")
                .build()
                .withQueue("rack9");

        assertThat(spec.environment())
                .containsAllEntriesOf(Map.of(
                        "QMACHINE",
                        "rack9",
                        "MAX_PCOUNT",
                        "3",
                        "MAX_IDLE_TIME",
                        "10000",
                        "CHECK_IDLE_TIME",
                        "300",
                        "CHECKSUM",
                        "1"));
        assertThat(spec.mail().orElseThrow().events()).containsExactlyInAnyOrder(Mail.Event.values());
    }
}
