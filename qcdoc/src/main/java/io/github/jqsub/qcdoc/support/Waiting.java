package io.github.jqsub.qcdoc.support;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.qcdoc.MachineLostException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits in real time. An interrupted wait keeps the thread's flag, and throws {@link CancellationException}. */
public final class Waiting {
    private static final Duration SHORTEST_STEP = Duration.ofMillis(10);

    /** Well under the 30 s for which gang scheduling suspends a job by default. */
    private static final Duration LONGEST_STEP = Duration.ofSeconds(10);

    private Waiting() {}

    /** Returns whether the future was done, in whichever way, within the time. */
    public static boolean until(Future<?> future, Duration timeout) {
        try {
            future.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
            return true;
        } catch (ExecutionException | CancellationException | TimeoutException e) {
            return future.isDone();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        }
    }

    /** As {@link #until}, in short steps, so that a suspension of the whole job uses up one of them at most. */
    public static boolean whileRunning(Future<?> future, Duration timeout) {
        for (Duration left = timeout; left.compareTo(Duration.ZERO) > 0; left = left.minus(step(timeout))) {
            if (until(future, Comparators.min(left, step(timeout)))) {
                return true;
            }
        }
        return future.isDone();
    }

    /** Returns how long to sleep at a time under this limit. A suspension shows only as a sleep that ends late. */
    public static Duration step(Duration limit) {
        return Comparators.max(SHORTEST_STEP, Comparators.min(limit.dividedBy(10), LONGEST_STEP));
    }

    /** Returns the exit code of a command, however long that takes. A future that fails means a lost machine. */
    public static int forExitCode(CompletableFuture<Integer> end) {
        until(end, ChronoUnit.FOREVER.getDuration());
        try {
            return end.join();
        } catch (CompletionException e) {
            throw new MachineLostException(
                    String.valueOf(Throwables.getRootCause(e).getMessage()));
        }
    }

    /** Returns the exit code of a command that has only so much time. */
    public static int forExitCode(String command, CompletableFuture<Integer> end, Duration timeout) {
        if (!whileRunning(end, timeout)) {
            throw new MachineLostException(command + " did not end within " + Quantities.format(timeout) + " s");
        }
        return forExitCode(end);
    }

    /** Waits while cleaning up: an interrupt is kept for later. */
    public static void stubbornly(Future<?> future, Duration timeout) {
        try {
            Uninterruptibles.getUninterruptibly(future, timeout);
        } catch (ExecutionException | TimeoutException e) {
            // The clean-up goes on either way.
        }
    }
}
