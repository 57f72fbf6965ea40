package io.github.jqsub.loadleveler;

import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;

/** A transport that answers commands from a list, in order. */
final class Replies implements Transport {
    final List<Command> commands = new ArrayList<>();
    private final Deque<Function<Command, CommandResult>> replies = new ArrayDeque<>();

    static Replies of(String stdout) {
        return new Replies().then(0, stdout, "");
    }

    static Replies failing(int code, String stderr) {
        return new Replies().then(code, "", stderr);
    }

    /** A negative code stands for a command that ran out of time. */
    Replies then(int code, String stdout, String stderr) {
        replies.add(command ->
                new CommandResult(command, code < 0 ? OptionalInt.empty() : OptionalInt.of(code), stdout, stderr));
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
        return replies.remove().apply(command);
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
        return "user10";
    }

    @Override
    public String directory() {
        return "/data/run";
    }

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }

    @Override
    public ClusterFiles files() {
        throw new AssertionError("The adapter touches no file");
    }
}
