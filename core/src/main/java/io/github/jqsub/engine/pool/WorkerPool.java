package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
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
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** One pool as a driver follows it. Each tick reads what the workers have written, brings the tasks up to date, and sees to the number of workers. */
final class WorkerPool implements PooledBatch.Employer {
    private static final Duration SHORTEST_TICK = Duration.ofMillis(10);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);
    private static final Duration BEAT = Duration.ofSeconds(1);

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

    /** The batches with tasks that have changed. */
    private final Queue<PooledBatch> woken = new ConcurrentLinkedQueue<>();

    /** How many callers wait for the scheduler to take workers. */
    private final AtomicInteger callers = new AtomicInteger();

    private volatile Instant lastEvent;
    private volatile Instant nextLookForRounds;

    // The lock of the workers guards these.
    private final PoolBoard board;
    private final Crew crew;
    private final Map<String, Member> members = new LinkedHashMap<>();

    /** The logs that may grow. */
    private final Map<WorkerLog, Member> watched = new LinkedHashMap<>();

    private final Set<Member> withNews = new LinkedHashSet<>();
    private Instant nextBeat = Instant.MIN;

    private boolean isPrepared;
    private boolean isHiringOver;

    /** A batch that has followed tasks here. */
    private record Member(PooledBatch host, PooledTasks tasks) {}

    /**
     * Makes one for the pool of a batch.
     *
     * @param whenIdle is told, under the lock of the workers, when the pool has neither tasks nor workers
     */
    WorkerPool(PoolParts parts, BatchHeader batch, Consumer<WorkerPool> whenIdle) {
        this.parts = parts;
        this.whenIdle = whenIdle;
        token = batch.pool().orElseThrow();
        board = new PoolBoard(parts.spool().files, parts.spool().pool(token), requireNonNull(batch.workers()));
        crew = board.crew;
        worker = Suppliers.memoize(() -> parts.hiring().place(batch));
        alarm = new Alarm(parts.settings().timeline(), Timeline.Lane.RECORDS, this::tick);
        lastEvent = parts.now();
        nextLookForRounds = lastEvent;
    }

    String token() {
        return token;
    }

    /** Under the lock of the table: returns whether a batch has woken it since its last update. */
    boolean isWoken() {
        return !woken.isEmpty();
    }

    @Override
    public void wake(PooledBatch batch) {
        woken.add(batch);
        // A caller who has just added tasks hands them over itself, and so hears if their workers are refused.
        alarm.ringWithin(parts.settings().isSimulated() ? Duration.ZERO : SHORTEST_TICK);
    }

    /** Has a tick made soon. */
    void poke() {
        lastEvent = parts.now();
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
            parts.hiring().submit(work(), true);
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
            takeWoken();
            Member member = members.get(batch.batch.token());
            if (member == null
                    || (member.tasks.areDealt() && crew.live().stream().anyMatch(each -> !each.job.isDropped()))) {
                return false;
            }
            member.tasks.dropAll(cause);
            complaint.attempt(this::update);
        }
        parts.marks().writeDown();
        return true;
    }

    @Override
    public void tellWorkers(List<String> lines) {
        var unused = worker.get();
        List<TrackedJob> unneeded = new ArrayList<>();
        SchedulerException failure = null;
        synchronized (parts.lock()) {
            lines.forEach(board.queue::add);
            try {
                update();
            } catch (SchedulerException e) {
                failure = e;
            }
            if (failure != null
                    && members.values().stream()
                            .flatMap(member -> member.tasks.tasks().stream())
                            .allMatch(task -> task.isCancelled() || task.hasEnded())) {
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
                if (members.isEmpty() && crew.live().isEmpty() && woken.isEmpty()) {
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
                if (!crew.live().isEmpty()) {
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
            members.values()
                    .forEach(member ->
                            workers.stream().filter(each -> each.isLegacy).forEach(each -> watch(member, each.name)));
        }
    }

    /** Adds a round of workers. If they are refused and the pool has no others, its tasks are given up. */
    private void hire(int count, List<TrackedJob> queued) {
        BatchHeader employer;
        synchronized (parts.lock()) {
            if (members.isEmpty()) {
                return;
            }
            employer = members.values().iterator().next().host.batch.header();
        }
        try {
            employ(parts.hiring().store(employer, crew.rounds(), count), false, queued);
        } catch (JobRejectedException e) {
            synchronized (parts.lock()) {
                if (!crew.live().isEmpty()) {
                    throw e;
                }
                giveUp(
                        Verdict.End.of(Outcome.FAILED, "no worker could be submitted: " + e.getMessage()),
                        false,
                        Instant.MAX);
            }
        }
    }

    /** Ends the tasks that wait for a worker, in the batches that were stored by a time. */
    private void giveUp(Verdict.End end, boolean isDropped, Instant time) {
        members.values().stream()
                .filter(member -> !member.host
                        .batch
                        .header()
                        .time()
                        .truncatedTo(ChronoUnit.MILLIS)
                        .isAfter(time))
                .forEach(member -> member.tasks.giveUp(end, isDropped));
        withNews.addAll(members.values());
        crew.startAfresh();
        update();
    }

    /** Returns how many workers to add. */
    private int updateAndStaff() {
        synchronized (parts.lock()) {
            update();
            double load = board.load();
            Optional<Worker> last = load > 0 ? crew.lastHope() : Optional.empty();
            if (last.isPresent()) {
                JobResult result = last.get().job.result().orElseThrow();
                giveUp(
                        Verdict.End.of(
                                result.succeeded() ? Outcome.FAILED : result.outcome(),
                                "no worker started it: " + result),
                        crew.all().stream().allMatch(each -> each.job.isDropped()),
                        last.get().isFound ? result.endTime().orElse(Instant.MAX) : Instant.MAX);
                load = board.load();
            } else if (load == 0 && crew.live().isEmpty()) {
                crew.startAfresh();
            }
            boolean isOver = members.isEmpty()
                    && (board.settings.isFarm() || parts.lifetime().isClosing());
            int shortage =
                    crew.shortage(load, parts.now(), isOver || parts.lifetime().isClosing());
            retire(
                    isOver
                            ? List.copyOf(crew.live())
                            : Lists.reverse(List.copyOf(crew.live())).stream()
                                    .filter(each -> !each.hasStarted && !each.isRetired)
                                    .limit(Math.max(0, -shortage))
                                    .toList());
            showWaiting();
            return parts.lifetime().hasStoppedSubmitting() || isHiringOver ? 0 : shortage;
        }
    }

    /** A worker begins its trail before it reads the queue. So one that has none after it was told to retire can be cancelled without harm to any task. */
    private void retire(List<Worker> workers) {
        List<Worker> due = workers.stream().filter(each -> !each.isRetired).toList();
        if (due.isEmpty()) {
            return;
        }
        due.forEach(each -> board.queue.add("retire " + each.name));
        board.queue.flush();
        readTrails(due);
        due.forEach(each -> each.isRetired = true);
        parts.controls()
                .cancelLater(due.stream()
                        .filter(each -> each.isLegacy
                                ? TrackedJob.isWaiting(each.job.status().state())
                                : !each.hasStarted)
                        .map(each -> each.job)
                        .toList());
    }

    /** Under the lock of the workers: reads what is new, and makes rounds until no task has news. */
    private void update() {
        if (!isPrepared) {
            parts.spool().make(List.of(board.directory));
            parts.spool().files.append(board.queue.file, "");
            isPrepared = true;
        }
        takeWoken();
        // Whatever a worker wrote is there once its end is known, so its files are read after that.
        List<Worker> ended =
                crew.live().stream().filter(each -> each.job.hasEnded()).toList();
        readTrails(crew.live().stream()
                .filter(each -> !each.isLegacy
                        && (each.hasStarted
                                || !TrackedJob.isWaiting(each.job.status().state())))
                .toList());
        readLogs(ended);
        board.hearOfRetirements(ended.stream()
                .filter(each ->
                        !each.isRetired && !each.job.result().orElseThrow().succeeded())
                .toList());
        for (Worker gone : ended) {
            // Workers that could not be submitted for a caller who has been told so, or as the driver closes, say
            // nothing of later ones.
            crew.bury(
                    gone,
                    parts.now(),
                    gone.job.isDropped()
                            && (gone.isForCaller || parts.lifetime().isClosing()));
            isHiringOver |= gone.job.isDropped() && parts.lifetime().isClosing();
            // One that is wrongly thought dead must claim no more blocks.
            if (!gone.job.result().orElseThrow().succeeded() && gone.hasStarted) {
                board.queue.add("gone " + gone.name);
            }
            members.values().stream()
                    .filter(member -> gone.isLegacy
                            || gone.batches.contains(member.host.batch.token())
                            || member.host.logs.logs().stream().anyMatch(log -> log.name.equals(gone.name)))
                    .forEach(member -> {
                        member.tasks.workerEnded(gone);
                        withNews.add(member);
                    });
        }
        for (Deal deal : board.takeStranded(parts.now())) {
            Member member = requireNonNull(members.get(deal.batch));
            member.tasks.strand(deal);
            withNews.add(member);
        }
        try {
            while (!withNews.isEmpty()) {
                Member member = withNews.iterator().next();
                member.tasks.update(worker);
                member.host.logs.logs().stream()
                        .filter(log -> crew.named(log.name)
                                .filter(each -> each.isBuried)
                                .isEmpty())
                        .forEach(log -> watch(member, log.name));
                if (!member.tasks.hasNews()) {
                    withNews.remove(member);
                }
                takeWoken();
                if (member.tasks.isEmpty()) {
                    members.remove(member.host.batch.token());
                    member.host.logs.logs().forEach(watched::remove);
                }
                lastEvent = parts.now();
            }
        } finally {
            board.queue.flush();
        }
        if (board.hasGatedDeals()
                && !parts.now().isBefore(nextBeat)
                && !crew.live().isEmpty()
                && !parts.lifetime().hasStoppedSubmitting()) {
            nextBeat = parts.now().plus(BEAT);
            parts.spool().files.write(board.directory + "/beat", parts.now() + "\n");
        }
    }

    private void takeWoken() {
        for (PooledBatch host = woken.poll(); host != null; host = woken.poll()) {
            Member member = members.get(host.batch.token());
            if (member == null) {
                member = new Member(host, new PooledTasks(parts, host.batch, board, host.logs, host.ends));
                members.put(host.batch.token(), member);
                for (Worker each : crew.live()) {
                    if (each.isLegacy || each.batches.contains(host.batch.token())) {
                        watch(member, each.name);
                    }
                }
            }
            synchronized (parts.table()) {
                host.takeChanged().forEach(member.tasks::lookAt);
            }
            withNews.add(member);
        }
    }

    private void watch(Member member, String workerName) {
        WorkerLog log = member.host.logs.log(workerName);
        log.isGrowing = true;
        watched.put(log, member);
    }

    private void readTrails(List<Worker> workers) {
        Iterator<Long> sizes = parts.spool()
                .files
                .sizes(Lists.transform(workers, each -> each.trail.file))
                .iterator();
        for (Worker each : workers) {
            if (each.trail.isShorterThan(sizes.next())) {
                lastEvent = parts.now();
                each.trail.read(words -> takeTrail(each, words));
            }
        }
    }

    private void takeTrail(Worker each, List<String> words) {
        if (words.get(0).equals("h")) {
            crew.started(each, Integer.parseInt(words.get(1)), Long.parseLong(words.get(2)));
            return;
        }
        each.batches.add(words.get(1));
        Member member = members.get(words.get(1));
        if (member != null) {
            watch(member, each.name);
        }
        if (words.get(3).equals("last")) {
            board.exhausted(words.get(2), parts.now());
        }
    }

    /** Reads the logs that have grown, and for the last time those of the workers that have ended. */
    private void readLogs(List<Worker> ended) {
        Set<String> last = ended.stream().map(each -> each.name).collect(Collectors.toSet());
        List<WorkerLog> logs = List.copyOf(watched.keySet());
        Iterator<Long> sizes = parts.spool()
                .files
                .sizes(Lists.transform(logs, log -> log.file))
                .iterator();
        for (WorkerLog log : logs) {
            Member member = requireNonNull(watched.get(log));
            log.isGrowing = !last.contains(log.name);
            if (log.isShorterThan(sizes.next())) {
                member.host.logs.read(log);
            }
            if (member.tasks.hasNews()) {
                withNews.add(member);
            }
        }
        watched.keySet().removeIf(log -> !log.isGrowing);
    }

    /** While no worker runs, the tasks wait for the reason that the workers do. */
    private void showWaiting() {
        JobStatus status = crew.live().stream()
                .map(each -> each.job.status())
                .min(Comparator.comparing((JobStatus it) -> it.state() != JobState.RUNNING)
                        .thenComparing(JobStatus::stuck))
                .filter(it -> TrackedJob.isWaiting(it.state()))
                .map(it -> new JobStatus(JobState.PENDING, it.nativeState(), it.reason(), Optional.empty(), it.stuck()))
                .orElse(JobStatus.of(JobState.PENDING));
        if (!status.equals(board.waiting)) {
            board.waiting = status;
            synchronized (parts.table()) {
                members.values().stream()
                        .flatMap(member -> member.tasks.tasks().stream())
                        .filter(task -> task.status().state() == JobState.PENDING && !task.mustWait())
                        .forEach(task -> parts.table().show(task, status));
            }
        }
    }
}
