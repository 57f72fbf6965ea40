package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Request;
import java.util.function.UnaryOperator;

/** An attempt of a job as it was when its submission began. Its files are written without the lock, and the job may end meanwhile. */
public record Launch(JobFiles job, int attempt, Placed placed) {
    /** Returns the job with the resources of this attempt. */
    public Request request() {
        return request(UnaryOperator.identity());
    }

    Request request(UnaryOperator<JobSpec> change) {
        JobSpec asked = job.spec().resources().equals(placed.allocated())
                ? job.spec()
                : job.spec().withResources(placed.allocated());
        return placed.requestFor(
                change.apply(asked), job.batch().jobDirectory(), job.batch().home());
    }
}
