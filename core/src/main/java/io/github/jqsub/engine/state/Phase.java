package io.github.jqsub.engine.state;

/** Who is responsible for a job's current attempt. {@code docs/architecture.md} draws the ways between the phases. */
public enum Phase {
    /** Nobody. The job is in the spool, and an earlier submit command may or may not have reached the scheduler. */
    STORED,
    /** The queue of submissions, which is not submitting it at this moment. */
    QUEUED,
    /** A submit command that is running. */
    SUBMITTING,
    /** The scheduler. */
    ACCEPTED,
    /** The workers of a pool. */
    POOLED,
    /** Nobody, for the job has its result. */
    ENDED
}
