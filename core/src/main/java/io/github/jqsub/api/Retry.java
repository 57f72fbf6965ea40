package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * When to run a job again. A cancellation is final, and so is {@link Outcome#FAILED} unless {@link #afterFailure} says otherwise. Each attempt
 * appends to the same output, and reads its number, from 1, in {@code JQSUB_ATTEMPT}.
 *
 * <p>A job whose time does not grow is <em>continued</em>. Where the scheduler allows it, each attempt that needs more time then submits the
 * next from its node, and {@link Scheduler#plan} says whether it does. Any other retry needs a program that follows the job, and gets its
 * queue afresh.
 *
 * @param attempts the most runs, the first included
 * @param memoryFactor how much memory grows after {@link Outcome#OUT_OF_MEMORY}
 * @param timeFactor how much time grows after {@link Outcome#TIMED_OUT}
 * @param exitCode the code with which the program asks for more time, if any
 * @param test the shell text that succeeds once the work is done, if any
 * @param pause the time between a failure and the next attempt; empty if a failure is final
 */
public record Retry(
        int attempts,
        double memoryFactor,
        double timeFactor,
        OptionalInt exitCode,
        Optional<String> test,
        Optional<Duration> pause) {
    /** Checks the bounds. */
    public Retry {
        Checks.positive("attempts", attempts);
        checkArgument(
                memoryFactor >= 1 && memoryFactor <= 100, "memory factor must be from 1 to 100, got %s", memoryFactor);
        checkArgument(timeFactor >= 1 && timeFactor <= 100, "time factor must be from 1 to 100, got %s", timeFactor);
        exitCode.ifPresent(code -> checkArgument(
                code >= 1 && code <= 255,
                "the exit code that asks for more time must be from 1 to 255, got %s. For a program that exits with 0, use until",
                code));
        test.ifPresent(text -> Checks.nonEmpty("test", text));
        pause.filter(time -> !time.isZero()).ifPresent(time -> Checks.positive("pause", time));
    }

    /** Makes one that repeats a job only when it ran out of memory or time, lost its node or was preempted. */
    public Retry(int attempts, double memoryFactor, double timeFactor) {
        this(attempts, memoryFactor, timeFactor, OptionalInt.empty(), Optional.empty(), Optional.empty());
    }

    /** Doubles memory or time when it ran out, and repeats a job that lost its node or was preempted. */
    public static Retry upTo(int attempts) {
        return new Retry(attempts, 2, 2);
    }

    /**
     * Like {@link #upTo}, but a job that ran out of time goes on with the same time. With {@link #whileExitCode}, {@link #until} or {@link
     * JobSpec#withWarningBefore}, a program that saves its state fits a long run into a short queue.
     */
    public static Retry untilDone(int attempts) {
        return new Retry(attempts, 2, 1);
    }

    /** Returns a copy whose memory grows by this factor. */
    public Retry withMemoryFactor(double factor) {
        return new Retry(attempts, factor, timeFactor, exitCode, test, pause);
    }

    /** Returns a copy whose time grows by this factor. */
    public Retry withTimeFactor(double factor) {
        return new Retry(attempts, memoryFactor, factor, exitCode, test, pause);
    }

    /** Returns a copy for a program that asks for more time with this exit code. Such an attempt has {@link Outcome#TIMED_OUT}, and the time does not grow. */
    public Retry whileExitCode(int code) {
        return new Retry(attempts, memoryFactor, 1, OptionalInt.of(code), test, pause);
    }

    /**
     * Returns a copy for a program that exits with 0 whether or not its work is done. After each such exit, {@code bash} runs this text on the
     * node, with the job's directory, variables and set-up lines. If it succeeds, the job has, also after a time warning. If not, the attempt
     * has {@link Outcome#TIMED_OUT}, and the time does not grow. A test that cannot be found or run fails the job.
     */
    public Retry until(String test) {
        return new Retry(attempts, memoryFactor, 1, exitCode, Optional.of(test), pause);
    }

    /** Returns a copy that also repeats a job that has {@link Outcome#FAILED}, after this pause, which may be zero. */
    public Retry afterFailure(Duration pause) {
        return new Retry(attempts, memoryFactor, timeFactor, exitCode, test, Optional.of(pause));
    }

    /** Returns whether a job that runs out of time goes on with the same time. */
    public boolean continues() {
        return timeFactor == 1 && attempts > 1;
    }
}
