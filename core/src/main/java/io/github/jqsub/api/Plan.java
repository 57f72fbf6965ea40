package io.github.jqsub.api;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What submitting a job would do. Its {@code toString()} is a report of all of it. */
public interface Plan {
    /** Returns the queue that the job would wait in; empty where the scheduler decides. */
    Optional<String> queue();

    /** Returns the request as the site would get it, after any rounding. */
    ResourceRequest resources();

    /** Returns why this queue. */
    String reason();

    /** Returns each other queue by name, with why not. */
    Map<String, String> otherQueues();

    /** Returns what was rounded, what would stand idle, and whatever else the caller should know. */
    List<String> notes();

    /**
     * Returns the job as one script: its directives, then its commands. A submission adds jqsub's bookkeeping (token,
     * log file, parents' ids), keeps the commands in a private file, and runs them under the wrapper that records
     * their end.
     */
    String script();
}
