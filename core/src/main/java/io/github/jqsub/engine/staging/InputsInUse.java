package io.github.jqsub.engine.staging;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.rerun.EarlierJobs;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Order;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds the stored jobs that have not ended, and whose inputs would change under them if files were replaced. */
public final class InputsInUse {
    private final Consumer<Consumer<Batch>> batches;
    private final EarlierJobs earlier;

    /** Makes one, given what hands over each of the spool's batches. */
    public InputsInUse(Consumer<Consumer<Batch>> batches, EarlierJobs earlier) {
        this.batches = batches;
        this.earlier = earlier;
    }

    /** Returns, for each of these files that an order must not replace, the reason. */
    Map<String, String> among(Set<String> files, Order order) {
        if (files.isEmpty()) {
            return Map.of();
        }
        SetMultimap<String, String> within = HashMultimap.create();
        files.forEach(
                file -> Stream.concat(Stream.of(file), Glob.parents(file)).forEach(path -> within.put(path, file)));
        SetMultimap<TrackedJob, String> readers = LinkedHashMultimap.create();
        batches.accept(batch -> Tracked.tasksOf(batch.jobs()).stream()
                .filter(task -> !task.hasEnded())
                .forEach(task -> DeclaredPath.of(
                                task.spec().inputs(),
                                task.spec(),
                                task.files().arrayIndex(),
                                new DeclaredPath.Base(
                                        batch.header().jobDirectory(),
                                        batch.header().home()))
                        .forEach(input -> readers.putAll(task, within.get(input.path())))));
        // A job that the scheduler has killed may have left no word of its end.
        earlier.refresh(readers.keySet().stream()
                .map(task -> Objects.<Tracked>requireNonNullElse(task.array(), task))
                .distinct()
                .toList());
        Set<String> replaced = order.replacesOutdated()
                ? order.specs().stream().flatMap(spec -> spec.key().stream()).collect(toImmutableSet())
                : Set.of();
        Map<String, String> reasons = new HashMap<>();
        readers.forEach((task, file) -> {
            boolean isRunning = earlier.isRunning(task);
            if (isRunning
                    || (!task.hasEnded()
                            && task.spec().key().filter(replaced::contains).isEmpty())) {
                reasons.putIfAbsent(
                        file,
                        task.spec()
                                        .key()
                                        .or(task.spec()::name)
                                        .map(name -> name + " (" + task.id() + ")")
                                        .orElse(task.id().toString())
                                + (isRunning ? ", which is running" : ", which is waiting"));
            }
        });
        return reasons;
    }
}
