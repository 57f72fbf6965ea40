package io.github.jqsub.site;

/** A kind of directive that a site may forbid, or spell in its own way. */
public enum Setting {
    /** The queue. */
    QUEUE,
    /** Tasks, threads and nodes. */
    CPUS,
    /** Nodes that no other job shares. */
    EXCLUSIVE,
    /** Memory. */
    MEMORY,
    /** The limit on running time. */
    WALL_TIME,
    /** The limit on processor time. */
    CPU_TIME,
    /** GPUs. */
    GPUS,
    /** The account. */
    ACCOUNT,
    /** Mail. */
    MAIL
}
