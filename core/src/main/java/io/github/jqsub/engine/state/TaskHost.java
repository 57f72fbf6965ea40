package io.github.jqsub.engine.state;

import java.io.InputStream;
import java.util.List;
import java.util.Optional;

/** What runs a batch's tasks inside workers, as the rest of the engine sees it. None of these is called under the table's lock. */
public interface TaskHost {
    /** Follows all the batch's tasks, and returns once the scheduler has their workers. */
    void start();

    /** Ends the tasks whose ends the workers have logged, unless they are being followed. */
    void readUnfollowed();

    void cancel(List<TrackedJob> tasks);

    /** Opens what a task has written so far, if the caller did not name a file for it. */
    InputStream open(TrackedJob task, boolean error, long offset);

    /** Hands over the answer of a call that has ended. */
    Optional<String> takeAnswer(TrackedJob task);
}
