package io.github.jqsub.sge;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.MissingCommandException;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;

/** A transport that gives set answers. The latest one whose text the command line contains is given. */
final class Answers implements Transport {
    final List<Command> commands = new ArrayList<>();
    private final Deque<Map.Entry<String, Function<Command, CommandResult>>> answers = new ArrayDeque<>();

    static String recorded(String name) {
        try {
            return Resources.toString(Resources.getResource(Answers.class, name), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Answers cluster() {
        return new Answers()
                .to("qconf -sc", recorded("qconf-queues.txt"))
                .to("qconf -sp", recorded("qconf-pe.txt"))
                .to("qstat -xml -f", recorded("qstat-f.xml"));
    }

    static String listing(String rows) {
        return "<?xml version='1.0'?>\n<job_info><queue_info/><job_info>\n" + rows + "</job_info></job_info>\n";
    }

    static String row(int job, String state, String more) {
        return "<job_list><JB_job_number>" + job + "</JB_job_number><state>" + state + "</state>" + more
                + "</job_list>\n";
    }

    Answers to(String text, String stdout) {
        return to(text, 0, stdout, "");
    }

    /** A negative code stands for a command that ran out of time. */
    Answers to(String text, int code, String stdout, String stderr) {
        OptionalInt exit = code < 0 ? OptionalInt.empty() : OptionalInt.of(code);
        answers.push(Map.entry(text, command -> new CommandResult(command, exit, stdout, stderr)));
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
        String line = String.join(" ", command.words());
        return answers.stream()
                .filter(answer -> line.contains(answer.getKey()))
                .findFirst()
                .orElseThrow(() -> new MissingCommandException(command.words().get(0), "the test"))
                .getValue()
                .apply(command);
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
        return "tester";
    }

    @Override
    public String directory() {
        return "/home/tester";
    }

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }

    @Override
    public ClusterFiles files() {
        throw new UnsupportedOperationException();
    }
}
