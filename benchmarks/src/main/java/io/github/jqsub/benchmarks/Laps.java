package io.github.jqsub.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;

/**
 * What a driver records. A driver is a small program that does one piece of work with one library, in a directory of
 * its own. It adds lines to the file {@code laps} there: {@code start} or the name of a measure, and the seconds since
 * 1970. The peers' drivers load this class too, so it uses the JDK alone.
 */
public final class Laps {
    /** The directory of this run. */
    public static final String DIRECTORY = Path.of("").toAbsolutePath().toString();

    /** A script that pauses, and as its last instruction records {@code start}. */
    public static final String WAKE_SCRIPT = DIRECTORY + "/job.sh";

    /** How long a driver waits on held jobs while its commands are counted. */
    public static final Duration WATCH = Duration.ofMinutes(1);

    private Laps() {}

    /** Records that a measure ends now. */
    public static void lap(String name) throws IOException {
        Instant now = Instant.now();
        Files.writeString(
                Path.of("laps"),
                name + " " + now.getEpochSecond() + "."
                        + Integer.toString(1_000_000_000 + now.getNano()).substring(1) + "\n",
                StandardOpenOption.APPEND);
    }

    /** Records the start and the end of some work, and returns its value. */
    public static <T> T timed(String name, Callable<T> work) throws Exception {
        lap("start");
        T value = work.call();
        lap(name);
        return value;
    }
}
