package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Multimap;
import com.google.common.collect.SetMultimap;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.rerun.Reruns;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * One look at the batches of one dialect. It follows their jobs as a driver would, and so judges them by the same rules, but
 * in parts that write no file and whose changes have no effects.
 */
final class Look {
    private final Wiring parts;
    private final JobTable table;
    private final List<Batch> batches = new ArrayList<>();

    Look(Settings settings) {
        parts = new Wiring(settings, true);
        table = parts.services.table();
    }

    JobHandle.Services services() {
        return parts.services;
    }

    Map<String, JobId> holders(Set<String> keys) {
        return parts.keys.lookUp(keys).jobs();
    }

    /** Reads these batches, and returns the tokens of those that belong to other dialects. */
    Multimap<String, String> read(List<String> tokens) {
        Multimap<String, String> others = ArrayListMultimap.create();
        var unused = parts.stored.forEach(tokens, batch -> {
            if (batch.header().dialect().equals(parts.settings.adapter().dialect())) {
                batches.add(batch);
            } else {
                others.put(batch.header().dialect(), batch.token());
            }
        });
        return others;
    }

    /** Returns what {@code resubmitAll} would do. */
    List<Rerun> planAll(List<JobSpec> specs) {
        return parts.reruns.plan(Reruns.order(specs), unended -> {
            var unusedOthers = read(
                    unended.stream().map(job -> job.batch().token()).distinct().toList());
            var unusedOpen = judge(true);
        });
    }

    /** Judges the jobs that their own records have not ended, and returns the ids of those that the files leave open. */
    Set<JobId> judge(boolean asksScheduler) {
        List<Tracked> open = batches.stream()
                .flatMap(batch -> batch.jobs().stream())
                .filter(job -> !job.hasEnded())
                .toList();
        Map<List<Dependency>, Parents> shared = new HashMap<>();
        List<TrackedJob> recorded = new ArrayList<>();
        for (Tracked job : open) {
            List<Dependency> dependencies = job.spec().dependencies();
            Parents parents = dependencies.isEmpty() ? null : shared.get(dependencies);
            if (parents == null && !dependencies.isEmpty()) {
                Set<TrackedJob> success = parents(dependencies, true);
                Set<TrackedJob> end = parents(dependencies, false);
                synchronized (table) {
                    parents = new Parents(ImmutableSet.copyOf(success), ImmutableSet.copyOf(end));
                }
                shared.put(dependencies, parents);
            }
            synchronized (table) {
                for (TrackedJob task : job.tasks()) {
                    if (!task.evidence().record().equals(ExitRecord.NONE) || task.isCancelled()) {
                        recorded.add(task);
                    }
                    table.follow(task, parents);
                }
            }
        }
        parts.reader.examine(recorded);
        // Now that they are followed, the tasks in workers can also end an attempt that calls for another.
        open.stream()
                .map(job -> job.batch().host())
                .filter(Objects::nonNull)
                .distinct()
                .forEach(TaskHost::readUnfollowed);
        Set<JobId> left =
                open.stream().filter(job -> !job.hasEnded()).map(Tracked::id).collect(toImmutableSet());
        if (asksScheduler) {
            var unused = parts.poller.pollQuietly(Tracked.tasksOf(open));
        }
        synchronized (table) {
            explainWaits();
        }
        return left;
    }

    private Set<TrackedJob> parents(List<Dependency> dependencies, boolean needingSuccess) {
        return dependencies.stream()
                .filter(parent -> parent.needsSuccess() == needingSuccess)
                .flatMap(parent -> parent.id().filter(id -> !id.isNative()).flatMap(parts.store::find).stream())
                .flatMap(parent -> parent.tasks().stream())
                .collect(toImmutableSet());
    }

    /** Gives a reason to each job that waits for something of which the scheduler knows nothing. */
    private void explainWaits() {
        SetMultimap<String, JobState> workers = HashMultimap.create();
        for (Batch batch : batches) {
            batch.jobs()
                    .forEach(job -> WorkerKeys.employer(job.spec())
                            .ifPresent(token -> workers.put(token, job.status().state())));
        }
        for (Batch batch : batches) {
            for (TrackedJob job : batch.hasEnded() ? List.<TrackedJob>of() : Tracked.tasksOf(batch.jobs())) {
                if (!job.hasEnded() && job.evidence().awaitsHistory()) {
                    table.show(
                            job,
                            new JobStatus(
                                    JobState.RUNNING,
                                    Optional.empty(),
                                    Optional.of(
                                            "it has left the queue, and the scheduler's history does not yet say how; a driver will settle it"),
                                    Optional.empty(),
                                    false));
                } else if (job.status().state() == JobState.PENDING) {
                    reason(job, workers.get(batch.header().pool().orElse("")))
                            .ifPresent(reason -> table.show(
                                    job,
                                    new JobStatus(
                                            JobState.PENDING,
                                            Optional.empty(),
                                            Optional.of(reason),
                                            Optional.empty(),
                                            false)));
                }
            }
        }
    }

    private static Optional<String> reason(TrackedJob job, Set<JobState> workers) {
        if (job.isCancelled()) {
            return Optional.of("it has been cancelled");
        } else if (job.mustWait()) {
            return Optional.of("waiting for its parents");
        } else if (job.phase() == Phase.QUEUED && !job.earlier().isEmpty()) {
            return Optional.of("waiting for a driver to try it again");
        } else if (job.isPooled()) {
            return Optional.of(
                    workers.contains(JobState.RUNNING)
                            ? "waiting for room in a worker"
                            : Set.of(JobState.ENDED).containsAll(workers)
                                    ? "waiting for a driver, since it has no workers"
                                    : "waiting for its workers to start");
        } else if (job.isUnsent()) {
            return Optional.of("waiting for a driver to " + (job.earlier().isEmpty() ? "submit it" : "try it again"));
        }
        return job.isGated() ? Optional.of("waiting for a driver to release it") : Optional.empty();
    }

    List<ViewedJob> jobs() {
        return batches.stream()
                .flatMap(batch -> batch.jobs().stream())
                .map(job -> new ViewedJob(this, job, false))
                .toList();
    }
}
