package io.github.jqsub.view;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Usage;
import io.github.jqsub.site.Site;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A stored job, array or task as a {@link SpoolView} saw it at one moment. Only its output is read afresh. */
public interface JobView {
    /** Returns the lasting id, which {@link Scheduler#attach} takes. */
    JobId id();

    /** Returns what was submitted. Its dependencies name the parents by id. */
    JobSpec spec();

    /** Returns the address word of the scheduler to which it was submitted. */
    String dialect();

    /** Returns the directory of the connection that submitted it, against which the spec's paths count. */
    String connectionDirectory();

    /** Returns the site at which it was placed, with its connection's defaults, if there was one. Rules that only its program has are left out. */
    Optional<Site> site();

    /** Returns the id of its latest submission, as the scheduler's commands take it; empty if there is none. */
    Optional<String> nativeId();

    /** Returns the index, if this is a task of an array. */
    OptionalInt arrayIndex();

    /** Returns the state, with the reason for waiting. */
    JobStatus status();

    /** Returns the result if it has ended. */
    Optional<JobResult> result();

    /** Returns the results of the attempts that have ended, oldest first. */
    List<JobResult> attempts();

    /** Returns what the last attempt used. For one that still runs, that is its start and its host. */
    Usage usage();

    /** Returns the tasks of an array in the order of their indices; for any other job, just that job. */
    List<JobView> tasks();

    /** Returns whether a later job has taken over its key. */
    boolean isReplaced();

    /** Returns whether jqsub submitted it to run the tasks of a farm or a pool, which are listed as jobs of their own. */
    boolean isWorker();

    /** Opens the output so far, from a byte offset. An array's is that of its tasks in order. The caller closes it. */
    InputStream openStdout(long offset);

    /** As {@link #openStdout}, for the error output, which is empty if it joins the output. */
    InputStream openStderr(long offset);
}
