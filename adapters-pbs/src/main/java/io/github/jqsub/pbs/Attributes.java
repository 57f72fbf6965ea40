package io.github.jqsub.pbs;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Memory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One record of a full listing: a job, queue, server or node. A value that is absent or unreadable is empty. */
final class Attributes {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,18})([kmgtp]?)([bw]?)", Pattern.CASE_INSENSITIVE);
    private static final Pattern DURATION = Pattern.compile("(?:(?:(\\d{1,9}):)?(\\d{1,9}):)?(\\d{1,12})(?:\\.\\d+)?");
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss uuuu", Locale.ROOT);
    private static final Duration LONGEST = Duration.ofDays(36_500);
    private static final CharMatcher BACKSLASH = CharMatcher.is('\\');

    private final String name;
    private final Map<String, StringBuilder> values = new HashMap<>();

    private Attributes(String name) {
        this.name = name;
    }

    /**
     * Hands over each record of a listing. A record starts after a blank line, with the heading and its name.
     *
     * @return how many there were
     */
    static int read(String listing, String heading, Consumer<Attributes> each) {
        int count = 0;
        Attributes record = null;
        StringBuilder value = new StringBuilder();
        boolean afterBlank = true;
        boolean escaped = false;
        for (String line : Splitter.on('\n').split(listing)) {
            int equals = line.startsWith(" ") ? line.indexOf(" = ") : -1;
            boolean blank = line.isBlank();
            if (escaped) {
                value.append(line);
            } else if (line.startsWith("\t")) {
                value.append(line, 1, line.length());
            } else if (equals > 0 && record != null) {
                value = new StringBuilder(line.substring(equals + 3));
                // PBS Pro prints a quota once for each user or group, in brackets.
                record.values.merge(
                        line.substring(0, equals).strip(),
                        value,
                        (first, next) -> line.startsWith("[", equals + 3)
                                ? first.append(',').append(next)
                                : first);
            } else if ((afterBlank || record == null) && !blank && line.startsWith(heading)) {
                if (record != null) {
                    each.accept(record);
                }
                record = new Attributes(line.substring(heading.length()).strip());
                value = new StringBuilder();
                count++;
            } else if (!blank) {
                value.append(' ').append(line);
            }
            afterBlank = blank;
            // Torque prints a variable's line break as it is, after a backslash.
            escaped = record != null
                    && value == record.values.get("Variable_List")
                    && (line.length() - BACKSLASH.trimTrailingFrom(line).length()) % 2 == 1;
        }
        if (record != null) {
            each.accept(record);
        }
        return count;
    }

    /** Returns the records of a listing. */
    static List<Attributes> all(String listing, String heading) {
        List<Attributes> records = new ArrayList<>();
        read(listing, heading, records::add);
        return records;
    }

    String name() {
        return name;
    }

    Set<String> keys() {
        return values.keySet();
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    String text(String key) {
        StringBuilder value = values.get(key);
        return value == null ? "" : value.toString().strip();
    }

    List<String> list(String key) {
        return Splitter.on(',').trimResults().omitEmptyStrings().splitToList(text(key));
    }

    boolean isTrue(String key) {
        return Ascii.equalsIgnoreCase(text(key), "true");
    }

    Optional<Integer> number(String key) {
        return Optional.ofNullable(Ints.tryParse(text(key)));
    }

    Optional<Integer> positive(String key) {
        return number(key).filter(number -> number > 0);
    }

    Optional<Duration> duration(String key) {
        return seconds(text(key)).map(Duration::ofSeconds).filter(time -> time.compareTo(LONGEST) <= 0);
    }

    private static Optional<Long> seconds(String text) {
        Matcher parts = DURATION.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        long seconds = 0;
        for (int group = 1; group <= 3; group++) {
            seconds = seconds * 60 + Long.parseLong(requireNonNullElse(parts.group(group), "0"));
        }
        return Optional.of(seconds);
    }

    /** Reads a time that was printed in UTC. */
    Optional<Instant> time(String key) {
        String text = text(key);
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(LocalDateTime.parse(text, TIME).toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    /** Reads a size in bytes or eight-byte words, rounded down, as a limit or a capacity must be. */
    static Optional<Memory> size(String text) {
        return bytes(text)
                .map(bytes -> bytes >> 20)
                .filter(mib -> mib > 0 && mib <= 1L << 40)
                .map(Memory::mib);
    }

    /** Reads an amount of any resource: a count, a size in bytes or a time in seconds. */
    static Optional<Long> amount(String text) {
        return bytes(text).or(() -> seconds(text));
    }

    private static Optional<Long> bytes(String text) {
        Matcher parts = SIZE.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String prefix = Ascii.toLowerCase(parts.group(2));
        long unit = (Ascii.equalsIgnoreCase(parts.group(3), "w") ? 8L : 1L)
                << (prefix.isEmpty() ? 0 : 10 * ("kmgtp".indexOf(prefix) + 1));
        return Optional.of(LongMath.saturatedMultiply(Long.parseLong(parts.group(1)), unit));
    }
}
