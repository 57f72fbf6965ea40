package io.github.jqsub.engine.base;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Log;
import org.slf4j.LoggerFactory;

/** A warning about a step that is tried again and again. It is logged once for each series of failures. */
public final class Complaint {
    private final Class<?> source;
    private final String message;
    private volatile boolean failing;

    public Complaint(Class<?> source, String message) {
        this.source = source;
        this.message = message;
    }

    /** Runs the step, and returns whether it went through without a {@link SchedulerException}. */
    public boolean attempt(Runnable step) {
        try {
            step.run();
            failing = false;
            return true;
        } catch (SchedulerException e) {
            if (failing) {
                LoggerFactory.getLogger(source).debug("{}: {}", message, e.getMessage());
            } else {
                Log.warn(source, "{}: {}", message, e.getMessage());
            }
            failing = true;
            return false;
        }
    }
}
