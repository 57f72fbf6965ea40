package io.github.jqsub.api;

/**
 * The scheduler's own opinion of a job that was not submitted.
 *
 * @param accepted whether it would take the job
 * @param answer its words
 */
public record Verification(boolean accepted, String answer) {}
