package io.github.jqsub.pbs;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobState;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What Torque has of some jobs, where its answer about an array cannot be taken as it is.
 *
 * <p>The server creates an array's tasks after {@code qsub} has returned. Until it is done, the array gets a row of its own,
 * with no state, which stands for the tasks that are missing.
 *
 * <p>A restart of the server does two kinds of harm. It detaches the later tasks of a throttled array, which then stay in the
 * queue although no command on the array reaches them. And it turns every hold on a task into the throttle's hold, which only
 * the end of another task lifts, so that the tasks are stranded once no other is left to end.
 */
final class TorqueTasks {
    private static final String STRANDED =
            "A restart of the server has left it with a hold that nothing lifts until it is released";

    private final List<Observation> rows = new ArrayList<>();
    private final Set<NativeId> detached = new HashSet<>();
    private final Set<String> unfinished = new HashSet<>();
    private final Set<String> stranded = new HashSet<>();

    private final Torque torque;
    private final Transport transport;
    private final Map<String, ListMultimap<String, Observation>> byOwner = new HashMap<>();

    /** Asks about these jobs. An array whose answer shows a sign of such harm is looked up among its owner's jobs. */
    TorqueTasks(Torque torque, Transport transport, Set<String> jobs) {
        this.torque = torque;
        this.transport = transport;
        for (List<String> batch : Command.batches(jobs)) {
            CommandResult result = transport.run(torque.qstat("-t").withArguments(batch));
            ListMultimap<String, Observation> listed = Multimaps.index(torque.read(result, batch), Observation::job);
            Set<String> unknown =
                    Complaints.lines(result).stream().map(Complaints::subject).collect(toSet());
            Map<String, Integer> sizes = batch.stream().anyMatch(Ids::isArray) ? sizes(result) : Map.of();
            for (String job : Sets.union(new LinkedHashSet<>(batch), listed.keySet())) {
                if (jobs.contains(job) && Ids.isArray(job) && !unknown.contains(Ids.local(job))) {
                    addArray(job, listed.get(job), sizes.getOrDefault(Ids.local(job), 0));
                } else {
                    rows.addAll(listed.get(job));
                }
            }
        }
    }

    /** jqsub gives its arrays their size as the limit on idle tasks, which each task shows. */
    private static Map<String, Integer> sizes(CommandResult result) {
        Map<String, Integer> sizes = new HashMap<>();
        Attributes.read(
                result.stdout(),
                JobRows.HEADING,
                task -> task.positive("idle_slot_limit")
                        .ifPresent(size ->
                                Ids.parse(task.name()).ifPresent(id -> sizes.put(Ids.local(id.job()), size))));
        return sizes;
    }

    /** Takes a size of 0 for an unknown one. */
    private void addArray(String job, List<Observation> listed, int size) {
        boolean allWait = listed.stream().allMatch(row -> row.hasEnded() || isThrottled(row));
        boolean mayBeShort = size > 0
                ? listed.stream().noneMatch(row -> id(job, row).task().orElse(0) == size)
                : listed.stream().allMatch(Observation::hasEnded);
        boolean inDoubt = (mayBeShort || (allWait && listed.stream().anyMatch(TorqueTasks::isThrottled)))
                && listed.stream().noneMatch(TorqueTasks::isBeingCreated);
        List<Observation> tasks = inDoubt ? amongOwnersJobs(job, listed) : listed;

        Set<NativeId> attached = listed.stream().map(row -> id(job, row)).collect(toSet());
        List<Observation> live = tasks.stream().filter(row -> !row.hasEnded()).toList();
        live.stream()
                .map(row -> id(job, row))
                .filter(id -> !attached.contains(id))
                .forEach(detached::add);
        // One listing may fall between the end of a task and the release of the next, but not two in a row.
        boolean isStranded = allWait && !live.isEmpty() && live.stream().allMatch(TorqueTasks::isThrottled);
        if (isStranded) {
            stranded.add(job);
        }
        // An array of which nothing has begun was held as a whole, and whoever held it will release it.
        boolean hasBegun = tasks.size() < size
                || tasks.stream().anyMatch(row -> row.usage().startTime().isPresent());
        tasks.forEach(row -> rows.add(copy(job, row, isStranded && !row.hasEnded(), hasBegun)));
        if (tasks.isEmpty() || tasks.stream().anyMatch(TorqueTasks::isBeingCreated)) {
            unfinished.add(job);
            rows.add(Observation.of(job, "H").reason(JobRows.BEING_CREATED).build());
        }
    }

    private List<Observation> amongOwnersJobs(String job, List<Observation> listed) {
        List<Observation> found = byOwner.computeIfAbsent(
                        listed.isEmpty() ? transport.user() : listed.get(0).user(),
                        owner -> Multimaps.index(
                                torque.listOf(transport, torque.qstat("-t"), owner), row -> Ids.local(row.job())))
                .get(Ids.local(job));
        return found.isEmpty() ? listed : found;
    }

    /** Names the row as its array was submitted, without the task's number that Torque adds. */
    private static Observation copy(String job, Observation row, boolean isStranded, boolean hasBegun) {
        return new Observation(
                job,
                row.tasks(),
                isStranded ? Optional.of(JobState.HELD) : row.state(),
                row.nativeState(),
                isStranded ? STRANDED : row.reason(),
                row.stuck() || (isStranded && hasBegun),
                row.expectedStart(),
                row.outcome(),
                row.exitCode(),
                row.signal(),
                row.parked(),
                row.token(),
                row.tasks().isPresent() ? row.name().replaceFirst("-\\d+$", "") : row.name(),
                row.user(),
                row.queue(),
                row.usage());
    }

    private static NativeId id(String job, Observation row) {
        return NativeId.of(job, Ids.of(row).task().orElse(0));
    }

    private static boolean isThrottled(Observation row) {
        return row.reason().equals(JobRows.THROTTLED);
    }

    private static boolean isBeingCreated(Observation row) {
        return row.reason().equals(JobRows.BEING_CREATED);
    }

    List<Observation> rows() {
        return rows;
    }

    boolean isBeingCreated(String job) {
        return unfinished.contains(job);
    }

    boolean isStranded(String job) {
        return stranded.contains(job);
    }

    boolean isDetached(NativeId task) {
        return detached.contains(task);
    }

    /** Returns the state of each task that has not ended, by array. */
    Map<String, Map<NativeId, JobState>> live() {
        Map<String, Map<NativeId, JobState>> live = new HashMap<>();
        for (Observation row : rows) {
            if (row.tasks().isPresent() && !row.hasEnded()) {
                live.computeIfAbsent(row.job(), job -> new LinkedHashMap<>())
                        .put(id(row.job(), row), row.state().orElse(JobState.PENDING));
            }
        }
        return live;
    }
}
