package io.github.jqsub.api;

/** The scheduler could not be reached, or has no room for now. The request had no effect and can be made again. */
public class SchedulerUnavailableException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** Makes one with a message that names the cause. */
    public SchedulerUnavailableException(String message) {
        super(message);
    }
}
