package io.github.jqsub.qcdoc;

/**
 * A command that did not succeed.
 *
 * @param summary which command, and how it ended
 * @param output what it printed, or the end of that
 */
public record Failure(String summary, String output) {}
