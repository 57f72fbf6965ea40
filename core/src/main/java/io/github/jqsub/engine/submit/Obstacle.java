package io.github.jqsub.engine.submit;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.QueueFullException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A failure that may pass, such as an outage or a full quota, and when to try again. The lock of the table guards it. */
final class Obstacle {
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    /** Sites ban users who keep knocking at a full quota. */
    private static final Duration SHORTEST_IF_FULL = Duration.ofSeconds(1);

    private Backoff pauses = pauses(false);
    private @Nullable Instant since;
    private boolean isFull;
    private Instant lastTry = Instant.MIN;
    private Instant until = Instant.MIN;

    static Backoff pauses(boolean isFull) {
        return new Backoff(isFull ? SHORTEST_IF_FULL : Duration.ofMillis(250), 2, LONGEST_PAUSE);
    }

    /** Notes one more failure, and returns since when there have been such failures. */
    Instant met(SchedulerException cause, Instant now) {
        Instant first = since;
        if (first == null || isFull != cause instanceof QueueFullException) {
            first = now;
            since = now;
            isFull = cause instanceof QueueFullException;
            pauses = pauses(isFull);
            Log.warn(
                    SubmitQueue.class,
                    "{}: {}",
                    isFull ? "Waiting for room in the queue" : "A submission failed, and will be tried again",
                    cause.getMessage());
        }
        putOff(now);
        return first;
    }

    /** Lets one more pause pass. */
    void putOff(Instant now) {
        lastTry = now;
        until = now.plus(pauses.next());
    }

    void passed() {
        since = null;
        isFull = false;
        until = Instant.MIN;
    }

    boolean isFull() {
        return isFull;
    }

    boolean isOutage() {
        return since != null && !isFull;
    }

    /** Returns when to try again. */
    Instant until() {
        return until;
    }

    /** Has an outage tried again at once, for a caller who waits and has not seen it yet. */
    void callerArrived() {
        if (isOutage()) {
            pauses.reset();
            until = Instant.MIN;
        }
    }

    /** Has a full quota tried again soon, since a job has left it. */
    void placeFreed() {
        if (isFull) {
            until = Comparators.min(until, lastTry.plus(SHORTEST_IF_FULL));
        }
    }
}
