package io.github.jqsub.pbs;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A transport that gives prepared answers in order, and notes the commands. */
final class Replay implements Transport {
    private static final Pattern RECORDING =
            Pattern.compile("(?s).*?\\[exit (\\d+)]\n\\[stdout]\n(.*)\\[stderr]\n(.*)");

    final List<Command> commands = Collections.synchronizedList(new ArrayList<>());
    private final Deque<Function<Command, CommandResult>> answers = new ArrayDeque<>();
    private String user = "pbsuser";

    /** Takes the names of recordings, such as {@code torque/version}. */
    static Replay of(String... recordings) {
        Replay replay = new Replay();
        for (String recording : recordings) {
            replay.then(recording);
        }
        return replay;
    }

    static Replay printing(String stdout) {
        return new Replay().then(0, stdout, "");
    }

    static String stdout(String recording) {
        return parts(recording).group(2);
    }

    private static Matcher parts(String recording) {
        try {
            Matcher parts =
                    RECORDING.matcher(Files.readString(Path.of("src/test/resources/recordings", recording + ".txt")));
            checkState(parts.matches(), recording);
            return parts;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Replay then(String recording) {
        Matcher parts = parts(recording);
        return then(Integer.parseInt(parts.group(1)), parts.group(2), parts.group(3));
    }

    Replay then(int exitCode, String stdout, String stderr) {
        answers.add(command -> new CommandResult(command, OptionalInt.of(exitCode), stdout, stderr));
        return this;
    }

    Replay thenTimesOut(String stdout, String stderr) {
        answers.add(command -> new CommandResult(command, OptionalInt.empty(), stdout, stderr));
        return this;
    }

    Replay as(String user) {
        this.user = user;
        return this;
    }

    List<String> lines() {
        return commands.stream()
                .map(command -> String.join(" ", command.words()))
                .toList();
    }

    @Override
    public CommandResult run(Command command) {
        commands.add(command);
        return requireNonNull(answers.poll(), () -> "No answer for " + command).apply(command);
    }

    @Override
    public boolean has(String program) {
        return true;
    }

    @Override
    public Map<String, String> environment() {
        return Map.of();
    }

    @Override
    public String user() {
        return user;
    }

    @Override
    public String directory() {
        return "/home/" + user;
    }

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }

    @Override
    public ClusterFiles files() {
        return Transport.local().files();
    }
}
