package io.github.jqsub.api;

/** Where a job is in its life. A job that is requeued or retried goes from running back to pending. */
public enum JobState {
    /** Waiting for resources, its start time or its parents. */
    PENDING,
    /** Waiting until someone releases it. */
    HELD,
    /** Started, and not known to have ended. */
    RUNNING,
    /** Started, and stopped for now by the scheduler. */
    SUSPENDED,
    /** Over for good; its result is ready. */
    ENDED
}
