package io.github.jqsub.transport;

import io.github.jqsub.api.SchedulerException;

/** A command is not installed, or not on the path. It was not run. */
public class MissingCommandException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** Makes one that names the program and the host. */
    public MissingCommandException(String program, String host) {
        super("The command " + program + " is not on the PATH of " + host);
    }
}
