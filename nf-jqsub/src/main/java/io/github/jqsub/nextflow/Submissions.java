package io.github.jqsub.nextflow;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/** The jobs of a run that have not ended, so that an abort can cancel them all in one command. Thread-safe. */
final class Submissions {
    private final Scheduler scheduler;
    private final Set<CompletableFuture<Job>> open = Sets.newIdentityHashSet();
    private boolean isAborted;

    Submissions(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Submits a job without blocking. After {@link #cancelAll}, the future is cancelled and nothing is submitted. */
    synchronized CompletableFuture<Job> submit(JobSpec spec) {
        if (isAborted) {
            return CompletableFuture.failedFuture(new CancellationException("the run has been aborted"));
        }
        CompletableFuture<Job> submission = scheduler.submitAsync(spec);
        open.add(submission);
        var unused = submission.thenCompose(Job::onEnd).whenComplete((result, failure) -> forget(submission));
        return submission;
    }

    /** Cancels a job, unless it has ended or has been cancelled before. */
    void cancel(CompletableFuture<Job> submission) {
        if (forget(submission)) {
            withdraw(submission).ifPresent(Job::cancel);
        }
    }

    /** Cancels every job, and takes no more. */
    void cancelAll() {
        List<CompletableFuture<Job>> all;
        synchronized (this) {
            isAborted = true;
            all = List.copyOf(open);
            open.clear();
        }
        List<Job> jobs = all.stream()
                .flatMap(submission -> withdraw(submission).stream())
                .toList();
        if (!jobs.isEmpty()) {
            scheduler.groupOf(jobs).cancel();
        }
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    private synchronized boolean forget(CompletableFuture<Job> submission) {
        return open.remove(submission);
    }

    /** Stops a submission that is under way. Returns its job if it was too late for that. */
    private static Optional<Job> withdraw(CompletableFuture<Job> submission) {
        submission.cancel(false);
        return accepted(submission);
    }

    /** Returns the job if the scheduler has accepted it, without waiting. */
    static Optional<Job> accepted(CompletableFuture<Job> submission) {
        return submission.isDone() && !submission.isCompletedExceptionally()
                ? Optional.of(submission.join())
                : Optional.empty();
    }
}
