package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.ImmutableList;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Turns the specs of one call into jobs: checks them, finds those whose keys are known, and stores the others as a batch. */
final class Intake {
    /** The most tasks in one call. */
    static final int MAX_TASKS = Indices.MAX_SIZE;

    /** The heap that one task takes from its submission to its end, with room for the collector. */
    private static final long TASK_BYTES = 1 << 10;

    private final Engine engine;
    private final List<JobSpec> specs;
    private final boolean rerunsFailures;
    private final BiConsumer<Integer, RuntimeException> refuse;

    private final @Nullable Handle[] jobs;
    private final @Nullable Placed[] placements;
    private final IdentityHashMap<JobSpec, Integer> positions = new IdentityHashMap<>();
    private final Map<JobId, Handle> earlierParents = new HashMap<>();
    private final Map<Batch, Boolean> isSameWork = new HashMap<>();
    private final BitSet refused = new BitSet();

    private @Nullable FarmPlan farm;
    private @Nullable Batch employer;
    private @Nullable Batch stored;

    /**
     * Makes one.
     *
     * @param rerunsFailures whether a key whose job did not succeed gets a new one
     * @param refuse is told why the spec at a position cannot be taken; if it throws, none is
     */
    Intake(Engine engine, List<JobSpec> specs, boolean rerunsFailures, BiConsumer<Integer, RuntimeException> refuse) {
        this.engine = engine;
        this.specs = specs;
        this.rerunsFailures = rerunsFailures;
        this.refuse = refuse;
        jobs = new Handle[specs.size()];
        placements = new Placed[specs.size()];
    }

    /** Returns one that takes all the specs or none. */
    static Intake strict(Engine engine, List<JobSpec> specs, boolean rerunsFailures) {
        return new Intake(engine, specs, rerunsFailures, (position, refusal) -> {
            throw refusal;
        });
    }

    /** Makes the new jobs the tasks of a farm. */
    void farmOut(FarmPlan plan) {
        farm = plan;
    }

    /** Makes the new jobs the workers of a farm, which run with its site and variables whichever driver submits them. */
    void employ(Batch tasks) {
        employer = tasks;
    }

    /** Returns the job of the spec at a position, unless that was refused. */
    Optional<Handle> job(int position) {
        return Optional.ofNullable(jobs[position]);
    }

    /** Stores the new jobs, follows all, and returns those that the caller must deliver, parents first. */
    List<Run> admit() {
        return engine.adoption.follow(
                store(),
                parent -> parent.spec().isPresent()
                        ? parent(parent)
                        : earlierParents.get(parent.id().orElseThrow()));
    }

    /** Stores the new jobs, and returns all, parents first. */
    List<Handle> store() {
        long tasks = specs.stream().mapToLong(JobSpec::taskCount).sum();
        checkArgument(tasks <= MAX_TASKS, "one call may submit at most %s tasks, got %s", MAX_TASKS, tasks);
        long heap = Runtime.getRuntime().maxMemory();
        checkArgument(
                tasks * TASK_BYTES <= heap,
                "%s tasks need a heap of %s MiB, and this JVM has %s MiB. Give it more with -Xmx, or submit fewer at a time.",
                tasks,
                ((tasks * TASK_BYTES) >> 20) + 1,
                heap >> 20);
        List<Integer> order = order();
        each(order, this::findParents);
        if (specs.stream().anyMatch(spec -> spec.key().isPresent())) {
            synchronized (engine.keys) {
                do {
                    engine.keys.refresh();
                } while (!store(order));
            }
        } else {
            store(order);
        }
        return order.stream().flatMap(position -> job(position).stream()).toList();
    }

    /** Returns whether this call made a job, rather than found it by its key. */
    boolean hasMade(Handle job) {
        return job.runs().get(0).batch().equals(stored);
    }

    private void each(List<Integer> order, IntConsumer step) {
        for (int position : order) {
            try {
                if (!refused.get(position)) {
                    step.accept(position);
                }
            } catch (JobRejectedException | NoSuchJobException | IllegalArgumentException e) {
                refused.set(position);
                jobs[position] = null;
                refuse.accept(position, e);
            }
        }
    }

    /** Returns the positions, each parent before its children and otherwise as given. Specs are immutable, so there is no cycle. */
    private List<Integer> order() {
        List<Integer> given = ContiguousSet.closedOpen(0, specs.size()).asList();
        if (specs.stream().allMatch(spec -> spec.dependencies().isEmpty())) {
            return given;
        }
        given.forEach(position -> positions.merge(specs.get(position), position, (first, second) -> -1));
        Traverser<Integer> parents = Traverser.forGraph(position -> specs.get(position).dependencies().stream()
                .flatMap(parent -> parent.spec().map(positions::get).filter(at -> at >= 0).stream())
                .toList());
        return ImmutableList.copyOf(parents.depthFirstPostOrder(given));
    }

    private void findParents(int position) {
        JobSpec spec = specs.get(position);
        if (employer == null && Farm.employer(spec).isPresent()) {
            throw new JobRejectedException(
                    "The key \"" + spec.key().orElseThrow() + "\" has the form that jqsub keeps for a farm's workers");
        }
        for (Dependency parent : spec.dependencies()) {
            if (parent.id().isPresent()) {
                JobId id = parent.id().get();
                if (!earlierParents.containsKey(id)) {
                    earlierParents.put(id, engine.adoption.find(List.of(id)).get(0));
                }
            } else {
                Integer at = positions.get(parent.spec().orElseThrow());
                checkArgument(
                        at != null && !refused.get(Math.max(at, 0)),
                        "%s waits for the %s, but that spec object is not in the same submitAll",
                        spec,
                        parent);
                checkArgument(at >= 0, "%s waits for the %s, but that spec object is in the list twice", spec, parent);
            }
        }
    }

    private Handle parent(Dependency parent) {
        return requireNonNull(
                parent.id().isPresent()
                        ? earlierParents.get(parent.id().get())
                        : jobs[requireNonNull(positions.get(parent.spec().orElseThrow()))]);
    }

    /** Writes the batch of new jobs, and returns false if another driver took keys meanwhile. */
    private boolean store(List<Integer> order) {
        Spool spool = engine.spool;
        Batch batch = new Batch(
                engine,
                Spool.newToken(),
                engine.adapter.dialect(),
                engine.timeline.calendar(),
                engine.settings.directory());
        if (farm != null) {
            batch.farmOut(farm);
        }
        batch.spool = spool.root;
        batch.site = employer != null && employer.site != null ? employer.site : engine.sites.fields();
        Map<String, Handle> keyed = new HashMap<>();
        each(order, position -> {
            JobSpec spec = specs.get(position);
            Optional<Handle> known = spec.key()
                    .flatMap(key -> Optional.ofNullable(keyed.get(key)).or(() -> stored(key)));
            if (known.isPresent()) {
                checkPlace(known.get(), spec);
                compare(known.get(), spec, keyed.containsKey(spec.key().orElseThrow()));
                jobs[position] = known.get();
                if (!positions.isEmpty()) {
                    batch.parentsByKey.put(spec.key().orElseThrow(), known.get().id());
                }
                return;
            }
            Placed placed = placements[position] != null || batch.farm != null
                    ? placements[position]
                    : engine.sites.of(batch).plannerFor(spec, false).place(spec);
            var unused =
                    engine.javaFiles.staged(spec, batch); // A class path that cannot be read is this job's fault alone.
            placements[position] = placed;
            Handle job = batch.add(spec);
            job.runs().forEach(run -> run.placed = placed);
            spec.key().ifPresent(key -> keyed.put(key, job));
            jobs[position] = job;
        });
        if (batch.jobs.isEmpty()) {
            return true;
        }
        batch.environment = environment(batch);
        try {
            write(batch);
        } catch (SchedulerException e) {
            discard(batch, e);
            throw e;
        }
        if (!keyed.isEmpty() && !engine.keys.commit(batch)) {
            spool.files.delete(List.of(batch.directory));
            engine.environments.release(batch);
            return false;
        }
        batch.joined = true;
        batch.isOwn = true;
        stored = batch;
        engine.store.add(batch);
        return true;
    }

    private void write(Batch batch) {
        Spool spool = engine.spool;
        spool.prepare(batch.token, !engine.tracker.isPushed);
        engine.environments.retain(batch);
        AtomicBoolean isFirst = new AtomicBoolean(true);
        if (farm != null) {
            var unused = engine.javaFiles.staged(farm.worker(), batch);
        }
        engine.javaFiles.confirm(batch);
        batch.encode(parent -> parent(parent).id(), piece -> {
            if (isFirst.getAndSet(false)) {
                spool.files.write(spool.specs(batch.token), piece);
            } else {
                spool.files.append(spool.specs(batch.token), piece);
            }
        });
    }

    private String environment(Batch batch) {
        if (batch.jobs.stream().noneMatch(job -> job.spec().orElseThrow().inheritsEnvironment())) {
            return "";
        }
        return employer != null && employer.environment != null ? employer.environment : engine.environments.ownName();
    }

    /** Nothing else would remove a batch that is not whole, and a full disk needs the room. */
    private void discard(Batch batch, SchedulerException cause) {
        try {
            engine.environments.release(batch);
            if (!(cause instanceof SchedulerUnavailableException)) {
                engine.spool.files.delete(List.of(batch.directory));
            }
        } catch (SchedulerException e) {
            cause.addSuppressed(e);
        }
    }

    /** Returns the job that holds a key. One that never reached the scheduler holds none. */
    private Optional<Handle> stored(String key) {
        Optional<Handle> job = engine.keys.find(key).flatMap(id -> holder(key, id));
        if (rerunsFailures && job.isPresent()) {
            engine.adoption.refresh(job.get());
            return job.filter(it -> it.result().map(JobResult::succeeded).orElse(true));
        }
        return job.filter(it -> !it.hasEnded() || !it.runs().stream().allMatch(run -> run.dropped));
    }

    /** Returns the job that the index names, unless it has been cleared. If its files are simply gone, the key has still run. */
    private Optional<Handle> holder(String key, JobId id) {
        Optional<Handle> job = engine.store.find(id);
        if (job.isEmpty()
                && !engine.spool.files.read(engine.spool.specs(id.token())).equals(Optional.of(Batch.CLEARED))
                && engine.keys.isCurrent()) {
            throw new JobRejectedException("The key \"" + key + "\" belongs to " + id
                    + ", whose files are missing from " + engine.spool.batch(id.token()) + ". " + Store.REMEDY);
        }
        return job;
    }

    /** A job that ran on another scheduler, or in another directory, did other work. A directory that was moved with its spool is the same. */
    private void checkPlace(Handle known, JobSpec given) {
        Batch batch = known.runs().get(0).batch();
        String then = Planner.directory(given, batch.jobDirectory);
        String now = Planner.directory(given, engine.settings.directory());
        String difference;
        if (!batch.dialect.equals(engine.adapter.dialect())) {
            difference = "was submitted to " + batch.dialect + ", not to " + engine.adapter.dialect();
        } else if (!then.equals(now) && !isSameWork.computeIfAbsent(batch, this::isSameWork)) {
            difference = "runs in " + then + ", not in " + now;
        } else {
            return;
        }
        throw new JobRejectedException(
                "The key \"" + given.key().orElseThrow() + "\" belongs to " + known.id() + ", which " + difference
                        + ". To run it here too, use another key or another spool than " + engine.spool.root + ".");
    }

    private boolean isSameWork(Batch batch) {
        boolean wasMoved = !engine.spool.root.equals(batch.spool)
                && engine.transport.files().list(batch.jobDirectory).isEmpty();
        return wasMoved || Spool.isSame(batch.jobDirectory, engine.settings.directory(), engine.transport);
    }

    private void compare(Handle known, JobSpec given, boolean isOfThisCall) {
        JobSpec stored = known.spec().orElseThrow();
        if (stored.equals(given)) {
            return;
        }
        List<String> differences = SpecCodec.differences(
                SpecCodec.encode(stored, this::identity), SpecCodec.encode(given, this::identity));
        if (!differences.isEmpty() && isOfThisCall) {
            throw new JobRejectedException("Two jobs of this call have the key \""
                    + given.key().orElseThrow() + "\": " + String.join("; ", differences));
        } else if (!differences.isEmpty()) {
            throw new JobRejectedException("The key \"" + given.key().orElseThrow() + "\" belongs to " + known.id()
                    + ", which is another job: " + String.join("; ", differences)
                    + ". Use a new key, or resubmit if that job has failed.");
        }
    }

    /** A parent is the same across programs if it has the same key. */
    private String identity(Dependency parent) {
        Optional<Handle> job = parent.id().filter(id -> !id.isNative()).flatMap(engine.store::find);
        Optional<String> task =
                job.map(Job::arrayIndex).filter(OptionalInt::isPresent).map(index -> "[" + index.getAsInt() + "]");
        return parent.spec()
                .or(() -> job.flatMap(Job::spec))
                .flatMap(JobSpec::key)
                .map(key -> "key " + key + task.orElse(""))
                .orElseGet(() -> parent.id().map(JobId::toString).orElse("a new job without a key"));
    }
}
