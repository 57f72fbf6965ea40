package io.github.jqsub.api;

import java.util.Optional;

/**
 * A job in the spool, from this program or an earlier one.
 *
 * @param id its id, which {@link Scheduler#attach} takes
 * @param spec what was submitted
 * @param result how it ended, if the spool says so; attach the job to find out otherwise
 */
public record StoredJob(JobId id, JobSpec spec, Optional<JobResult> result) {}
