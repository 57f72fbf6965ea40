package io.github.jqsub.engine.submit;

import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.List;

/**
 * What is left to do for jobs that are now followed.
 *
 * @param queued those that nobody has submitted, parents first
 * @param hosts the pools that have been given tasks
 */
public record Followed(List<TrackedJob> queued, List<TaskHost> hosts) {}
