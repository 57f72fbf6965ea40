package io.github.jqsub.engine;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is known of an attempt that has not been judged. The ledger's lock guards it. */
final class Evidence {
    ExitRecord record = ExitRecord.NONE;
    /** Whether the record was last found torn, or missing after it had been seen. */
    boolean isRecordSpoilt;

    /** The scheduler's latest word, from its queue or its history. */
    @Nullable
    Observation seen;
    /** When the scheduler was first found to be done with the job. */
    @Nullable
    Instant goneSince;
    /** Whether the scheduler has nothing to add: it keeps no history. */
    boolean withoutHistory;

    /** Whether the scheduler has listed other tasks of the job's array without this one. */
    boolean leftOut;

    /** Whether the history failed when it was last asked. */
    boolean historyFails;
    /** Whether this driver tried to take the claim of a job that seemed never to have started, and could not. */
    boolean unsealable;

    /** When the wrapper announced an end that the files do not fully show yet. */
    @Nullable
    Instant announced;
    /** When to read the files again. */
    Instant nextLook = Instant.MIN;
    /** The signals that the caller sent, by name. */
    Set<String> signalled = Set.of();

    Optional<Outcome> outcome() {
        return seen == null ? Optional.empty() : seen.outcome();
    }
}
