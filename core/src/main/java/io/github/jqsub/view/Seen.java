package io.github.jqsub.view;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import java.util.List;
import java.util.Optional;

/** A job or an array's task at one moment. Its state is {@code ENDED} exactly if it has a result. */
record Seen(Job job, JobState state, Optional<JobResult> result) {
    /** Looks at each job once, with an array as its tasks. Runs no scheduler command. */
    static List<Seen> in(JobGroup group) {
        return group.jobs().stream()
                .flatMap(job -> job.tasks().jobs().stream())
                .map(Seen::of)
                .toList();
    }

    private static Seen of(Job job) {
        JobState state = job.state();
        Optional<JobResult> result = job.result();
        return new Seen(job, result.isPresent() ? JobState.ENDED : state, result);
    }
}
