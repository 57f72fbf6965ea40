package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Complaint;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.engine.submit.Followed;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One pool as a driver follows it. Each tick reads what the workers have written, brings the tasks up to date, and sees to the number of workers. */
final class WorkerPool implements PooledBatch.Employer {
    private static final Duration SHORTEST_TICK = Duration.ofMillis(10);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);

    /** How often to look for workers that another driver has submitted. */
    private static final Duration LOOK_FOR_ROUNDS = Duration.ofSeconds(5);

    private final PoolParts parts;
    private final String token;
    private final Consumer<WorkerPool> whenIdle;
    private final Supplier<Placed> worker;
    private final Alarm alarm;
    private final Complaint complaint = new Complaint(WorkerPool.class, "Cannot follow the workers for now");

    /** Lets one thread at a time add workers. */
    private final Turn turn = new Turn();

    /** How many callers wait for the scheduler to take workers. */
    private final AtomicInteger callers = new AtomicInteger();

    private volatile Instant lastEvent;
    private volatile Instant nextLookForRounds;

    // The lock of the workers guards these.
    private final PoolBoard board;
    private final Crew crew;
    private final PoolMembers members;
    private Instant nextRetirement = Instant.MIN;

    /**
     * Makes one for the pool of a batch.
     *
     * @param whenIdle is told, under the lock of the workers, when the pool has neither tasks nor workers
     */
    WorkerPool(PoolParts parts, BatchHeader batch, Consumer<WorkerPool> whenIdle) {
        this.parts = parts;
        this.whenIdle = whenIdle;
        token = batch.pool().orElseThrow();
        board = new PoolBoard(parts.spool(), parts.spool().pool(token), requireNonNull(batch.workers()));
        crew = board.crew;
        worker = Suppliers.memoize(() -> parts.hiring().place(batch));
        members = new PoolMembers(parts, board, worker, this::noteEvent);
        alarm = new Alarm(parts.settings().timeline(), Timeline.Lane.RECORDS, this::tick);
        lastEvent = parts.now();
        nextLookForRounds = lastEvent;
    }

    String token() {
        return token;
    }

    /** Under the lock of the table: returns whether a batch has woken it since its last update. */
    boolean isWoken() {
        return members.isWoken();
    }

    @Override
    public void wake(PooledBatch batch) {
        members.wake(batch);
        // A caller who has just added tasks hands them over itself, and so hears if they or their workers are refused.
        // A tick that came first would end the tasks in silence, so it leaves the caller time even on a busy machine.
        alarm.ringWithin(parts.settings().isSimulated() ? Duration.ZERO : batch.isNew() ? LONGEST_TICK : SHORTEST_TICK);
    }

    private void noteEvent() {
        lastEvent = parts.now();
    }

    /** Has a tick made soon. */
    void poke() {
        noteEvent();
        alarm.ringWithin(Duration.ZERO);
    }

    @Override
    public void handOver(PooledBatch batch, boolean waits, boolean isNew) {
        if (!waits) {
            tick();
            return;
        }
        callers.incrementAndGet();
        try {
            if (isNew) {
                parts
                        .dealer()
                        .makeFolders(Tracked.tasksOf(batch.batch.jobs()).stream()
                                .filter(batch::runs)
                                .toList())
                        .values()
                        .stream()
                        .findFirst()
                        .ifPresent(why -> {
                            throw new SchedulerException(why);
                        });
            }
            Followed hired = work();
            boolean hasOthers;
            synchronized (parts.lock()) {
                hasOthers = crew.live().stream().filter(each -> !each.isRetired).count()
                        > hired.queued().size();
            }
            parts.hiring().submit(hired, !hasOthers);
            synchronized (parts.lock()) {
                members.check(batch);
            }
        } catch (SchedulerException e) {
            if (!isNew || e instanceof SubmissionInDoubtException || takeBack(batch, e)) {
                throw e;
            }
        } finally {
            callers.decrementAndGet();
            poke();
        }
    }

    /** A caller who hears of a failure must not have its tasks run later. Returns false if workers may have them, so that they stand. */
    private boolean takeBack(PooledBatch batch, SchedulerException cause) {
        synchronized (parts.lock()) {
            PooledTasks tasks = members.tasksOf(batch).orElse(null);
            if (tasks == null || (tasks.areDealt() && crew.live().stream().anyMatch(each -> !each.job.isDropped()))) {
                return false;
            }
            tasks.dropAll(cause);
            complaint.attempt(members::update);
        }
        parts.marks().writeDown();
        return true;
    }

    @Override
    public void tellWorkers(PooledBatch batch, List<String> lines) {
        var unused = worker.get();
        List<TrackedJob> unneeded = new ArrayList<>();
        SchedulerException failure = null;
        synchronized (parts.lock()) {
            lines.forEach(board.queue::add);
            try {
                members.update();
                members.check(batch);
            } catch (SchedulerException e) {
                failure = e;
            }
            if (failure != null && members.areAllCancelled()) {
                crew.live().forEach(each -> unneeded.add(each.job));
            }
        }
        poke();
        parts.marks().writeDown();
        // Cancelling the workers needs no room in the spool.
        parts.controls().apply(Action.CANCEL, unneeded);
        if (failure != null && unneeded.isEmpty()) {
            throw new SchedulerException(
                    "The workers will be told once the spool can be written: " + failure.getMessage(), failure);
        }
    }

    private void tick() {
        Instant begin = parts.now();
        Instant before = lastEvent;
        boolean isThrough = false;
        try {
            isThrough =
                    !turn.isTaken() && complaint.attempt(() -> parts.hiring().submit(work(), false));
        } finally {
            Instant now = parts.now();
            // Only the time that it takes to find nothing says how slow the file system is.
            Duration pause = Collections.max(List.of(
                    SHORTEST_TICK,
                    Duration.between(lastEvent, now).dividedBy(200),
                    Duration.between(begin, now).multipliedBy(lastEvent.isAfter(before) ? 2 : 4)));
            synchronized (parts.lock()) {
                if (members.isEmpty() && crew.live().isEmpty() && !members.isWoken()) {
                    whenIdle.accept(this);
                } else {
                    alarm.ringWithin(isThrough || turn.isTaken() ? Comparators.min(pause, LONGEST_TICK) : LONGEST_TICK);
                }
            }
        }
    }

    /** Sees to it that the tasks which are left have workers, and tells those that no more will come. */
    void leave() {
        complaint.attempt(() -> {
            parts.hiring().submit(work(), false);
            synchronized (parts.lock()) {
                if (!crew.live().isEmpty() && (members.isFed() || board.hasGatedDeals())) {
                    parts.spool().files.write(board.directory + "/beat", "closed\n");
                }
            }
        });
    }

    /** Does all that is due, and returns the workers that the caller must have submitted. */
    private Followed work() {
        List<TrackedJob> queued = new ArrayList<>();
        try {
            turn.run(() -> {
                var unused = worker.get();
                if (!parts.now().isBefore(nextLookForRounds)) {
                    findRounds(queued);
                }
                int count = updateAndStaff();
                if (count > 0) {
                    hire(count, queued);
                }
            });
        } catch (RuntimeException e) {
            parts.hiring().submit(new Followed(queued, List.of()), false);
            throw e;
        } finally {
            parts.marks().writeDown();
        }
        return new Followed(queued, List.of());
    }

    /** Follows the rounds that other drivers have added, and any workers whose submission was left in doubt. */
    private void findRounds(List<TrackedJob> queued) {
        List<Tracked> rounds;
        synchronized (parts.lock()) {
            rounds = crew.live().stream()
                    .<Tracked>map(each -> requireNonNull(each.job.array()))
                    .distinct()
                    .toList();
        }
        rounds.forEach(round -> queued.addAll(parts.hiring().follow(round).queued()));
        for (Optional<Tracked> round = parts.hiring().stored(token, crew.rounds());
                round.isPresent();
                round = parts.hiring().stored(token, crew.rounds())) {
            employ(round.get(), true, queued);
        }
        nextLookForRounds = parts.now().plus(LOOK_FOR_ROUNDS);
    }

    private void employ(Tracked round, boolean isFound, List<TrackedJob> queued) {
        queued.addAll(parts.hiring().follow(round).queued());
        synchronized (parts.lock()) {
            List<Worker> workers = round.tasks().stream()
                    .map(job -> new Worker(crew.rounds(), job, parts.spool().files, board.directory))
                    .toList();
            workers.forEach(each -> {
                each.isForCaller = callers.get() > 0;
                each.isFound = isFound;
            });
            crew.add(workers, parts.now());
            workers.stream().filter(each -> each.isLegacy).forEach(members::watchLogsOf);
        }
    }

    /** Adds a round of workers. If they are refused and the pool has no others, its tasks are given up. */
    private void hire(int count, List<TrackedJob> queued) {
        BatchHeader employer;
        synchronized (parts.lock()) {
            employer = members.anyBatch().orElse(null);
        }
        if (employer == null) {
            return;
        }
        try {
            employ(parts.hiring().store(employer, crew.rounds(), count), false, queued);
        } catch (JobRejectedException e) {
            synchronized (parts.lock()) {
                if (!crew.live().isEmpty()) {
                    throw e;
                }
                members.giveUp(
                        Verdict.End.of(Outcome.FAILED, "no worker could be submitted: " + e.getMessage()),
                        false,
                        Instant.MAX);
            }
        }
    }

    /** Returns how many workers to add. */
    private int updateAndStaff() {
        synchronized (parts.lock()) {
            members.update();
            double load = board.load();
            Optional<Worker> last = load > 0 ? crew.lastHope() : Optional.empty();
            if (last.isPresent()) {
                JobResult result = last.get().job.result().orElseThrow();
                members.giveUp(
                        Verdict.End.of(
                                result.succeeded() ? Outcome.FAILED : result.outcome(),
                                "no worker started it: " + result),
                        crew.all().stream().allMatch(each -> each.job.isDropped()),
                        last.get().isFound ? result.endTime().orElse(Instant.MAX) : Instant.MAX);
                load = board.load();
            } else if (load == 0 && crew.live().isEmpty()) {
                crew.startAfresh();
            }
            // Idle workers also make way for jobs that wait for a place in the scheduler's queue.
            boolean isOver = members.isEmpty()
                    ? board.settings.isFarm()
                            || parts.lifetime().isClosing()
                            || parts.hiring().isRoomShort()
                    : load == 0 && parts.hiring().isRoomShort();
            int shortage = crew.shortage(
                    load,
                    board.loadLongerThan(crew.mostSecondsLeft(parts.now())),
                    parts.now(),
                    isOver || parts.lifetime().isClosing());
            // Another driver may know of tasks that are ready, so its workers are left alone while any task is left.
            retire(
                    isOver
                            ? List.copyOf(crew.live())
                            : Lists.reverse(List.copyOf(crew.live())).stream()
                                    .filter(each ->
                                            !each.hasStarted && !each.isRetired && (!each.isFound || members.isEmpty()))
                                    .limit(Math.max(0, -shortage))
                                    .toList());
            members.showWaiting();
            return parts.lifetime().hasStoppedSubmitting() || (parts.lifetime().isClosing() && crew.hasLostLastRound())
                    ? 0
                    : shortage;
        }
    }

    /** A worker begins its trail before it reads the queue. So one that has none after it was told to retire can be cancelled without harm to any task. */
    private void retire(List<Worker> workers) {
        List<Worker> due = workers.stream().filter(each -> !each.isRetired).toList();
        if (due.isEmpty() || parts.now().isBefore(nextRetirement)) {
            return;
        } else if (board.hasOthersWork()) {
            nextRetirement = parts.now().plus(LOOK_FOR_ROUNDS);
            return;
        }
        due.forEach(each -> board.queue.add("retire " + each.name));
        board.queue.flush();
        members.readTrails(due);
        due.forEach(each -> each.isRetired = true);
        parts.controls()
                .cancelLater(due.stream()
                        .filter(each -> each.isLegacy
                                ? TrackedJob.isWaiting(each.job.status().state())
                                : !each.hasStarted)
                        .map(each -> each.job)
                        .toList());
    }
}
