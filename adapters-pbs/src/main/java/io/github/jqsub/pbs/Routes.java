package io.github.jqsub.pbs;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.QueuePolicy;
import io.github.jqsub.site.Site;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Holds a job in a routing queue to the limits of the queues in which it could run. PBS Pro accepts a job that none of them
 * takes, and then removes it without a word.
 *
 * @param destinations by routing queue, the execution queues that it leads to and that admit the user
 */
record Routes(Map<String, List<QueueInfo>> destinations) implements QueuePolicy {
    /** Returns the queue with limits no wider than those of its widest destination. */
    QueueInfo narrow(QueueInfo route) {
        List<QueueInfo> ends = destinations.get(route.name());
        if (ends == null) {
            return route;
        } else if (ends.isEmpty()) {
            return route.withAccess(QueueInfo.Access.CLOSED);
        }
        QueueInfo queue = narrow(route, ends, QueueInfo::defaultWallTime, QueueInfo::withDefaultWallTime);
        queue = narrow(queue, ends, QueueInfo::maxWallTime, QueueInfo::withMaxWallTime);
        queue = narrow(queue, ends, QueueInfo::maxCpuTime, QueueInfo::withMaxCpuTime);
        queue = narrow(queue, ends, QueueInfo::maxMemory, QueueInfo::withMaxMemory);
        queue = narrow(queue, ends, each -> boxed(each.maxCpus()), QueueInfo::withMaxCpus);
        return narrow(queue, ends, each -> boxed(each.maxNodes()), QueueInfo::withMaxNodes);
    }

    private static <T extends Comparable<T>> QueueInfo narrow(
            QueueInfo route,
            List<QueueInfo> ends,
            Function<QueueInfo, Optional<T>> limit,
            BiFunction<QueueInfo, T, QueueInfo> with) {
        if (ends.stream().map(limit).anyMatch(Optional::isEmpty)) {
            return route;
        }
        Optional<T> widest =
                ends.stream().flatMap(end -> limit.apply(end).stream()).max(Comparator.naturalOrder());
        return with.apply(
                route,
                Stream.concat(widest.stream(), limit.apply(route).stream())
                        .min(Comparator.naturalOrder())
                        .orElseThrow());
    }

    private static Optional<Integer> boxed(OptionalInt count) {
        return count.stream().boxed().findAny();
    }

    /** A job may be within each of those limits and still fit nowhere, as one queue is for long jobs and another for wide ones. */
    @Override
    public Terms terms(JobSpec spec, QueueInfo queue) {
        List<QueueInfo> ends = destinations.get(queue.name());
        if (ends == null) {
            return Terms.of(queue);
        }
        try {
            // As defaults, they are kept for no kind of job, and only their limits count.
            Site.discovered(
                            "pbs",
                            Lists.transform(
                                    ends,
                                    end -> end.withAccess(QueueInfo.Access.OPEN).withDefault(true)))
                    .place(JobSpec.command("true").withResources(spec.resources()));
            return Terms.of(queue);
        } catch (JobRejectedException e) {
            String objection = String.valueOf(e.getMessage())
                    .lines()
                    .filter(line -> line.startsWith(" "))
                    .map(String::strip)
                    .collect(joining("; ", "none of its destinations takes the job (", ")"));
            return new Terms(queue, "", Optional.of(objection), true);
        }
    }
}
