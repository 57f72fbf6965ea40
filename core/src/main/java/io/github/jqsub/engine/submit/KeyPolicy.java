package io.github.jqsub.engine.submit;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Decides, for one call, which of its specs a stored job answers for. The call is tried again if a key changes hands meanwhile. */
public interface KeyPolicy {
    /** Begins a try, given who has the keys now. */
    void review(KeyIndex.Holders holders, Inputs inputs);

    /**
     * Returns the stored job that answers for the keyed spec at a position; empty if the spec gets a new job.
     *
     * @throws JobRejectedException if it can have neither
     */
    Optional<Tracked> jobFor(int position);

    /** Returns the tasks whose success the new array at a position takes over, by their indices. */
    Map<OptionalInt, TrackedJob> goodTasks(int position);

    /** Ends the stored jobs that are in the way, once it is certain that the new ones can be placed. */
    default void makeRoom() {}
}
