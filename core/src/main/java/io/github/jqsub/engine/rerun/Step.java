package io.github.jqsub.engine.rerun;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.Rerun.Action;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What is to be done with one spec.
 *
 * @param action what
 * @param reason why
 * @param stored the job that has its key
 * @param good the stored tasks that are up to date and have succeeded, by their indices
 */
record Step(Action action, String reason, Optional<Tracked> stored, Map<OptionalInt, TrackedJob> good) {
    Step(Action action, String reason, Tracked stored) {
        this(action, reason, Optional.of(stored), Map.of());
    }

    Rerun describe(JobSpec spec) {
        int[] tasks = action == Action.KEEP || action == Action.REFUSE
                ? new int[0]
                : spec.array().stream()
                        .flatMapToInt(Indices::stream)
                        .filter(index -> !good.containsKey(OptionalInt.of(index)))
                        .toArray();
        return new Rerun(
                spec.key().orElseThrow(),
                action,
                reason,
                stored.map(Tracked::id),
                tasks.length == 0 ? Optional.empty() : Optional.of(Indices.of(tasks)));
    }
}
