package io.github.jqsub.engine.submit;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.state.Tracked;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which jobs of one call, or of its earlier parents, declare which files as their outputs. */
final class Writers {

    private final Order order;
    private final DeclaredPath.Base base;

    /** Matches the logs that the specs name. */
    private final Supplier<Predicate<String>> logs = Suppliers.memoize(this::findLogs);

    /** By path, the positions of the jobs that write it. An earlier parent counts as the child that names it. */
    private final SetMultimap<String, Integer> byPath = HashMultimap.create(16, 1);

    /** The direct parents of the jobs that have been asked about, since most inputs come from one. */
    private final Map<Integer, Set<Integer>> parents = new HashMap<>();

    Writers(Order order, DeclaredPath.Base base) {
        this.order = order;
        this.base = base;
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

    /** Returns whether the job at a position, one that it waits for or one that waits for it declares this very path. */
    boolean areRelated(String path, int reader) {
        Set<Integer> writers = byPath.get(path);
        return writers.contains(reader)
                || writers.stream().anyMatch(writer -> waitsFor(reader, writer) || waitsFor(writer, reader));
    }

    /** Returns whether a file in an input's folder is a log, or is in an output that lies within that folder. */
    boolean make(String file, String folder, int reader) {
        for (String at = file; at.length() > folder.length(); at = at.substring(0, at.lastIndexOf('/'))) {
            if (areRelated(at, reader)) {
                return true;
            }
        }
        return logs.get().test(file);
    }

    /** Returns the jobs that declare a path. */
    Set<Integer> of(String path) {
        return byPath.get(path);
    }

    private Predicate<String> findLogs() {
        Set<String> plain = new HashSet<>();
        Set<String> patterns = new HashSet<>();
        for (JobSpec spec : order.specs) {
            for (DeclaredPath log : DeclaredPath.of(
                    Stream.concat(spec.stdout().stream(), spec.stderr().stream())
                            .toList(),
                    spec,
                    OptionalInt.empty(),
                    base)) {
                if (spec.array().isEmpty()
                        && !JobCommands.PLACEHOLDER.matcher(log.path()).find()) {
                    plain.add(log.path());
                } else {
                    patterns.add(Splitter.on(JobCommands.PLACEHOLDER)
                            .splitToStream(log.path())
                            .map(Pattern::quote)
                            .collect(Collectors.joining("[^/]+", "", "(?:\\.\\d+)?")));
                }
            }
        }
        return Pattern.compile(String.join("|", patterns)).asMatchPredicate().or(plain::contains);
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
