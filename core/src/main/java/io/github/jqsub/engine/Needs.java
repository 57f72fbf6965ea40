package io.github.jqsub.engine;

import java.util.List;

/**
 * The parents whose records a wrapper checks. Submissions behind one gate share the list, and the first task to get
 * through a long one leaves a mark for the others, so that many children of many parents cost their sum.
 */
final class Needs {
    final Batch batch;

    /** The list's name in the batch's directory. */
    final String name;

    final List<Run> parents;

    /** Whether the list is in the spool. */
    volatile boolean written;

    /** How many of the parents a simulated wrapper has seen to succeed. */
    volatile int met;

    private Needs(Batch batch, String name, List<Run> parents) {
        this.batch = batch;
        this.name = name;
        this.parents = parents;
    }

    /** Under the lock: returns those of a job that is about to be submitted with this token. */
    static Needs of(Run child, String token) {
        Gate gate = child.parents;
        if (gate == null || gate.isOpen() || child.bounces > 0) {
            return new Needs(child.batch(), token, List.of());
        }
        // Whoever writes a list is its only user until it is whole.
        if (gate.needs == null || !gate.needs.written || !gate.needs.batch.equals(child.batch())) {
            gate.needs = new Needs(
                    child.batch(),
                    token,
                    gate.needSuccess.stream()
                            .filter(parent -> !parent.hasEnded() && !parent.isForeign())
                            .toList());
        }
        return gate.needs;
    }
}
