package io.github.jqsub.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Jobs that are handled together. Cancel, hold and release take as few scheduler commands as they can. Thread-safe. */
public interface JobGroup {
    /** Returns the jobs in the order in which they were given. */
    List<Job> jobs();

    /**
     * Waits for all, and returns their results in the order of {@link #jobs}.
     *
     * @throws JobStuckException if the scheduler says that one of them can never start
     */
    List<JobResult> await();

    /** Waits for all, and returns empty if the time runs out first. */
    Optional<List<JobResult>> await(Duration timeout);

    /** Returns a future of all results, in the order of {@link #jobs}. */
    CompletableFuture<List<JobResult>> onEnd();

    /** As {@link Job#onStuck}, for the first of the jobs that is stuck. */
    CompletableFuture<JobStuckException> onStuck();

    /** Returns the results in the order in which the jobs end. Taking the next one waits as {@link #await()} does. */
    Stream<JobResult> asTheyEnd();

    /**
     * Cancels every job that has not ended.
     *
     * @throws SchedulerException naming the jobs that could not be cancelled, after trying all
     */
    void cancel();

    /** Holds every job that has not started. */
    void hold();

    /** Releases every held job. */
    void release();
}
