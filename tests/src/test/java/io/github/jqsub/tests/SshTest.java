package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The SSH transport, through a stand-in for {@code ssh} and through the real one. */
@Timeout(180)
class SshTest {
    private static final String AWKWARD = "a 'b' \"$c\" `d` \\ é!\r\n#e\n";

    abstract static class Checks {
        @TempDir
        Path local;

        Transport transport;
        ClusterFiles files;
        String remote;

        /** Returns the shell line that stands for {@code ssh "$@"}. */
        abstract String login() throws IOException;

        Transport connect(Duration patience) throws IOException {
            Path ssh = Files.writeString(
                    local.resolve("ssh"),
                    "cd " + Shell.quote(local.toString())
                            + "\necho $$ >>logins\n[ ! -e down ] || { cat down >&2; exit 255; }\n" + login());
            return Transport.ssh(List.of("sh", ssh.toString()), "testbed", patience);
        }

        @BeforeEach
        void open() throws IOException {
            transport = connect(Duration.ofMinutes(1));
            files = transport.files();
            remote = transport.run(Command.of("mktemp", "-d")).checkedStdout().strip() + "/a 'b' $c";
            files.makeDirectories(List.of(remote), true);
        }

        @AfterEach
        void close() throws IOException {
            Files.deleteIfExists(local.resolve("down"));
            files.delete(List.of(remote.substring(0, remote.lastIndexOf('/'))));
            transport.close();
        }

        List<String> logins() throws IOException {
            return Files.readAllLines(local.resolve("logins"));
        }

        void cutLink() throws IOException {
            List<String> logins = logins();
            ProcessHandle.of(Long.parseLong(logins.get(logins.size() - 1))).ifPresent(ProcessHandle::destroyForcibly);
        }

        @Test
        void commandsGetTheirTextAndShareOneLogin() throws IOException {
            Command command = Command.of("sh", "-c", "printf %s \"$0$V${HOME-}\"; cat; pwd >&2; exit 3", AWKWARD)
                    .withVariable("V", AWKWARD)
                    .withInput(AWKWARD)
                    .in(remote)
                    .hiding("HOME"::equals);
            assertThat(IntStream.range(0, 20)
                            .parallel()
                            .mapToObj(i -> transport.run(command))
                            .toList())
                    .containsOnly(new CommandResult(command, OptionalInt.of(3), AWKWARD.repeat(3), remote + "\n"));
            assertThatThrownBy(() -> transport.run(Command.of("no-such-qsub")))
                    .isInstanceOf(MissingCommandException.class)
                    .hasMessageContaining("testbed");
            assertThat(logins()).hasSize(1);
        }

        @Test
        void aHungCommandBlocksNoFileAndIsKilled() {
            CompletableFuture<CommandResult> hung = CompletableFuture.supplyAsync(
                    () -> transport.run(Command.of("sh", "-c", "echo $$ >pid; exec sleep 600")
                            .in(remote)
                            .withTimeout(Duration.ofSeconds(8))));
            OnEachBackEnd.until(() -> files.read(remote + "/pid").isPresent());
            assertThat(hung.join().wasCutShort()).isTrue();
            OnEachBackEnd.until(() -> !transport
                    .run(Command.of("sh", "-c", "kill -0 $(cat pid)").in(remote))
                    .succeeded());
        }

        @Test
        void filesBehaveAsLocalOnes() {
            String file = remote + "/f\n1";
            String missing = remote + "/no/such";
            assertThat(files.create(file, AWKWARD)).isTrue();
            assertThat(files.create(file, "other")).isFalse();
            files.append(file, "\0end");
            files.write(Map.of(remote + "/.empty", "", remote + "/g", "g"));
            files.sync(file);
            assertThat(files.link(file, remote + "/link")).isTrue();
            assertThat(files.link(remote + "/g", remote + "/link")).isFalse();
            assertThat(files.list(remote)).containsExactlyInAnyOrder("f\n1", ".empty", "g", "link");
            assertThat(files.list(missing)).isEmpty();
            assertThat(files.read(List.of(file, missing, remote + "/.empty")))
                    .containsExactly(Optional.of(AWKWARD + "\0end"), Optional.empty(), Optional.of(""));
            assertThat(files.tails(List.of(file, missing), 3)).containsExactly("end", "");
            assertThat(files.sizes(List.of(remote + "/g", missing, remote, remote + "/.empty")))
                    .containsExactly(1L, -1L, -1L, 0L);
            assertThat(files.open(file, 2, 3)).hasContent("'b'");
            assertThat(files.open(missing, 0)).isEmpty();
            assertThat(files.read(Collections.nCopies(450, remote + "/g")))
                    .hasSize(450)
                    .containsOnly(Optional.of("g"));
            assertThatThrownBy(() -> files.write(missing, "x"))
                    .isInstanceOf(SchedulerException.class)
                    .hasMessageContaining("no/such");
            assertThat(files.read(remote + "/g")).contains("g");
        }

        @Test
        void aFolderGoesThereAndBack() throws IOException {
            byte[] noise = new byte[7 << 20];
            new Random(1).nextBytes(noise);
            Files.createDirectories(local.resolve("in/empty"));
            Files.write(local.resolve("in/noise"), noise);
            Files.writeString(local.resolve("in/a 'b'"), "").toFile().setExecutable(true);
            files.upload(local.resolve("in"), remote + "/deep/copy");
            files.download(remote + "/deep/copy", local.resolve("out"));
            assertThat(Arrays.equals(Files.readAllBytes(local.resolve("out/noise")), noise))
                    .isTrue();
            assertThat(local.resolve("out/a 'b'")).isEmptyFile().isExecutable();
            assertThat(local.resolve("out/empty")).isEmptyDirectory();
            assertThatThrownBy(() -> files.download(remote + "/none", local.resolve("x")))
                    .hasMessageContaining("none");
        }

        @Test
        void aCutLinkLeavesACommandInDoubtAndIsMadeAgain() throws Exception {
            CompletableFuture<CommandResult> running = CompletableFuture.supplyAsync(() -> transport.run(
                    Command.of("sh", "-c", "echo once >>ran; sleep 30").in(remote)));
            OnEachBackEnd.until(() ->
                    files.read(remote + "/ran").filter(text -> !text.isEmpty()).isPresent());
            Files.writeString(local.resolve("down"), "Connection refused");
            cutLink();
            assertThat(running.join().exitCode()).isEmpty();
            CompletableFuture<Optional<String>> read = CompletableFuture.supplyAsync(() -> files.read(remote + "/ran"));
            while (logins().size() < 3) {
                Thread.sleep(20);
            }
            Files.delete(local.resolve("down"));
            assertThat(read.join()).contains("once\n");
        }

        @Test
        void aRefusedLoginIsNotRepeated() throws IOException {
            try (Transport second = connect(Duration.ofMinutes(1))) {
                Files.writeString(local.resolve("down"), "me@host: Permission denied (publickey).");
                cutLink();
                for (int i = 0; i < 3; i++) {
                    assertThatThrownBy(() -> second.has("sh"))
                            .isInstanceOf(SchedulerUnavailableException.class)
                            .hasMessageContaining("Permission denied");
                }
            }
            assertThat(logins()).hasSize(3);
            assertThatThrownBy(() -> connect(Duration.ofMinutes(1))).hasMessageContaining("Cannot log in to testbed");
        }

        @Test
        void filesCanBeReadAfterClosing() {
            files.write(remote + "/out", "kept");
            transport.close();
            assertThat(files.open(remote + "/out", 0)).hasContent("kept");
        }
    }

    /** A login whose banner and profile chatter, and whose scheduler is on the path of a login shell only. */
    abstract static class Chatty extends Checks {
        abstract String shell();

        @Override
        String login() throws IOException {
            Files.createDirectories(local.resolve("bin"));
            Files.writeString(local.resolve("bin/site-qsub"), "#!/bin/sh\nprintf %s \"$SITE$1\"")
                    .toFile()
                    .setExecutable(true);
            Files.writeString(
                    local.resolve(".profile"),
                    "echo 'job 7 of 100'; echo quota >&2; export SITE=here PATH=\"$HOME/bin:$PATH\"\n");
            Files.writeString(local.resolve(".cshrc"), "echo -n welcome\n");
            Files.writeString(
                    local.resolve(".login"), "echo news; setenv SITE here; setenv PATH \"$HOME/bin:$PATH\"\n");
            return "printf 'Authorized use only'; echo banner >&2; for last; do :; done\nexport HOME=\"$PWD\" SHELL=$(command -v "
                    + shell() + ")\nexec $SHELL -c \"$last\"\n";
        }

        @Test
        void commandsOfALoginShellAreFound() {
            assertThat(transport.run(Command.of("site-qsub", AWKWARD)).stdout()).isEqualTo("here" + AWKWARD);
            assertThat(transport.directory()).isEqualTo(local.toString());
            assertThat(transport.environment()).containsEntry("SITE", "here");
            assertThat(Transport.local()
                            .run(Command.of(transport.onTerminal(List.of("site-qsub", "a 'b' $c !d"))))
                            .stdout())
                    .endsWith("a 'b' $c !d");
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class StandInWithBash extends Chatty {
        @Override
        String shell() {
            return "bash";
        }
    }

    @Nested
    @OnRealScheduler("tcsh")
    class StandInWithTcsh extends Chatty {
        @Override
        String shell() {
            return "tcsh";
        }
    }

    @Nested
    @OnRealScheduler("ssh")
    class Real extends Checks {
        @Override
        String login() {
            return "exec ssh -F " + Shell.quote(OnEachBackEnd.SSH_CONFIG) + " \"$@\"\n";
        }

        @Test
        void aFileThatCannotBeReachedIsNotReportedAbsent() {
            files.write(remote + "/record", "x");
            transport.run(Command.of("chmod", "0", remote));
            assertThatThrownBy(() -> files.read(remote + "/record")).hasMessageContaining("Permission denied");
            assertThatThrownBy(() -> files.list(remote)).hasMessageContaining("Permission denied");
            transport.run(Command.of("chmod", "700", remote));
        }
    }
}
