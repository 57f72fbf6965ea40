package io.github.jqsub.format;

import java.time.Duration;

/** Writes durations as schedulers and their users do. Everything rounds up, so a limit never becomes zero. */
public final class Times {
    private Times() {}

    /** Returns whole seconds, rounded up. */
    public static long seconds(Duration time) {
        return time.getSeconds() + (time.getNano() > 0 ? 1 : 0);
    }

    /** Returns {@code HH:MM:SS} with as many hours as it takes, in ASCII digits whatever the locale. */
    public static String clock(Duration time) {
        long seconds = seconds(time);
        long hours = seconds / 3600;
        long minutes = seconds / 60 % 60;
        return (hours < 10 ? "0" : "")
                + hours
                + (minutes < 10 ? ":0" : ":")
                + minutes
                + (seconds % 60 < 10 ? ":0" : ":")
                + seconds % 60;
    }
}
