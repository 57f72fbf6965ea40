package io.github.jqsub.api;

/** A wait was given up because a job can never start as things stand. The job stays queued, to be changed or cancelled. */
public class JobStuckException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** The job that cannot start. */
    private final JobId id;

    /** Makes one for a job and the scheduler's reason. */
    public JobStuckException(JobId id, String reason) {
        super("Job " + id + " can never start as things stand: " + reason
                + ". It is still queued; cancel it or have it changed.");
        this.id = id;
    }

    /** Returns the job that cannot start. */
    public JobId id() {
        return id;
    }
}
