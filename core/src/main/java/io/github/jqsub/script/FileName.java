package io.github.jqsub.script;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.script.Option;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A file's name with the placeholders {@code {index}}, {@code {id}}, {@code {array}}, {@code {name}}, {@code {user}},
 * {@code {home}} and {@code {host}} for what the scheduler fills in.
 *
 * @param option where the script gives it
 * @param pattern the name
 */
record FileName(Option option, String pattern) {
    static final Pattern PLACEHOLDER = Pattern.compile("\\{(?:index|id|array|name|user|home|host)}");

    /** Returns the pattern with what is known before submission filled in. */
    String at(JobSpec spec, String defaultName) {
        return pattern.replace("{name}", spec.name().orElse(defaultName));
    }

    /** Returns the name as a spec takes it; empty if it needs what only a scheduler knows. */
    Optional<Path> inSpec(JobSpec spec, String defaultName) {
        String name = at(spec, defaultName);
        boolean open = PLACEHOLDER
                .matcher(name)
                .results()
                .anyMatch(found ->
                        !found.group().equals("{index}") || spec.array().isEmpty());
        return open ? Optional.empty() : Optional.of(Path.of(name));
    }
}
