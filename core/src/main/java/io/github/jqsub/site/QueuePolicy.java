package io.github.jqsub.site;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.QueueInfo;
import java.util.Optional;

/** What makes a queue differ from job to job, such as the limits of the job's account. It applies before the queue is chosen. */
@FunctionalInterface
public interface QueuePolicy {
    /**
     * A queue as it is for one job.
     *
     * @param queue the queue, under its own name, with the limits and nodes that the job would have
     * @param basis what these come from, to follow a limit in a message, such as "with the account lab"
     * @param objection why the job may not use the queue at all
     * @param certain whether the scheduler is sure to apply these terms. Terms that are not only steer the choice: a job
     *     that fits no queue under them is placed without them.
     */
    record Terms(QueueInfo queue, String basis, Optional<String> objection, boolean certain) {
        /** Returns the terms of a queue that is as given. */
        public static Terms of(QueueInfo queue) {
            return new Terms(queue, "", Optional.empty(), true);
        }
    }

    /** Returns a job's terms in a queue. They may depend on the same parts of the spec as {@link SiteRules}. */
    Terms terms(JobSpec spec, QueueInfo queue);
}
