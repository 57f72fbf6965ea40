package io.github.jqsub.engine.submit;

import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Traits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Parents as the scheduler can be made to wait for it.
 *
 * @param afterSuccess the jobs that must succeed
 * @param afterEnd the jobs that must end
 */
record NativeParents(List<NativeId> afterSuccess, List<NativeId> afterEnd) {
    static final NativeParents NONE = new NativeParents(List.of(), List.of());

    /** Schedulers limit the length of the list. */
    private static final int MAX_IDS = 200;

    /** Under the lock: returns empty if the scheduler cannot wait for just these parents. */
    static Optional<NativeParents> of(Parents awaited, Traits.Waiting ability) {
        Map<NativeJob, List<TrackedJob>> byHolder = new LinkedHashMap<>();
        for (TrackedJob parent : awaited.all()) {
            if (parent.hasEnded()) {
                continue;
            }
            // No wrapper can check a foreign job's success, and a retry or a stray copy has another native id.
            boolean isPlain = parent.isForeign()
                    ? !awaited.needSuccess().contains(parent)
                    : parent.spec().retry().isEmpty() && parent.copies().isEmpty();
            NativeJob holder = parent.nativeJob();
            if (!isPlain
                    || byHolder.size() > MAX_IDS
                    || holder == null
                    || holder.isReused()
                    || ability == Traits.Waiting.NOTHING) {
                return Optional.empty();
            }
            byHolder.computeIfAbsent(holder, nativeJob -> new ArrayList<>()).add(parent);
        }
        NativeParents ids = new NativeParents(new ArrayList<>(), new ArrayList<>());
        for (Map.Entry<NativeJob, List<TrackedJob>> each : byHolder.entrySet()) {
            NativeJob nativeJob = each.getKey();
            List<TrackedJob> parents = each.getValue();
            if (parents.size() == nativeJob.size()
                    || (parents.size() == nativeJob.live().size() && nativeJob.isFollowedWhole())) {
                boolean all = parents.size() == nativeJob.size()
                        && awaited.needSuccess().containsAll(parents);
                (all ? ids.afterSuccess : ids.afterEnd).add(NativeId.of(nativeJob.id()));
            } else if (ability == Traits.Waiting.TASKS || parents.get(0).task() == 0) {
                parents.forEach(parent -> (awaited.needSuccess().contains(parent) ? ids.afterSuccess : ids.afterEnd)
                        .add(nativeJob.idOf(parent.task())));
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(ids).filter(it -> it.afterSuccess.size() + it.afterEnd.size() <= MAX_IDS);
    }
}
