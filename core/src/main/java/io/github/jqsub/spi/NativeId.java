package io.github.jqsub.spi;

import java.util.OptionalInt;

/**
 * A job as the scheduler knows it.
 *
 * @param job the id of the job or of the whole array, in one spelling that the adapter uses everywhere
 * @param task the task of an array; empty for a plain job, or for an array as a whole
 */
public record NativeId(String job, OptionalInt task) {
    /** Returns the id of a plain job or a whole array. */
    public static NativeId of(String job) {
        return new NativeId(job, OptionalInt.empty());
    }

    /** Returns the id of one task. */
    public static NativeId of(String job, int task) {
        return new NativeId(job, OptionalInt.of(task));
    }
}
