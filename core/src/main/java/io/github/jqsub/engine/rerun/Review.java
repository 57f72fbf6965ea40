package io.github.jqsub.engine.rerun;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun.Action;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.spool.SpecDifferences.Scope;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Inputs;
import io.github.jqsub.engine.submit.KeyedJobs;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.track.BatchStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** Compares the specs of one call with the jobs that have their keys, parents first, and decides what is to be done with each. */
final class Review {
    private final Order order;
    private final Inputs inputs;
    private final DeclaredPath.Base base;
    private final JobTable table;
    private final BatchStore store;
    private final KeyedJobs keyed;
    private final Map<Integer, Step> steps = new HashMap<>();
    private Set<String> lostOutputs = Set.of();

    /** How much a reason to run a job again weighs against one that has started. */
    private enum Weight {
        /** It is left to end, and a later call sees to it. */
        CAN_WAIT,
        /** It must be cancelled first. */
        OUTDATES,
        /** Running it again would only destroy its outputs. */
        FORBIDS
    }

    private record Reason(Weight weight, String words) {}

    Review(Order order, Inputs inputs, DeclaredPath.Base base, JobTable table, BatchStore store, KeyedJobs keyed) {
        this.order = order;
        this.inputs = inputs;
        this.base = base;
        this.table = table;
        this.store = store;
        this.keyed = keyed;
    }

    /** Returns the step for each position, given the stored jobs by position. */
    Map<Integer, Step> decide(Map<Integer, Tracked> stored, DeclaredFiles files) {
        Set<String> outputs = new HashSet<>();
        stored.keySet().stream()
                .map(order.specs()::get)
                .forEach(spec ->
                        DeclaredPath.ofAll(spec.outputs(), spec, base).forEach(output -> outputs.add(output.path())));
        // A job that ends after this look may have made its outputs since.
        Set<TrackedJob> unended = Tracked.tasksOf(stored.values()).stream()
                .filter(task -> !task.hasEnded())
                .collect(toImmutableSet());
        lostOutputs = files.missing(outputs);
        Map<String, Integer> firstWithKey = new HashMap<>();
        order.forEach(position -> {
            JobSpec spec = order.specs().get(position);
            Integer twin = firstWithKey.putIfAbsent(spec.key().orElseThrow(), position);
            Tracked job = stored.get(position);
            if (twin != null) {
                keyed.checkTwins(order.specs().get(twin), spec);
            }
            steps.put(
                    position,
                    twin != null
                            ? stepAt(twin)
                            : job == null
                                    ? new Step(Action.RUN, "it is new", Optional.empty(), Map.of())
                                    : decide(position, job, unended));
        });
        order.forEach(position -> inputs.unorderedWriters(position).stream()
                .filter(writer -> stepAt(writer).action() != Action.KEEP)
                .findFirst()
                .ifPresent(writer -> steps.put(
                        position,
                        new Step(
                                Action.REFUSE,
                                "it reads an output of "
                                        + order.specs().get(writer).key().orElseThrow()
                                        + ", and does not wait for it. Add afterSuccessOf",
                                stepAt(position).stored(),
                                Map.of()))));
        return steps;
    }

    private Step stepAt(int position) {
        return requireNonNull(steps.get(position));
    }

    private Step decide(int position, Tracked job, Set<TrackedJob> unended) {
        JobSpec spec = order.specs().get(position);
        Set<OptionalInt> wanted = new HashSet<>(DeclaredPath.indices(spec));
        Map<OptionalInt, TrackedJob> good = new HashMap<>();
        // The tasks of one earlier array share their spec and parents.
        Map<Tracked, Optional<Reason>> shared = new HashMap<>();
        List<Reason> reasons = new ArrayList<>(0);
        List<String> failures = new ArrayList<>(0);
        for (TrackedJob task : job.tasks()) {
            OptionalInt index = task.files().arrayIndex();
            Optional<JobResult> result = unended.contains(task) ? Optional.empty() : task.result();
            if (!wanted.remove(index)) {
                reasons.add(new Reason(Weight.OUTDATES, "its indices have changed"));
            } else if (result.isPresent() && !result.get().succeeded()) {
                failures.add((index.isEmpty() ? "its last run" : "task " + index.getAsInt()) + " ended as "
                        + result.get().outcome());
            } else {
                TrackedJob run = store.runOf(task).orElse(task);
                shared.computeIfAbsent(requireNonNullElse(run.array(), run), key -> changeOfSpec(spec, run))
                        .or(() -> changeOfFiles(position, run, result.isPresent()))
                        .ifPresentOrElse(reasons::add, () -> result.ifPresent(success -> good.put(index, task)));
            }
        }
        if (!wanted.isEmpty()) {
            reasons.add(new Reason(Weight.OUTDATES, "it has new indices"));
        }
        if (failures.isEmpty() || !good.isEmpty()) {
            keyed.checkPlace(job, spec);
        }
        Optional<Reason> gravest = reasons.stream().max(Comparator.comparing(Reason::weight));
        if (gravest.filter(reason -> reason.weight == Weight.FORBIDS).isPresent()) {
            return new Step(Action.REFUSE, gravest.get().words, job);
        }
        if (job.tasks().stream().anyMatch(unended::contains)) {
            return decideUnended(spec, job, gravest, good);
        }
        return gravest.map(Reason::words)
                .or(() -> failures.stream().findFirst())
                .map(words -> new Step(Action.RUN, words, Optional.of(job), good))
                .orElseGet(() -> new Step(Action.KEEP, "it has succeeded, and nothing has changed", job));
    }

    private Step decideUnended(JobSpec spec, Tracked job, Optional<Reason> reason, Map<OptionalInt, TrackedJob> good) {
        boolean isRunning;
        synchronized (table) {
            isRunning = job.tasks().stream().anyMatch(Review::isRunning);
        }
        if (isRunning) {
            return reason.filter(it -> it.weight == Weight.OUTDATES)
                    .map(it -> new Step(Action.REFUSE, whileRunning(it.words), job))
                    .orElseGet(() -> new Step(Action.KEEP, "it is running", job));
        }
        return reason.map(Reason::words)
                .or(() -> keyed.differences(job.spec(), spec, Scope.SUBMISSION).map(Review::changed))
                .map(words -> new Step(Action.REPLACE, words, Optional.of(job), good))
                .orElseGet(() -> new Step(Action.KEEP, "it is waiting, and nothing has changed", job));
    }

    /** Under the lock. A job that waits between two attempts counts as running. */
    static boolean isRunning(TrackedJob task) {
        return !task.hasEnded()
                && (task.hasStarted() || !TrackedJob.isWaiting(task.status().state()));
    }

    static String whileRunning(String reason) {
        return reason + ", but it is running. Cancel it, or wait for its end";
    }

    private static String changed(String differences) {
        return "its spec has changed (" + differences + ")";
    }

    private Optional<Reason> changeOfSpec(JobSpec spec, TrackedJob run) {
        return keyed.differences(run.spec(), spec, Scope.TASK)
                .map(words -> new Reason(Weight.OUTDATES, changed(words)))
                .or(() -> changeOfParents(spec, run));
    }

    /** A job that only waits for a parent's end is meant to run after a failure, so that failure's rerun is no edit. */
    private Optional<Reason> changeOfParents(JobSpec spec, TrackedJob run) {
        Map<JobId, Boolean> then = new HashMap<>();
        run.spec()
                .dependencies()
                .forEach(parent -> then.merge(run.batch().idOf(parent), parent.needsSuccess(), Boolean::logicalOr));
        Map<JobId, Boolean> now = new HashMap<>();
        List<Reason> reasons = new ArrayList<>(0);
        for (Dependency parent : spec.dependencies()) {
            OptionalInt at = order.positionOf(parent, spec);
            Weight weight = parent.needsSuccess() ? Weight.OUTDATES : Weight.CAN_WAIT;
            String name =
                    parent.key().or(() -> parent.id().map(JobId::toString)).orElseThrow();
            if (at.isPresent() && stepAt(at.getAsInt()).action() != Action.KEEP) {
                reasons.add(new Reason(weight, "its parent " + name + " runs"));
            } else {
                JobId id = (at.isPresent() ? stepAt(at.getAsInt()).stored().orElseThrow() : order.earlierParent(parent))
                        .id();
                now.merge(id, parent.needsSuccess(), Boolean::logicalOr);
                if (!then.containsKey(id)) {
                    reasons.add(new Reason(weight, "it did not wait for the latest run of " + name));
                }
            }
        }
        return reasons.stream()
                .max(Comparator.comparing(Reason::weight))
                .or(() -> then.equals(now)
                        ? Optional.empty()
                        : Optional.of(new Reason(Weight.OUTDATES, "its parents have changed")));
    }

    private Optional<Reason> changeOfFiles(int position, TrackedJob run, boolean hasSucceeded) {
        JobSpec spec = order.specs().get(position);
        return inputs.changesSince(run, position).stream()
                // A job that has not ended may have used its input up.
                .filter(change -> !change.isGone() || (hasSucceeded && !change.wasUnknown()))
                .map(change -> change.isGone()
                        ? new Reason(
                                Weight.FORBIDS,
                                "its input " + change.input().name() + " is gone. Restore it, or no longer declare it")
                        : new Reason(
                                change.wasUnknown() ? Weight.CAN_WAIT : Weight.OUTDATES,
                                "its input " + change.input().name()
                                        + (change.wasUnknown() ? " is new" : " has changed")))
                .max(Comparator.comparing(Reason::weight))
                .or(() -> DeclaredPath.of(
                                hasSucceeded && !lostOutputs.isEmpty() ? spec.outputs() : List.of(),
                                spec,
                                run.files().arrayIndex(),
                                base)
                        .stream()
                        .filter(output -> lostOutputs.contains(output.path()))
                        .findFirst()
                        .map(output -> new Reason(Weight.OUTDATES, "its output " + output.name() + " is missing")));
    }
}
