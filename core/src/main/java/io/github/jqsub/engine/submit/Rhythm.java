package io.github.jqsub.engine.submit;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;

/**
 * Judges from the times of earlier calls how long a job should wait for others to share its submit command. A lone call
 * hardly waits. Calls that keep coming wait for each other, unless their caller turns out to wait for each answer.
 */
final class Rhythm {
    /** A burst is over when no call has come for this long. */
    static final Duration QUIET = Duration.ofMillis(15);

    /** No job waits longer for others. */
    static final Duration WINDOW = Duration.ofMillis(2500);

    /** Calls that are further apart are each alone. */
    private static final Duration LONGEST_GAP = WINDOW.dividedBy(2);

    private static final int FIRST_PROOF = 2;
    private static final int LONGEST_PROOF = 128;

    private Instant first = Instant.EPOCH;
    private Instant last = Instant.EPOCH;
    private Duration usualGap = Duration.ZERO;

    /** How many calls in a row have come close together, and how many must before one is made to wait. */
    private int streak;

    private int proof = FIRST_PROOF;
    private int gathered;
    private boolean isAwaited;

    void called(Instant now) {
        Duration gap = Duration.between(last, now);
        if (gap.compareTo(LONGEST_GAP) > 0) {
            streak = 0;
            proof = FIRST_PROOF;
        } else {
            usualGap = streak++ == 0 ? gap : usualGap.multipliedBy(3).plus(gap).dividedBy(4);
        }
        first = gathered++ == 0 ? now : first;
        last = now;
    }

    /** Notes that a thread has begun to wait for an answer, and so makes no further call. */
    void awaited() {
        isAwaited = gathered > 0;
        streak = 0;
    }

    /** Returns when the calls so far should leave. */
    Instant due() {
        if (isAwaited || gathered == 0) {
            return last;
        }
        return Comparators.min(
                first.plus(WINDOW),
                last.plus(streak < proof ? QUIET : Comparators.max(QUIET, usualGap.multipliedBy(3))));
    }

    /** Notes that they leave. If one has waited in vain, its caller may have been waiting for it in a way that does not show. */
    void left() {
        if (gathered > 1) {
            proof = FIRST_PROOF;
        } else if (gathered == 1 && streak >= proof) {
            proof = Math.min(LONGEST_PROOF, proof * 4);
            streak = 0;
        }
        gathered = 0;
        isAwaited = false;
    }
}
