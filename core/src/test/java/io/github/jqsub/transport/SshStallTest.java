package io.github.jqsub.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerUnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A far shell that stops for a while, as on a hung file system. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class SshStallTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final SshSession.Timing QUICK = new SshSession.Timing(Duration.ofSeconds(2), Duration.ofSeconds(4));

    @TempDir
    Path directory;

    private StandInSsh ssh;
    private String file;

    @BeforeEach
    void open() throws IOException {
        ssh = new StandInSsh(directory.resolve("home"));
        file = directory + "/file";
    }

    @AfterEach
    void close() {
        ssh.close();
    }

    private ProcessHandle stall() {
        List<ProcessHandle> shells = ssh.shells();
        ProcessHandle shell = shells.get(shells.size() - 1);
        StandInSsh.signal("STOP", shell);
        return shell;
    }

    private void assertIsNotReplayed(Transport transport, Consumer<ClusterFiles> request) throws Exception {
        ProcessHandle shell = stall();
        request.accept(transport.files());
        transport.files().write(file, "newer");
        StandInSsh.signal("CONT", shell);
        StandInSsh.awaitEnd(shell);
        assertThat(Path.of(file)).hasContent("newer");
    }

    @Test
    void aShellThatWakesReplaysNothing() throws Exception {
        Path older = Files.writeString(directory.resolve("older"), "older");
        try (Transport transport = ssh.connect(MINUTE, QUICK)) {
            assertIsNotReplayed(transport, files -> files.upload(older, file));
            assertIsNotReplayed(transport, files -> files.append(file, "older"));
            assertIsNotReplayed(transport, files -> files.delete(List.of(file)));
        }
    }

    @Test
    void norDoesOneOnAnotherLoginNode() throws Exception {
        ssh.replace("uname", "echo node$LOGIN");
        try (Transport transport = ssh.connect(MINUTE, QUICK)) {
            assertIsNotReplayed(transport, files -> files.write(file, "older"));
        }
    }

    @Test
    void aRequestThatIsStuckHalfwayIsStopped() throws Exception {
        ssh.replace(
                "mv",
                "case $* in */file) mkdir $TMPDIR/once && echo $$ >$TMPDIR/mv && kill -STOP $$; esac; exec mv \"$@\"");
        try (Transport transport = ssh.connect(MINUTE, QUICK)) {
            transport.files().upload(Files.writeString(directory.resolve("source"), "text"), file);
            String pid = Files.readString(directory.resolve("home/mv")).strip();
            for (ProcessHandle stuck :
                    ProcessHandle.of(Long.parseLong(pid)).stream().toList()) {
                StandInSsh.awaitEnd(stuck);
            }
            assertThat(Path.of(file)).hasContent("text");
        }
    }

    @Test
    void aRequestThatLapsesIsSentAgain() throws Exception {
        try (Transport transport = ssh.connect(MINUTE, new SshSession.Timing(MINUTE, Duration.ofMillis(1)))) {
            transport.files().append(file, "once");
            assertThat(Path.of(file)).hasContent("once");
            assertThat(ssh.logins()).isEqualTo(1);
        }
    }

    /** The shell does its work, but its answer goes nowhere. */
    private void loseNextAnswer() {
        ProcessHandle shell = ssh.shells().get(ssh.shells().size() - 1);
        shell.parent().orElseThrow().children().forEach(relay -> {
            if (relay.info().commandLine().orElse("").contains("cat out.")) {
                StandInSsh.signal("STOP", relay);
                var unused = shell.onExit().thenRun(relay::destroyForcibly);
            }
        });
    }

    @Test
    void whatTookEffectWithoutAnAnswerCountsOnce() throws Exception {
        try (Transport transport = ssh.connect(MINUTE, QUICK)) {
            transport.files().append(file, "line;");
            loseNextAnswer();
            transport.files().append(file, "line;");
            assertThat(Path.of(file)).hasContent("line;line;");
            loseNextAnswer();
            assertThat(transport.files().create(file + "2", "mine")).isTrue();
            assertThat(ssh.logins()).isGreaterThanOrEqualTo(3);
        }
    }

    @Test
    void aLargeUploadGivesUp() throws Exception {
        Path large = Files.write(directory.resolve("large"), new byte[8 << 20]);
        try (Transport transport = ssh.connect(Duration.ZERO, QUICK)) {
            stall();
            assertThatThrownBy(() -> transport.files().upload(large, file))
                    .isInstanceOf(SchedulerUnavailableException.class)
                    .hasMessageContaining("no answer");
        }
    }

    private static void assertCanBeInterrupted(Runnable call, Runnable meanwhile) throws Exception {
        CompletableFuture<RuntimeException> failure = new CompletableFuture<>();
        Thread caller = new Thread(() -> {
            try {
                call.run();
            } catch (RuntimeException e) {
                failure.complete(e);
            }
        });
        caller.start();
        StandInSsh.until(() -> caller.getState().name().endsWith("WAITING"));
        meanwhile.run();
        caller.interrupt();
        assertThat(failure.get()).hasMessageContaining("Interrupted");
    }

    @Test
    void aLargeUploadAndTheCallsBehindItCanBeInterrupted() throws Exception {
        Path large = Files.write(directory.resolve("large"), new byte[8 << 20]);
        try (Transport transport = ssh.connect(MINUTE, SshSession.Timing.USUAL)) {
            stall();
            assertCanBeInterrupted(() -> transport.files().upload(large, file), () -> {});
            assertCanBeInterrupted(() -> transport.files().read(file), () -> {});
        }
    }

    @Test
    void aLoginThatHangsHoldsUpNeitherAnInterruptNorClosing() throws Exception {
        Transport transport = ssh.connect(MINUTE, SshSession.Timing.USUAL);
        ssh.replace("mktemp", "exec sleep 600");
        ssh.shells().forEach(ProcessHandle::destroyForcibly);
        Thread first = new Thread(() -> assertThatThrownBy(() -> transport.has("sh")));
        first.start();
        StandInSsh.until(() -> ssh.logins() == 2);
        assertCanBeInterrupted(() -> transport.has("sh"), transport::close);
        first.interrupt();
        first.join();
    }
}
