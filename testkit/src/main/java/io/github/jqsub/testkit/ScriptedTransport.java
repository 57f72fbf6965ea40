package io.github.jqsub.testkit;

import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Transport;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A transport for the tests of an adapter: it gives prepared answers, and notes the commands. A command without an answer
 * throws {@link AssertionError}. Its zone is UTC and its files are this machine's.
 */
public final class ScriptedTransport implements Transport {
    /** In place of an exit code: the command runs out of time. */
    public static final int TIMES_OUT = -1;

    private record Answer(int exitCode, String stdout, String stderr) {}

    private final List<Command> commands = new ArrayList<>();
    private final Deque<Answer> inTurn = new ArrayDeque<>();
    private final Deque<Map.Entry<String, Answer>> standing = new ArrayDeque<>();
    private final Map<String, String> environment = new HashMap<>();
    private final Set<String> missing = new HashSet<>();
    private String user = "tester";

    /** Makes one without answers, for the user {@code tester}. */
    public ScriptedTransport() {}

    /** Returns one whose commands succeed and print these texts in turn. */
    public static ScriptedTransport printing(String... outputs) {
        ScriptedTransport transport = new ScriptedTransport();
        Arrays.stream(outputs).forEach(stdout -> transport.then(0, stdout, ""));
        return transport;
    }

    /** Returns one whose first command fails. */
    public static ScriptedTransport failing(int exitCode, String stderr) {
        return new ScriptedTransport().then(exitCode, "", stderr);
    }

    /** Adds an answer that is given once, in its turn. */
    public synchronized ScriptedTransport then(int exitCode, String stdout, String stderr) {
        inTurn.add(new Answer(exitCode, stdout, stderr));
        return this;
    }

    /** Adds the answers that another has yet to give in turn. */
    public synchronized ScriptedTransport then(ScriptedTransport other) {
        inTurn.addAll(other.inTurn);
        return this;
    }

    /** Answers every command whose line holds this text, out of turn. Of two that match, the later counts. */
    public synchronized ScriptedTransport when(String text, int exitCode, String stdout, String stderr) {
        standing.push(Map.entry(text, new Answer(exitCode, stdout, stderr)));
        return this;
    }

    /** As {@link #when(String, int, String, String)}, for a command that succeeds. */
    public ScriptedTransport when(String text, String stdout) {
        return when(text, 0, stdout, "");
    }

    /** Sets the user. */
    public synchronized ScriptedTransport as(String user) {
        this.user = user;
        return this;
    }

    /** Sets a variable. */
    public synchronized ScriptedTransport withVariable(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Takes a program off the path. */
    public synchronized ScriptedTransport without(String program) {
        missing.add(program);
        return this;
    }

    /** Returns the commands so far. */
    public synchronized List<Command> commands() {
        return List.copyOf(commands);
    }

    /** Returns the commands so far, each as its words with blanks between. */
    public List<String> lines() {
        return commands().stream().map(ScriptedTransport::line).toList();
    }

    private static String line(Command command) {
        return String.join(" ", command.words());
    }

    @Override
    public synchronized CommandResult run(Command command) {
        commands.add(command);
        if (!has(command.words().get(0))) {
            throw new MissingCommandException(command.words().get(0), "the scripted transport");
        }
        Answer answer = standing.stream()
                .filter(rule -> line(command).contains(rule.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .or(() -> Optional.ofNullable(inTurn.poll()))
                .orElseThrow(() -> new AssertionError("There is no answer for " + line(command)));
        return new CommandResult(
                command,
                answer.exitCode == TIMES_OUT ? OptionalInt.empty() : OptionalInt.of(answer.exitCode),
                answer.stdout,
                answer.stderr);
    }

    @Override
    public synchronized boolean has(String program) {
        return !missing.contains(program);
    }

    @Override
    public synchronized Map<String, String> environment() {
        return Map.copyOf(environment);
    }

    @Override
    public synchronized String user() {
        return user;
    }

    @Override
    public String directory() {
        return "/home/" + user();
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
