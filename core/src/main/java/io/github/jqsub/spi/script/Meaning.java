package io.github.jqsub.spi.script;

/** What one of a scheduler's variables holds. */
public enum Meaning {
    /** The job's id. */
    JOB_ID,
    /** The id that all tasks of an array share. */
    ARRAY_ID,
    /** The job's name. */
    JOB_NAME,
    /** The queue. */
    QUEUE,
    /** The directory of submission. */
    SUBMIT_DIRECTORY,
    /** The host of submission. */
    SUBMIT_HOST,
    /** A file with a line for each rank, which names its host. */
    HOST_FILE,
    /** A task's index. */
    INDEX,
    /** The array's lowest index. */
    FIRST_INDEX,
    /** The array's highest index. */
    LAST_INDEX,
    /** The distance between indices. */
    INDEX_STEP,
    /** The number of tasks in the array. */
    INDEX_COUNT,
    /** The CPUs of the whole job. */
    CPUS,
    /** The number of ranks. */
    TASKS,
    /** The CPUs of each rank. */
    THREADS,
    /** The number of nodes. */
    NODES,
    /** The ranks on each node. */
    TASKS_PER_NODE,
    /** The CPUs on each node. */
    CPUS_PER_NODE,
    /** The memory of each node, in MiB. */
    MIB_PER_NODE,
    /** The memory of each CPU, in MiB. */
    MIB_PER_CPU
}
