package io.github.jqsub.api;

/** Neither the spool nor the scheduler knows a job. */
public class NoSuchJobException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** Makes one with a message that names the id and where it was looked for. */
    public NoSuchJobException(String message) {
        super(message);
    }
}
