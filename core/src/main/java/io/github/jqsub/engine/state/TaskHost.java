package io.github.jqsub.engine.state;

import io.github.jqsub.api.Signal;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The pool that runs a batch's tasks inside workers, as the rest of the engine sees it. */
public interface TaskHost {
    /** Returns those of the jobs that are in a pool and have not ended, by their hosts. */
    static Map<TaskHost, List<TrackedJob>> ofEach(List<TrackedJob> jobs) {
        Map<TaskHost, List<TrackedJob>> byHost = new LinkedHashMap<>();
        for (TrackedJob job : jobs) {
            TaskHost host = job.hasEnded() ? null : job.host();
            if (host != null) {
                byHost.computeIfAbsent(host, key -> new ArrayList<>()).add(job);
            }
        }
        return byHost;
    }

    /** Returns whether a job's current attempt runs in a worker. Every driver gives the same answer. */
    boolean runs(TrackedJob job);

    /** Under the lock: notes that a task has come to the pool, has been let go by its parents, has a new wish on it, or is about to leave. */
    void changed(TrackedJob task);

    /** Returns whether this driver has stored the batch, and has yet to hand it over. */
    boolean isNew();

    /** Lets the tasks start that were {@linkplain #keepBack kept back}. Returns whether any are left to hand over. */
    boolean letGo();

    // The others touch files, and are called without the lock.

    /** Hands the tasks that have come to the workers. A caller who {@code waits} also sees any workers that they need into the scheduler. */
    void handOver(boolean waits);

    /** Tells the workers now of the wishes that have been noted. */
    void tellWorkers();

    /** Keeps tasks from starting until {@link #letGo}, which must follow in any case. Returns one that had started already. */
    Optional<TrackedJob> keepBack(List<TrackedJob> tasks);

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
