package io.github.jqsub.api;

/** A signal that a caller can send to a running job. */
public enum Signal {
    /** Hang-up. */
    HUP,
    /** Interrupt. */
    INT,
    /** A request to end. */
    TERM,
    /** The first signal for a program's own use. */
    USR1,
    /** The second signal for a program's own use. */
    USR2
}
