package io.github.jqsub.engine.state;

import io.github.jqsub.api.Signal;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;

/** The pool that runs a batch's tasks inside workers, as the rest of the engine sees it. */
public interface TaskHost {
    /** Returns whether a job's current attempt runs in a worker. Every driver gives the same answer. */
    boolean runs(TrackedJob job);

    /** Under the lock: notes that a task has come to the pool, has been let go by its parents, has a new wish on it, or is about to leave. */
    void changed(TrackedJob task);

    /** Returns whether this driver has stored the batch, and has yet to hand it over. */
    boolean isNew();

    // The others touch files, and are called without the lock.

    /** Hands the tasks that have come to the workers. A caller who {@code waits} also sees any workers that they need into the scheduler. */
    void handOver(boolean waits);

    /** Tells the workers now of the wishes that have been noted. */
    void tellWorkers();

    void signal(Signal signal, List<TrackedJob> tasks);

    /** Ends the tasks whose ends the workers have logged, unless they are being followed. */
    void readUnfollowed();

    /** Opens what a task has written so far, if the caller did not name a file for it. */
    InputStream open(TrackedJob task, boolean error, long offset);

    /** Returns whether the tasks are calls that share their worker's JVM, which logs their answers. */
    boolean logsAnswers();

    /** Hands over the logged answer of a call that has ended. */
    Optional<String> takeAnswer(TrackedJob task);
}
