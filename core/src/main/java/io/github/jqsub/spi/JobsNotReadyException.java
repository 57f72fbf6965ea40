package io.github.jqsub.spi;

import io.github.jqsub.api.SchedulerUnavailableException;

/** The scheduler is still creating jobs that it has accepted, and would miss some. The engine tries the action again. */
public class JobsNotReadyException extends SchedulerUnavailableException {
    private static final long serialVersionUID = 1;

    /** Makes one that names the jobs. */
    public JobsNotReadyException(String message) {
        super(message);
    }
}
