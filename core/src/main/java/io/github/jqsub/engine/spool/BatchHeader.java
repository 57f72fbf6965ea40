package io.github.jqsub.engine.spool;

import io.github.jqsub.api.JobSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the jobs of one batch share. A batch is the jobs that one call stored.
 *
 * @param token the batch's name
 * @param dialect the scheduler for which it was stored
 * @param time when it was stored
 * @param jobDirectory where its jobs run unless their specs say otherwise
 * @param directory its directory in the spool
 * @param spool the spool in which it was stored, and to which its jobs report; format 1 does not say
 * @param environment the name of the variables that its jobs inherit, or empty for none; format 1 keeps them in the directory
 * @param site the site at which it was placed, or no fields if that was discovered; format 1 does not say
 * @param copies the copy in the spool of each class or module path that its jobs have, which a later driver can still use
 * @param workers what runs its jobs, if they are a farm's tasks
 */
public record BatchHeader(
        String token,
        String dialect,
        Instant time,
        String jobDirectory,
        String directory,
        @Nullable String spool,
        @Nullable String environment,
        @Nullable List<String> site,
        Map<List<String>, List<String>> copies,
        @Nullable Workers workers) {
    /**
     * The worker jobs that run a batch's tasks.
     *
     * @param spec the job of one worker
     * @param most how many of them may be in the queue at a time
     */
    public record Workers(JobSpec spec, int most) {}
}
