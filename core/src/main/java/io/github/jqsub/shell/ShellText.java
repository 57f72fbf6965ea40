package io.github.jqsub.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The scripts among this package's resources. */
public final class ShellText {
    private static final Pattern INCLUDE = Pattern.compile("@([a-z-]+\\.(?:ba)?sh)@");

    private ShellText() {}

    /** Returns a script without its comments, which a submit command might read as directives. {@code @name@} includes another. */
    public static String read(String name) {
        try {
            String text = Resources.readLines(requireNonNull(ShellText.class.getResource(name)), UTF_8).stream()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .collect(joining("\n", "", "\n"));
            return INCLUDE.matcher(text)
                    .replaceAll(include ->
                            Matcher.quoteReplacement(read(include.group(1)).strip()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
