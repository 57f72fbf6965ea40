package io.github.jqsub.engine.pool;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.engine.launch.JavaFiles;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Results;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.engine.submit.Attacher;
import io.github.jqsub.engine.submit.Intake;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.submit.SubmitQueue;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.engine.track.Endings;
import io.github.jqsub.engine.track.Marks;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the tasks of a batch that run inside workers. The workers come in rounds, each an array with a key, so that
 * two drivers cannot both start one. A round that leaves tasks unstarted is followed by another. The lock of the workers guards this.
 */
public final class Farm implements TaskHost {
    private static final Logger LOG = LoggerFactory.getLogger(Farm.class);
    private static final Duration SHORTEST_TICK = Duration.ofMillis(20);
    private static final Duration BUSY_TICK = Duration.ofMillis(60);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);

    private static final JobStatus PENDING = JobStatus.of(JobState.PENDING);
    private static final JobStatus RUNNING = JobStatus.of(JobState.RUNNING);

    final FarmPlan plan;

    private final Context parts;
    private final Timeline timeline;
    private final Lifetime lifetime;
    private final Locks locks;
    private final Spool spool;
    private final Marks marks;
    private final Controls controls;
    private final Turn hiring;
    private final JobTable table;
    private final Batch batch;
    private final Supplier<FarmRecords> records;
    private final Alarm alarm;
    private final Optional<Instant> submitted;

    /** The indices of the tasks that have not ended, once they are followed. */
    private final BitSet open = new BitSet();

    /** Those of them that have started. */
    private final BitSet running = new BitSet();

    /** The round's workers whose ends have not been dealt with. */
    private final Map<TrackedJob, FarmLog> working = new LinkedHashMap<>();

    private volatile @Nullable Tracked workers;
    private volatile int round;

    /** The lines for the workers that could not be written yet. */
    private final Set<String> unpublished = new LinkedHashSet<>();

    private volatile boolean failing;
    private volatile Instant lastEvent = Instant.EPOCH;
    private JobStatus waiting = PENDING;

    /** The parts of a connection that a farm uses. */
    public record Context(
            Settings settings,
            Lifetime lifetime,
            Locks locks,
            Spool spool,
            KeyIndex keys,
            JavaFiles javaFiles,
            Sites sites,
            JobTable table,
            BatchStore store,
            Marks marks,
            Endings endings,
            Controls controls,
            Intake intake,
            Attacher attacher,
            SubmitQueue queue) {}

    public Farm(Context parts, Batch batch) {
        this.parts = parts;
        timeline = parts.settings.timeline();
        lifetime = parts.lifetime;
        locks = parts.locks;
        spool = parts.spool;
        table = parts.table;
        marks = parts.marks;
        controls = parts.controls;
        this.batch = batch;
        hiring = new Turn(timeline);
        BatchHeader.Workers stored = requireNonNull(batch.header().workers());
        plan = new FarmPlan(stored.spec(), stored.most());
        submitted = Optional.of(batch.header().time().truncatedTo(ChronoUnit.MILLIS));
        records = Suppliers.memoize(() -> new FarmRecords(spool.files, locks, batch));
        alarm = new Alarm(timeline, Timeline.Lane.RECORDS, this::tick);
    }

    static String directory(Batch batch) {
        return batch.header().directory() + "/farm";
    }

    private List<TrackedJob> openTasks() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            return batch.tasks(open);
        }
    }

    private List<TrackedJob> cancelledTasks() {
        return openTasks().stream().filter(task -> task.isCancelled()).toList();
    }

    private boolean isOpen(TrackedJob task) {
        return open.get(task.index());
    }

    FarmRecords records() {
        return records.get();
    }

    @Override
    public void start() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            synchronized (table) {
                Tracked.tasksOf(batch.jobs()).stream().filter(table::pooled).forEach(task -> open.set(task.index()));
            }
            alarm.ringWithin(LONGEST_TICK);
            records().readAll();
            takeChanges();
            publishCancellations(cancelledTasks());
            var unused = flush(); // The next tick tries again.
        }
        List<TrackedJob> queued = new ArrayList<>();
        hiring.run(() -> {
            if (!openTasks().isEmpty()) {
                queued.addAll(employ(
                        Optional.ofNullable(workers).or(() -> stored(round)).orElseGet(this::firstRound)));
            }
        });
        try {
            parts.queue.submit(queued, List.of());
        } finally {
            alarm.ringWithin(SHORTEST_TICK);
            Tracked job = workers;
            if (job != null && job.hasEnded()) {
                update();
            }
        }
    }

    @Override
    public InputStream open(TrackedJob task, boolean error, long offset) {
        return records().open(task, error, offset);
    }

    @Override
    public Optional<String> takeAnswer(TrackedJob task) {
        return records().takeAnswer(task);
    }

    @Override
    public void readUnfollowed() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (!open.isEmpty() || batch.jobs().stream().allMatch(Tracked::hasEnded)) {
                return;
            }
            records().readAll();
            Map<TrackedJob, JobResult> results = new LinkedHashMap<>();
            for (TrackedJob task : records().changed()) {
                records()
                        .trace(task)
                        .filter(trace -> trace.code != null && !task.hasEnded())
                        .ifPresent(trace -> results.put(task, result(task, trace, trace.verdict())));
            }
            synchronized (table) {
                if (!lifetime.isClosed()) {
                    results.forEach((task, result) -> {
                        if (!task.hasEnded()) {
                            table.end(task, result);
                        }
                    });
                }
            }
        }
        marks.writeDown();
    }

    private Optional<Tracked> stored(int number) {
        String key = WorkerKeys.of(batch.token(), number);
        return parts.keys.lookUp(List.of(key)).of(key).flatMap(parts.store::find);
    }

    /** The caller hears of a failure, so its tasks must not run later, and their keys come free. */
    private Tracked firstRound() {
        try {
            return newRound();
        } catch (RuntimeException e) {
            synchronized (locks.take(Locks.Name.WORKERS)) {
                synchronized (table) {
                    openTasks().forEach(task -> table.drop(task, String.valueOf(e.getMessage())));
                }
                open.clear();
                running.clear();
            }
            marks.writeDown();
            throw e;
        }
    }

    private Tracked newRound() {
        Order order = new Order(List.of(
                        FarmRound.write(parts, batch, plan, round, records().unstarted(openTasks()))))
                .workingFor(batch.header());
        try {
            parts.intake.store(order);
            return order.jobs().get(0);
        } catch (JobRejectedException e) {
            return stored(round).orElseThrow(() -> e); // Another driver may have come first.
        }
    }

    private List<TrackedJob> employ(Tracked job) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (!job.equals(workers)) {
                workers = job;
                job.tasks().forEach(worker -> working.put(worker, log(worker)));
                working.values().forEach(log -> log.isGrowing = true);
            }
            lastEvent = timeline.now();
        }
        return parts.attacher.follow(List.of(job));
    }

    private FarmLog log(TrackedJob worker) {
        return records().log(round + "." + worker.files().arrayIndex().orElseThrow());
    }

    private void tick() {
        Instant begin = timeline.now();
        Duration pause = LONGEST_TICK;
        try {
            Instant before = lastEvent;
            update();
            failing = false;
            Instant now = timeline.now();
            // Only the time that it takes to find nothing says how slow the file system is.
            pause = lastEvent.isAfter(before)
                    ? BUSY_TICK
                    : Comparators.min(
                            LONGEST_TICK,
                            Collections.max(List.of(
                                    SHORTEST_TICK,
                                    Duration.between(lastEvent, now).dividedBy(200),
                                    Duration.between(begin, now).multipliedBy(4))));
        } catch (SchedulerException e) {
            if (!failing) {
                LOG.warn("Cannot follow the farm for now: {}", e.getMessage());
            }
            failing = true;
        } finally {
            synchronized (locks.take(Locks.Name.WORKERS)) {
                if (!open.isEmpty()) {
                    alarm.ringWithin(pause);
                }
            }
        }
    }

    private boolean lacksWorkers() {
        return working.isEmpty() && !open.isEmpty();
    }

    private void update() {
        boolean isStalled;
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (open.isEmpty()) {
                return;
            }
            List<TrackedJob> gone =
                    working.keySet().stream().filter(TrackedJob::hasEnded).toList();
            gone.forEach(worker -> log(worker).isGrowing = false);
            dismiss(gone.stream()
                    .filter(worker -> !worker.result().orElseThrow().succeeded())
                    .toList());
            boolean wasBehind = !unpublished.isEmpty();
            if (flush().isEmpty() && wasBehind) {
                endUnstarted(cancelledTasks());
            }
            records()
                    .readGrown(working.entrySet().stream()
                            .filter(each ->
                                    !TrackedJob.isWaiting(each.getKey().status().state())
                                            || !each.getValue().hosts.isEmpty())
                            .map(Map.Entry::getValue)
                            .toList());
            takeChanges();
            gone.forEach(this::bury);
            isStalled = lacksWorkers();
            if (!isStalled) {
                showWaiting();
            }
        }
        if (isStalled) {
            hiring.tryRun(this::goOn);
        }
        marks.writeDown();
    }

    /**
     * Tells all workers that these are gone. One that still lives then starts no further task, and the others leave out
     * whatever its log shows as started. So no task runs twice, even if this driver is wrong about a worker or its log.
     */
    private void dismiss(List<TrackedJob> gone) {
        publish(gone.stream().map(worker -> "gone " + log(worker).name + " ."));
    }

    private void publish(Stream<String> lines) {
        lines.forEach(unpublished::add);
    }

    /** Writes the lines that the workers have yet to see, and returns the failure if the spool does not take them. */
    private Optional<SchedulerException> flush() {
        try {
            if (!unpublished.isEmpty()) {
                // The first line break closes a line that a full disk has torn.
                spool.files.append(directory(batch) + "/cancel", "\n" + String.join("\n", unpublished) + "\n");
                unpublished.clear();
            }
            return Optional.empty();
        } catch (SchedulerException e) {
            return Optional.of(e);
        }
    }

    /** Writes files that only save the workers time. */
    private void hint(Collection<String> files) {
        try {
            spool.files.write(Maps.toMap(files, file -> ""));
        } catch (SchedulerException e) {
            LOG.debug("The workers will do without {}", files, e);
        }
    }

    private void takeChanges() {
        List<TrackedJob> started = new ArrayList<>();
        List<JobResult> results = new ArrayList<>();

        for (TrackedJob task : records().changed()) {
            FarmLog.Trace trace = records().trace(task).orElseThrow();

            if (isOpen(task) && trace.code != null) {
                results.add(result(task, trace, trace.verdict()));
            } else if (isOpen(task)) {
                started.add(task);
                running.set(task.index());
            }
        }
        lastEvent = started.isEmpty() && results.isEmpty() ? lastEvent : timeline.now();
        synchronized (table) {
            started.stream().filter(task -> !task.hasEnded()).forEach(task -> table.show(task, RUNNING));
        }
        end(results);
        records().settled();
    }

    private JobResult result(TrackedJob task, FarmLog.@Nullable Trace trace, Verdict.End end) {
        Usage usage = new Usage(
                submitted,
                trace == null ? Optional.empty() : Optional.of(Instant.ofEpochMilli(trace.start)),
                Optional.of(Instant.ofEpochMilli(
                        trace != null && trace.code != null
                                ? trace.end
                                : timeline.calendar().toEpochMilli())),
                trace == null ? List.of() : trace.log.hosts,
                Optional.empty(),
                Optional.empty());
        return new JobResult(
                task.id(),
                task.spec().name(),
                1,
                end.outcome(),
                end.exitCode(),
                end.signal(),
                trace == null || end.outcome() == Outcome.SUCCEEDED ? end.cause() : explain(task, trace, end),
                usage);
    }

    private String explain(TrackedJob task, FarmLog.Trace trace, Verdict.End end) {
        return end.cause()
                + Results.quote(
                        task.spec().joinsOutput() ? "Its output" : "Its error output",
                        records().tail(task, trace, Endings.TAIL_BYTES));
    }

    /** Ends tasks whose ends no log has. */
    private void end(List<TrackedJob> tasks, Function<TrackedJob, Verdict.End> ends) {
        end(tasks.stream()
                .map(task -> result(task, records().trace(task).orElse(null), ends.apply(task)))
                .toList());
    }

    private void end(List<JobResult> results) {
        if (results.isEmpty()) {
            return;
        }
        parts.endings.showFilesOf(results.stream()
                .filter(result -> result.startTime().isPresent())
                .map(result -> batch.task(result.id().index())));
        boolean isLast = results.size() == open.cardinality();
        if (isLast) {
            hint(List.of(directory(batch) + "/done"));
        }
        synchronized (table) {
            if (isLast) {
                controls.cancelLater(working.keySet().stream()
                        .filter(worker -> log(worker).hosts.isEmpty())
                        .toList());
            }
            for (JobResult result : results) {
                TrackedJob task = batch.task(result.id().index());
                if (isOpen(task) && !task.hasEnded() && !lifetime.isClosed()) {
                    table.end(task, result);
                }
                open.clear(task.index());
                running.clear(task.index());
            }
        }
    }

    /** Ends the tasks that a worker was running, and offers the rest of its blocks to the others. */
    private void bury(TrackedJob worker) {
        JobResult last = worker.result().orElseThrow();
        FarmLog log = log(worker);
        Verdict.End end = last.succeeded() && plan.runsCalls()
                ? Verdict.End.of(Outcome.FAILED, "its worker's JVM exited under it, as by System.exit(0) in a call")
                : Verdict.End.of(
                        last.succeeded() ? Outcome.LOST : last.outcome(), "its worker ended under it: " + last);
        if (!last.succeeded() && unpublished.isEmpty()) {
            String offers = requireNonNull(worker.spec().environment().get(FarmRound.DIRECTORY)) + "/offers/";
            hint(log.lanes().stream()
                    .filter(lane -> lane.block >= 0)
                    .map(lane -> offers + lane.block + "." + lane.lastTask)
                    .toList());
        }
        end(
                batch.tasks(running).stream()
                        .filter(task -> records().trace(task).orElseThrow().log.equals(log))
                        .toList(),
                task -> task.isCancelled() ? Verdict.End.of(Outcome.CANCELLED) : end);
        working.remove(worker);
    }

    /** Starts the next round, unless this one got nowhere or was cancelled. */
    private void goOn() {
        Tracked ended = workers;
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (!lacksWorkers()) {
                return;
            }
            if (openTasks().stream().anyMatch(task -> !task.isCancelled())) {
                hearCancellations();
            }
            end(cancelledTasks(), task -> Verdict.End.of(Outcome.CANCELLED));
            if (open.isEmpty()) {
                return;
            }
            if (!spool.has(batch.token())
                    || (ended != null && ended.tasks().stream().anyMatch(this::hasLostItsLog))) {
                end(
                        openTasks(),
                        task -> Verdict.End.of(
                                Outcome.LOST,
                                "files of its farm are missing from "
                                        + batch.header().directory() + ", so it is unknown whether it ran"));
                return;
            }
        }
        Optional<Tracked> next = stored(ended == null ? round : round + 1);
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (ended != null && next.isEmpty()) {
                boolean progressed = ended.tasks().stream()
                        .flatMap(worker -> log(worker).lanes().stream())
                        .anyMatch(lane -> lane.hasStartedAny);
                boolean cancelled = ended.tasks().stream()
                        .allMatch(worker -> worker.result().orElseThrow().outcome() == Outcome.CANCELLED);
                if (cancelled || !progressed) {
                    giveUp(ended);
                    return;
                }
            }
            if (ended != null) {
                dismiss(ended.tasks());
                flush().ifPresent(failure -> {
                    throw failure;
                });
                round++;
                workers = null;
            }
        }
        try {
            parts.queue.submitLater(employ(next.orElseGet(this::newRound)));
        } catch (JobRejectedException e) {
            synchronized (locks.take(Locks.Name.WORKERS)) {
                end(
                        openTasks(),
                        task -> Verdict.End.of(Outcome.FAILED, "no worker could be submitted: " + e.getMessage()));
            }
        }
    }

    /** A lane leaves out without a word the tasks that any driver has cancelled. */
    private void hearCancellations() {
        Set<String> lines = spool.files
                .read(directory(batch) + "/cancel")
                .orElse("")
                .lines()
                .collect(toImmutableSet());
        synchronized (table) {
            table.wished(
                    JournalEntry.Wish.CANCEL,
                    openTasks().stream()
                            .filter(task -> !task.isCancelled() && lines.contains(task.index() + ";"))
                            .toList());
        }
    }

    /** A worker that runs at all begins its log. */
    private boolean hasLostItsLog(TrackedJob worker) {
        return worker.result().orElseThrow().succeeded() && log(worker).hosts.isEmpty();
    }

    private void giveUp(Tracked ended) {
        JobResult last = ended.result().orElseThrow();
        boolean neverSubmitted = ended.tasks().stream().allMatch(worker -> worker.isDropped());
        Verdict.End end =
                Verdict.End.of(last.succeeded() ? Outcome.FAILED : last.outcome(), "no worker started it: " + last);
        if (neverSubmitted) {
            synchronized (table) {
                openTasks().forEach(task -> table.drop(task, result(task, null, end)));
            }
            open.clear();
        }
        end(openTasks(), task -> end);
    }

    /** While no worker runs, the tasks wait for the reason that the workers do. */
    private void showWaiting() {
        synchronized (table) {
            JobStatus status = working.keySet().stream()
                    .map(TrackedJob::status)
                    .min(Comparator.comparing((JobStatus it) -> it.state() != JobState.RUNNING)
                            .thenComparing(JobStatus::stuck))
                    .filter(it -> TrackedJob.isWaiting(it.state()))
                    .map(it -> new JobStatus(
                            JobState.PENDING, it.nativeState(), it.reason(), Optional.empty(), it.stuck()))
                    .orElse(PENDING);
            if (!status.equals(waiting)) {
                waiting = status;
                openTasks().stream()
                        .filter(task -> task.status().state() == JobState.PENDING)
                        .forEach(task -> table.show(task, status));
            }
        }
    }

    private void publishCancellations(List<TrackedJob> tasks) {
        publish(tasks.stream().map(task -> task.index() + ";"));
    }

    /** A lane notes a start before it reads the cancellations, so a task with no start after they are written never runs. */
    private void endUnstarted(List<TrackedJob> cancelled) {
        if (!cancelled.isEmpty()) {
            records().readAll();
            end(records().unstarted(cancelled), task -> Verdict.End.of(Outcome.CANCELLED));
        }
    }

    /** Cancels tasks. If none is left, the workers are cancelled too, which needs no room in the spool. */
    @Override
    public void cancel(List<TrackedJob> tasks) {
        List<TrackedJob> idleWorkers;
        Optional<SchedulerException> failure;
        synchronized (locks.take(Locks.Name.WORKERS)) {
            List<TrackedJob> asked =
                    tasks.stream().filter(this::isOpen).distinct().toList();
            synchronized (table) {
                table.wished(JournalEntry.Wish.CANCEL, asked);
            }
            idleWorkers = !asked.isEmpty()
                            && open.stream().allMatch(index -> batch.task(index).isCancelled())
                    ? List.copyOf(working.keySet())
                    : List.of();
            publishCancellations(asked);
            failure = flush();
            if (failure.isEmpty()) {
                endUnstarted(asked);
            }
        }
        marks.writeDown();
        controls.apply(Action.CANCEL, idleWorkers);
        if (failure.isPresent() && idleWorkers.isEmpty()) {
            throw new SchedulerException(
                    "The tasks will be cancelled once the spool can be written: "
                            + failure.get().getMessage(),
                    failure.get());
        }
    }
}
