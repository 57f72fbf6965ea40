package io.github.jqsub.api;

/** The job that was to compute a value ended without one. */
public class JobFailedException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** How the job ended. */
    private final Outcome outcome;

    /** The job. */
    private final JobId id;

    /** Makes one whose message is the result with its explanation. */
    public JobFailedException(JobResult result) {
        super(result.toString());
        outcome = result.outcome();
        id = result.id();
    }

    /** Returns how the job ended. */
    public Outcome outcome() {
        return outcome;
    }

    /** Returns the job, which {@link Scheduler#attach} takes. */
    public JobId id() {
        return id;
    }
}
