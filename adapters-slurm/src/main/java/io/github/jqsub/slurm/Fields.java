package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Memory;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the values that Slurm's commands print. A value that is missing or unreadable is empty. */
final class Fields {
    private static final Pattern ROW_ID = Pattern.compile("(\\d{1,10}(?:\\+\\d{1,4})?)(?:_\\[?([^%\\]]*).*)?");
    private static final Pattern EXIT = Pattern.compile("(\\d{1,3}):(\\d{1,3})");
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?)([KMGTP]?)");
    private static final Pattern TOKEN = Pattern.compile(Header.TOKEN_MARK + "([a-z0-9]+)");
    private static final Pattern DURATION =
            Pattern.compile("(?:(\\d{1,5})-)?(?:(\\d{1,6}):)?(\\d{1,2}):(\\d{2})(?:\\.(\\d{3}))?");
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,14}(?:\\.\\d{1,9})?)([KMG]?)");

    private Fields() {}

    /**
     * Starts the observations of {@code 12}, {@code 12_3}, {@code 12_[4-9:2,15%2]} or {@code 12+1}; none for any other
     * text. A heterogeneous job has only rows for its parts. If it is among {@code asked} by its plain number, the part
     * that runs the script also stands for the whole.
     */
    static List<Observation.Builder> rows(String id, String cluster, String nativeState, Set<String> asked) {
        Matcher parts = ROW_ID.matcher(id);
        if (!parts.matches()) {
            return List.of();
        }
        String number = parts.group(1);
        Observation.Builder row = Observation.of(Ids.onCluster(number, cluster), nativeState);
        // A row whose tasks cannot be read stands for each task that has no row of its own.
        Optional.ofNullable(parts.group(2)).flatMap(Fields::tasks).ifPresent(row::tasks);
        if (number.endsWith("+0")) {
            String whole = Ids.onCluster(number.substring(0, number.length() - 2), cluster);
            if (asked.contains(whole)) {
                return List.of(row, Observation.of(whole, nativeState));
            }
        }
        return List.of(row);
    }

    /** How a script ended. */
    record Exit(int code, int signal) {}

    /** Reads {@code code:signal}, or the wait status that {@code squeue} printed before 23.02. */
    static Optional<Exit> exit(String text) {
        Matcher parts = EXIT.matcher(text);
        if (parts.matches()) {
            return Optional.of(new Exit(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2))));
        }
        // Any other number is the error of a launch that failed.
        return Optional.ofNullable(Ints.tryParse(text))
                .filter(status -> status >= 0 && (status < 256 || status % 256 == 0))
                .map(status -> new Exit(status / 256, status % 128));
    }

    static Optional<Indices> tasks(String text) {
        try {
            return Optional.of(Indices.parse(text));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    static String token(String comment) {
        Matcher token = TOKEN.matcher(comment);
        return token.find() ? token.group(1) : "";
    }

    /** Reads seconds since 1970. */
    static Optional<Instant> time(String text) {
        return Optional.ofNullable(Longs.tryParse(text))
                .filter(seconds -> seconds > 0 && seconds < 1L << 40)
                .map(Instant::ofEpochSecond);
    }

    /** Reads a positive {@code [days-][hours:]minutes:seconds[.millis]}. */
    static Optional<Duration> duration(String text) {
        Matcher parts = DURATION.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        IntToLongFunction part = group -> Long.parseLong(requireNonNullElse(parts.group(group), "0"));
        return Optional.of(Duration.ofDays(part.applyAsLong(1))
                        .plusHours(part.applyAsLong(2))
                        .plusMinutes(part.applyAsLong(3))
                        .plusSeconds(part.applyAsLong(4))
                        .plusMillis(part.applyAsLong(5)))
                .filter(time -> !time.isZero() && time.toDays() < 36_500);
    }

    /** Reads a positive amount, in bytes unless it has a unit. */
    static Optional<Memory> size(String text) {
        Matcher parts = SIZE.matcher(text);
        return parts.matches() && (parts.group(2).isEmpty() || parts.group(1).length() < 13)
                ? Optional.of(Memory.parse(text + "b"))
                : Optional.empty();
    }

    /** Reads a line of {@code Key=Value} with blanks between. */
    static Map<String, String> settings(String line) {
        Map<String, String> settings = new HashMap<>();
        for (String pair : Splitter.on(' ').split(line)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                settings.putIfAbsent(pair.substring(0, equals), pair.substring(equals + 1));
            }
        }
        return settings;
    }

    /** Reads a list with commas between. */
    static List<String> names(String text) {
        return Splitter.on(',').omitEmptyStrings().splitToList(text);
    }

    /** Reads amounts such as {@code cpu=4,mem=62.50G,gres/gpu=1}, with memory in MiB. */
    static Map<String, Long> resources(String text) {
        Map<String, Long> amounts = new HashMap<>();
        settings(text.replace(',', ' ')).forEach((name, value) -> {
            Matcher amount = AMOUNT.matcher(value);
            if (amount.matches()) {
                String unit = amount.group(2);
                int powers = unit.isEmpty() ? 0 : "KMGTP".indexOf(unit) + (name.equals("mem") ? -1 : 1);
                // Two decimals may have been rounded down, and a limit that is read too low would refuse a job.
                double number = Double.parseDouble(amount.group(1)) + (value.contains(".") ? 0.005 : 0);
                amounts.put(name, (long) Math.ceil(number * Math.pow(1024, powers)));
            }
        });
        return amounts;
    }

    /** Reads a positive count. */
    static Optional<Integer> count(String text) {
        return Optional.ofNullable(Ints.tryParse(text)).filter(count -> count > 0);
    }
}
