package io.github.jqsub.engine.submit;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Throttle;
import io.github.jqsub.engine.state.TrackedArray;
import io.github.jqsub.engine.state.TrackedJob;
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
    static Deque<List<TrackedJob>> pack(List<TrackedJob> jobs, Settings settings) {
        boolean waitsForWholeJobs = settings.adapter().traits().waiting() == Traits.Waiting.WHOLE_JOBS;
        Map<List<@Nullable Object>, List<TrackedJob>> packs = new LinkedHashMap<>();
        Map<Parents, Integer> depths = new HashMap<>();
        Map<TrackedJob, Integer> levels = new HashMap<>();
        Map<TrackedArray, Integer> throttled = new HashMap<>();
        TrackedJob previous = null;
        List<TrackedJob> pack = new ArrayList<>();
        for (TrackedJob job : jobs) {
            if (previous != null && isLike(previous, job, settings)) {
                pack.add(job);
                continue;
            }
            Parents parents = job.parents();
            int level = parents == null
                    ? 0
                    : depths.computeIfAbsent(
                            parents,
                            it -> 1
                                    + it.all().stream()
                                            .mapToInt(parent -> levels.getOrDefault(parent, 0))
                                            .max()
                                            .orElse(0));
            if (Throttle.limits(job)) { // Its pieces go in order, whichever of them have been chained before.
                level = throttled.merge(requireNonNull(job.array()), level, Math::max);
            }
            if (level > 0) {
                levels.put(job, level);
            }
            Placed placed = requireNonNull(job.placed());
            boolean alone = job.array() != null
                    || settings.packing() == Settings.Packing.NONE
                    || placed.request().ownScript().isPresent()
                    || (placed.request().resources().isMpi()
                            && settings.adapter().traits().has(Traits.Quirk.MPI_NEEDS_ITS_TASK))
                    || (job.isHeldByUser() && settings.adapter().traits().has(Traits.Quirk.HOLDS_ONLY_WHOLE_JOBS));
            pack = packs.computeIfAbsent(
                    Arrays.asList(
                            job.batch(),
                            settings.adapter().traits().sharedParts(placed.directives()),
                            job.spec().inheritsEnvironment(),
                            settings.packing() == Settings.Packing.BY_NAME
                                    ? job.spec().name()
                                    : null,
                            job.attempt(),
                            job.isHeldByUser(),
                            job.isGated(),
                            job.copies(),
                            parents,
                            alone ? job.specIndex() : -1,
                            waitsForWholeJobs ? job.awaitedBy() : null),
                    key -> new ArrayList<>());
            pack.add(job);
            previous = alone && job.array() == null ? null : job;
        }
        packs.values().forEach(each -> each.sort(comparingInt(TrackedJob::index)));
        return packs.values().stream()
                .sorted(comparingInt(each -> levels.getOrDefault(each.get(0), 0)))
                .collect(toCollection(ArrayDeque::new));
    }

    /** Most jobs are in no graph and ask for just what the one before did. This tells so without making a key, which a new JVM is slow at. */
    @SuppressWarnings("ReferenceEquality") // Specs that ask for the same share one placement.
    private static boolean isLike(TrackedJob one, TrackedJob other, Settings settings) {
        return isPlain(one)
                && isPlain(other)
                && one.placed() == other.placed()
                && one.batch() == other.batch()
                && one.array() == other.array()
                && one.isHeldByUser() == other.isHeldByUser()
                && settings.packing() != Settings.Packing.BY_NAME
                && !Throttle.limits(other);
    }

    private static boolean isPlain(TrackedJob job) {
        return job.parents() == null
                && job.awaitedBy().isEmpty()
                && job.copies().isEmpty()
                && !job.isReturning()
                && !job.isGated();
    }
}
