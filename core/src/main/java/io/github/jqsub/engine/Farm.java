package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the tasks of a batch that run inside workers. The workers come in rounds, each an array with a key, so that
 * two drivers cannot both start one. A round that leaves tasks unstarted is followed by another. The lock of the records
 * guards this. It is taken after that of the keys, and before the ledger's.
 */
final class Farm {
    private static final Logger LOG = LoggerFactory.getLogger(Farm.class);
    private static final Duration SHORTEST_TICK = Duration.ofMillis(20);
    private static final Duration BUSY_TICK = Duration.ofMillis(60);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);
    private static final String KEY_PREFIX = "jqsub farm ";
    private static final Pattern KEY = Pattern.compile(KEY_PREFIX + "(" + Spool.TOKEN + ") \\d+");
    private static final JobStatus PENDING = JobStatus.of(JobState.PENDING);
    private static final JobStatus RUNNING = JobStatus.of(JobState.RUNNING);

    final FarmPlan plan;

    private final Engine engine;
    private final Ledger ledger;
    private final Batch batch;
    private final Supplier<FarmRecords> records;
    private final Alarm alarm;
    private final Optional<Instant> submitted;

    /** The indices of the tasks that have not ended, once they are followed. */
    private final BitSet open = new BitSet();

    /** Those of them that have started. */
    private final BitSet running = new BitSet();

    /** The round's workers whose ends have not been dealt with. */
    private final Map<Run, FarmLog> working = new LinkedHashMap<>();

    private @Nullable Handle workers;
    private int round;

    /** The lines for the workers that could not be written yet. */
    private final Set<String> unpublished = new LinkedHashSet<>();

    private volatile boolean failing;
    private volatile Instant lastEvent = Instant.EPOCH;
    private JobStatus waiting = PENDING;

    Farm(Engine engine, Batch batch, FarmPlan plan) {
        this.engine = engine;
        this.ledger = engine.ledger;
        this.batch = batch;
        this.plan = plan;
        submitted = Optional.of(batch.time.truncatedTo(ChronoUnit.MILLIS));
        records = Suppliers.memoize(() -> new FarmRecords(engine.spool.files, batch));
        alarm = new Alarm(engine.timeline, Timeline.Lane.RECORDS, this::tick);
    }

    static String directory(Batch batch) {
        return batch.directory + "/farm";
    }

    static String key(Batch batch, int round) {
        return KEY_PREFIX + batch.token + " " + round;
    }

    /** Returns the token of the batch whose tasks a job works for, if it is a worker. */
    static Optional<String> employer(JobSpec spec) {
        return spec.key().map(KEY::matcher).filter(Matcher::matches).map(key -> key.group(1));
    }

    private List<Run> openTasks() {
        return batch.runs(open);
    }

    private List<Run> cancelledTasks() {
        return openTasks().stream().filter(task -> task.cancelled).toList();
    }

    private boolean isOpen(Run task) {
        return open.get(task.index);
    }

    FarmRecords records() {
        return records.get();
    }

    /** Follows all the batch's tasks, and returns once the scheduler has their workers. */
    void start() {
        Handle job;
        Delivery delivery;
        synchronized (engine.keys) {
            synchronized (records()) {
                synchronized (ledger) {
                    for (Run task : Group.runs(batch.jobs)) {
                        if (!task.hasEnded() && ledger.live.add(task)) {
                            task.phase = Run.Phase.SENT;
                            open.set(task.index);
                        }
                    }
                }
                alarm.ringWithin(LONGEST_TICK);
                records().readAll();
                takeChanges();
                publishCancellations(cancelledTasks());
                var unused = flush(); // The next tick tries again.
                Optional<Handle> known = Optional.ofNullable(workers).or(() -> stored(round));
                if (open.isEmpty()) {
                    return;
                }
                job = known.orElseGet(this::firstRound);
                delivery = employ(job, true);
            }
        }
        try {
            engine.dispatcher.deliver(delivery, List.of());
        } finally {
            alarm.ringWithin(SHORTEST_TICK);
            if (job.hasEnded()) {
                update();
            }
        }
    }

    /** Ends the tasks whose ends are in the logs, unless they are being followed. */
    void readUnfollowed() {
        synchronized (records()) {
            if (!open.isEmpty() || batch.jobs.stream().allMatch(Handle::hasEnded)) {
                return;
            }
            records().readAll();
            Map<Run, JobResult> results = new LinkedHashMap<>();
            for (Run task : records().changed()) {
                records()
                        .trace(task)
                        .filter(trace -> trace.code != null && !task.hasEnded())
                        .ifPresent(trace -> results.put(task, result(task, trace, trace.verdict())));
            }
            synchronized (ledger) {
                if (!ledger.isClosed()) {
                    results.forEach(ledger::end);
                }
            }
        }
        engine.examiner.writeDown();
    }

    private Optional<Handle> stored(int number) {
        engine.keys.refresh();
        return engine.keys.find(key(batch, number)).flatMap(engine.store::find);
    }

    /** The caller hears of a failure, so its tasks must not run later, and their keys come free. */
    private Handle firstRound() {
        try {
            return newRound();
        } catch (RuntimeException e) {
            synchronized (ledger) {
                openTasks().forEach(task -> ledger.drop(task, String.valueOf(e.getMessage())));
            }
            open.clear();
            running.clear();
            engine.journal.flushQuietly();
            throw e;
        }
    }

    private Handle newRound() {
        Intake intake = Intake.strict(
                engine,
                List.of(FarmRound.write(engine, batch, plan, round, records().unstarted(openTasks()))),
                false);
        intake.employ(batch);
        try {
            intake.store();
            return intake.job(0).orElseThrow();
        } catch (JobRejectedException e) {
            return stored(round).orElseThrow(() -> e); // Another driver may have come first.
        }
    }

    private Delivery employ(Handle job, boolean blocking) {
        if (!job.equals(workers)) {
            workers = job;
            job.runs().forEach(worker -> working.put(worker, log(worker)));
            working.values().forEach(log -> log.isGrowing = true);
        }
        lastEvent = engine.timeline.now();
        return engine.dispatcher.prepare(engine.adoption.follow(List.of(job), parent -> null), blocking);
    }

    private FarmLog log(Run worker) {
        return records().log(round + "." + worker.arrayIndex().orElseThrow());
    }

    private void tick() {
        Instant begin = engine.timeline.now();
        Duration pause = LONGEST_TICK;
        try {
            Instant before = lastEvent;
            update();
            failing = false;
            Instant now = engine.timeline.now();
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
            synchronized (records()) {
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
        synchronized (records()) {
            if (open.isEmpty()) {
                return;
            }
            List<Run> gone = working.keySet().stream().filter(Run::hasEnded).toList();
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
                            .filter(each -> !Run.isWaiting(each.getKey().status.state())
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
            synchronized (engine.keys) {
                synchronized (records()) {
                    if (lacksWorkers()) {
                        goOn();
                    }
                }
            }
        }
        engine.examiner.writeDown();
    }

    /**
     * Tells all workers that these are gone. One that still lives then starts no further task, and the others leave out
     * whatever its log shows as started. So no task runs twice, even if this driver is wrong about a worker or its log.
     */
    private void dismiss(List<Run> gone) {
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
                engine.spool.files.append(directory(batch) + "/cancel", "\n" + String.join("\n", unpublished) + "\n");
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
            engine.spool.files.write(Maps.toMap(files, file -> ""));
        } catch (SchedulerException e) {
            LOG.debug("The workers will do without {}", files, e);
        }
    }

    private void takeChanges() {
        List<Run> started = new ArrayList<>();
        List<JobResult> results = new ArrayList<>();

        for (Run task : records().changed()) {
            FarmLog.Trace trace = records().trace(task).orElseThrow();

            if (isOpen(task) && trace.code != null) {
                results.add(result(task, trace, trace.verdict()));
            } else if (isOpen(task)) {
                started.add(task);
                running.set(task.index);
            }
        }
        lastEvent = started.isEmpty() && results.isEmpty() ? lastEvent : engine.timeline.now();
        synchronized (ledger) {
            started.forEach(task -> ledger.setStatus(task, RUNNING));
        }
        end(results);
        records().settled();
    }

    private JobResult result(Run task, FarmLog.@Nullable Trace trace, Verdict.End end) {
        Usage usage = new Usage(
                submitted,
                trace == null ? Optional.empty() : Optional.of(Instant.ofEpochMilli(trace.start)),
                Optional.of(Instant.ofEpochMilli(
                        trace != null && trace.code != null
                                ? trace.end
                                : engine.timeline.calendar().toEpochMilli())),
                trace == null ? List.of() : trace.log.hosts,
                Optional.empty(),
                Optional.empty());
        return new JobResult(
                task.id(),
                task.original().name(),
                1,
                end.outcome(),
                end.exitCode(),
                end.signal(),
                trace == null || end.outcome() == Outcome.SUCCEEDED ? end.cause() : explain(task, trace, end),
                usage);
    }

    private String explain(Run task, FarmLog.Trace trace, Verdict.End end) {
        StringBuilder cause = new StringBuilder(end.cause());
        Examiner.quote(
                task.original().joinsOutput() ? "Its output" : "Its error output",
                records().tail(task, trace, Examiner.TAIL_BYTES),
                cause);
        return cause.toString();
    }

    /** Ends tasks whose ends no log has. */
    private void end(List<Run> tasks, Function<Run, Verdict.End> ends) {
        end(tasks.stream()
                .map(task -> result(task, records().trace(task).orElse(null), ends.apply(task)))
                .toList());
    }

    private void end(List<JobResult> results) {
        if (results.isEmpty()) {
            return;
        }
        engine.examiner.showFilesOf(results.stream()
                .filter(result -> result.startTime().isPresent())
                .map(result -> batch.run(result.id().index())));
        boolean isLast = results.size() == open.cardinality();
        if (isLast) {
            hint(List.of(directory(batch) + "/done"));
        }
        synchronized (ledger) {
            if (isLast) {
                engine.controls.cancelLater(working.keySet().stream()
                        .filter(worker -> log(worker).hosts.isEmpty())
                        .toList());
            }
            for (JobResult result : results) {
                Run task = batch.run(result.id().index());
                if (isOpen(task) && !ledger.isClosed()) {
                    ledger.end(task, result);
                }
                open.clear(task.index);
                running.clear(task.index);
            }
        }
    }

    /** Ends the tasks that a worker was running, and offers the rest of its blocks to the others. */
    private void bury(Run worker) {
        JobResult last = worker.result().orElseThrow();
        FarmLog log = log(worker);
        Verdict.End end = last.succeeded() && plan.runsCalls()
                ? Verdict.End.of(Outcome.FAILED, "its worker's JVM exited under it, as by System.exit(0) in a call")
                : Verdict.End.of(
                        last.succeeded() ? Outcome.LOST : last.outcome(), "its worker ended under it: " + last);
        if (!last.succeeded() && unpublished.isEmpty()) {
            String offers = requireNonNull(worker.original().environment().get(FarmRound.DIRECTORY)) + "/offers/";
            hint(log.lanes().stream()
                    .filter(lane -> lane.block >= 0)
                    .map(lane -> offers + lane.block + "." + lane.lastTask)
                    .toList());
        }
        end(
                batch.runs(running).stream()
                        .filter(task -> records().trace(task).orElseThrow().log.equals(log))
                        .toList(),
                task -> task.cancelled ? Verdict.End.of(Outcome.CANCELLED) : end);
        working.remove(worker);
    }

    /** Starts the next round, unless this one got nowhere or was cancelled. */
    private void goOn() {
        Handle ended = workers;
        if (openTasks().stream().anyMatch(task -> !task.cancelled)) {
            hearCancellations();
        }
        end(cancelledTasks(), task -> Verdict.End.of(Outcome.CANCELLED));
        if (open.isEmpty()) {
            return;
        }
        if (!batch.isStored() || (ended != null && ended.runs().stream().anyMatch(this::hasLostItsLog))) {
            end(
                    openTasks(),
                    task -> Verdict.End.of(
                            Outcome.LOST,
                            "files of its farm are missing from " + batch.directory
                                    + ", so it is unknown whether it ran"));
            return;
        }
        Optional<Handle> next = stored(ended == null ? round : round + 1);
        if (ended != null && next.isEmpty()) {
            boolean progressed = ended.runs().stream()
                    .flatMap(worker -> log(worker).lanes().stream())
                    .anyMatch(lane -> lane.hasStartedAny);
            boolean cancelled = ended.runs().stream()
                    .allMatch(worker -> worker.result().orElseThrow().outcome() == Outcome.CANCELLED);
            if (cancelled || !progressed) {
                giveUp(ended);
                return;
            }
        }
        if (ended != null) {
            dismiss(ended.runs());
            flush().ifPresent(failure -> {
                throw failure;
            });
            round++;
            workers = null;
        }
        Delivery delivery;
        try {
            delivery = employ(next.orElseGet(this::newRound), false);
        } catch (JobRejectedException e) {
            end(openTasks(), task -> Verdict.End.of(Outcome.FAILED, "no worker could be submitted: " + e.getMessage()));
            return;
        }
        engine.dispatcher.deliverLater(delivery);
    }

    /** A lane leaves out without a word the tasks that any driver has cancelled. */
    private void hearCancellations() {
        Set<String> lines = engine.spool
                .files
                .read(directory(batch) + "/cancel")
                .orElse("")
                .lines()
                .collect(toImmutableSet());
        synchronized (ledger) {
            openTasks().stream()
                    .filter(task -> lines.contains(task.index + ";"))
                    .forEach(task -> task.cancelled = true);
        }
    }

    /** A worker that runs at all begins its log. */
    private boolean hasLostItsLog(Run worker) {
        return worker.result().orElseThrow().succeeded() && log(worker).hosts.isEmpty();
    }

    private void giveUp(Handle ended) {
        JobResult last = ended.result().orElseThrow();
        boolean neverSubmitted = ended.runs().stream().allMatch(worker -> worker.dropped);
        Verdict.End end =
                Verdict.End.of(last.succeeded() ? Outcome.FAILED : last.outcome(), "no worker started it: " + last);
        synchronized (ledger) {
            openTasks().forEach(task -> task.dropped = neverSubmitted);
        }
        end(openTasks(), task -> end);
    }

    /** While no worker runs, the tasks wait for the reason that the workers do. */
    private void showWaiting() {
        synchronized (ledger) {
            JobStatus status = working.keySet().stream()
                    .map(Run::status)
                    .min(Comparator.comparing((JobStatus it) -> it.state() != JobState.RUNNING)
                            .thenComparing(JobStatus::stuck))
                    .filter(it -> Run.isWaiting(it.state()))
                    .map(it -> new JobStatus(
                            JobState.PENDING, it.nativeState(), it.reason(), Optional.empty(), it.stuck()))
                    .orElse(PENDING);
            if (!status.equals(waiting)) {
                waiting = status;
                openTasks().stream()
                        .filter(task -> task.status.state() == JobState.PENDING)
                        .forEach(task -> ledger.setStatus(task, status));
            }
        }
    }

    private void publishCancellations(List<Run> tasks) {
        publish(tasks.stream().map(task -> task.index + ";"));
    }

    /** A lane notes a start before it reads the cancellations, so a task with no start after they are written never runs. */
    private void endUnstarted(List<Run> cancelled) {
        if (!cancelled.isEmpty()) {
            records().readAll();
            end(records().unstarted(cancelled), task -> Verdict.End.of(Outcome.CANCELLED));
        }
    }

    /** Cancels tasks. If none is left, the workers are cancelled too, which needs no room in the spool. */
    void cancel(List<Run> tasks) {
        List<Run> idleWorkers;
        Optional<SchedulerException> failure;
        synchronized (records()) {
            List<Run> asked = tasks.stream().filter(this::isOpen).distinct().toList();
            synchronized (ledger) {
                asked.forEach(task -> task.cancelled = true);
                engine.journal.asked(Action.CANCEL, asked, true);
            }
            idleWorkers = !asked.isEmpty() && open.stream().allMatch(index -> batch.run(index).cancelled)
                    ? List.copyOf(working.keySet())
                    : List.of();
            publishCancellations(asked);
            failure = flush();
            if (failure.isEmpty()) {
                endUnstarted(asked);
            }
        }
        engine.examiner.writeDown();
        engine.controls.apply(Action.CANCEL, idleWorkers);
        if (failure.isPresent() && idleWorkers.isEmpty()) {
            throw new SchedulerException(
                    "The tasks will be cancelled once the spool can be written: "
                            + failure.get().getMessage(),
                    failure.get());
        }
    }
}
