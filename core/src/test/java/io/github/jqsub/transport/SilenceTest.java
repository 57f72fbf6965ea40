package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerUnavailableException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A transport says what it waits for, long before it gives up. */
@Timeout(60)
@EnabledOnOs(OS.LINUX)
class SilenceTest {
    private static final SshSession.Timing QUICK = new SshSession.Timing(Duration.ofSeconds(6), Duration.ofSeconds(20));

    @TempDir
    Path directory;

    private final PrintStream err = System.err;
    private Path log;

    @BeforeEach
    void listen() throws IOException {
        log = directory.resolve("log");
        System.setErr(new PrintStream(log.toFile(), UTF_8));
    }

    @AfterEach
    void restore() {
        System.err.close();
        System.setErr(err);
    }

    /** Returns shell text that ends once the log has these words. */
    private String untilLogged(String words) {
        return "until grep -q '" + words + "' " + log + "; do sleep 0.05; done";
    }

    private void assertNamesASlowCommand(Transport transport) {
        Command slow = Command.of("sh", "-c", untilLogged("sh has not ended")).withTimeout(Duration.ofSeconds(10));
        assertThat(transport.run(slow).succeeded()).isTrue();
    }

    @Test
    void aSlowCommandIsNamed() throws IOException {
        assertNamesASlowCommand(new LocalTransport(System.getenv(), Duration.ofMillis(10)));
    }

    @Test
    void soIsOneOverSsh() throws IOException {
        try (StandInSsh ssh = new StandInSsh(directory.resolve("home"));
                Transport transport = ssh.connect(Duration.ZERO, QUICK)) {
            assertNamesASlowCommand(transport);
        }
    }

    @Test
    void soIsAHostThatDoesNotAnswer() throws Exception {
        try (StandInSsh ssh = new StandInSsh(directory.resolve("home"))) {
            ssh.replace("mkdir", untilLogged("far has not answered") + "; exec mkdir \"$@\"");
            try (Transport transport = ssh.connect(Duration.ZERO, QUICK)) {
                transport.files().makeDirectories(List.of(directory + "/made"), false);
            }
        }
        assertThat(directory.resolve("made")).isDirectory();
    }

    @Test
    void aRefusedLoginIsToldOfWithItsPause() throws Exception {
        try (StandInSsh ssh = new StandInSsh(directory.resolve("home"));
                Transport transport = ssh.connect(Duration.ofMinutes(1), QUICK)) {
            Files.writeString(directory.resolve("home/ssh"), "echo 'Permission denied (publickey).' >&2; exit 255");
            ssh.replace("cut-link", StandInSsh.CUT + "; sleep 60");
            transport.run(Command.of("cut-link"));
            assertThatThrownBy(() -> transport.run(Command.of("true")))
                    .isInstanceOf(SchedulerUnavailableException.class);
        }
        assertThat(log).content().contains("Cannot log in to far", "Permission denied", "300 s");
    }
}
