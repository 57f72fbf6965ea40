package io.github.jqsub.api;

/** Hears of changes in jobs. Calls to one listener come in order, on a thread that delays no tracking. */
@FunctionalInterface
public interface JobListener {
    /** Called when a job's state, or its reason for waiting, has changed. A state that passes quickly may be missed; the end never is. */
    void changed(Job job, JobStatus status);
}
