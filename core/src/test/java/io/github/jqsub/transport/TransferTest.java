package io.github.jqsub.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The rules of a copy, which hold on one machine and both ways over SSH. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
class TransferTest {
    abstract static class Rules {
        @TempDir
        Path directory;

        abstract void copy(String source, String target);

        String sh(String text) {
            return Transport.local()
                    .run(Command.of("bash", "-ec", text).in(directory.toString()))
                    .checkedStdout()
                    .strip();
        }

        void noise(String name, int bytes) throws IOException {
            byte[] noise = new byte[bytes];
            new Random(1).nextBytes(noise);
            Files.write(directory.resolve(name), noise);
        }

        @AfterEach
        void noDraftIsLeft() throws Exception {
            StandInSsh.until(() -> sh("find . -name '*.part'").isEmpty());
        }

        @Test
        void aCopyOntoItselfChangesNothing() {
            sh(
                    "mkdir -p in/sub data; echo x >in/sub/f; echo y >data/g; ln -s ../data/g in/link; ln -s ../data in/folder");
            String listing = "find . -mindepth 1 ! -type d -printf '%p %y %i %m %T@\\n' | sort";
            String before = sh(listing);
            copy("in", "in");
            copy("in/link", "in/link");
            copy("data/g", "in/link");
            assertThat(sh(listing)).isEqualTo(before);
        }

        @Test
        void aReaderKeepsTheOldFileAndAnEqualOneStays() throws IOException {
            sh("echo old >target; echo newer >source");
            try (InputStream reader = Files.newInputStream(directory.resolve("target"))) {
                copy("source", "target");
                assertThat(reader).hasContent("old");
            }
            String inode = sh("ln target kept; stat -c %i target");
            copy("source", "target");
            assertThat(sh("cat target; stat -c %i target")).isEqualTo("newer\n" + inode);
        }

        @Test
        void aChangeThatKeepsSizeAndTimeIsCopied() {
            sh(
                    "mkdir a; for n in same $'back\\\\slash' $'new\\nline' changed tool; do echo one >\"a/$n\"; done; : >a/empty; cp -a a b;"
                            + "echo two >a/changed; touch -r b/changed a/changed; chmod +x a/tool; rm b/empty");
            copy("a", "b");
            assertThat(sh("diff -r a b; test -x b/tool; cat b/changed")).isEqualTo("two");
        }

        @Test
        void aRunningProgramCanBeReplaced() throws Exception {
            sh("cp /bin/sleep target; cp /bin/true source");
            Process running = new ProcessBuilder(directory.resolve("target").toString(), "600").start();
            try {
                copy("source", "target");
                assertThat(sh("cmp source target && ./target && echo ran")).isEqualTo("ran");
                assertThat(running.isAlive()).isTrue();
            } finally {
                running.destroy();
            }
        }

        @Test
        void aNewFileHasItsSourcesModeAndAReplacedOneItsOwn() {
            sh("mkdir a b; cd a; for f in secret open tool old program; do echo new >$f; done; chmod 600 secret;"
                    + "chmod 666 open old; chmod 700 tool program; cd ../b; echo old | tee old >program; chmod 640 *");
            copy("a", "b");
            assertThat(sh("cd b; stat -c %a secret open tool old program | xargs"))
                    .isEqualTo("600 " + sh("touch plain; stat -c %a plain") + " 700 640 750");
        }

        @Test
        void aLinkIsReplacedAndWhatItNamedIsNot() {
            sh("echo shared >data; ln -s data target; echo mine >source");
            copy("source", "target");
            assertThat(sh("cat data target")).isEqualTo("shared\nmine");
        }

        @Test
        void whatIsNoRegularFileIsNotReplaced() {
            sh("echo x >source; mkdir folder; mkfifo pipe");
            assertThatThrownBy(() -> copy("source", "folder")).hasMessageContaining("not a regular file");
            assertThatThrownBy(() -> copy("source", "pipe")).hasMessageContaining("not a regular file");
            assertThat(sh("stat -c %F folder pipe; ls -A folder")).isEqualTo("directory\nfifo");
        }

        @Test
        void namesArriveByteForByte() {
            sh(
                    "mkdir -p a/$'\\xff'; for n in $'\\xe9' $'\\xe8' $'\\xc3\\xa4' $'\\xc3\\xb6' $'\\xff/x' $'l\\nm\\n' %41 ..d -n"
                            + " $(printf %0255d 0); do echo \"$n\" >\"a/$n\"; done");
            copy("a", "b");
            assertThat(sh("diff -r a b; find b -type f -printf x; rm -r a b")).isEqualTo("x".repeat(10));
        }

        @Test
        void filesOfAnySizeArrive() throws IOException {
            sh("mkdir a");
            for (int size : new int[] {0, 1, SshFiles.PIECE, SshFiles.PIECE + 1, 2 * SshFiles.PIECE}) {
                noise("a/" + size, size);
            }
            copy("a", "deep/b");
            assertThat(sh("diff -r a deep/b; ls deep/b | wc -l")).isEqualTo("5");
        }

        @Test
        void anInterruptLeavesTheOldFile() throws Exception {
            sh("truncate -s 20G source; echo old >target");
            CompletableFuture<RuntimeException> failure = new CompletableFuture<>();
            Thread copier = new Thread(() -> {
                try {
                    copy("source", "target");
                } catch (RuntimeException e) {
                    failure.complete(e);
                }
            });
            copier.start();
            StandInSsh.until(() -> !sh("find . -name '*.part' -size +0").isEmpty());
            copier.interrupt();
            assertThat(failure.get()).isInstanceOf(SchedulerException.class).hasMessageContaining("Interrupted");
            assertThat(directory.resolve("target")).hasContent("old");
        }
    }

    @Nested
    class OnOneMachine extends Rules {
        private final ClusterFiles files = Transport.local().files();

        @Override
        void copy(String source, String target) {
            files.upload(directory.resolve(source), directory + "/" + target);
        }

        @Test
        void aPipeIsNotRead() {
            sh("mkdir a; mkfifo a/pipe");
            assertThatThrownBy(() -> copy("a", "b")).hasMessageContaining("a/pipe is no regular file");
        }

        @Test
        void aNameThatHasLostBytesIsRefused() {
            sh("echo x >source");
            assertThatThrownBy(() -> copy("source", "caf\uFFFD")).hasMessageContaining("caf\uFFFD holds bytes");
        }
    }

    abstract static class OverSsh extends Rules {
        @TempDir
        Path home;

        StandInSsh ssh;
        Transport transport;

        @BeforeEach
        void open() throws IOException {
            ssh = new StandInSsh(home);
            transport = ssh.connect(Duration.ofMinutes(1), SshSession.Timing.USUAL);
        }

        @AfterEach
        @Override
        void noDraftIsLeft() throws Exception {
            super.noDraftIsLeft();
            transport.close();
            ssh.close();
        }

        /** Has a program's second run break the link, and then do this. */
        void cutAtSecond(String program, String then) throws IOException {
            ssh.replace(
                    program,
                    "echo >>$TMPDIR/runs; [ $(wc -l <$TMPDIR/runs) != 2 ] || { " + then + "; }; exec " + program
                            + " \"$@\"");
            transport.close();
            transport = ssh.connect(Duration.ofMinutes(1), SshSession.Timing.USUAL);
        }

        @Test
        void unchangedFilesDoNotTravel() throws IOException {
            sh(
                    "mkdir -p a/sub; for n in {1..250} $'back\\\\slash' $'new\\nline'; do echo \"$n\" >\"a/sub/$n\"; done; cp -r a b");
            ssh.replace("base64", "exit 1");
            ssh.replace("tail", "exit 1");
            transport.close();
            transport = ssh.connect(Duration.ofMinutes(1), SshSession.Timing.USUAL);
            copy("a", "b");
            sh("echo 8 >a/sub/7");
            assertThatThrownBy(() -> copy("a", "b")).hasMessageContaining("sub/7");
        }

        @Test
        void aHostThatCannotMakeChecksumsStillCopies() throws IOException {
            sh("echo new >source; echo old >target");
            ssh.replace("sha256sum", "echo broken; exit 1");
            copy("source", "target");
            assertThat(directory.resolve("target")).hasContent("new");
        }

        void assertAShortCopyFails() {
            sh("echo newer >source; echo old >target");
            assertThatThrownBy(() -> copy("source", "target")).hasMessageMatching(".*only 2 of \\w+ 6 bytes.*");
            assertThat(directory.resolve("target")).hasContent("old");
        }

        void assertALargeFileArrives() throws IOException {
            noise("source", 2 * SshFiles.PIECE + 5);
            copy("source", "target");
            assertThat(Files.mismatch(directory.resolve("source"), directory.resolve("target")))
                    .isEqualTo(-1);
            assertThat(ssh.logins()).isEqualTo(3);
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Up extends OverSsh {
        @Override
        void copy(String source, String target) {
            transport.files().upload(directory.resolve(source), directory + "/" + target);
        }

        @Test
        void aHugeFileIsComparedToItsLastByte() throws IOException {
            sh("truncate -s " + SshComparison.SPAN + " a b c; echo x | tee -a a >>b; echo y >>c");
            ssh.replace("base64", "exit 1");
            copy("a", "b");
            assertThatThrownBy(() -> copy("a", "c")).hasMessageContaining("cannot be written");
        }

        @Test
        void aLargeFileGoesOnWhereAStalledShellLeftIt() throws IOException {
            cutAtSecond("base64", "base64 -d | head -c 1000; " + StandInSsh.CUT + "; exec sleep 600");
            assertALargeFileArrives();
            assertThat(Files.readAllLines(home.resolve("runs"))).hasSize(3);
        }

        @Test
        void aLargeFileStartsAgainIfItsDraftHasGone() throws IOException {
            cutAtSecond("base64", "rm " + directory + "/.*.part; " + StandInSsh.CUT + "; exec sleep 600");
            assertALargeFileArrives();
        }

        @Test
        void aShortCopyDoesNotReplaceTheOldFile() throws IOException {
            ssh.replace("base64", "base64 -d | head -c 2");
            assertAShortCopyFails();
        }
    }

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class Down extends OverSsh {
        @Override
        void copy(String source, String target) {
            transport.files().download(directory + "/" + source, directory.resolve(target));
        }

        @Test
        void aLargeFileGoesOnAfterABrokenLink() throws IOException {
            cutAtSecond("head", StandInSsh.CUT + "; exec sleep 600");
            assertALargeFileArrives();
        }

        @Test
        void aShortCopyDoesNotReplaceTheOldFile() throws IOException {
            ssh.replace("head", "head -c 2");
            assertAShortCopyFails();
        }
    }
}
