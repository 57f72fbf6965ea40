package io.github.jqsub.api;

import com.google.common.base.Ascii;
import java.util.Optional;

/**
 * What {@link Scheduler#resubmitAll} would do with one spec.
 *
 * @param key the spec's key
 * @param action what would be done
 * @param reason why, in words
 * @param stored the job that has the key now, if any
 * @param tasks for an array, the indices of the tasks that would run; empty if none would, or it is no array
 */
public record Rerun(String key, Action action, String reason, Optional<JobId> stored, Optional<Indices> tasks) {
    /** What is done with a key. */
    public enum Action {
        /** The stored job is up to date, or is on its way there. */
        KEEP,
        /** A new job is submitted. */
        RUN,
        /** The stored job, which has not started, is cancelled, and a new one is submitted. */
        REPLACE,
        /** The whole call is refused. */
        REFUSE
    }

    /** Returns one line with the action, the key and the reason. */
    @Override
    public String toString() {
        return Ascii.toLowerCase(action.name()) + " " + key
                + tasks.map(indices -> "[" + indices + "]").orElse("") + ": " + reason;
    }
}
