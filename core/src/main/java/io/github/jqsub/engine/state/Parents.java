package io.github.jqsub.engine.state;

import com.google.common.collect.Sets;
import io.github.jqsub.engine.launch.Needs;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The parents that some jobs share, so that many children of many parents cost their sum and not their product. The lock
 * of the job table guards it.
 */
public final class Parents {
    private final Set<TrackedJob> needSuccess;
    private final Set<TrackedJob> needEnd;
    private final List<TrackedJob> children = new ArrayList<>(1);
    private @Nullable Needs needs;
    private int waitingFor;
    private boolean hasUnpooledChild;
    private @Nullable TrackedJob failed;

    public Parents(Set<TrackedJob> needSuccess, Set<TrackedJob> needEnd) {
        this.needSuccess = needSuccess;
        this.needEnd = needEnd;
        for (TrackedJob parent : all()) {
            waitingFor++;
            if (parent.hasEnded()) {
                parentEnded(parent);
            } else {
                parent.joins(this);
            }
        }
    }

    /** Returns those that must succeed. */
    public Set<TrackedJob> needSuccess() {
        return needSuccess;
    }

    /** Returns those that need only end. */
    public Set<TrackedJob> needEnd() {
        return needEnd;
    }

    public Set<TrackedJob> all() {
        return Sets.union(needSuccess, needEnd);
    }

    List<TrackedJob> children() {
        return children;
    }

    void add(TrackedJob child) {
        child.waitsFor(this);
        children.add(child);
        hasUnpooledChild |= !child.isPooled() || child.spec().retry().isPresent();
    }

    /** Counts a parent's end, and returns whether that has decided the children's fate. */
    boolean parentEnded(TrackedJob parent) {
        if (failed != null) {
            return false;
        }
        if (needSuccess.contains(parent) && !parent.result().orElseThrow().succeeded()) {
            failed = parent;
            return true;
        }
        return --waitingFor == 0;
    }

    /** Returns whether a child may run as a job of its own. */
    public boolean hasUnpooledChild() {
        return hasUnpooledChild;
    }

    /** Returns whether the children may run. */
    public boolean haveLetGo() {
        return waitingFor == 0 && failed == null;
    }

    /** Returns why the children can never run, if so. */
    public Optional<String> failure() {
        return Optional.ofNullable(failed).map(parent -> "it needed the success of " + parent);
    }

    /** Returns the list of records that a wrapper must check, for a submission with this token. */
    public Needs needs(Batch batch, String token) {
        if (needs == null || !needs.canBeSharedIn(batch.token())) {
            needs = new Needs(
                    batch.token(),
                    token,
                    needSuccess.stream()
                            .filter(parent -> !parent.hasEnded() && !parent.isForeign())
                            .map(TrackedJob::files)
                            .toList());
        }
        return needs;
    }

    /** Returns one of these jobs, or of those that they wait for, that passes the test. */
    public static Optional<TrackedJob> findAmongAncestors(List<TrackedJob> jobs, Predicate<TrackedJob> test) {
        Set<Parents> seen = new HashSet<>();
        Deque<TrackedJob> open = new ArrayDeque<>(jobs);
        while (!open.isEmpty()) {
            TrackedJob job = open.remove();
            if (!job.hasEnded() && !job.isCancelled()) {
                if (test.test(job)) {
                    return Optional.of(job);
                }
                Parents parents = job.parents();
                if (parents != null && seen.add(parents)) {
                    open.addAll(parents.all());
                }
            }
        }
        return Optional.empty();
    }
}
