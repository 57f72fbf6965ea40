package io.github.jqsub.spi.inprocess;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.site.Placement;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Instant;
import java.util.OptionalInt;

/** One task of a submission, for a back end that simulates jobs instead of running their script. */
public interface Task {
    /** Returns the job's lasting id. */
    JobId id();

    /** Returns the job as this attempt asks for it. */
    JobSpec spec();

    /** Returns what the site made of it. The tasks of a submission differ in this only where the traits allow. */
    Placement placement();

    /** Returns the index, if the job is a task of the caller's array. */
    OptionalInt arrayIndex();

    /** Returns which attempt this is, from 1. */
    int attempt();

    /** Returns this task on a node that has its own view of the files. By default it has the driver's. */
    Task on(ClusterFiles files);

    /** Returns the file to which output is appended. */
    String stdout();

    /** Returns the file to which error output is appended. */
    String stderr();

    /**
     * Does what the wrapper does first. Returns its exit code if the program must not run, as when a parent failed or
     * another copy holds the claim.
     */
    OptionalInt recordStart(String nativeId, String host, Instant time);

    /** Does what the wrapper does last, after a run in which it noted no signal. */
    void recordExit(int exitCode, Instant time);
}
