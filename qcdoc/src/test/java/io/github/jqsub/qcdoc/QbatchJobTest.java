package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QbatchJobTest {
    private static final ControllerJvm JVM =
            new ControllerJvm(Path.of("/site/java"), List.of(Path.of("/site/qcdoc.jar")));

    @Test
    void settingsBecomeTheVariablesThatQbatchReads() {
        JobSpec spec = QbatchJob.on("rack", Path.of("run.qcsh"))
                .idleFileNames(Path.of("names"))
                .errorLimits(Path.of("limits"))
                .allocationCheck("check")
                .adminMail("ops@example.org")
                .build();
        assertThat(spec.environment())
                .containsAllEntriesOf(Map.of(
                        "IDLEFILENAMES",
                        "names",
                        "ERRORLIMITSFILE",
                        "limits",
                        "ALLOCATION_CHECK_COMMAND",
                        "check",
                        "QBATCH_ADMIN_MAIL",
                        "ops@example.org"));
    }

    @Test
    void theControllerCanRunInTheSitesJvm() {
        assertThat(((Program.Exec) QbatchJob.on("rack", Path.of("run.qcsh"))
                                .jvm(JVM)
                                .build()
                                .program())
                        .words())
                .contains("/site/java", "/site/qcdoc.jar");
        assertThat(Protection.restartingWhenIdleFor(Duration.ofMinutes(1))
                        .withJvm(JVM)
                        .wrap(JobSpec.command("x"))
                        .supervisor())
                .contains("/site/java", "/site/qcdoc.jar");
    }
}
