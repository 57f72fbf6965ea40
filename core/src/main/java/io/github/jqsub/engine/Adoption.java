package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Starts following jobs: new ones, those that the spool has from earlier programs, and other people's. */
final class Adoption {
    /** How far back the history is searched for a job that is known by its native id alone. */
    private static final Duration HISTORY = Duration.ofDays(90);

    private final Engine engine;
    private final Ledger ledger;
    private final Map<JobId, Run> foreign = new MapMaker().weakValues().makeMap();

    Adoption(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
    }

    /**
     * Returns the jobs with these ids.
     *
     * @throws NoSuchJobException if one is unknown
     */
    List<Handle> find(List<JobId> ids) {
        Map<JobId, Run> others =
                lookUp(ids.stream().filter(JobId::isNative).distinct().toList());
        return ids.stream()
                .map(id -> id.isNative()
                        ? requireNonNull(others.get(id))
                        : engine.store
                                .find(id)
                                .orElseThrow(() ->
                                        new NoSuchJobException("The spool " + engine.spool.root + " has no job " + id)))
                .toList();
    }

    private Map<JobId, Run> lookUp(List<JobId> ids) {
        Map<JobId, Run> found = new HashMap<>();
        Map<JobId, NativeId> unknown = new LinkedHashMap<>();
        for (JobId id : ids) {
            Run run = foreign.get(id);
            if (run != null) {
                found.put(id, run);
            } else {
                unknown.put(
                        id,
                        engine.adapter
                                .parse(id.toString())
                                .orElseThrow(() -> new NoSuchJobException(
                                        id + " is not a job id of " + engine.adapter.dialect())));
            }
        }
        if (unknown.isEmpty()) {
            return found;
        }
        Instant since = engine.timeline.calendar().minus(HISTORY);
        Set<String> jobs = unknown.values().stream().map(NativeId::job).collect(toImmutableSet());
        Rows queue = new Rows(engine.adapter.query(engine.transport, jobs, true), jobs);
        Supplier<Rows> history = Suppliers.memoize(() ->
                new Rows(engine.adapter.history(engine.transport, jobs, since).orElse(List.of()), jobs));
        Map<JobId, Observation> rows = Maps.toMap(unknown.keySet(), id -> {
            NativeId nativeId = requireNonNull(unknown.get(id));
            return queue.find(nativeId)
                    .or(() -> history.get().find(nativeId))
                    .orElseThrow(() -> new NoSuchJobException(
                            "Neither the queue nor the history of " + engine.adapter.dialect() + " has a job " + id));
        });
        synchronized (ledger) {
            unknown.forEach((id, nativeId) -> {
                Run meanwhile = foreign.get(id);
                if (meanwhile != null) {
                    found.put(id, meanwhile);
                    return;
                }
                Run run = new Run(engine, id);
                ledger.live.add(run);
                ledger.assign(run, Allocation.known(nativeId, "", since), Allocation.keyOf(nativeId));
                engine.poller.take(run, requireNonNull(rows.get(id)));
                foreign.put(id, run);
                found.put(id, run);
            });
            engine.tracker.follow();
        }
        engine.examiner.examine(found.values());
        return found;
    }

    /** Brings a stored job up to date with its record and the scheduler. */
    void refresh(Handle job) {
        if (!job.hasEnded()) {
            engine.dispatcher.deliver(
                    engine.dispatcher.prepare(follow(List.of(job), parent -> null), true), List.of(job));
            engine.poller.poll(job.runs());
        }
    }

    /**
     * Follows jobs and all that they wait for. Returns those that nobody has submitted, parents first, which the caller
     * must now deliver.
     *
     * @param parents gives the parents that the caller has at hand
     */
    List<Run> follow(List<Handle> jobs, Function<Dependency, @Nullable Handle> parents) {
        Map<Handle, List<Handle>> parentsOf = new HashMap<>();
        Traverser<Handle> graph = Traverser.forGraph(job -> job.hasEnded()
                        || isFollowed(job)
                        || job.spec().orElseThrow().dependencies().isEmpty()
                ? List.of()
                : parentsOf.computeIfAbsent(
                        job,
                        child -> child.spec().orElseThrow().dependencies().stream()
                                .map(parent -> Optional.ofNullable(parents.apply(parent))
                                        .orElseGet(() -> storedParent(parent)))
                                .toList()));
        boolean isFlat = jobs.stream()
                .allMatch(job ->
                        job.spec().map(spec -> spec.dependencies().isEmpty()).orElse(true));
        List<Handle> all = Streams.stream(isFlat ? jobs : graph.depthFirstPostOrder(jobs))
                .filter(job -> !job.hasEnded() && job.spec().isPresent())
                .toList();
        join(all);
        synchronized (ledger) {
            // The driver that saw these end may have been killed before it had tidied up.
            jobs.stream()
                    .filter(job -> job.hasEnded() && job.spec().isPresent())
                    .map(job -> job.runs().get(0).batch())
                    .distinct()
                    .filter(batch -> !batch.isOwn && batch.unended == 0)
                    .forEach(engine.environments::release);
        }
        all.stream()
                .map(job -> job.runs().get(0).batch().farm)
                .filter(Objects::nonNull)
                .distinct()
                .forEach(Farm::start);
        List<Run> unsent = new ArrayList<>();
        List<Run> resumed = new ArrayList<>();
        synchronized (ledger) {
            Map<List<Set<Handle>>, Gate> gates = new HashMap<>();
            for (Handle job : all) {
                List<Handle> its = parentsOf.getOrDefault(job, List.of());
                Gate gate = its.isEmpty() ? null : gate(job.spec().orElseThrow().dependencies(), its, gates);
                for (Run run : job.runs()) {
                    if (!run.hasEnded() && ledger.live.add(run)) {
                        begin(run, gate, resumed);
                    }
                    if (!run.hasEnded() && run.phase == Run.Phase.UNSENT && !run.earlier.isEmpty()) {
                        engine.dispatcher.later(run);
                    } else if (!run.hasEnded() && run.phase == Run.Phase.UNSENT) {
                        run.phase = Run.Phase.QUEUED;
                        unsent.add(run);
                    }
                }
            }
            if (!resumed.isEmpty()) {
                Throttle.restore(resumed);
                engine.tracker.follow();
            }
        }
        resume(resumed);
        return unsent;
    }

    private boolean isFollowed(Handle job) {
        synchronized (ledger) {
            return job.spec().isEmpty()
                    || job.runs().stream().allMatch(run -> run.hasEnded() || ledger.live.contains(run));
        }
    }

    private Handle storedParent(Dependency parent) {
        return find(List.of(parent.id().orElseThrow())).get(0);
    }

    /** Puts this driver's journal in the batches, before their records are read, so that no notice is missed. */
    private void join(List<Handle> jobs) {
        Set<Batch> batches = jobs.stream()
                .map(job -> job.runs().get(0).batch())
                .filter(batch -> !batch.joined)
                .collect(toImmutableSet());
        List<Batch> joining = new ArrayList<>();
        for (Batch batch : batches) {
            Optional<String> obstacle = obstacle(batch);
            if (obstacle.isEmpty()) {
                joining.add(batch);
                continue;
            }
            engine.examiner.readUnfollowed(batch);
            for (Handle job : jobs) {
                if (!job.hasEnded() && job.runs().get(0).batch().equals(batch)) {
                    throw new JobRejectedException(
                            job.id() + " has not ended, and this connection cannot follow it: " + obstacle.get());
                }
            }
        }
        if (!joining.isEmpty()) {
            if (!engine.tracker.isPushed) {
                engine.spool.files.makeDirectories(List.of(engine.spool.inbox()), true);
            }
            joining.forEach(engine.journal::joined);
            engine.journal.flush();
            joining.forEach(engine.peers::hear);
            joining.forEach(batch -> batch.joined = true);
        }
    }

    /** Returns why this driver could not go on with a batch's jobs as the one that stored them would. */
    private Optional<String> obstacle(Batch batch) {
        if (!batch.dialect.equals(engine.adapter.dialect())) {
            return Optional.of("it was submitted to " + batch.dialect + ", not to " + engine.adapter.dialect());
        } else if (batch.spool != null && !Spool.isSame(batch.spool, engine.spool.root, engine.transport)) {
            return Optional.of("it reports to the spool " + batch.spool + ", which has been copied or moved to "
                    + engine.spool.root);
        }
        try {
            if (batch.plan != null || Group.runs(batch.jobs).stream().anyMatch(Adoption::mayBeSubmitted)) {
                engine.sites.of(batch);
            }
            return Optional.empty();
        } catch (JobRejectedException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static boolean mayBeSubmitted(Run run) {
        return !run.hasEnded()
                && (run.isUnsent()
                        || run.original().retry().isPresent()
                        || !run.original().dependencies().isEmpty());
    }

    private static Gate gate(List<Dependency> dependencies, List<Handle> parents, Map<List<Set<Handle>>, Gate> gates) {
        Set<Handle> success = new LinkedHashSet<>();
        Set<Handle> end = new LinkedHashSet<>();
        for (int i = 0; i < parents.size(); i++) {
            (dependencies.get(i).needsSuccess() ? success : end).add(parents.get(i));
        }
        return gates.computeIfAbsent(
                List.of(success, end),
                key -> new Gate(ImmutableSet.copyOf(Group.runs(success)), ImmutableSet.copyOf(Group.runs(end))));
    }

    private void begin(Run run, @Nullable Gate gate, List<Run> resumed) {
        if (gate != null) {
            gate.add(run);
        }
        if (run.allocation != null) {
            Allocation allocation = run.allocation;
            run.allocation = null;
            ledger.assign(run, allocation, run.task);
            allocation.adopted++;
            if (run.cancelled) {
                engine.controls.later(Action.CANCEL, run);
            }
        }
        if (run.allocation != null || !run.doubted.isEmpty() || run.cancelled) {
            run.evidence = null;
            resumed.add(run);
        }
        ledger.showWaiting(run);
        ledger.check(run);
    }

    /** Reads what has become of jobs that an earlier program submitted. */
    private void resume(List<Run> runs) {
        if (runs.isEmpty()) {
            return;
        }
        synchronized (ledger) {
            runs.forEach(run -> {
                engine.poller.confirm(run);
                engine.tracker.lookAgain(run, engine.timeline.now());
            });
        }
        try {
            engine.examiner.examine(runs);
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(Adoption.class).debug("The records will be read later", e);
        }
    }
}
