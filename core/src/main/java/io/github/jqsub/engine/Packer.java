package io.github.jqsub.engine;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.github.jqsub.spi.Traits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sorts jobs into packs: those that one native array can hold, parents' packs before their children's. */
final class Packer {
    private Packer() {}

    /** Returns the packs of jobs that are placed, and in which a parent comes before its children. Each pack is in the order of its indices. */
    static Deque<List<Run>> pack(List<Run> runs, Settings settings) {
        boolean waitsForWholeJobs = settings.adapter().traits().waiting() == Traits.Waiting.WHOLE_JOBS;
        Map<List<@Nullable Object>, List<Run>> packs = new LinkedHashMap<>();
        Map<Gate, Integer> depths = new HashMap<>();
        Map<Run, Integer> levels = new HashMap<>();
        Map<ArrayJob, Integer> throttled = new HashMap<>();
        for (Run run : runs) {
            Gate gate = run.parents;
            int level = gate == null
                    ? 0
                    : depths.computeIfAbsent(
                            gate,
                            it -> 1
                                    + it.all().stream()
                                            .mapToInt(parent -> levels.getOrDefault(parent, 0))
                                            .max()
                                            .orElse(0));
            if (Throttle.limits(run)) { // Its pieces go in order, whichever of them have been chained before.
                level = throttled.merge(requireNonNull(run.array), level, Math::max);
            }
            if (level > 0) {
                levels.put(run, level);
            }
            boolean alone = run.array != null
                    || !settings.packing()
                    || requireNonNull(run.placed).request().ownScript().isPresent()
                    || (run.placed.request().resources().isMpi()
                            && settings.adapter().traits().has(Traits.Quirk.MPI_NEEDS_ITS_TASK))
                    || (run.heldByUser && settings.adapter().traits().has(Traits.Quirk.HOLDS_ONLY_WHOLE_JOBS));
            packs.computeIfAbsent(
                            Arrays.asList(
                                    run.batch(),
                                    requireNonNull(run.placed).directives(),
                                    run.original().inheritsEnvironment(),
                                    run.attempt(),
                                    run.heldByUser,
                                    run.gated,
                                    run.doubted,
                                    gate,
                                    alone ? run.specIndex() : -1,
                                    waitsForWholeJobs ? run.children : null),
                            key -> new ArrayList<>())
                    .add(run);
        }
        packs.values().forEach(pack -> pack.sort(comparingInt(run -> run.index)));
        return packs.values().stream()
                .sorted(comparingInt(pack -> levels.getOrDefault(pack.get(0), 0)))
                .collect(toCollection(ArrayDeque::new));
    }
}
