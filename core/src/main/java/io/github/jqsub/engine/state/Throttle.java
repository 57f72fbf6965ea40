package io.github.jqsub.engine.state;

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

/** Makes an array's throttle hold for the whole when its tasks go in several submissions. Callers hold the table's lock. */
public final class Throttle {
    /** How many pieces before it a piece waits for. One would do, if none were ever cancelled. */
    private static final int REACH = 4;

    private Throttle() {}

    public static boolean limits(TrackedJob job) {
        return job.array() != null
                && job.spec().throttle().orElse(Integer.MAX_VALUE) < job.spec().taskCount();
    }

    /** Has first attempts that are about to be submitted together wait for the pieces before them. */
    public static void chain(List<TrackedJob> piece) {
        TrackedJob first = piece.get(0);
        if (limits(first) && first.earlier().isEmpty()) {
            chain(piece, first.index());
        }
    }

    /** Chains again the pieces that an earlier program left held. */
    public static void restore(List<TrackedJob> resumed) {
        Map<NativeJob, List<TrackedJob>> pieces = new LinkedHashMap<>();
        for (TrackedJob job : resumed) {
            if (!job.hasEnded()
                    && limits(job)
                    && job.isGated()
                    && job.earlier().isEmpty()
                    && submission(job).isPresent()) {
                pieces.computeIfAbsent(submission(job).orElseThrow(), key -> new ArrayList<>())
                        .add(job);
            }
        }
        pieces.values()
                .forEach(piece -> chain(
                        piece, piece.get(0).index() - Math.max(0, piece.get(0).task() - 1)));
    }

    private static Optional<NativeJob> submission(TrackedJob job) {
        return Optional.ofNullable(job.nativeJob()).or(() -> Streams.findLast(job.copies().stream()));
    }

    private static void chain(List<TrackedJob> piece, int firstIndex) {
        TrackedJob first = piece.get(0);
        TrackedArray array = requireNonNull(first.array());
        Set<TrackedJob> awaited = new LinkedHashSet<>();
        Set<NativeJob> pieces = new HashSet<>();
        for (TrackedJob task : Lists.reverse(array.tasks().subList(0, firstIndex - array.index() - 1))) {
            if (!task.hasEnded()) {
                submission(task).filter(it -> task.earlier().isEmpty()).ifPresent(pieces::add);
                if (pieces.size() > REACH) {
                    break;
                }
                awaited.add(task);
            }
        }
        if (!awaited.isEmpty()) {
            Parents before = first.parents();
            if (before != null) {
                awaited.addAll(before.needEnd());
            }
            piece.forEach(new Parents(before == null ? Set.of() : before.needSuccess(), awaited)::add);
        }
    }

    /** Returns those of the jobs that wait to be submitted again for which their arrays have room. */
    public static List<TrackedJob> admit(Set<TrackedJob> waiting) {
        Map<TrackedArray, Long> active = new HashMap<>();
        List<TrackedJob> admitted = new ArrayList<>();
        for (TrackedJob job : waiting) {
            if (!job.hasEnded() && limits(job) && !job.earlier().isEmpty()) {
                TrackedArray array = requireNonNull(job.array());
                active.computeIfAbsent(
                        array,
                        key -> key.tasks().stream()
                                .filter(task -> !task.hasEnded() && !waiting.contains(task))
                                .filter(task -> !task.earlier().isEmpty()
                                        || (task.phase() == Phase.ACCEPTED && !task.mustWait()))
                                .count());
                if (active.merge(array, 1L, Long::sum) > job.spec().throttle().orElseThrow()) {
                    continue;
                }
            }
            admitted.add(job);
        }
        return admitted;
    }
}
