package io.github.jqsub.slurm;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Finds the jobs that a failed Prolog ended. The node cancels such a job as root, so its row is that of a job that root
 * cancelled as it started. What differs is that the node drains for a Prolog error at that same moment. Without that
 * evidence a job stays cancelled, so that nobody's cancel is answered with a retry.
 */
final class Prologs {
    private static final String REASON = "Prolog error";

    /** Only the accounts say who cancelled a job. */
    private static final Set<String> CANCELLED_BY_ROOT = Set.of("CANCELLED", "CANCELLED by 0");

    /** The cancel and the drain are milliseconds apart, and both times are cut to whole seconds. */
    private static final Duration SAME_MOMENT = Duration.ofSeconds(1);

    private final Set<String> asked;
    private final Supplier<Map<String, Instant>> drains;

    /** Makes one for a single answer. It costs a command only if one of {@code asked} looks like such a job. */
    Prologs(Transport transport, String cluster, Set<String> asked) {
        this.asked = asked;
        this.drains = Suppliers.memoize(() -> drains(transport, cluster));
    }

    /** Returns the row with its true cause. A script that ran and was cancelled nearly always leaves a signal or a code. */
    Observation blame(Observation row, String exit) {
        boolean suspect = CANCELLED_BY_ROOT.contains(row.nativeState())
                && asked.contains(row.job())
                && !row.usage().hosts().isEmpty()
                && Fields.exit(exit).equals(Optional.of(new Fields.Exit(0, 0)));
        return suspect && drainedWith(row, drains.get()) ? nodeFailed(row) : row;
    }

    private static boolean drainedWith(Observation row, Map<String, Instant> drains) {
        return row.usage().endTime().stream()
                .anyMatch(end -> row.usage().hosts().stream()
                        .filter(drains::containsKey)
                        .anyMatch(host ->
                                Duration.between(end, drains.get(host)).abs().compareTo(SAME_MOMENT) <= 0));
    }

    /** Returns when each node drained for its Prolog; nothing where the nodes are private. */
    private static Map<String, Instant> drains(Transport transport, String cluster) {
        CommandResult result = transport.run(Commands.on(cluster, "sinfo")
                .withArguments("--noheader", "--all", "--Node", "--states=drain", "--format=%N|%H|%E"));
        Map<String, Instant> drains = new HashMap<>();
        for (String line : result.stdout().lines().toList()) {
            List<String> fields = Splitter.on('|').limit(3).splitToList(line);
            if (fields.size() == 3 && fields.get(2).startsWith(REASON)) {
                Fields.time(fields.get(1)).ifPresent(time -> drains.put(fields.get(0), time));
            }
        }
        return drains;
    }

    private static Observation nodeFailed(Observation row) {
        Observation.Builder failed = Observation.of(row.job(), row.nativeState())
                .ended(Outcome.NODE_FAILED)
                .reason(REASON)
                .token(row.token())
                .listedAs(row.name(), row.user(), row.queue())
                .usage(row.usage());
        row.tasks().ifPresent(failed::tasks);
        return failed.build();
    }
}
