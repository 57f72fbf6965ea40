package io.github.jqsub.spi;

import io.github.jqsub.api.JobRejectedException;

/** The scheduler refused to wait for a parent, as for one that has just ended. The engine then does the waiting. */
public class ParentGoneException extends JobRejectedException {
    private static final long serialVersionUID = 1;

    /** Makes one with the scheduler's words. */
    public ParentGoneException(String message) {
        super(message);
    }
}
