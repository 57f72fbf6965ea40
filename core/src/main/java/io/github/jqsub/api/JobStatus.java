package io.github.jqsub.api;

import java.time.Instant;
import java.util.Optional;

/**
 * The latest that is known of a job. Reading it costs no scheduler command.
 *
 * @param state the state, in jqsub's terms
 * @param nativeState the scheduler's own word for it, once the scheduler has been asked
 * @param reason why the job waits, where known
 * @param expectedStart the scheduler's guess at when it starts, where it makes one
 * @param stuck whether the job cannot start unless someone changes it or the cluster
 */
public record JobStatus(
        JobState state,
        Optional<String> nativeState,
        Optional<String> reason,
        Optional<Instant> expectedStart,
        boolean stuck) {
    /** Returns a status with nothing but the state. */
    public static JobStatus of(JobState state) {
        return new JobStatus(state, Optional.empty(), Optional.empty(), Optional.empty(), false);
    }

    @Override
    public String toString() {
        return state
                + reason.map(why -> " (" + why + ")").orElse("")
                + expectedStart.map(time -> ", expected to start at " + time).orElse("");
    }
}
