package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Request;
import java.util.function.UnaryOperator;

/** An attempt of a job as it was when its submission began. Its files are written without the lock, and the job may end meanwhile. */
record Launch(Run run, int attempt, Placed placed) {
    /** Under the lock: returns the current attempt of a job that is placed. */
    static Launch of(Run run) {
        return new Launch(run, run.attempt(), requireNonNull(run.placed));
    }

    /** Returns the job with the resources of this attempt. */
    Request request() {
        return request(UnaryOperator.identity());
    }

    Request request(UnaryOperator<JobSpec> change) {
        JobSpec asked = run.original().resources().equals(placed.allocated())
                ? run.original()
                : run.original().withResources(placed.allocated());
        return placed.requestFor(change.apply(asked), run.batch().jobDirectory);
    }
}
