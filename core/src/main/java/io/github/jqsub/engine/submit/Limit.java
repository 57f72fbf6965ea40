package io.github.jqsub.engine.submit;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.engine.launch.Placed;
import java.util.List;
import java.util.Optional;

/**
 * The jobs that one limit of the scheduler, such as a quota, may hold back together.
 *
 * @param queue their queue, if jqsub chose or was told it
 * @param account their account, if they name one
 * @param options their native options, which may name either
 * @param isReturning whether the scheduler has had them before. Others may wait for such a job, so it waits behind no new one.
 */
record Limit(Optional<String> queue, Optional<String> account, List<NativeOption> options, boolean isReturning) {
    static Limit of(Placed placed, boolean isReturning) {
        JobSpec spec = placed.request().spec();
        return new Limit(placed.request().placement().queueName(), spec.account(), spec.options(), isReturning);
    }
}
