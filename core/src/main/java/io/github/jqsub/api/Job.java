package io.github.jqsub.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/**
 * A handle on one job, or on an array as a whole. Thread-safe. An interrupted wait keeps the thread's flag, throws
 * {@link SchedulerException} and leaves the job alone.
 */
public interface Job {
    /** Returns the lasting id, which {@link Scheduler#attach} takes. */
    JobId id();

    /** Returns the current attempt's id as {@code squeue} or {@code qstat} takes it; empty if there is none. */
    Optional<String> nativeId();

    /** Returns what was submitted; empty for a job that jqsub did not submit. */
    Optional<JobSpec> spec();

    /** Returns the index, if this is a task of an array. */
    OptionalInt arrayIndex();

    /** Returns the latest known state. */
    default JobState state() {
        return status().state();
    }

    /** Returns the latest known state, with the scheduler's word for it and the reason for waiting. */
    JobStatus status();

    /** Returns what the submit command said besides the id, such as a warning; empty if nothing. */
    Optional<String> submitWarning();

    /** Returns the result if the job has ended, without waiting. */
    Optional<JobResult> result();

    /**
     * Waits for the end.
     *
     * @throws JobStuckException if the scheduler says that the job, or one that it waits for, can never start
     */
    JobResult await();

    /** Waits for the end, and returns empty if the time runs out first. */
    Optional<JobResult> await(Duration timeout);

    /**
     * Returns a future of the result, whatever the outcome. Cancelling the future leaves the job alone. It fails if
     * the scheduler is closed first.
     */
    CompletableFuture<JobResult> onEnd();

    /**
     * Returns a future that completes when {@link #await()} would throw {@link JobStuckException}, with that exception
     * as its value. A stuck job has not ended, so {@link #onEnd} goes on waiting for someone to mend or cancel it. The
     * future is cancelled if the job ends first, or the scheduler is closed.
     */
    CompletableFuture<JobStuckException> onStuck();

    /** Returns the results of the attempts that have ended, oldest first. */
    List<JobResult> attempts();

    /** Returns the tasks of an array in the order of their indices; for any other job, just that job. */
    JobGroup tasks();

    /**
     * Asks the scheduler to end the job; {@link #await} tells when it has. Harmless when repeated or after the end,
     * and a job that ended by itself keeps its true outcome.
     *
     * @throws SchedulerException if the scheduler would not, or is away; it is then told once it is back, if this
     *     connection is still open
     */
    void cancel();

    /** Keeps a waiting job from starting until {@link #release}. A job that has started is left alone. */
    void hold();

    /** Lets a held job start. */
    void release();

    /** Sends a signal to the processes of a running job. Any other job is left alone. */
    void signal(Signal signal);

    /** Returns the output so far, read as UTF-8. An array's is that of its tasks in order. */
    default String stdout() {
        return text(openStdout());
    }

    /** Returns the error output so far, read as UTF-8; empty if it joins the output. */
    default String stderr() {
        return text(openStderr());
    }

    /** Opens the output so far, for output of any size. The caller closes it. */
    InputStream openStdout();

    /** Opens the error output so far. The caller closes it. */
    InputStream openStderr();

    /** Opens the output like {@code tail -f}: a read waits for more, and the stream ends once the job has. */
    InputStream followStdout();

    private String text(InputStream stream) {
        int limit = 256 << 20;
        try (stream) {
            byte[] bytes = stream.readNBytes(limit + 1);
            if (bytes.length > limit) {
                throw new SchedulerException(
                        "The output of " + id() + " is over 256 MiB: read it with openStdout() or openStderr()");
            }
            return new String(bytes, UTF_8);
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + id() + ": " + e, e);
        }
    }
}
