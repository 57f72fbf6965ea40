package io.github.jqsub.engine.staging;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.track.BatchStore;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/** Which files the jobs of one call, and their stored ancestors, declare as outputs. A job is a position in the call or a stored one. */
final class Producers {
    private final Order order;
    private final BatchStore store;
    private final SetMultimap<String, Object> byPath = HashMultimap.create(16, 1);
    private final Traverser<Object> ancestors = Traverser.forGraph(this::parents);

    Producers(Order order, BatchStore store, DeclaredPath.Base base) {
        this.order = order;
        this.store = store;
        List<Object> positions = new ArrayList<>();
        order.forEach(positions::add);
        for (Object job : ancestors.breadthFirst(positions)) {
            (job instanceof Tracked stored
                            ? stored.tasks().stream().flatMap(task -> DeclaredPath.outputsOf(task.files()).stream())
                            : DeclaredPath.ofAll(specAt(job).outputs(), specAt(job), base).stream())
                    .forEach(output -> byPath.put(output.path(), job));
        }
    }

    private JobSpec specAt(Object position) {
        return order.specs().get((Integer) position);
    }

    private List<?> parents(Object job) {
        Stream<?> parents = job instanceof Tracked stored
                ? store.parentsOf(stored).stream()
                : specAt(job).dependencies().stream().map(parent -> {
                    OptionalInt at = order.positionOf(parent, specAt(job));
                    return at.isPresent() ? at.getAsInt() : order.earlierParent(parent);
                });
        return parents.filter(parent -> !(parent instanceof Tracked stored)
                        || stored.specIfOwn().isPresent())
                .toList();
    }

    /** Returns the jobs that write a file, or a folder around it whose path is at least as long as that of the {@code input}. */
    private Set<Object> of(String file, String input) {
        return byPath.isEmpty()
                ? Set.of()
                : Stream.concat(Stream.of(file), Glob.parents(file))
                        .filter(path -> path.length() >= input.length())
                        .flatMap(path -> byPath.get(path).stream())
                        .collect(toImmutableSet());
    }

    /** Returns whether a job declares a file of an input, or a folder within that input around it. */
    boolean anyWrites(String file, String input) {
        return !of(file, input).isEmpty();
    }

    /** Returns whether a job declares any folder around a file, and so may write it or not. */
    boolean anyMayWrite(String file) {
        return anyWrites(file, "");
    }

    boolean anAncestorWrites(String file, String input, int position) {
        Set<Object> others = Sets.difference(of(file, input), Set.of(position));
        return !others.isEmpty() && Iterables.any(ancestors.breadthFirst(position), others::contains);
    }
}
