package io.github.jqsub.engine.state;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.spi.Action;
import java.time.Duration;
import java.time.Instant;

/**
 * What the engine's other parts do when a job changes. The table and the readers of records call these under the table's
 * lock, so each only notes what is to be done and sets an alarm.
 */
public interface Effects {
    /** Shows users that a job's status differs from what it was. */
    void statusChanged(TrackedJob job, JobStatus before);

    void arrayEnded(TrackedArray array);

    /** Has a job submitted in the background, for a retry or after it left the scheduler without running. */
    void submitAgain(TrackedJob job);

    /** Has {@link JobTable#endPause} called for a job after this time. */
    void pause(TrackedJob job, Duration time);

    /** Notes that a job has entered the scheduler's queue or left it, or has ended. */
    void moved(TrackedJob job);

    /** Has the scheduler told soon to act on one copy of a job, and again until it has heard. */
    void tell(Action action, TrackedJob job, NativeJob holder, int task);

    /** Has the records and the queue watched, since the scheduler has more jobs. */
    void watch();

    /** Has a job's record read again, the later the longer it has been waited for. */
    void readAgain(TrackedJob job, Instant since);

    /** Has the scheduler asked about a job once, soon. */
    void askOnce(TrackedJob job);

    /** Has the scheduler asked about a job, less and less often, until it has ended. */
    void askUntilEnded(TrackedJob job);

    /** Has the copies of a job's attempt removed from the queue, since that attempt is over. */
    void removeCopies(TrackedJob job);

    /** Has a job's record say what its children and copies must know of the result that it is about to get. */
    void mark(TrackedJob job, JobResult result);

    /** Has a batch's inherited variables removed, since none of its jobs will run again. */
    void batchEnded(Batch batch);
}
