package io.github.jqsub.view;

import java.util.List;
import java.util.Optional;

/**
 * A read-only view of a spool, from {@code Schedulers.Builder.view()}. It submits, cancels and writes nothing, so it is safe
 * beside a running driver. What it concludes is not stored, and work that is due, such as a retry, stays due. Thread-safe.
 */
public interface SpoolView extends AutoCloseable {
    /**
     * Returns all the spool's jobs as they are now, oldest first. If their records leave some open, the scheduler is asked for
     * its queue, at most once in each poll interval. Its history is read too if a job has left the queue without a clear
     * record. If the scheduler does not answer, a warning is logged and the files alone count.
     */
    List<JobView> jobs();

    /** Returns the dialect to which jobs were last submitted; empty if the spool has no jobs. Runs no scheduler command. */
    Optional<String> dialect();

    /** Returns the text of the {@link Summary} of jobs that this view gave. */
    String summary(List<JobView> jobs);

    /** Returns the {@link TimelineSvg} of jobs that this view gave. */
    String timeline(List<JobView> jobs, String title);

    @Override
    void close();
}
