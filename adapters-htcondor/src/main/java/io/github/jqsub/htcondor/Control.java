package io.github.jqsub.htcondor;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Cancels, holds and releases jobs. */
final class Control {
    /** With {@code -long}, a line for each job gives its result. These two are an error and a lack of permission. */
    private static final Pattern REFUSED = Pattern.compile("(?m)^job_(\\d+)_(\\d{1,9}) = ([05])$");

    /** The scheduler tests every job against a constraint, and long ones exhaust its stack. */
    private static final int IDS_IN_CONSTRAINT = 1000;

    private Control() {}

    static Map<NativeId, String> apply(Transport transport, Action action, List<NativeId> ids) {
        String program = switch (action) {
            case CANCEL -> "condor_rm";
            case HOLD -> "condor_hold";
            case RELEASE -> "condor_release";
        };
        Set<NativeId> asked = Set.copyOf(ids);
        Map<NativeId, String> refused = new HashMap<>();
        for (List<String> selection : selections(action, ids)) {
            CommandResult result = transport.run(Command.of(program, "-long").withArguments(selection));
            if (result.wasCutShort() || !result.stdout().contains("ActionResult")) {
                throw result.failure(SchedulerUnavailableException::new);
            }
            REFUSED.matcher(result.stdout()).results().forEach(row -> {
                NativeId task = NativeId.of(row.group(1), Integer.parseInt(row.group(2)) + 1);
                refused.put(
                        asked.contains(task) ? task : NativeId.of(task.job()),
                        (row.group(3).equals("5") ? "Permission denied for job " : program + " failed for job ")
                                + HtCondor.text(task));
            });
        }
        return refused;
    }

    /** A command makes a constraint of the clusters and a second request of the single jobs. Apart, each has an answer of its own. */
    private static List<List<String>> selections(Action action, List<NativeId> ids) {
        if (action == Action.HOLD) {
            return Lists.transform(
                    Lists.partition(ids, IDS_IN_CONSTRAINT), some -> List.of("-constraint", waiting(some)));
        }
        ListMultimap<Boolean, String> byHasTask =
                Multimaps.transformValues(Multimaps.index(ids, id -> id.task().isPresent()), HtCondor::text);
        return ImmutableList.copyOf(Iterables.concat(
                Lists.partition(byHasTask.get(false), IDS_IN_CONSTRAINT), Command.batches(byHasTask.get(true))));
    }

    /** Holding a running job would kill it, so the scheduler itself picks those that still wait. */
    private static String waiting(List<NativeId> ids) {
        return Multimaps.index(ids, NativeId::job).asMap().entrySet().stream()
                .map(cluster -> "ClusterId == " + cluster.getKey() + processes(cluster.getValue()))
                .collect(joining(" || ", "JobStatus == 1 && (", ")"));
    }

    private static String processes(Collection<NativeId> ids) {
        return ids.stream().anyMatch(id -> id.task().isEmpty())
                ? ""
                : ids.stream()
                        .map(id -> Integer.toString(id.task().getAsInt() - 1))
                        .collect(joining(",", " && member(ProcId, {", "})"));
    }
}
