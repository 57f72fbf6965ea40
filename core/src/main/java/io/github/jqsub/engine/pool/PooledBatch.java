package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.plan.Growth;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** One batch whose tasks may run in a pool, as the rest of the engine sees it. */
final class PooledBatch implements TaskHost {
    final Batch batch;
    final BatchLogs logs;
    final TaskEnds ends;

    private final PoolParts parts;
    private final BatchHeader.Workers workers;
    private final TaskOutputs outputs;
    private final AtomicBoolean isHandedOver = new AtomicBoolean();
    private final Function<BatchHeader, Employer> pools;

    /** The tasks that have changed, until the pool has taken them. The lock of the table guards it. */
    private List<TrackedJob> changed = new ArrayList<>(0);

    /** The tasks that must not start for now. They are fenced off like held ones, but the journal is not told. The lock of the table guards it. */
    final Set<TrackedJob> keptBack = new HashSet<>(0);

    /** What a batch needs of its pool. */
    interface Employer {
        /** Under the lock of the table: notes that a batch has tasks that have changed. */
        void wake(PooledBatch batch);

        /** As {@link TaskHost#handOver}. A batch that {@code isNew} is one that its caller has not yet heard of. */
        void handOver(PooledBatch batch, boolean waits, boolean isNew);

        void tellWorkers(PooledBatch batch, List<String> lines);
    }

    PooledBatch(PoolParts parts, Batch batch, Function<BatchHeader, Employer> pools) {
        this.parts = parts;
        this.batch = batch;
        this.pools = pools;
        workers = requireNonNull(batch.header().workers());
        logs = new BatchLogs(parts.spool().files, batch);
        outputs = new TaskOutputs(parts.spool().files, parts.locks(), logs, parts.settings());
        ends = new TaskEnds(parts, batch, logs, outputs);
    }

    private Employer pool() {
        return pools.apply(batch.header());
    }

    @Override
    public boolean runs(TrackedJob job) {
        JobSpec spec = job.spec();
        return (workers.isFarm() && job.attempt() == 1)
                || Routing.obstacle(spec, Growth.inWorker(spec, job.earlier()), workers)
                        .isEmpty();
    }

    @Override
    public void changed(TrackedJob task) {
        changed.add(task);
        if (changed.size() == 1) {
            pool().wake(this);
        }
    }

    /** Under the lock of the table: returns the tasks that have changed since the last call. */
    List<TrackedJob> takeChanged() {
        List<TrackedJob> taken = changed;
        changed = new ArrayList<>(0);
        return taken;
    }

    @Override
    public boolean isNew() {
        return batch.isOwn() && !isHandedOver.get();
    }

    @Override
    public void handOver(boolean waits) {
        pool().handOver(this, waits, batch.isOwn() && !isHandedOver.getAndSet(true));
    }

    @Override
    public void tellWorkers() {
        pool().tellWorkers(this, List.of());
    }

    @Override
    public Optional<TrackedJob> keepBack(List<TrackedJob> tasks) {
        synchronized (parts.table()) {
            keptBack.addAll(tasks);
            noteKeptBack();
        }
        tellWorkers();
        synchronized (parts.lock()) {
            return tasks.stream()
                    .filter(task -> !task.hasEnded() && logs.trace(task).isPresent())
                    .findFirst();
        }
    }

    @Override
    public boolean letGo() {
        synchronized (parts.table()) {
            boolean isAnyLeft = noteKeptBack();
            keptBack.clear();
            return isAnyLeft;
        }
    }

    /** Has the pool look at the kept tasks that are in it, and returns whether there are any. */
    private boolean noteKeptBack() {
        List<TrackedJob> pooled =
                keptBack.stream().filter(task -> task.phase() == Phase.POOLED).toList();
        pooled.forEach(this::changed);
        return !pooled.isEmpty();
    }

    @Override
    public void signal(Signal signal, List<TrackedJob> tasks) {
        if (logsAnswers()) {
            throw new JobRejectedException("A call in a farm cannot be signalled, since it shares a JVM");
        }
        pool().tellWorkers(
                        this,
                        tasks.stream()
                                .map(task -> "signal " + batch.token() + " " + task.index() + " " + signal.name())
                                .toList());
    }

    @Override
    public void readUnfollowed() {
        List<TrackedJob> unfollowed;
        synchronized (parts.table()) {
            unfollowed = Tracked.tasksOf(batch.jobs()).stream()
                    .filter(task -> task.phase() == Phase.STORED && runs(task))
                    .toList();
        }
        if (unfollowed.isEmpty()) {
            return;
        }
        synchronized (parts.lock()) {
            logs.readAll();
            unfollowed.forEach(task -> logs.trace(task)
                    .filter(trace -> trace.code != null)
                    .ifPresent(trace -> ends.decide(task, trace.verdict(), false)));
            ends.carryOut();
            synchronized (parts.table()) {
                unfollowed.stream()
                        .filter(task -> task.phase() == Phase.STORED
                                && logs.trace(task)
                                        .filter(trace -> trace.code == null)
                                        .isPresent())
                        .forEach(task -> parts.table().show(task, JobStatus.of(JobState.RUNNING)));
            }
        }
        parts.marks().writeDown();
    }

    @Override
    public InputStream open(TrackedJob task, boolean error, long offset) {
        return outputs.open(task, error, offset);
    }

    @Override
    public boolean logsAnswers() {
        return workers.spec().program() instanceof Program.Java;
    }

    /** The trace of a call that has ended no longer changes, so this waits for no reader of logs. */
    @Override
    public Optional<String> takeAnswer(TrackedJob task) {
        return logs.trace(task).flatMap(trace -> trace.takeAnswer(parts.spool().files));
    }
}
