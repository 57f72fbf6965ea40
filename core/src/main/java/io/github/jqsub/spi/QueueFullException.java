package io.github.jqsub.spi;

import io.github.jqsub.api.SchedulerUnavailableException;

/** The scheduler refused a submission because the user or the cluster has too many jobs for now. */
public class QueueFullException extends SchedulerUnavailableException {
    private static final long serialVersionUID = 1;

    /** Makes one with the scheduler's words. */
    public QueueFullException(String message) {
        super(message);
    }
}
