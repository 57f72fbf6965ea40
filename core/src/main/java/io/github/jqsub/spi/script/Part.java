package io.github.jqsub.spi.script;

/** A part of a job that a script sets. The parts are applied in this order. */
public enum Part {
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
    /** The name. */
    NAME,
    /** The queue. */
    QUEUE,
    /** The account. */
    ACCOUNT,
    /** The array's indices. */
    ARRAY,
    /** The most tasks that run at once. */
    THROTTLE,
    /** A hold. */
    HOLD,
    /** Whether the job may be run again. */
    RERUN,
    /** The earliest start. */
    START_TIME,
    /** The warning before the time runs out. */
    WARNING,
    /** Mail. */
    MAIL,
    /** The directory. */
    DIRECTORY,
    /** The input file. */
    STDIN,
    /** The output file. */
    STDOUT,
    /** The error file. */
    STDERR
}
