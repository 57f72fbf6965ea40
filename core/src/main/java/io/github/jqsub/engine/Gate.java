package io.github.jqsub.engine;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The parents that some jobs share, so that many children of many parents cost their sum. The ledger's lock guards it. */
final class Gate {
    final Set<Run> needSuccess;
    final Set<Run> needEnd;
    final List<Run> children = new ArrayList<>(1);

    @Nullable
    Needs needs;

    private int waitingFor;
    private @Nullable Run failed;

    Gate(Set<Run> needSuccess, Set<Run> needEnd) {
        this.needSuccess = needSuccess;
        this.needEnd = needEnd;
        for (Run parent : all()) {
            waitingFor++;
            if (parent.hasEnded()) {
                parentEnded(parent);
            } else {
                if (parent.children.isEmpty()) {
                    parent.children = new ArrayList<>(1);
                }
                parent.children.add(this);
            }
        }
    }

    Set<Run> all() {
        return Sets.union(needSuccess, needEnd);
    }

    void add(Run child) {
        child.parents = this;
        children.add(child);
    }

    /** Counts a parent's end, and returns whether that opened the gate or shut it for good. */
    boolean parentEnded(Run parent) {
        if (failed != null) {
            return false;
        }
        if (needSuccess.contains(parent) && !parent.result().orElseThrow().succeeded()) {
            failed = parent;
            return true;
        }
        return --waitingFor == 0;
    }

    boolean isOpen() {
        return waitingFor == 0 && failed == null;
    }

    /** Returns why the children can never run, if so. */
    Optional<String> failure() {
        return Optional.ofNullable(failed).map(parent -> "it needed the success of " + parent);
    }
}
