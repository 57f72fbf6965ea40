package io.github.jqsub.engine;

import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Traits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A gate as the scheduler can be made to wait for it.
 *
 * @param afterSuccess the jobs that must succeed
 * @param afterEnd the jobs that must end
 */
record NativeParents(List<NativeId> afterSuccess, List<NativeId> afterEnd) {
    static final NativeParents NONE = new NativeParents(List.of(), List.of());

    /** Schedulers limit the length of the list. */
    private static final int MAX_IDS = 200;

    /** Under the lock: returns empty if the scheduler cannot wait for just these parents. */
    static Optional<NativeParents> of(Gate gate, Traits.Waiting ability) {
        Map<Allocation, List<Run>> byAllocation = new LinkedHashMap<>();
        for (Run parent : gate.all()) {
            if (parent.hasEnded()) {
                continue;
            }
            // No wrapper can check a foreign job's success, and a retry or a stray copy has another native id.
            boolean isPlain = parent.isForeign()
                    ? !gate.needSuccess.contains(parent)
                    : parent.original().retry().isEmpty() && parent.doubted.isEmpty();
            if (!isPlain
                    || byAllocation.size() > MAX_IDS
                    || parent.allocation == null
                    || parent.allocation.isReused
                    || ability == Traits.Waiting.NOTHING) {
                return Optional.empty();
            }
            byAllocation
                    .computeIfAbsent(parent.allocation, allocation -> new ArrayList<>())
                    .add(parent);
        }
        NativeParents ids = new NativeParents(new ArrayList<>(), new ArrayList<>());
        for (Map.Entry<Allocation, List<Run>> each : byAllocation.entrySet()) {
            Allocation allocation = each.getKey();
            List<Run> parents = each.getValue();
            if (parents.size() == allocation.size
                    || (parents.size() == allocation.live.size() && allocation.isFollowedWhole())) {
                boolean all = parents.size() == allocation.size && gate.needSuccess.containsAll(parents);
                (all ? ids.afterSuccess : ids.afterEnd).add(NativeId.of(allocation.job));
            } else if (ability == Traits.Waiting.TASKS || parents.get(0).task == 0) {
                parents.forEach(parent -> (gate.needSuccess.contains(parent) ? ids.afterSuccess : ids.afterEnd)
                        .add(allocation.idOf(parent.task)));
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(ids).filter(it -> it.afterSuccess.size() + it.afterEnd.size() <= MAX_IDS);
    }
}
