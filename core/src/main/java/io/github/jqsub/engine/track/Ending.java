package io.github.jqsub.engine.track;

import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import java.time.Instant;
import java.util.Optional;

/**
 * A job whose end is decided, as it was at that moment.
 *
 * @param job the job
 * @param version its version then
 * @param attempt the attempt that ends
 * @param end how it ends
 * @param record its record then
 * @param announced when the end was first heard of
 * @param log the scheduler's own log of it, if it has one
 * @param claim why its claim must be taken first
 */
record Ending(
        TrackedJob job,
        int version,
        int attempt,
        Verdict.End end,
        ExitRecord record,
        Instant announced,
        Optional<String> log,
        Claim claim) {
    /** Why the claim of an attempt that has no record must be taken before the attempt ends. */
    enum Claim {
        /** It need not be. */
        NONE,
        /** The attempt will be called lost or be run again, so it must be certain that it did not run. */
        TO_BE_SURE,
        /** It was cancelled, and a submit command without an answer may have left a copy. */
        FROM_COPY,
        /** It was cancelled in the queue, and a driver that is still running may have submitted it too. */
        FROM_LIVE_PEER,
        /** It was cancelled before this driver submitted it, and any other driver may have done so. */
        FROM_ANY_PEER
    }
}
