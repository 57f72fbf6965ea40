package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.host.Log;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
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
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The batches that have followed tasks in one pool, and the workers' files that tell of those. Callers hold the lock of the workers. */
final class PoolMembers {
    private static final Duration BEAT = Duration.ofSeconds(1);

    /** How often to look for the cancels of other drivers. */
    private static final Duration HEARING = Duration.ofSeconds(10);

    private final PoolParts parts;
    private final PoolBoard board;
    private final Crew crew;
    private final Supplier<Placed> worker;
    private final Runnable onEvent;

    /** The batches with tasks that have changed. Any thread may add one. */
    private final Queue<PooledBatch> woken = new ConcurrentLinkedQueue<>();

    private final Map<String, Member> members = new LinkedHashMap<>();

    /** The logs that may grow. */
    private final Map<WorkerLog, Member> watched = new LinkedHashMap<>();

    private final Set<Member> withNews = new LinkedHashSet<>();
    private final Map<Member, SchedulerException> failures = new LinkedHashMap<>();
    private Instant nextHearing = Instant.MIN;
    private Instant nextBeat = Instant.MIN;
    private boolean isPrepared;

    /** Whether this driver has stored tasks for the pool, whose workers must then not think that it is closed. */
    private boolean isFed;

    private record Member(PooledBatch host, PooledTasks tasks) {}

    /** Makes them, given what the site makes of a worker, and what to run whenever something has happened. */
    PoolMembers(PoolParts parts, PoolBoard board, Supplier<Placed> worker, Runnable onEvent) {
        this.parts = parts;
        this.board = board;
        this.worker = worker;
        this.onEvent = onEvent;
        crew = board.crew;
    }

    void wake(PooledBatch batch) {
        woken.add(batch);
    }

    boolean isWoken() {
        return !woken.isEmpty();
    }

    boolean isFed() {
        return isFed;
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    Optional<BatchHeader> anyBatch() {
        return members.values().stream().findFirst().map(member -> member.host.batch.header());
    }

    Optional<PooledTasks> tasksOf(PooledBatch batch) {
        takeWoken();
        return Optional.ofNullable(members.get(batch.batch.token())).map(Member::tasks);
    }

    boolean areAllCancelled() {
        return members.values().stream()
                .flatMap(member -> member.tasks.tasks().stream())
                .allMatch(task -> task.isCancelled() || task.hasEnded());
    }

    /** Watches the logs of a worker that leaves no trail. */
    void watchLogsOf(Worker legacy) {
        members.values().forEach(member -> watch(member, legacy.name));
    }

    /** Ends the tasks that wait for a worker, in the batches that were stored by a time. */
    void giveUp(Verdict.End end, boolean isDropped, Instant time) {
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

    /** Reads what is new, and makes rounds until no task has news. */
    void update() {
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
            // Workers that could not be submitted for a caller who has been told so, or by a driver that was closing,
            // say
            // nothing of later ones.
            crew.bury(
                    gone,
                    parts.now(),
                    gone.job.isDropped()
                            && (gone.isForCaller
                                    || gone.isFound
                                    || parts.lifetime().isClosing()));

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
        hearCancels();
        withNews.addAll(failures.keySet());
        try {
            while (!withNews.isEmpty()) {
                Member member = withNews.iterator().next();
                if (!update(member)) {
                    withNews.remove(member);
                    continue;
                }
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
                onEvent.run();
            }
        } finally {
            isPrepared = false; // If the queue cannot be written, its directory may have been deleted.
            board.queue.flush();
            isPrepared = true;
        }
        if ((board.hasGatedDeals() || (isFed && nextBeat.equals(Instant.MIN)))
                && !parts.now().isBefore(nextBeat)
                && !crew.live().isEmpty()
                && !parts.lifetime().hasStoppedSubmitting()) {
            nextBeat = parts.now().plus(BEAT);
            parts.spool().files.write(board.directory + "/beat", parts.now() + "\n");
        }
    }

    /** Makes a round for one batch, and returns whether it went through. One whose files cannot be written must not hold up the others. */
    private boolean update(Member member) {
        try {
            member.tasks.update(worker);
            failures.remove(member);
            return true;
        } catch (SchedulerException e) {
            if (failures.put(member, e) == null) {
                Log.warn(PoolMembers.class, "Cannot hand tasks to the workers for now: {}", e.getMessage());
            }
            return false;
        }
    }

    /** Throws the failure of a batch's last round, if it had one. */
    void check(PooledBatch batch) {
        SchedulerException failure = failures.get(members.get(batch.batch.token()));
        if (failure != null) {
            throw failure;
        }
    }

    private void hearCancels() {
        if (!parts.now().isBefore(nextHearing)) {
            nextHearing = parts.now().plus(HEARING);
            Iterator<Long> sizes = parts.spool()
                    .files
                    .sizes(members.values().stream()
                            .map(member -> member.tasks.fenceFile())
                            .toList())
                    .iterator();
            members.values().forEach(member -> member.tasks.hearCancels(sizes.next()));
            takeWoken();
        }
    }

    private void takeWoken() {
        for (PooledBatch host = woken.poll(); host != null; host = woken.poll()) {
            Member member = members.get(host.batch.token());
            if (member == null) {
                member = new Member(host, new PooledTasks(parts, host, board));
                members.put(host.batch.token(), member);
                isFed |= host.batch.isOwn();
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

    void readTrails(List<Worker> workers) {
        Iterator<Long> sizes = parts.spool()
                .files
                .sizes(Lists.transform(workers, each -> each.trail.file))
                .iterator();
        for (Worker each : workers) {
            if (each.trail.isShorterThan(sizes.next())) {
                onEvent.run();
                each.trail.read(words -> takeTrail(each, words));
            }
        }
    }

    /** Returns when a worker started, on the clock that measures waits. */
    private Instant startOf(Worker each) {
        synchronized (parts.table()) {
            ExitRecord.Start start = each.job.evidence().record().start();
            return start == null || !each.isFound
                    ? parts.now()
                    : parts.now()
                            .minus(Duration.between(
                                    start.time(), parts.settings().timeline().calendar()));
        }
    }

    private void takeTrail(Worker each, List<String> words) {
        if (words.get(0).equals("h")) {
            crew.started(each, Integer.parseInt(words.get(1)), Long.parseLong(words.get(2)), startOf(each));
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
    void showWaiting() {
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
