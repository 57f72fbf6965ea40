package io.github.jqsub.transport;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import io.github.jqsub.host.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A program to run where the scheduler is. No shell reads its words.
 *
 * @param words the program and its arguments
 * @param input its standard input
 * @param variables variables to set
 * @param hidden which of the transport's variables, by name, it must not see
 * @param directory where it runs, if not in the transport's directory
 * @param timeout how long it may take before it is killed
 */
public record Command(
        List<String> words,
        String input,
        Map<String, String> variables,
        Predicate<String> hidden,
        Optional<String> directory,
        Duration timeout) {
    /** Slurm's commands take up to 20 s to report a dead controller; a shorter limit would hide that error. */
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);

    /** Leaves room under the 128 KiB that Linux allows one argument, which a whole command can become. */
    private static final int MAX_ARGUMENT_BYTES = 100_000;

    /** Copies the words and variables. */
    public Command {
        checkArgument(!words.isEmpty(), "A command needs a program");
        words = List.copyOf(words);
        variables = ImmutableMap.copyOf(variables);
    }

    /** Returns a command with no input and a time limit of one minute. */
    public static Command of(String... words) {
        return of(List.of(words));
    }

    /** Returns a command with no input and a time limit of one minute. */
    public static Command of(List<String> words) {
        return new Command(words, "", Map.of(), name -> false, Optional.empty(), DEFAULT_TIMEOUT);
    }

    /** Splits ASCII arguments into as few runs as fit on a command line each. */
    public static List<List<String>> batches(Collection<String> arguments) {
        List<List<String>> batches = new ArrayList<>();
        int bytes = MAX_ARGUMENT_BYTES;
        for (String argument : arguments) {
            bytes += argument.length() + 1;
            if (bytes > MAX_ARGUMENT_BYTES) {
                batches.add(new ArrayList<>());
                bytes = argument.length() + 1;
            }
            batches.get(batches.size() - 1).add(argument);
        }
        return batches;
    }

    /** Returns a copy with more arguments. */
    public Command withArguments(List<String> more) {
        return new Command(
                ImmutableList.copyOf(Iterables.concat(words, more)), input, variables, hidden, directory, timeout);
    }

    /** Returns a copy with more arguments. */
    public Command withArguments(String... more) {
        return withArguments(List.of(more));
    }

    /** Returns a copy that reads this text. */
    public Command withInput(String input) {
        return new Command(words, input, variables, hidden, directory, timeout);
    }

    /** Returns a copy with one more variable. */
    public Command withVariable(String name, String value) {
        Map<String, String> more = new LinkedHashMap<>(variables);
        more.put(name, value);
        return new Command(words, input, more, hidden, directory, timeout);
    }

    /** Returns a copy that also does not see the variables whose names pass the test. */
    public Command hiding(Predicate<String> names) {
        return new Command(words, input, variables, hidden.or(names), directory, timeout);
    }

    /** Returns a copy that runs in this directory. */
    public Command in(String directory) {
        return new Command(words, input, variables, hidden, Optional.of(directory), timeout);
    }

    /** Returns a copy with this time limit. */
    public Command withTimeout(Duration timeout) {
        return new Command(words, input, variables, hidden, directory, timeout);
    }

    /** Tells the user that this command has run for so long, and returns the time that it has left. */
    Duration tellOfDelay(Duration waited) {
        Log.warn(
                Command.class,
                "The command {} has not ended after {} s. It is given {} s in all.",
                words.get(0),
                waited.toSeconds(),
                timeout().toSeconds());
        return timeout().minus(waited);
    }

    /** Returns the command line, cut short if it is long. */
    @Override
    public String toString() {
        return Ascii.truncate(Shell.join(words), 500, " ...");
    }
}
