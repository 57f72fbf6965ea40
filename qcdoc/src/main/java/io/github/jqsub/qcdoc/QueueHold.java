package io.github.jqsub.qcdoc;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.qcdoc.controller.PendingJobs;
import java.util.List;

/** Keeps waiting jobs from starting on a broken machine. Nothing releases them automatically. */
@FunctionalInterface
public interface QueueHold {
    /**
     * What a hold achieved.
     *
     * @param held the jobs that were put on hold
     * @param failures each job that could not be held, with the reason; or why none could be found
     */
    record Result(List<JobId> held, List<String> failures) {
        /** Copies the lists. */
        public Result {
            held = List.copyOf(held);
            failures = List.copyOf(failures);
        }
    }

    /** Returns a hold on every user's pending jobs in one queue. The scheduler stays open. */
    static QueueHold of(Scheduler scheduler, String queue) {
        return self -> new PendingJobs(scheduler, queue).hold(self);
    }

    /** Tries to hold each waiting job other than this one. */
    Result hold(JobIdentity self);
}
