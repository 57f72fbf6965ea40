package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Logins to an sshd of the test's own, which also offers passwords. The drivers have a terminal only where a test says so. */
@Timeout(120)
@OnRealScheduler("ssh")
class SshLoginTest {
    @TempDir
    Path directory;

    private Process sshd;
    private int port;

    /** Logs in. If told to, it then loses its key and its link, and goes on asking. */
    public static final class Driver {
        public static void main(String[] arguments) throws IOException {
            List<String> ssh = List.of(arguments).subList(1, arguments.length);
            try (Transport far = Transport.ssh(ssh, "far", Duration.ofMinutes(1))) {
                System.out.println("in");
                if (arguments[0].equals("expire")) {
                    Files.writeString(Path.of("keys"), "");
                    ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
                    for (int i = 0; i < 3; i++) {
                        try {
                            far.has("sh");
                        } catch (SchedulerException e) {
                            System.out.println(e.getMessage());
                        }
                    }
                } else {
                    System.out.print(Transport.local()
                            .run(Command.of(far.onTerminal(List.of("echo", "interactive"))))
                            .words());
                }
            } catch (SchedulerException e) {
                System.out.println(e.getMessage());
            }
        }

        private Driver() {}
    }

    @BeforeEach
    void startServer() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String setUp = "for key in host user; do ssh-keygen -qt ed25519 -N '' -f $key; done; cp user.pub keys;"
                + "echo own $(cat host.pub) >known; chmod 755 .; chmod 644 keys; true >log";
        Transport.local()
                .run(Command.of("sh", "-ec", setUp).in(directory.toString()))
                .checkedStdout();
        Path config = Files.writeString(
                directory.resolve("sshd"), """
                ListenAddress 127.0.0.1:PORT
                PidFile none
                HostKey HERE/host
                AuthorizedKeysFile HERE/keys
                AllowUsers tester
                StrictModes no
                UsePAM no
                PasswordAuthentication yes
                LogLevel VERBOSE
                """.replace("PORT", "" + port).replace("HERE", directory.toString()));
        sshd = new ProcessBuilder("/usr/sbin/sshd", "-D", "-f", config.toString(), "-E", directory + "/log").start();
        OnEachBackEnd.until(() -> logged("Server listening") == 1);
    }

    @AfterEach
    void stopServer() {
        sshd.destroy();
    }

    private long logged(String words) {
        try {
            return Files.readAllLines(directory.resolve("log")).stream()
                    .filter(line -> line.contains(words))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<String> driver(String mode, String config, String... options) throws IOException {
        Files.writeString(directory.resolve("config"), "Host far\n" + config + "\n" + """
                Host *
                HostName 127.0.0.1
                User tester
                IdentityFile user
                IdentitiesOnly yes
                HostKeyAlias own
                UserKnownHostsFile known
                Port\s""" + port);
        List<String> words = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Driver.class.getName()));
        words.addAll(List.of(mode, "ssh", "-F", "config"));
        words.addAll(List.of(options));
        return words;
    }

    private String withoutTerminal(List<String> words, String... variables) {
        return Transport.local()
                .run(Command.of("setsid", "-w", "env")
                        .withArguments(variables)
                        .withArguments(words)
                        .hiding(name -> name.contains("DISPLAY") || name.startsWith("SSH_"))
                        .in(directory.toString()))
                .checkedStdout();
    }

    private void revokeKey() throws IOException {
        Files.writeString(directory.resolve("keys"), "");
    }

    private void assertNoPasswordWasSent() {
        assertThat(logged("Failed password") + logged("Failed none")).isZero();
    }

    @Test
    void aKeyThatExpiresCostsOneLoginAndNoPassword() throws IOException {
        assertThat(withoutTerminal(driver("expire", "LogLevel QUIET")).lines())
                .hasSize(4)
                .filteredOn(line -> line.contains("Permission denied: there is no terminal"))
                .hasSize(3);
        assertThat(logged("Connection from")).isEqualTo(2);
        assertNoPasswordWasSent();
    }

    @Test
    void aQuietClientStillTellsOfARefusal() throws IOException {
        assertThat(withoutTerminal(driver("expire", "LogLevel QUIET\nPasswordAuthentication no", "-q")))
                .contains("Permission denied (publickey");
        assertThat(logged("Connection from")).isEqualTo(2);
    }

    @Test
    void aJumpHostGetsNoPasswordEither() throws IOException {
        revokeKey();
        assertThat(withoutTerminal(driver("once", "ProxyJump gate"))).contains("there is no terminal");
        assertNoPasswordWasSent();
    }

    @Test
    void theUsersOwnAskpassIsAskedAndItsFailureSendsNothing() throws IOException {
        revokeKey();
        withoutTerminal(driver("once", ""), "DISPLAY=gone", "SSH_ASKPASS=/bin/false");
        assertNoPasswordWasSent();
        withoutTerminal(driver("once", "NumberOfPasswordPrompts 1"), "DISPLAY=there", "SSH_ASKPASS=/bin/echo");
        OnEachBackEnd.until(() -> logged("Failed password") == 1);
    }

    @Test
    void onATerminalTheUserIsAsked() throws Exception {
        revokeKey();
        Path screen = directory.resolve("screen");
        Process terminal = new ProcessBuilder(
                        "script", "-qec", Shell.join(driver("once", "NumberOfPasswordPrompts 1")), "/dev/null")
                .directory(directory.toFile())
                .redirectOutput(screen.toFile())
                .start();
        while (!Files.readString(screen).contains("password:")) {
            Thread.sleep(20);
        }
        terminal.getOutputStream().write("typed\n".getBytes(UTF_8));
        terminal.getOutputStream().flush();
        terminal.waitFor();
        OnEachBackEnd.until(() -> logged("Failed password") == 1);
    }

    @Test
    void aRemoteCommandOfTheUsersStandsAside() throws IOException {
        assertThat(withoutTerminal(driver("once", "RemoteCommand cd /tmp; exec bash -l\nRequestTTY force")))
                .startsWith("in\n")
                .endsWith("interactive");
    }
}
