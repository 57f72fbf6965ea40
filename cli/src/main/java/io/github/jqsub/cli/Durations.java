package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time on the command line. */
final class Durations {
    private static final Pattern UNITS =
            Pattern.compile("(?i)(?=.)(?:(\\d{1,5})d)?(?:(\\d{1,6})h)?(?:(\\d{1,7})m(?:in)?)?(?:(\\d{1,9})s)?");
    private static final Pattern CLOCK = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,6}):([0-5]\\d):([0-5]\\d)");
    private static final List<Duration> PARTS =
            List.of(Duration.ofDays(1), Duration.ofHours(1), Duration.ofMinutes(1), Duration.ofSeconds(1));

    private Durations() {}

    /** Reads a time. A bare number and {@code 10:00} are refused, since schedulers disagree on what they mean. */
    static Duration parse(String text) {
        Matcher parts = (text.contains(":") ? CLOCK : UNITS).matcher(text.replace(" ", ""));
        checkArgument(parts.matches(), "a time must look like 90s, 30m, 1h30m, 2d or 01:30:00, got \"%s\"", text);
        Duration time = Duration.ZERO;
        for (int i = 0; i < PARTS.size(); i++) {
            if (parts.group(i + 1) != null) {
                time = time.plus(PARTS.get(i).multipliedBy(Long.parseLong(parts.group(i + 1))));
            }
        }
        return time;
    }

    /** Returns a time to the nearest second, as hours, minutes and seconds. */
    static String clock(Duration time) {
        Duration rounded = time.isNegative() ? Duration.ZERO : time.plusMillis(500);
        return rounded.toHours()
                + (rounded.toMinutesPart() < 10 ? ":0" : ":")
                + rounded.toMinutesPart()
                + (rounded.toSecondsPart() < 10 ? ":0" : ":")
                + rounded.toSecondsPart();
    }
}
