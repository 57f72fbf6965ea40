package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes an array's throttle hold for the whole when its tasks go in several submissions. Callers hold the ledger's lock. */
final class Throttle {
    /** How many pieces before it a piece waits for. One would do, if none were ever cancelled. */
    private static final int REACH = 4;

    private Throttle() {}

    static boolean limits(Run run) {
        return run.array != null
                && run.original().throttle().orElse(Integer.MAX_VALUE)
                        < run.original().taskCount();
    }

    /** Has first attempts that are about to be submitted together wait for the pieces before them. */
    static void chain(List<Run> piece) {
        Run first = piece.get(0);
        if (limits(first) && first.earlier.isEmpty()) {
            chain(piece, first.index);
        }
    }

    /** Chains again the pieces that an earlier program left held. */
    static void restore(List<Run> resumed) {
        Map<Allocation, List<Run>> pieces = new LinkedHashMap<>();
        for (Run run : resumed) {
            if (!run.hasEnded()
                    && limits(run)
                    && run.gated
                    && run.earlier.isEmpty()
                    && submission(run).isPresent()) {
                pieces.computeIfAbsent(submission(run).orElseThrow(), key -> new ArrayList<>())
                        .add(run);
            }
        }
        pieces.values().forEach(piece -> chain(piece, piece.get(0).index - Math.max(0, piece.get(0).task - 1)));
    }

    private static Optional<Allocation> submission(Run run) {
        return Optional.ofNullable(run.allocation).or(() -> Streams.findLast(run.doubted.stream()));
    }

    private static void chain(List<Run> piece, int firstIndex) {
        Run first = piece.get(0);
        ArrayJob array = requireNonNull(first.array);
        Set<Run> awaited = new LinkedHashSet<>();
        Set<Allocation> pieces = new HashSet<>();
        for (Run task : Lists.reverse(array.runs().subList(0, firstIndex - array.index - 1))) {
            if (!task.hasEnded()) {
                submission(task).filter(it -> task.earlier.isEmpty()).ifPresent(pieces::add);
                if (pieces.size() > REACH) {
                    break;
                }
                awaited.add(task);
            }
        }
        if (!awaited.isEmpty()) {
            Gate before = first.parents;
            if (before != null) {
                awaited.addAll(before.needEnd);
            }
            piece.forEach(new Gate(before == null ? Set.of() : before.needSuccess, awaited)::add);
        }
    }

    /** Returns those of the jobs that wait to be submitted again for which their arrays have room. */
    static List<Run> admit(Set<Run> waiting) {
        Map<ArrayJob, Long> active = new HashMap<>();
        List<Run> admitted = new ArrayList<>();
        for (Run run : waiting) {
            if (!run.hasEnded() && limits(run) && !run.earlier.isEmpty()) {
                ArrayJob array = requireNonNull(run.array);
                active.computeIfAbsent(
                        array,
                        key -> key.runs().stream()
                                .filter(task -> !task.hasEnded() && !waiting.contains(task))
                                .filter(task ->
                                        !task.earlier.isEmpty() || (task.phase == Run.Phase.SENT && !task.mustWait()))
                                .count());
                if (active.merge(array, 1L, Long::sum)
                        > run.original().throttle().orElseThrow()) {
                    continue;
                }
            }
            admitted.add(run);
        }
        return admitted;
    }
}
