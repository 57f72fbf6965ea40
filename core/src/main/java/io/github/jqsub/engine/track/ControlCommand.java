package io.github.jqsub.engine.track;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/** Runs the scheduler's commands that cancel, hold, release and signal jobs, and notes what they did. */
public final class ControlCommand {
    private final Settings settings;
    private final JobTable table;
    private final IdCheck idCheck;
    private final StatusPoller poller;
    private final Marks marks;

    /** One copy of a job. */
    record Target(TrackedJob job, NativeJob holder, int task) {
        /** Returns the copy that this driver follows. */
        static Target of(TrackedJob job) {
            return new Target(job, requireNonNull(job.nativeJob()), job.task());
        }

        boolean isCurrent() {
            return !job.hasEnded() && holder.equals(job.nativeJob());
        }
    }

    public ControlCommand(Settings settings, JobTable table, IdCheck idCheck, StatusPoller poller, Marks marks) {
        this.settings = settings;
        this.table = table;
        this.idCheck = idCheck;
        this.poller = poller;
        this.marks = marks;
    }

    /** Runs the command, and returns the scheduler's words for the jobs that it would not act on. */
    Map<TrackedJob, String> send(Action action, List<Target> targets) {
        if (targets.isEmpty()) {
            return Map.of();
        }
        List<NativeId> ids = checkedIds(targets, ControlCommand::ids);
        Map<NativeId, String> answers =
                ids.isEmpty() ? Map.of() : settings.adapter().control(settings.transport(), action, ids);
        Map<TrackedJob, String> refused = new LinkedHashMap<>();
        synchronized (table) {
            for (Target target : targets) {
                TrackedJob job = target.job;
                if (action == Action.CANCEL && job.isWithdrawing()) {
                    table.withdrawn(job);
                }
                if (!target.isCurrent()) {
                    continue;
                }
                String words = answers.isEmpty()
                        ? null
                        : answers.getOrDefault(
                                target.holder.idOf(target.task), answers.get(NativeId.of(target.holder.id())));
                if (words != null) {
                    refused.put(job, words);
                } else if (action == Action.CANCEL) {
                    poller.askUntilEnded(job);
                    if (job.isCancelled() && !job.copies().isEmpty()) {
                        marks.sealLater(job, job.attempt(), Outcome.CANCELLED);
                    }
                } else if (TrackedJob.isWaiting(job.status().state())) {
                    table.holdChanged(job);
                }
            }
        }
        return refused;
    }

    void signal(Signal signal, List<Target> targets) {
        List<NativeId> ids = checkedIds(
                targets,
                own -> own.stream()
                        .map(target -> target.holder.idOf(target.task))
                        .toList());
        if (!ids.isEmpty()) {
            settings.adapter().signal(settings.transport(), signal, ids);
        }
    }

    /** Names those of the targets whose ids have not become other jobs'. */
    private List<NativeId> checkedIds(List<Target> targets, Function<List<Target>, List<NativeId>> naming) {
        idCheck.check(targets.stream().collect(toMap(Target::holder, Target::job, (one, other) -> one)));
        synchronized (table) {
            return naming.apply(
                    targets.stream().filter(target -> !target.holder.isReused()).toList());
        }
    }

    /** Names an array as a whole where all that is left of it is meant. Children come first, so that none starts meanwhile. */
    private static List<NativeId> ids(List<Target> targets) {
        Map<NativeJob, Set<Integer>> tasks = new LinkedHashMap<>();
        targets.forEach(target ->
                tasks.computeIfAbsent(target.holder, holder -> new TreeSet<>()).add(target.task));
        List<NativeId> ids = new ArrayList<>();
        tasks.entrySet().stream()
                .sorted(comparingLong(each -> -each.getKey().sequence()))
                .forEach(each -> {
                    NativeJob holder = each.getKey();
                    Set<Integer> meant = each.getValue();
                    if (meant.size() == holder.size()
                            || (holder.isFollowedWhole()
                                    && meant.containsAll(holder.live().keySet()))) {
                        ids.add(NativeId.of(holder.id()));
                    } else {
                        meant.forEach(task -> ids.add(holder.idOf(task)));
                    }
                });
        return ids;
    }
}
