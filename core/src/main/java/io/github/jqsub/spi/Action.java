package io.github.jqsub.spi;

/** What can be done to jobs in the queue. */
public enum Action {
    /** End them, or remove them if they wait. */
    CANCEL,
    /** Keep them from starting. */
    HOLD,
    /** Lift the user's hold. */
    RELEASE
}
