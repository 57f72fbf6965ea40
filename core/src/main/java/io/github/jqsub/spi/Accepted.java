package io.github.jqsub.spi;

import io.github.jqsub.transport.CommandResult;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * The scheduler took a submission.
 *
 * @param job its id, as in {@link NativeId#job}
 * @param warning whatever else the submit command said; often empty
 */
public record Accepted(String job, String warning) {
    /**
     * Reads a submit command's answer. Only a whole line counts as an id, since site filters print numbers too.
     *
     * @param idOfLine gives the id if a line, stripped of blanks, is an answer of the dialect
     * @return empty if no line holds an id, or two differ
     */
    public static Optional<Accepted> read(CommandResult result, Function<String, Optional<String>> idOfLine) {
        Set<String> ids = new HashSet<>();
        StringJoiner rest = new StringJoiner("\n").add(result.stderr().strip());
        result.stdout()
                .lines()
                .map(String::strip)
                .forEach(line -> idOfLine.apply(line).ifPresentOrElse(ids::add, () -> rest.add(line)));
        return ids.size() == 1
                ? Optional.of(
                        new Accepted(ids.iterator().next(), rest.toString().strip()))
                : Optional.empty();
    }
}
