package io.github.jqsub.engine.submit;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.SpecDifferences.Scope;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedArray;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The rule of {@code submit} and {@code resubmit}: a key that has succeeded never runs again, and a spec must be the job that has its key. */
final class OncePerKey implements KeyPolicy {
    private final Order order;
    private final KeyedJobs keyed;
    private final boolean rerunsFailures;
    private final Map<Integer, Tracked> failed = new HashMap<>(0);
    private KeyIndex.Holders holders = KeyIndex.Holders.NONE;
    private @Nullable Inputs inputs;

    OncePerKey(Order order, KeyedJobs keyed, boolean rerunsFailures) {
        this.order = order;
        this.keyed = keyed;
        this.rerunsFailures = rerunsFailures;
    }

    @Override
    public void review(KeyIndex.Holders now, Inputs declared) {
        holders = now;
        inputs = declared;
        failed.clear();
    }

    @Override
    public Optional<Tracked> jobFor(int position) {
        JobSpec spec = order.specs.get(position);
        Optional<Tracked> stored = keyed.find(spec.key().orElseThrow(), holders);
        if (stored.isEmpty()) {
            return stored;
        }
        Tracked job = stored.get();
        if (rerunsFailures) {
            keyed.refresh(job);
            if (job.result().filter(result -> !result.succeeded()).isPresent()) {
                failed.put(position, job);
                return Optional.empty();
            }
        }
        keyed.checkPlace(job, spec);
        keyed.differences(job.spec(), spec, Scope.SUBMISSION)
                .flatMap(words -> keyed.runsOrHasSucceeded(job)
                        ? keyed.differences(job.spec(), spec, Scope.WORK)
                        : Optional.of(words))
                .ifPresent(words -> refuse(job, "is another job: " + words));
        requireNonNull(inputs)
                .editedSince(job, position)
                .ifPresent(name -> refuse(job, "was submitted before its input " + name + " was edited"));
        return stored;
    }

    private static void refuse(Tracked job, String why) {
        throw new JobRejectedException(
                KeyedJobs.belongsTo(job.spec().key().orElseThrow(), job.id()) + ", which " + why
                        + ". Use a new key, or free this one with forget or \"jqsub forget\". A program can also call resubmitAll, which runs again what has changed.");
    }

    @Override
    public Map<OptionalInt, TrackedJob> goodTasks(int position) {
        Tracked array = failed.get(position);
        return !(array instanceof TrackedArray)
                        || keyed.otherPlace(array, order.specs.get(position)).isPresent()
                ? Map.of()
                : array.tasks().stream()
                        .filter(task -> task.result().orElseThrow().succeeded())
                        .collect(toImmutableMap(task -> task.files().arrayIndex(), task -> task));
    }
}
