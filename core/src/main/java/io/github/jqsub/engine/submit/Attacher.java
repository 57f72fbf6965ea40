package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Effects;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.Throttle;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchJoiner;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.ForeignJobs;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.engine.track.StatusPoller;
import io.github.jqsub.spi.Timeline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.LoggerFactory;

/** Starts following jobs: new ones, and those that the spool has from earlier drivers. */
public final class Attacher {

    private final Spool spool;
    private final JobTable table;
    private final Effects effects;
    private final BatchStore store;
    private final ForeignJobs foreign;
    private final BatchJoiner joiner;
    private final RecordReader reader;
    private final StatusPoller poller;
    private final SubmitQueue queue;
    private final Timeline timeline;

    public Attacher(
            Settings settings,
            Spool spool,
            JobTable table,
            Effects effects,
            BatchStore store,
            ForeignJobs foreign,
            BatchJoiner joiner,
            RecordReader reader,
            StatusPoller poller,
            SubmitQueue queue) {
        this.spool = spool;
        this.table = table;
        this.effects = effects;
        this.store = store;
        this.foreign = foreign;
        this.joiner = joiner;
        this.reader = reader;
        this.poller = poller;
        this.queue = queue;
        timeline = settings.timeline();
    }

    /**
     * Returns the jobs with these ids.
     *
     * @throws NoSuchJobException if one is unknown
     */
    public List<Tracked> find(List<JobId> ids) {
        Map<JobId, TrackedJob> others =
                foreign.find(ids.stream().filter(JobId::isNative).distinct().toList());
        return ids.stream()
                .map(id -> id.isNative()
                        ? requireNonNull(others.get(id))
                        : store.find(id)
                                .orElseThrow(
                                        () -> new NoSuchJobException("The spool " + spool.root + " has no job " + id)))
                .toList();
    }

    /** Brings a stored job up to date with its record and the scheduler. */
    void refresh(Tracked job) {
        if (!job.hasEnded()) {
            queue.submit(follow(List.of(job)), List.of(job));
            poller.poll(job.tasks());
        }
    }

    /** Follows jobs and all that they wait for. The caller must hand what this returns to the queue of submissions. */
    public Followed follow(List<Tracked> jobs) {
        Map<Tracked, List<Tracked>> parentsOf = new HashMap<>();
        List<Tracked> all = withFellowTasks(jobs, parentsOf);
        joiner.join(all);
        synchronized (table) {
            // The driver that saw these end may have been killed before it had tidied up, or all were kept from earlier
            // batches.
            jobs.stream()
                    .filter(job -> job.hasEnded() && job.specIfOwn().isPresent())
                    .map(Tracked::batch)
                    .distinct()
                    .filter(batch -> batch.hasEnded()
                            && (!batch.isOwn() || !batch.lineage().kept().isEmpty()))
                    .forEach(effects::batchEnded);
        }

        List<TrackedJob> queued = new ArrayList<>();
        List<TrackedJob> resumed = new ArrayList<>();
        synchronized (table) {
            Map<List<Set<Tracked>>, Parents> shared = new HashMap<>();
            for (Tracked job : all) {
                List<Tracked> its = parentsOf.getOrDefault(job, List.of());
                Parents parents = its.isEmpty() ? null : parents(job.spec().dependencies(), its, shared);
                for (TrackedJob task : job.tasks()) {
                    if (table.follow(task, parents)) {
                        resumed.add(task);
                    }
                    if (task.phase() == Phase.STORED && table.dispatch(task)) {
                        queued.add(task);
                    }
                }
            }
            resume(resumed);
        }
        try {
            if (!resumed.isEmpty()) {
                reader.examine(resumed);
            }
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(Attacher.class).debug("The records will be read later", e);
        }
        return new Followed(
                queued,
                all.stream()
                        .map(job -> job.batch().host())
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList());
    }

    /** The tasks of a batch share their deals, so a driver that follows one follows them all. */
    private List<Tracked> withFellowTasks(List<Tracked> jobs, Map<Tracked, List<Tracked>> parentsOf) {
        Set<Batch> complete = new HashSet<>();
        List<Tracked> all = withAncestors(jobs, parentsOf);
        while (true) {
            List<Tracked> fellows = all.stream()
                    .map(Tracked::batch)
                    .filter(batch -> batch.host() != null && !batch.isOwn() && complete.add(batch))
                    .flatMap(batch -> batch.jobs().stream())
                    .filter(job -> job.tasks().stream().anyMatch(task -> !task.hasEnded() && task.isPooled()))
                    .toList();
            if (fellows.isEmpty()) {
                return all;
            }
            all = withAncestors(
                    ImmutableSet.copyOf(Iterables.concat(all, fellows)).asList(), parentsOf);
        }
    }

    /** Returns the jobs of jqsub's among these and their ancestors that have not ended, parents first, and notes each one's parents. */
    private List<Tracked> withAncestors(List<Tracked> jobs, Map<Tracked, List<Tracked>> parentsOf) {
        Traverser<Tracked> graph = Traverser.forGraph(job -> job.hasEnded() || !hasParents(job) || isFollowed(job)
                ? List.of()
                : parentsOf.computeIfAbsent(
                        job, child -> find(Lists.transform(child.spec().dependencies(), child.batch()::idOf))));
        return Streams.stream(jobs.stream().anyMatch(Attacher::hasParents) ? graph.depthFirstPostOrder(jobs) : jobs)
                .filter(job -> !job.hasEnded() && job.specIfOwn().isPresent())
                .toList();
    }

    private static boolean hasParents(Tracked job) {
        return job.specIfOwn().isPresent() && !job.spec().dependencies().isEmpty();
    }

    private boolean isFollowed(Tracked job) {
        synchronized (table) {
            return job.tasks().stream().allMatch(task -> task.hasEnded() || table.isFollowed(task));
        }
    }

    private static Parents parents(
            List<Dependency> dependencies, List<Tracked> jobs, Map<List<Set<Tracked>>, Parents> shared) {
        Set<Tracked> success = new LinkedHashSet<>();
        Set<Tracked> end = new LinkedHashSet<>();
        for (int i = 0; i < jobs.size(); i++) {
            (dependencies.get(i).needsSuccess() ? success : end).add(jobs.get(i));
        }
        return shared.computeIfAbsent(
                List.of(success, end),
                key -> new Parents(
                        ImmutableSet.copyOf(Tracked.tasksOf(success)), ImmutableSet.copyOf(Tracked.tasksOf(end))));
    }

    /** Has it found out what has become of jobs that an earlier driver submitted. */
    private void resume(List<TrackedJob> jobs) {
        if (!jobs.isEmpty()) {
            Throttle.restore(jobs);
            effects.watch();
            for (TrackedJob job : jobs) {
                effects.askOnce(job);
                effects.readAgain(job, timeline.now());
            }
        }
    }
}
