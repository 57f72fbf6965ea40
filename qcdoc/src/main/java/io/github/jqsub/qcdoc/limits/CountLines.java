package io.github.jqsub.qcdoc.limits;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The {@code TYPE COUNT} lines of limit files and hardware reports. */
public final class CountLines {
    private static final CharMatcher BLANK = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));
    private static final Pattern LINE = Pattern.compile("([A-Za-z][\\w./-]*+)[\\h=:,;]++0*(\\d{1,18})");

    private CountLines() {}

    /** Hands over each type, in upper case, with its count. Stops at a line of another form, and describes it. */
    public static Optional<String> parse(String text, BiConsumer<String, Long> entries) {
        if (text.indexOf('\0') >= 0) {
            return Optional.of("which is not plain text (if it is UTF-16, save it as UTF-8)");
        }
        Iterator<String> lines = text.lines().iterator();
        for (int number = 1; lines.hasNext(); number++) {
            String line = lines.next();
            int comment = line.indexOf('#');
            String content = BLANK.trimFrom(comment < 0 ? line : line.substring(0, comment));
            Matcher entry = LINE.matcher(content);
            if (entry.matches()) {
                entries.accept(Ascii.toUpperCase(entry.group(1)), Long.valueOf(entry.group(2)));
            } else if (!content.isEmpty()) {
                return Optional.of("line " + number + ": expected a type and a count of up to 18 plain digits, such"
                        + " as \"SCU 1000\", got \"" + Ascii.truncate(content, 80, "...") + "\"");
            }
        }
        return Optional.empty();
    }

    public static String format(Map<String, Long> counts) {
        return counts.entrySet().stream()
                .map(entry -> entry.getKey() + " " + entry.getValue() + "\n")
                .collect(Collectors.joining());
    }
}
