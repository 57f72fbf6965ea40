package io.github.jqsub.engine.spool;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.github.jqsub.engine.spool.SpecCodec.ORIGIN;
import static io.github.jqsub.engine.spool.SpecCodec.all;
import static io.github.jqsub.engine.spool.SpecCodec.byName;
import static io.github.jqsub.engine.spool.SpecCodec.field;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Says in words how a spec differs from a stored one. */
public final class SpecDifferences {
    /** Which settings are compared. Each kind takes in those before it. */
    public enum Scope {
        /** What one task does, and so what its success means. Its parents are left out. */
        TASK,
        /** Also the indices of an array, and the parents. */
        WORK,
        /** Also how the job is scheduled and checked, which matters only until it starts. */
        SUBMISSION
    }

    private static final Set<String> SHAPE = Set.of("array", "after-success", "after-end");

    private static final Set<String> SCHEDULING = Stream.concat(
                    Stream.of(
                            "whole-nodes",
                            "tasks",
                            "tasks-per-node",
                            "nodes",
                            "chunk",
                            "threads",
                            "exclusive",
                            "memory-mib",
                            "wall-time",
                            "cpu-time",
                            "gpus",
                            "gpu-type",
                            "queue",
                            "account",
                            "option",
                            "mail",
                            "mail-event",
                            "hold",
                            "start",
                            "rerunnable",
                            "throttle",
                            "warning",
                            "warning-signal",
                            "retry",
                            "retry-pause",
                            "input",
                            "output"),
                    Stream.of(
                                    Aspect.THREADS,
                                    Aspect.SHARED,
                                    Aspect.AMBIGUOUS,
                                    Aspect.LAYOUT,
                                    Aspect.MEMORY,
                                    Aspect.CHUNKS,
                                    Aspect.TIME,
                                    Aspect.WARNING,
                                    Aspect.DIRECTIVES,
                                    Aspect.OPTIONS,
                                    Aspect.KEPT,
                                    Aspect.LINES,
                                    Aspect.RERUN_OPEN)
                            .map(SpecCodec::field))
            .collect(toImmutableSet());

    private SpecDifferences() {}

    /** Returns the differences within a scope, given a name for each parent that is the same in any program. Tags never count. */
    public static Optional<String> between(
            JobSpec stored, JobSpec given, Scope scope, Function<Dependency, String> parents) {
        if (stored.equals(given)) {
            return Optional.empty();
        }
        List<String> differences = differences(
                SpecCodec.encode(stored, parents),
                SpecCodec.encode(given, parents),
                name -> !name.equals("tag")
                        && (SCHEDULING.contains(name)
                                ? scope == Scope.SUBMISSION
                                : !SHAPE.contains(name) || scope != Scope.TASK));
        return differences.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", differences));
    }

    /** Returns a sentence for each setting in which two specs' fields differ. Variables' values may be secret, and are not shown. */
    private static List<String> differences(List<String> stored, List<String> given, Predicate<String> counts) {
        if (stored.equals(given)) {
            return List.of();
        }
        Map<String, List<String>> before = byName(stored);
        Map<String, List<String>> now = byName(given);
        // Format 1 kept nothing of a script's origin, and the name of its file is no part of what a job is.
        boolean knowsOrigin = before.containsKey(ORIGIN);
        now.keySet().removeIf(name -> !knowsOrigin && name.startsWith(ORIGIN) && !name.equals(field(Aspect.ARGUMENTS)));
        before.remove(field(Aspect.NAME));
        now.remove(field(Aspect.NAME));
        List<String> differences = new ArrayList<>();
        for (String name : Sets.union(before.keySet(), now.keySet())) {
            if (counts.test(name) && !comparable(name, all(before, name)).equals(comparable(name, all(now, name)))) {
                differences.add(
                        name.startsWith("env.")
                                ? "the variable " + name.substring("env.".length()) + " differs"
                                : name + " was " + show(all(before, name), all(now, name)) + ", and is now "
                                        + show(all(now, name), all(before, name)));
            }
        }
        return differences;
    }

    /** The order of parents and of declared files means nothing, and may come from a hash. */
    private static Object comparable(String name, List<String> values) {
        if (name.equals("supervisor")) {
            return SupervisorJvm.in(values).map(jvm -> jvm.with("", List.of())).orElse(values);
        }
        return name.startsWith("after-") || name.equals("input") || name.equals("output") ? Set.copyOf(values) : values;
    }

    private static String oneLine(List<String> values) {
        return Shell.join(Lists.transform(values, value -> value.replace("\n", "\\n")));
    }

    /** Shows a value from shortly before the place where it differs from another, which in a long one may be far in. */
    private static String show(List<String> values, List<String> others) {
        String text = oneLine(values);
        int same = Strings.commonPrefix(text, oneLine(others)).length();
        return values.isEmpty()
                ? "not set"
                : Ascii.truncate(same < 200 ? text : "..." + text.substring(same - 50), 300, "...");
    }
}
