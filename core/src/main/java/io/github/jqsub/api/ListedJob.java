package io.github.jqsub.api;

/**
 * A job, or one task of an array, as the scheduler lists it. Text that the scheduler does not give is empty.
 *
 * @param id the scheduler's id, which {@link Scheduler#attach} takes
 * @param name the name that the scheduler has
 * @param user the owner
 * @param queue the queue
 * @param status its state
 */
public record ListedJob(JobId id, String name, String user, String queue, JobStatus status) {}
