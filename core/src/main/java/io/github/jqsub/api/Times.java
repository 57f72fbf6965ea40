package io.github.jqsub.api;

import java.time.Duration;

/** Writes durations as schedulers and their users do. Everything rounds up, so a limit never becomes zero. */
public final class Times {
    private Times() {}

    /** Returns whole seconds, rounded up. */
    public static long seconds(Duration time) {
        return time.plusNanos(999_999_999).toSeconds();
    }

    /** Returns {@code HH:MM:SS} with as many hours as it takes, in ASCII digits whatever the locale. */
    public static String clock(Duration time) {
        long seconds = seconds(time);
        return twoDigits(seconds / 3600) + ":" + twoDigits(seconds / 60 % 60) + ":" + twoDigits(seconds % 60);
    }

    private static String twoDigits(long number) {
        return (number < 10 ? "0" : "") + number;
    }
}
