package io.github.jqsub.engine.launch;

import java.util.List;

/**
 * The parents whose records a wrapper checks. Submissions with the same parents share the list, and the first task to get
 * through a long one leaves a mark for the others. So many children of many parents cost their sum, and not their product.
 */
public final class Needs {
    /** The token of the batch in whose directory the list is. */
    private final String batch;

    /** The list's name in that directory. */
    final String name;

    final List<JobFiles> parents;

    /** Whether the list is in the spool. */
    volatile boolean written;

    /** How many of the parents a simulated wrapper has seen to succeed. */
    volatile int met;

    public Needs(String batch, String name, List<JobFiles> parents) {
        this.batch = batch;
        this.name = name;
        this.parents = parents;
    }

    /** Returns whether another submission of a batch can use the list. Whoever writes one is its only user until it is whole. */
    public boolean canBeSharedIn(String token) {
        return written && batch.equals(token);
    }
}
