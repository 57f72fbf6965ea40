package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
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
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** A transport that gives prepared answers in order, and keeps the commands that it was asked to run. */
final class Answers implements Transport {
    final List<Command> commands = new ArrayList<>();
    final Map<String, String> environment = new HashMap<>();
    final Set<String> missing = new HashSet<>();
    private final Deque<Function<Command, CommandResult>> answers = new ArrayDeque<>();

    static Answers printing(String... outputs) {
        Answers answers = new Answers();
        Arrays.stream(outputs).forEach(stdout -> answers.then(0, stdout, ""));
        return answers;
    }

    static Answers failing(int exitCode, String stderr) {
        return new Answers().then(exitCode, "", stderr);
    }

    /** A negative exit code stands for a command that ran out of time. */
    Answers then(int exitCode, String stdout, String stderr) {
        OptionalInt code = exitCode < 0 ? OptionalInt.empty() : OptionalInt.of(exitCode);
        answers.add(command -> new CommandResult(command, code, stdout, stderr));
        return this;
    }

    /** Returns what squeue prints for rows whose fields are parted by bars. */
    static String squeue(String... rows) {
        return table(
                "JOBID|STATE|REASON|EXIT_CODE|SUBMIT_TIME|START_TIME|END_TIME|NODELIST|USER|PARTITION|COMMENT|NAME",
                rows,
                "\u001e\n");
    }

    /** Returns what sacct prints for such rows. */
    static String sacct(String... rows) {
        return table(
                "JobID|State|ExitCode|Submit|Start|End|NodeList|User|Partition|TotalCPU|MaxRSS|Comment|JobName",
                rows,
                "\u001f\n");
    }

    private static String table(String heading, String[] rows, String rowEnd) {
        return Stream.concat(Stream.of(heading), Stream.of(rows))
                .map(row -> row.replace('|', '\u001f') + rowEnd)
                .collect(joining());
    }

    List<String> words(int command) {
        return commands.get(command).words();
    }

    @Override
    public CommandResult run(Command command) {
        commands.add(command);
        return answers.remove().apply(command);
    }

    @Override
    public boolean has(String program) {
        return !missing.contains(program);
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    @Override
    public String user() {
        return "ada";
    }

    @Override
    public String directory() {
        return "/home/ada";
    }

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }

    @Override
    public ClusterFiles files() {
        throw new AssertionError("An adapter reads no files");
    }
}
