package io.github.jqsub.engine.submit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.ImmutableList;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Tracked;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The specs of one call, and what has become of each so far. */
public final class Order {
    /** The heap that one task takes from its submission to its end, with room for the collector. */
    private static final long TASK_BYTES = 1 << 10;

    final List<JobSpec> specs;
    final @Nullable Tracked[] jobs;
    final @Nullable Placed[] placements;

    /** The parents that are not among the specs. This also keeps them in memory. */
    final Map<Dependency, Tracked> earlierParents = new HashMap<>();

    @Nullable
    Route route;

    @Nullable
    BatchHeader employer;

    @Nullable
    Batch stored;

    private final BiConsumer<Integer, RuntimeException> refuse;
    private final IdentityHashMap<JobSpec, Integer> positions = new IdentityHashMap<>();
    private final Map<String, Integer> firstWithKey = new HashMap<>();
    private boolean replacesOutdated;
    private final BitSet refused = new BitSet();

    /** The positions, each parent before its children and otherwise as given. */
    private final List<Integer> parentsFirst;

    /** Makes one that takes all the specs or none. */
    public Order(List<JobSpec> specs) {
        this(specs, (position, refusal) -> {
            throw refusal;
        });
    }

    /** Makes one that tells why the spec at a position cannot be taken, and goes on with the others. */
    Order(List<JobSpec> specs, BiConsumer<Integer, RuntimeException> refuse) {
        checkSize(specs.stream().mapToLong(JobSpec::taskCount).sum());
        this.specs = specs;
        this.refuse = refuse;
        jobs = new Tracked[specs.size()];
        placements = new Placed[specs.size()];
        parentsFirst = sort();
    }

    private static void checkSize(long tasks) {
        checkArgument(
                tasks <= Indices.MAX_SIZE, "one call may submit at most %s tasks, got %s", Indices.MAX_SIZE, tasks);
        long heap = Runtime.getRuntime().maxMemory();
        checkArgument(
                tasks * TASK_BYTES <= heap,
                "%s tasks need a heap of %s MiB, and this JVM has %s MiB. Give it more with -Xmx, or submit fewer at a time.",
                tasks,
                ((tasks * TASK_BYTES) >> 20) + 1,
                heap >> 20);
    }

    private List<Integer> sort() {
        List<Integer> given = ContiguousSet.closedOpen(0, specs.size()).asList();
        if (specs.stream().allMatch(spec -> spec.dependencies().isEmpty())) {
            return given;
        }
        given.forEach(position -> positions.merge(specs.get(position), position, (first, second) -> -1));
        given.forEach(position -> specs.get(position).key().ifPresent(key -> firstWithKey.putIfAbsent(key, position)));
        return ImmutableList.copyOf(Traverser.<Integer>forGraph(this::parentsOf).depthFirstPostOrder(given));
    }

    /** Returns the positions of those parents of a job that are among the specs. */
    List<Integer> parentsOf(int position) {
        return specs.get(position).dependencies().stream()
                .flatMap(parent -> find(parent).stream())
                .toList();
    }

    private Optional<Integer> find(Dependency parent) {
        return parent.spec()
                .map(positions::get)
                .filter(at -> at >= 0)
                .or(() -> parent.key().map(firstWithKey::get));
    }

    /** Notes that stored jobs which are outdated and still wait are replaced. */
    public Order replacingOutdated() {
        replacesOutdated = true;
        return this;
    }

    public boolean replacesOutdated() {
        return replacesOutdated;
    }

    /** The way of new jobs into a pool. */
    public interface Route {
        /** Returns whether the first attempt of a job runs in a worker. */
        boolean isPooled(JobSpec spec);

        /** Returns the pool for the new jobs. */
        BatchHeader.Workers workers();
    }

    /** Has the new jobs run in a pool, if they can. */
    public Order into(Optional<Route> pool) {
        route = pool.orElse(null);
        return this;
    }

    /** Makes the new jobs the workers of a batch, which run with its site and variables whichever driver submits them. */
    public Order workingFor(BatchHeader tasks) {
        employer = tasks;
        return this;
    }

    /** Takes a step for each position that has not been refused, parents first. */
    public void forEach(IntConsumer step) {
        for (int position : parentsFirst) {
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

    /** Returns the position of a parent; empty if it is named by an id, or by a key that no spec of this call has. */
    public OptionalInt positionOf(Dependency parent, JobSpec child) {
        Optional<Integer> at = find(parent);
        if (at.isEmpty() && (parent.id().isPresent() || parent.key().isPresent())) {
            return OptionalInt.empty();
        }
        checkArgument(
                at.isPresent() || !parent.spec().filter(positions::containsKey).isPresent(),
                "%s waits for the %s, but that spec object is in the list twice",
                child,
                parent);
        checkArgument(
                at.isPresent(),
                "%s waits for the %s, but that spec object is not in the same submitAll. If it was copied or submitted earlier, give it a key.",
                child,
                parent);
        checkArgument(!refused.get(at.get()), "%s waits for the %s, which was refused", child, parent);
        return OptionalInt.of(at.get());
    }

    /** Returns a parent that is not among the specs. */
    public Tracked earlierParent(Dependency parent) {
        return requireNonNull(earlierParents.get(parent));
    }

    public List<JobSpec> specs() {
        return specs;
    }

    /** Returns the job of the spec at a position, unless that was refused. */
    Optional<Tracked> job(int position) {
        return Optional.ofNullable(jobs[position]);
    }

    /** Returns the jobs in the order of the specs, none of which was refused. */
    public List<Tracked> jobs() {
        return Arrays.stream(jobs).map(job -> requireNonNull(job)).toList();
    }

    List<Tracked> jobsParentsFirst() {
        List<Tracked> sorted = new ArrayList<>(jobs.length);
        parentsFirst.forEach(position -> job(position).ifPresent(sorted::add));
        return sorted;
    }

    /** Returns whether this call made a job, rather than found it by its key. */
    boolean hasMade(Tracked job) {
        return job.batch().equals(stored);
    }
}
