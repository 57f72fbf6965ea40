package io.github.jqsub.api;

/** How a job ended. What the scheduler did to a job outranks the program's exit code. */
public enum Outcome {
    /** The program exited with 0, in a run that the scheduler was not ending and that lost no process to lack of memory. */
    SUCCEEDED,
    /** The program exited with another code, died of a signal, or could not be started. */
    FAILED,
    /** Someone cancelled the job, through jqsub or not. */
    CANCELLED,
    /** The job reached its wall or CPU time, or ended after the warning of it. */
    TIMED_OUT,
    /** The job was ended for the memory that it used. */
    OUT_OF_MEMORY,
    /** A node failed under the job. */
    NODE_FAILED,
    /** The scheduler ended the job to make room for another. */
    PREEMPTED,
    /** The job never ran, because a job whose success it needed did not succeed. */
    DEPENDENCY_FAILED,
    /** The job is gone, and neither a record of its own nor the scheduler says how it ended. */
    LOST
}
