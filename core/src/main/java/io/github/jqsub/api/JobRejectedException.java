package io.github.jqsub.api;

/** The job cannot run as described: jqsub or the scheduler refused it. Submitting it again will not help. */
public class JobRejectedException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** Makes one with a message that names the setting or the limit. */
    public JobRejectedException(String message) {
        super(message);
    }

    /** Returns the refusal of a setting that a dialect cannot express. */
    public static JobRejectedException unsupported(String dialect, String setting, Object value) {
        return new JobRejectedException("The " + dialect + " scheduler cannot express " + setting + " (" + value + ")");
    }
}
