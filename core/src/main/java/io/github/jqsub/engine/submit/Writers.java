package io.github.jqsub.engine.submit;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.state.Tracked;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Which jobs of one call, or of its earlier parents, declare which files as their outputs. */
final class Writers {
    private final Order order;

    /** By path, the positions of the jobs that write it. An earlier parent counts as the child that names it. */
    private final SetMultimap<String, Integer> byPath = HashMultimap.create(16, 1);

    /** The direct parents of the jobs that have been asked about, since most inputs come from one. */
    private final Map<Integer, Set<Integer>> parents = new HashMap<>();

    Writers(Order order, DeclaredPath.Base base) {
        this.order = order;
        order.forEach(position -> {
            JobSpec spec = order.specs.get(position);
            add(spec, base, position);
            for (Dependency parent : spec.dependencies()) {
                Optional.ofNullable(order.earlierParents.get(parent))
                        .flatMap(Tracked::specIfOwn)
                        .ifPresent(earlier -> add(earlier, base, position));
            }
        });
    }

    private void add(JobSpec spec, DeclaredPath.Base base, int position) {
        DeclaredPath.ofAll(spec.outputs(), spec, base).forEach(output -> byPath.put(output.path(), position));
    }

    /** Returns those that write a path, or the nearest folder around it that any does. */
    private Set<Integer> of(String path) {
        String at = path;
        while (!byPath.containsKey(at) && at.lastIndexOf('/') > 0) {
            at = at.substring(0, at.lastIndexOf('/'));
        }
        return byPath.get(at);
    }

    boolean exist(String path) {
        return !of(path).isEmpty();
    }

    /** Returns whether a path is written by the job at a position, by one that it waits for, or by one that waits for it. */
    boolean areRelated(String path, int reader) {
        Set<Integer> writers = of(path);
        return writers.contains(reader)
                || writers.stream().anyMatch(writer -> waitsFor(reader, writer) || waitsFor(writer, reader));
    }

    private boolean waitsFor(int child, int ancestor) {
        return parentsOf(child).contains(ancestor)
                || Iterables.contains(
                        Traverser.<Integer>forGraph(this::parentsOf).breadthFirst(child), ancestor);
    }

    private Set<Integer> parentsOf(int position) {
        return parents.computeIfAbsent(position, key -> Set.copyOf(order.parentsOf(position)));
    }
}
