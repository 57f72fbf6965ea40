package io.github.jqsub.transport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** Stands for {@code ssh}. As on a real host, the far shell is a process of its own that keeps what it was sent. */
final class StandInSsh implements AutoCloseable {
    private static final String SCRIPT = """
            cd "${0%/*}" && mkfifo in.$$ out.$$ || exit
            export SHELL=/bin/true PATH="$PWD/bin:$PATH" TMPDIR="$PWD" LOGIN=$$
            sh -c 'echo $$ >>shells; exec /bin/sh' <in.$$ 1<>out.$$ &
            exec 3<&0
            cat <&3 >in.$$ & requests=$!
            cat out.$$ & replies=$!
            echo $$ >>logins
            trap 'kill $requests $replies' EXIT
            trap exit TERM
            wait $replies
            """;

    private final Path home;

    StandInSsh(Path home) throws IOException {
        this.home = home;
        Files.createDirectories(home.resolve("bin"));
        Files.writeString(home.resolve("ssh"), SCRIPT);
    }

    Transport connect(Duration patience, SshSession.Timing timing) {
        return new SshTransport(new SshClient(List.of("sh", home.resolve("ssh").toString()), "far"), patience, timing);
    }

    /** Puts a shell script in place of one of the host's programs. It finds the real one on its path. */
    void replace(String program, String text) throws IOException {
        Files.writeString(home.resolve("bin").resolve(program), "#!/bin/sh\nPATH=${PATH#*:}\n" + text + "\n")
                .toFile()
                .setExecutable(true);
    }

    /** Shell text for such a script, which breaks the link. */
    static final String CUT = "kill $LOGIN";

    List<ProcessHandle> shells() {
        try {
            return Files.readAllLines(home.resolve("shells")).stream()
                    .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int logins() throws IOException {
        return Files.readAllLines(home.resolve("logins")).size();
    }

    static void signal(String name, ProcessHandle process) {
        Transport.local().run(Command.of("sh", "-c", "kill -" + name + " " + process.pid()));
    }

    /** A process that nobody has reaped yet has no command. */
    static void awaitEnd(ProcessHandle process) throws Exception {
        until(() -> !process.isAlive() || process.info().command().isEmpty());
    }

    static void until(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(10);
        }
    }

    @Override
    public void close() {
        for (ProcessHandle shell : shells()) {
            List<ProcessHandle> children = shell.descendants().toList();
            shell.destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
