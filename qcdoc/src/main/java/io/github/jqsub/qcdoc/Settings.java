package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Ints;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Environment variables read as settings. A blank value counts as unset; a bad one is refused by name. */
final class Settings {
    private static final Pattern SECONDS = Pattern.compile("\\d{1,9}(\\.\\d{0,9})?|\\.\\d{1,9}");
    private static final Splitter BLANKS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();

    private final ImmutableMap<String, String> variables;

    Settings(Map<String, String> variables) {
        this.variables = ImmutableMap.copyOf(variables);
    }

    /** Returns the value of the first of these variables that is set. */
    Optional<String> text(String... names) {
        return Arrays.stream(names)
                .map(name -> variables.getOrDefault(name, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    List<String> words(String name) {
        return BLANKS.splitToList(text(name).orElse(""));
    }

    boolean isOn(String name) {
        return !text(name).orElse("0").equals("0");
    }

    Optional<Integer> count(String name) {
        return text(name).map(value -> {
            Integer count = Ints.tryParse(value);
            checkArgument(count != null && count >= 0, "%s must be a whole number, 0 or more, got \"%s\"", name, value);
            return count;
        });
    }

    Optional<Duration> seconds(String name) {
        return text(name).map(value -> {
            checkArgument(SECONDS.matcher(value).matches(), "%s must be a number of seconds, got \"%s\"", name, value);
            return Duration.ofNanos(new BigDecimal(value).movePointRight(9).longValueExact());
        });
    }

    Optional<Duration> positiveSeconds(String name) {
        return seconds(name).map(time -> positive(name, time));
    }

    /** Writes a time as {@link #seconds} reads it. */
    static String format(Duration time) {
        return BigDecimal.valueOf(time.toNanos(), 9).stripTrailingZeros().toPlainString();
    }

    static Duration positive(String name, Duration time) {
        checkArgument(!time.isZero(), "%s must be more than 0", name);
        return notNegative(name, time);
    }

    static Duration notNegative(String name, Duration time) {
        checkArgument(
                !time.isNegative() && time.toDays() <= 10_000, "%s must be from 0 to 10000 days, got %s", name, time);
        return time;
    }

    static int notNegative(String name, int count) {
        checkArgument(count >= 0, "%s must be 0 or more, got %s", name, count);
        return count;
    }
}
