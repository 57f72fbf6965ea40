package io.github.jqsub.engine.submit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.ImmutableList;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobId;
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

    /** Keeps in memory the parents that are named by id. */
    final Map<JobId, Tracked> earlierParents = new HashMap<>();

    boolean rerunsFailures;

    @Nullable
    Route route;

    @Nullable
    BatchHeader employer;

    @Nullable
    Batch stored;

    private final BiConsumer<Integer, RuntimeException> refuse;
    private final IdentityHashMap<JobSpec, Integer> positions = new IdentityHashMap<>();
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

    /** Specs are immutable, so there is no cycle. */
    private List<Integer> sort() {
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

    /** Gives a new job to each key whose job did not succeed. */
    public Order rerunningFailures() {
        rerunsFailures = true;
        return this;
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
    void forEach(IntConsumer step) {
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

    /** Returns the position of a parent that a child names by its spec. */
    int positionOf(Dependency parent, JobSpec child) {
        Integer at = positions.get(parent.spec().orElseThrow());
        checkArgument(
                at != null && !refused.get(Math.max(at, 0)),
                "%s waits for the %s, but that spec object is not in the same submitAll",
                child,
                parent);
        checkArgument(at >= 0, "%s waits for the %s, but that spec object is in the list twice", child, parent);
        return at;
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
