package io.github.jqsub.engine.state;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.SchedulerException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a job and an array of jobs share: a place in a batch, and an end. */
public abstract sealed class Tracked permits TrackedJob, TrackedArray {
    private final Object lock;
    private volatile @Nullable JobResult result;
    private @Nullable CompletableFuture<JobResult> end;
    private volatile @Nullable Job handle;

    Tracked(Object lock) {
        this.lock = lock;
    }

    final void checkLocked() {
        assert Thread.holdsLock(lock) : "The job table is not locked";
    }

    public abstract JobId id();

    /** Returns the spec as it was submitted; empty for a job that jqsub did not submit. */
    public abstract Optional<JobSpec> specIfOwn();

    /** Returns the spec of a job that jqsub submitted. */
    public abstract JobSpec spec();

    /** Returns the batch of a job that jqsub submitted. */
    public abstract Batch batch();

    /** Returns the tasks of an array, or else just this job. */
    public abstract List<TrackedJob> tasks();

    public abstract JobStatus status();

    /** Returns the jobs among these, and the tasks of the arrays. */
    public static List<TrackedJob> tasksOf(Collection<? extends Tracked> jobs) {
        List<TrackedJob> tasks = new ArrayList<>(jobs.size());
        for (Tracked job : jobs) {
            if (job instanceof TrackedJob single) {
                tasks.add(single);
            } else {
                tasks.addAll(job.tasks());
            }
        }
        return tasks;
    }

    public final boolean hasEnded() {
        return result != null;
    }

    public final Optional<JobResult> result() {
        return Optional.ofNullable(result);
    }

    /** Returns the one object by which users know this job. */
    public final Job handle(Function<Tracked, Job> make) {
        Job known = handle;
        if (known != null) {
            return known;
        }
        synchronized (lock) {
            if (handle == null) {
                handle = make.apply(this);
            }
            return handle;
        }
    }

    /** Returns the future of the result. Its dependents run under the lock, so users never see it. */
    final CompletableFuture<JobResult> end() {
        checkLocked();
        JobResult known = result;
        if (known != null) {
            return CompletableFuture.completedFuture(known);
        }
        if (end == null) {
            end = new CompletableFuture<>();
        }
        return end;
    }

    final void setResult(JobResult known) {
        checkLocked();
        result = known;
        if (end != null) {
            end.complete(known);
            end = null;
        }
    }

    /** Fails the waits, since nobody follows the job any more. */
    final void abandon() {
        checkLocked();
        if (end != null) {
            end.completeExceptionally(new SchedulerException(
                    "The scheduler was closed before " + id() + " ended; attach it to follow it again"));
        }
    }

    @Override
    public final String toString() {
        return specIfOwn()
                        .flatMap(JobSpec::name)
                        .map(name -> name + " (" + id() + ")")
                        .orElse(id().toString()) + " "
                + result().map(known -> known.outcome().toString()).orElseGet(() -> status().toString());
    }
}
