package io.github.jqsub.engine.submit;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.List;

/**
 * What is left to do for jobs that are now followed.
 *
 * @param queued those that nobody has submitted, parents first
 * @param hosts the pools that have been given tasks
 */
public record Followed(List<TrackedJob> queued, List<TaskHost> hosts) {
    /** Returns the jobs and pools of several calls as one, in their order. */
    public static Followed concat(List<Followed> earlier, Followed last) {
        List<Followed> all =
                ImmutableList.<Followed>builder().addAll(earlier).add(last).build();
        return new Followed(
                all.stream().flatMap(each -> each.queued.stream()).toList(),
                all.stream().flatMap(each -> each.hosts.stream()).distinct().toList());
    }
}
