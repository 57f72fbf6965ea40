package io.github.jqsub.spi;

import io.github.jqsub.api.SchedulerException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The engine's clock and threads. A simulation replaces it to run the engine on its own time, with no thread. */
public interface Timeline extends AutoCloseable {
    /** A kind of work. Tasks of one lane run one at a time, in the order in which they fall due. */
    enum Lane {
        /** Reads the spool; never waits for the scheduler. */
        RECORDS,
        /** Asks the scheduler about jobs. */
        STATUS,
        /** Submits in the background. */
        SUBMIT
    }

    /** Returns a time for measuring waits. It runs steadily, whatever is done to the machine's clock. */
    Instant now();

    /** Returns the time of day, for what is stored or compared with other machines' times. */
    default Instant calendar() {
        return now();
    }

    /** Runs a task in a lane after a delay, never within this call. */
    void schedule(Lane lane, Duration delay, Runnable task);

    /** Runs a user's callback, never within this call, where it delays neither the lanes nor other callbacks for long. */
    void callBack(Runnable callback);

    /**
     * Waits until the future is done, or for at most the timeout if there is one, and returns whether it is done.
     *
     * @throws SchedulerException if the thread is interrupted, whose flag stays set
     */
    boolean await(CompletableFuture<?> future, Optional<Duration> timeout);

    /** Waits for a time, as {@link #await} does. */
    default void sleep(Duration time) {
        await(new CompletableFuture<>(), Optional.of(time));
    }

    /** Returns a future to hand to users. A simulation returns one that lets time pass while it is waited for. */
    default <T> CompletableFuture<T> newFuture() {
        return new CompletableFuture<>();
    }

    /** As {@link #newFuture()}, for a future that runs {@code onWait} whenever a thread begins to wait for it or a dependent of it. */
    default <T> CompletableFuture<T> newFuture(Runnable onWait) {
        return newFuture();
    }

    /** Drops the tasks that have not started. Callbacks still run. */
    @Override
    void close();
}
