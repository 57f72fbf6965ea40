package io.github.jqsub.spi;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A job as the scheduler knows it.
 *
 * @param job the id of the job or of the whole array, in one spelling that the adapter uses everywhere
 * @param task the task of an array; empty for a plain job, or for an array as a whole
 */
public record NativeId(String job, OptionalInt task) {
    private static final Pattern PLAIN = Pattern.compile("(\\d+)(?:_(\\d{1,9}))?");

    /** Reads {@code 12} or {@code 12_3}. */
    static Optional<NativeId> parse(String text) {
        Matcher parts = PLAIN.matcher(text);
        return !parts.matches()
                ? Optional.empty()
                : Optional.of(parts.group(2) == null ? of(text) : of(parts.group(1), Integer.parseInt(parts.group(2))));
    }

    /** Returns the id of a plain job or a whole array. */
    public static NativeId of(String job) {
        return new NativeId(job, OptionalInt.empty());
    }

    /** Returns the id of one task. */
    public static NativeId of(String job, int task) {
        return new NativeId(job, OptionalInt.of(task));
    }
}
