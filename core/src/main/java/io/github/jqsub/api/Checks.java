package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;

/** Argument checks whose messages name the field and the value. */
final class Checks {
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();
    private static final Pattern WORD = Pattern.compile("(?!-)[\\w.+@,:/=?*-]{1,255}");
    private static final int MAX_ARGUMENT_BYTES = 131_071;
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Checks() {}

    /** Accepts any text that a process can be handed: no NUL, and no half of a surrogate pair. */
    static String text(String field, String value) {
        requireNonNull(value, field);
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c == 0) {
                throw bad(field, "must not hold a NUL character", value);
            }
            if (Character.isSurrogate(c)) {
                if (Character.isBmpCodePoint(value.codePointAt(i))) {
                    throw bad(field, "must not hold half a surrogate pair", value);
                }
                i++;
            }
        }
        return value;
    }

    /** Accepts text that Linux passes to a program as one argument or variable. */
    static String argument(String field, String value) {
        if (text(field, value).length() > MAX_ARGUMENT_BYTES / 3 && value.getBytes(UTF_8).length > MAX_ARGUMENT_BYTES) {
            throw bad(field, "must be at most " + MAX_ARGUMENT_BYTES + " bytes, as Linux passes no more", value);
        }
        return value;
    }

    /** Accepts a name that is safe in any dialect's directives without quoting. */
    static String word(String field, String value) {
        return matching(field, value, WORD, "must be letters, digits and . _ - + @ , : / = ? *, and not start with -");
    }

    static String nonEmpty(String field, String value) {
        if (text(field, value).isBlank()) {
            throw bad(field, "must not be blank", value);
        }
        return value;
    }

    static String line(String field, String value) {
        if (CONTROL.matchesAnyOf(nonEmpty(field, value))) {
            throw bad(field, "must not hold a line break or another control character", value);
        }
        return value;
    }

    static String matching(String field, String value, Pattern pattern, String rule) {
        if (!pattern.matcher(requireNonNull(value, field)).matches()) {
            throw bad(field, rule, value);
        }
        return value;
    }

    static Path path(String field, Path value) {
        text(field, requireNonNull(value, field).toString());
        return value;
    }

    static int positive(String field, int value) {
        checkArgument(value > 0, "%s must be positive, got %s", field, value);
        return value;
    }

    static Duration positive(String field, Duration value) {
        checkArgument(
                requireNonNull(value, field).compareTo(Duration.ZERO) > 0 && value.compareTo(LONGEST) <= 0,
                "%s must be positive and at most 100 years, got %s",
                field,
                value);
        return value;
    }

    static IllegalArgumentException bad(String field, String rule, String value) {
        String shown = Ascii.truncate(value, 200, "...")
                .replace("\0", "\\0")
                .replace("\n", "\\n")
                .replace("\r", "\\r");
        return new IllegalArgumentException(field + " " + rule + ", got \"" + shown + "\"");
    }
}
