package io.github.jqsub.transport;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.nullToEmpty;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.shell.ShellText;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** How the system's {@code ssh} is started, so that it says why a login failed and sends no password that nobody typed. */
final class SshClient {
    private static final Pattern DESTINATION = Pattern.compile("([\\w.][\\w.@\\\\-]*@)?[\\w:][\\w.:%-]*");
    private static final String ASKPASS = "#!/bin/sh\n" + ShellText.read("ssh-askpass.sh");
    private static final List<String> BATCH = List.of("-o", "BatchMode=yes");

    /** The first value of an option counts, so the caller's own options override these, and these a configuration file. */
    private static final List<String> OPTIONS = List.of(
            "-T",
            "-x",
            "-o",
            "RemoteCommand=none",
            "-o",
            "ClearAllForwardings=yes",
            "-o",
            "ConnectTimeout=30",
            "-o",
            "ServerAliveInterval=15",
            "-o",
            "LogLevel=INFO");

    final String host;

    private final List<String> ssh;

    SshClient(List<String> ssh, String destination) {
        checkArgument(
                DESTINATION.matcher(destination).matches(),
                "An SSH destination must look like host or user@host, got \"%s\"",
                destination);
        this.ssh = List.copyOf(ssh);
        host = destination;
    }

    /** Returns the words that have the login shell run a line on this program's terminal. */
    List<String> onTerminal(String line) {
        List<String> words = new ArrayList<>(ssh);
        words.addAll(List.of("-o", "RemoteCommand=none"));
        words.addAll(hasTerminal() || usersAskpass().isPresent() ? List.of() : BATCH);
        words.addAll(List.of("-t", "--", host, line));
        return words;
    }

    /** Starts a login to a POSIX shell, and hands its process to a function that returns once it has got in or failed. */
    <T> T logIn(Function<Process, T> greeting) {
        // Only jqsub reads what this ssh says, and it must hear of a refusal.
        List<String> words = new ArrayList<>();
        ssh.stream()
                .filter(word -> !word.equals("-q"))
                .forEach(word -> words.add(word.replaceFirst("(?i)^((?:-o)?LogLevel[= ]+)QUIET$", "$1INFO")));
        words.addAll(OPTIONS);
        ProcessBuilder builder = new ProcessBuilder(words);
        Optional<Path> askpass = Optional.empty();
        if (!hasTerminal()) {
            // BatchMode is only the last resort: it does not reach jump hosts, and rules out logins that ask nothing,
            // such as one that is confirmed on a phone.
            askpass = writeAskpass();
            askpass.ifPresent(file -> use(file, builder.environment()));
            words.addAll(askpass.isPresent() || usersAskpass().isPresent() ? List.of() : BATCH);
        }
        words.addAll(List.of("--", host, "exec /bin/sh"));
        try {
            return greeting.apply(builder.command(words).start());
        } catch (IOException e) {
            throw new SchedulerException("Cannot start " + ssh.get(0) + ": " + e.getMessage(), e);
        } finally {
            askpass.ifPresent(file -> file.toFile().delete());
        }
    }

    /** ssh asks on the controlling terminal, wherever this program's streams go. */
    private static boolean hasTerminal() {
        try {
            new FileInputStream("/dev/tty").close();
            return true;
        } catch (IOException none) {
            return false;
        }
    }

    /** Returns the program, if any, with which ssh would ask in a window. */
    private static Optional<String> usersAskpass() {
        String wish = nullToEmpty(System.getenv("SSH_ASKPASS_REQUIRE"));
        boolean hasDisplay =
                !(nullToEmpty(System.getenv("DISPLAY")) + nullToEmpty(System.getenv("WAYLAND_DISPLAY"))).isEmpty();
        return Optional.of(System.getenv().getOrDefault("SSH_ASKPASS", "ssh-askpass"))
                .filter(program -> wish.equals("force") || (hasDisplay && !wish.equals("never")))
                .filter(program -> Transport.local().has(program));
    }

    /** Returns nothing if the temporary directory is full or forbids programs. */
    private static Optional<Path> writeAskpass() {
        try {
            Path file = Files.createTempFile(
                    "jqsub", ".sh", PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            boolean works = false;
            try {
                works = Files.isExecutable(Files.writeString(file, ASKPASS));
                return works ? Optional.of(file) : Optional.empty();
            } finally {
                if (!works) {
                    Files.delete(file);
                }
            }
        } catch (IOException | UnsupportedOperationException e) {
            return Optional.empty();
        }
    }

    /** Every version of ssh turns to the program if a display is named. Forcing it would defeat a wrapper that brings a terminal. */
    private static void use(Path askpass, Map<String, String> variables) {
        variables.put("JQSUB_ASKPASS", usersAskpass().orElse(""));
        variables.put("SSH_ASKPASS", askpass.toString());
        variables.remove("SSH_ASKPASS_REQUIRE");
        if (nullToEmpty(variables.get("DISPLAY")).isEmpty()) {
            variables.put("DISPLAY", "none");
        }
    }
}
