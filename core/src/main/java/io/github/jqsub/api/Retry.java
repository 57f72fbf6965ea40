package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * When to run a job again. An error of the program itself ({@link Outcome#FAILED}) and a cancellation are final. Each
 * attempt gets its queue afresh and appends to the same output; it reads its number, from 1, in {@code JQSUB_ATTEMPT}.
 * Retries need a driver that follows the job.
 *
 * @param attempts the most runs, the first included
 * @param memoryFactor how much memory grows after {@link Outcome#OUT_OF_MEMORY}
 * @param timeFactor how much time grows after {@link Outcome#TIMED_OUT}
 */
public record Retry(int attempts, double memoryFactor, double timeFactor) {
    /** Checks the bounds. */
    public Retry {
        Checks.positive("attempts", attempts);
        checkArgument(
                memoryFactor >= 1 && memoryFactor <= 100, "memory factor must be from 1 to 100, got %s", memoryFactor);
        checkArgument(timeFactor >= 1 && timeFactor <= 100, "time factor must be from 1 to 100, got %s", timeFactor);
    }

    /** Doubles memory or time when it ran out, and repeats a job that lost its node or was preempted. */
    public static Retry upTo(int attempts) {
        return new Retry(attempts, 2, 2);
    }

    /**
     * Like {@link #upTo}, but a job that ran out of time goes on with the same time. With {@link
     * JobSpec#withWarningBefore}, a program that saves its state fits a long run into a short queue.
     */
    public static Retry untilDone(int attempts) {
        return new Retry(attempts, 2, 1);
    }

    /** Returns a copy whose memory grows by this factor. */
    public Retry withMemoryFactor(double factor) {
        return new Retry(attempts, factor, timeFactor);
    }

    /** Returns a copy whose time grows by this factor. */
    public Retry withTimeFactor(double factor) {
        return new Retry(attempts, memoryFactor, factor);
    }
}
