package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Memory;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the values that Slurm's commands print. A value that is missing or unreadable is empty. */
final class Fields {
    private static final Pattern ROW_ID = Pattern.compile("(\\d{1,10}(?:\\+\\d{1,4})?)(?:_\\[?([^%\\]]*).*)?");
    private static final Pattern TOKEN = Pattern.compile(Header.TOKEN_MARK + "([a-z0-9]+)");
    private static final Pattern DURATION =
            Pattern.compile("(?:(\\d{1,5})-)?(?:(\\d{1,6}):)?(\\d{1,2}):(\\d{2})(?:\\.(\\d{3}))?");
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,14}(?:\\.\\d{1,9})?)([KMG]?)");

    private Fields() {}

    /** Starts an observation of {@code 12}, {@code 12_3} or {@code 12_[4-9:2,15%2]}; empty for any other text. */
    static Optional<Observation.Builder> row(String id, String cluster, String nativeState) {
        Matcher parts = ROW_ID.matcher(id);
        if (!parts.matches()) {
            return Optional.empty();
        }
        Observation.Builder row = Observation.of(Ids.onCluster(parts.group(1), cluster), nativeState);
        // A row whose tasks cannot be read stands for each task that has no row of its own.
        Optional.ofNullable(parts.group(2)).flatMap(Fields::tasks).ifPresent(row::tasks);
        return Optional.of(row);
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

    /** Reads a positive count. */
    static Optional<Integer> count(String text) {
        return Optional.ofNullable(Ints.tryParse(text)).filter(count -> count > 0);
    }
}
