package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.plan.Growth;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.transport.ClusterFiles;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The followed tasks of one batch in a pool. Each round of {@link #update} looks at those of which there is news, and brings
 * what the workers have been told into line with what should be. A round that fails is simply made again. Callers hold the lock
 * of the workers.
 */
final class PooledTasks {
    private static final JobStatus RUNNING = JobStatus.of(JobState.RUNNING);

    private final PoolParts parts;
    private final JobTable table;
    private final Batch batch;
    private final PoolBoard board;
    private final BatchLogs logs;
    private final TaskEnds ends;
    private final Set<TrackedJob> keptBack;
    private final Fence fence;

    private final @Nullable Entry[] entries;

    /** The tasks to look at. */
    private final BitSet due = new BitSet();

    /** The deals that earlier drivers made, with whether their blocks were all claimed; and the one that each task is in. */
    private final Map<Deal, Boolean> stored = new HashMap<>(0);

    private final Map<TrackedJob, Deal> storedDealOf = new HashMap<>(0);

    private Map.@Nullable Entry<ResourceRequest, BatchHeader.Size> lastSize;
    private int count;
    private boolean isPrepared;

    /** The current attempt of a task. */
    private static final class Entry {
        final int attempt;
        final BatchHeader.Size size;

        @Nullable
        Deal deal;

        /** Whether it may be in a deal, of this driver or another, so that a new one needs the fence. */
        boolean mayBeDealt;

        /** Whether a deal that this driver knows may still run it, so that a hold needs the fence. */
        boolean isOnOffer;

        boolean wasStranded;
        boolean isRunning;
        boolean isStopped;
        boolean isDemanding;
        boolean demandsAStart;

        /** How it is to end unless it has started, since the pool cannot get workers; and whether that frees its key. */
        Verdict.@Nullable End fate;

        boolean isDropped;

        Entry(int attempt, BatchHeader.Size size, boolean mayBeDealt) {
            this.attempt = attempt;
            this.size = size;
            this.mayBeDealt = mayBeDealt;
        }
    }

    /** What the tasks of one deal share. */
    private record Kind(
            BatchHeader.Size size, int attempt, @Nullable Parents parents, boolean needsFence) {}

    /** What one round has found to do. */
    private static final class Round {
        final Map<TrackedJob, Verdict.End> ending = new LinkedHashMap<>();
        final List<TrackedJob> cancelling = new ArrayList<>();
        final List<TrackedJob> holding = new ArrayList<>();
        final Map<Kind, List<TrackedJob>> dealing = new LinkedHashMap<>();
        final Map<Parents, String> parentLines = new HashMap<>();
    }

    PooledTasks(PoolParts parts, PooledBatch host, PoolBoard board) {
        this.parts = parts;
        this.board = board;
        batch = host.batch;
        logs = host.logs;
        ends = host.ends;
        keptBack = host.keptBack;

        table = parts.table();
        fence = new Fence(parts.spool().files, logs.directory, parts.spool().driver);
        entries = new Entry[batch.size()];
    }

    /** Returns whether no task is followed here or waits to be looked at. */
    boolean isEmpty() {
        return count == 0 && due.isEmpty();
    }

    boolean hasNews() {
        return !due.isEmpty() || !logs.changed().isEmpty();
    }

    void lookAt(TrackedJob task) {
        due.set(task.index());
    }

    private IntStream indices() {
        return IntStream.range(0, entries.length).filter(index -> entries[index] != null);
    }

    private Entry entry(TrackedJob task) {
        return requireNonNull(entries[task.index()]);
    }

    List<TrackedJob> tasks() {
        return indices().mapToObj(batch::task).toList();
    }

    /** Has the tasks looked at that may have been running in a worker which has ended. */
    void workerEnded(Worker worker) {
        if (worker.isLegacy
                || !worker.job.result().orElseThrow().succeeded()
                || worker.job.spec().program() instanceof Program.Java) {
            fence.dismiss(worker);
        }
        indices()
                .filter(index -> worker.isLegacy || requireNonNull(entries[index]).isRunning)
                .forEach(due::set);
    }

    /** Has the tasks that still wait in a deal dealt again. */
    void strand(Deal deal) {
        deal.tasks.stream().forEach(index -> {
            Entry entry = entries[index];
            if (entry != null && deal.equals(entry.deal)) {
                leaveDeal(entry, false);
                entry.wasStranded = true;
                due.set(index);
            }
        });
    }

    /** Has the tasks ended that could run but have no worker; with {@code isDropped} also those that wait for others. */
    void giveUp(Verdict.End end, boolean isDropped) {
        indices().forEach(index -> {
            Entry entry = requireNonNull(entries[index]);
            if (entry.isDemanding || isDropped) {
                entry.fate = end;
                entry.isDropped = isDropped;
                due.set(index);
            }
        });
    }

    /** Returns whether any task has been offered to the workers. */
    boolean areDealt() {
        return indices().anyMatch(index -> requireNonNull(entries[index]).mayBeDealt);
    }

    /** Ends all tasks as never submitted, while no worker can start any. */
    void dropAll(SchedulerException cause) {
        synchronized (table) {
            Lists.reverse(Tracked.tasksOf(batch.jobs())).stream()
                    .filter(task -> task.phase() == Phase.POOLED)
                    .forEach(task -> table.drop(task, String.valueOf(cause.getMessage())));
        }
    }

    String fenceFile() {
        return fence.file();
    }

    /** Takes over the cancels of other drivers, if the fence has grown to this size. A held task would otherwise never hear of them. */
    void hearCancels(long fenceSize) {
        if (isPrepared && fence.isShorterThan(fenceSize)) {
            fence.sync();
            synchronized (table) {
                table.wished(
                        JournalEntry.Wish.CANCEL,
                        tasks().stream()
                                .filter(task ->
                                        fence.isCancelled(task) && !task.isCancelled() && entry(task).fate == null)
                                .toList());
            }
        }
    }

    /** Makes one round. */
    void update(Supplier<Placed> worker) {
        if (!isPrepared) {
            prepare();
        }
        due.or(logs.changed());
        logs.changed().clear();
        Round round = new Round();
        synchronized (table) {
            batch.tasks(due).forEach(task -> review(task, round));
        }
        round.ending.forEach((task, end) -> ends.decide(task, end, false));
        ends.carryOut();
        try {
            takeAway(round, worker);
        } finally {
            ends.carryOut();
        }
        due.clear();
    }

    /** Makes the batch's directories, and finds out what an earlier driver has dealt. */
    private void prepare() {
        ClusterFiles files = parts.spool().files;
        if (batch.isOwn() || parts.spool().has(batch.token())) {
            files.makeDirectories(List.of(logs.directory + "/logs", logs.directory + "/out", board.directory), true);
            files.append(fence.file(), "");
        }
        if (!batch.isOwn()) {
            Collection<Deal> deals = board.storedDeals(batch.token()).values();
            fence.sync();
            logs.readAll();
            Iterator<Long> claims = files.sizes(deals.stream()
                            .map(deal -> logs.directory + "/" + deal.name + ".c" + (deal.blocks - 1))
                            .toList())
                    .iterator();
            deals.forEach(deal -> stored.put(deal, claims.next() >= 0));
            deals.forEach(deal -> deal.tasks.stream()
                    .mapToObj(batch::task)
                    .filter(task -> task.attempt() == deal.attempt && fence.allows(deal, task))
                    .forEach(task -> storedDealOf.put(task, deal)));
        }
        isPrepared = true;
    }

    /** Under the lock of the table: works out what is to be done for one task. */
    private void review(TrackedJob task, Round round) {
        Entry entry = enter(task);
        if (entry == null) {
            return;
        }
        List<Trace> starts = logs.starts(task);
        if (entry.isRunning != !starts.isEmpty()) {
            entry.isRunning = !starts.isEmpty();
            entry.mayBeDealt = true;
            leaveDeal(entry, true);
            board.crew.progressed();
            if (starts.isEmpty()) {
                table.showWaiting(task);
            } else if (starts.get(0).code == null) {
                table.show(task, RUNNING);
            }
        }
        demand(
                entry,
                entry.isRunning
                        || !(task.isCancelled() || task.isHeldByUser() || task.mustWait() || entry.fate != null));
        if (!entry.isRunning && entry.isDemanding && !task.status().equals(board.waiting)) {
            table.show(task, board.waiting);
        }
        if (entry.isRunning) {
            reviewStarted(task, entry, starts, round);
        } else if (task.isCancelled() || entry.fate != null) {
            round.cancelling.add(task);
        } else if (task.isHeldByUser() || keptBack.contains(task)) {
            if (entry.isOnOffer) {
                round.holding.add(task);
            }
        } else if (entry.deal == null) {
            Parents parents = task.mustWait() ? task.parents() : null;
            if (parents != null) {
                round.parentLines.computeIfAbsent(
                        parents,
                        key -> key.all().stream()
                                .filter(parent -> !parent.hasEnded())
                                .map(parent -> Dealer.parentLine(parent, key))
                                .collect(Collectors.joining()));
            }
            round.dealing
                    .computeIfAbsent(
                            new Kind(entry.size, entry.attempt, parents, entry.mayBeDealt), key -> new ArrayList<>())
                    .add(task);
        } else if (entry.deal.isGated && !task.mustWait()) {
            board.open(entry.deal);
        }
    }

    private void reviewStarted(TrackedJob task, Entry entry, List<Trace> starts, Round round) {
        if (starts.get(0).code != null) {
            round.ending.put(task, starts.get(0).verdict());
        } else if (starts.stream()
                .allMatch(trace -> board.crew
                        .named(trace.log.name)
                        .filter(worker -> worker.isBuried)
                        .isPresent())) {
            round.ending.put(
                    task,
                    task.isCancelled()
                            ? Verdict.End.of(Outcome.CANCELLED)
                            : board.crew
                                    .named(starts.get(0).log.name)
                                    .orElseThrow()
                                    .takesWithIt());
        } else if (task.isCancelled() && !entry.isStopped) {
            entry.isStopped = true;
            board.queue.add("stop " + batch.token() + " " + task.index());
            round.cancelling.add(task);
        }
    }

    /** Returns the entry of a task's current attempt, which it makes if need be; null if the task is not in the pool. */
    private @Nullable Entry enter(TrackedJob task) {
        Entry entry = entries[task.index()];
        boolean isPooled = task.phase() == Phase.POOLED;
        if (entry != null && (!isPooled || entry.attempt != task.attempt())) {
            leaveDeal(entry, false);
            demand(entry, false);
            entry = null;
            count--;
        }
        if (entry == null && isPooled) {
            // Only the driver that stored a batch can know that nobody has dealt a first attempt before.
            entry = new Entry(task.attempt(), sizeOf(task), !batch.isOwn() || task.attempt() > 1);
            count++;
            Deal deal = storedDealOf.remove(task);
            if (deal != null && deal.attempt == entry.attempt) {
                joinDeal(entry, deal);
                if (stored.getOrDefault(deal, false)) {
                    deal.isExhausted = false;
                    board.exhausted(deal.name, parts.now());
                }
            }
        }
        entries[task.index()] = entry;
        return entry;
    }

    /** Tasks that follow each other mostly ask for the same, and then share one size. */
    private BatchHeader.Size sizeOf(TrackedJob task) {
        ResourceRequest asked = Growth.inWorker(task.spec(), task.earlier());
        if (lastSize == null || !asked.equals(lastSize.getKey())) {
            lastSize = Map.entry(asked, Routing.share(asked, board.settings));
        }
        return lastSize.getValue();
    }

    private void demand(Entry entry, boolean isDemanding) {
        if (isDemanding == entry.isDemanding && entry.demandsAStart != entry.isRunning) {
            return;
        }
        if (entry.isDemanding) {
            board.removeDemand(entry.size, entry.demandsAStart);
        }
        entry.isDemanding = isDemanding;
        entry.demandsAStart = !entry.isRunning;
        if (isDemanding) {
            board.addDemand(entry.size, entry.demandsAStart);
        }
    }

    private void joinDeal(Entry entry, Deal deal) {
        entry.deal = deal;
        entry.mayBeDealt = true;
        entry.isOnOffer = true;
        board.join(deal);
    }

    private void leaveDeal(Entry entry, boolean hasStarted) {
        if (entry.deal != null) {
            board.leave(entry.deal, hasStarted);
        }
        entry.deal = null;
    }

    /** Fences off the tasks that are cancelled, held or dealt again, and then goes on with those that had not started by then. */
    private void takeAway(Round round, Supplier<Placed> worker) {
        // Workers of an earlier release keep to their own blocks and heed no move, so their tasks are dealt once they
        // have ended.
        if (board.crew.live().stream().anyMatch(each -> each.isLegacy)) {
            round.dealing.clear();
        }
        Map<Kind, String> names = Maps.toMap(round.dealing.keySet(), kind -> Spool.newToken());
        boolean isFenced = !round.cancelling.isEmpty()
                || !round.holding.isEmpty()
                || round.dealing.keySet().stream().anyMatch(Kind::needsFence);
        if (isFenced && !fenceOff(round, names)) {
            return;
        }
        for (TrackedJob task : unstarted(round.cancelling)) {
            Entry entry = entry(task);
            ends.decide(
                    task,
                    task.isCancelled() || entry.fate == null ? Verdict.End.of(Outcome.CANCELLED) : entry.fate,
                    entry.isDropped && !task.isCancelled());
        }
        for (TrackedJob task : round.holding) {
            leaveDeal(entry(task), false);
            entry(task).isOnOffer = false;
        }
        Writes texts = new Writes(parts.spool().files);
        Map<Deal, List<TrackedJob>> deals = new LinkedHashMap<>();
        round.dealing.forEach((kind, all) -> {
            List<TrackedJob> tasks = withFolders(unstarted(all));
            if (tasks.isEmpty()) {
                return;
            }
            String prefix = logs.directory + "/" + names.get(kind);
            List<List<TrackedJob>> blocks = Dealer.split(tasks, board.slotsFor(kind.size));
            if (!write(prefix, tasks, blocks, worker, texts)) {
                return;
            }
            if (kind.parents != null) {
                texts.put(prefix + ".parents", requireNonNull(round.parentLines.get(kind.parents)));
            }
            deals.put(
                    new Deal(
                            requireNonNull(names.get(kind)),
                            batch.token(),
                            blocks.size(),
                            kind.size,
                            kind.attempt,
                            Indices.of(
                                    tasks.stream().mapToInt(TrackedJob::index).toArray()),
                            kind.parents != null),
                    tasks);
        });
        texts.flush();
        deals.forEach((deal, tasks) -> {
            tasks.forEach(task -> joinDeal(entry(task), deal));
            board.queue.add(deal.line());
        });
    }

    /** Makes the folders that tasks write to, and returns the tasks but for those whose folder cannot be made, which end. */
    private List<TrackedJob> withFolders(List<TrackedJob> tasks) {
        Map<TrackedJob, String> failures = parts.dealer().makeFolders(tasks);
        failures.forEach(
                (task, why) -> ends.decide(task, Verdict.End.of(Outcome.FAILED, "it was not submitted: " + why), true));
        return failures.isEmpty()
                ? tasks
                : tasks.stream().filter(task -> !failures.containsKey(task)).toList();
    }

    /** Writes a deal's blocks. Returns false if its tasks have ended instead, since they can never be written. */
    private boolean write(
            String prefix,
            List<TrackedJob> tasks,
            List<List<TrackedJob>> blocks,
            Supplier<Placed> worker,
            Writes texts) {
        try {
            parts.dealer().write(prefix, blocks, worker.get(), texts);
            return true;
        } catch (JobRejectedException e) {
            tasks.forEach(task ->
                    ends.decide(task, Verdict.End.of(Outcome.FAILED, "it was not submitted: " + e.getMessage()), true));
            return false;
        }
    }

    /** Returns false if tasks cannot be dealt again, since files are missing that would say whether they have run. */
    private boolean fenceOff(Round round, Map<Kind, String> names) {
        List<TrackedJob> dealt =
                round.dealing.values().stream().flatMap(List::stream).toList();
        if (!parts.spool().has(batch.token()) || (!dealt.isEmpty() && lacksLogs())) {
            for (TrackedJob task : unstarted(ImmutableList.copyOf(Iterables.concat(round.cancelling, dealt)))) {
                ends.decide(
                        task,
                        task.isCancelled()
                                ? Verdict.End.of(Outcome.CANCELLED)
                                : Verdict.End.of(
                                        Outcome.LOST,
                                        "files of its workers are missing from "
                                                + batch.header().directory() + ", so it is unknown whether it ran"),
                        false);
            }
            return false;
        }
        if (!dealt.isEmpty()) {
            parts.journal().flush(); // Another driver must know of a retry before it finds one in a log.
            hearOthers(round, dealt);
        }
        round.cancelling.forEach(fence::cancel);
        round.holding.forEach(fence::hold);
        round.dealing.forEach((kind, tasks) -> {
            if (kind.needsFence) {
                fence.move(requireNonNull(names.get(kind)), kind.attempt, tasks);
            }
        });
        try {
            fence.sync();
        } catch (SchedulerException e) {
            // Without a worker, no task can start. So cancelling needs no room on the disk.
            if (!board.crew.live().isEmpty() || !round.dealing.isEmpty()) {
                throw e;
            }
        }
        logs.readAll();
        return true;
    }

    /** A slot leaves out without a word the tasks that any driver has cancelled or held, which then look stranded. */
    private void hearOthers(Round round, List<TrackedJob> dealt) {
        fence.sync();
        List<TrackedJob> cancelled = dealt.stream().filter(fence::isCancelled).toList();
        List<TrackedJob> held = dealt.stream()
                .filter(task -> entry(task).wasStranded && fence.isHeldByAnother(task))
                .toList();
        synchronized (table) {
            table.wished(JournalEntry.Wish.CANCEL, cancelled);
            table.wished(JournalEntry.Wish.HOLD, held);
            held.stream().filter(task -> !task.hasEnded()).forEach(table::showWaiting);
        }
        Set<TrackedJob> gone = ImmutableSet.copyOf(Iterables.concat(cancelled, held));
        round.dealing.values().forEach(tasks -> tasks.removeIf(gone::contains));
        dealt.forEach(task -> entry(task).wasStranded = false);
    }

    /** A worker that runs at all begins its trail, and the log of each batch that the trail names. */
    private boolean lacksLogs() {
        logs.readAll();
        return board.crew.all().stream().anyMatch(worker -> {
            boolean hasRun =
                    worker.isBuried && worker.job.result().orElseThrow().succeeded();
            return (hasRun && !worker.isLegacy && !worker.hasStarted)
                    || ((worker.isLegacy ? hasRun : worker.batches.contains(batch.token()))
                            && logs.log(worker.name).hosts.isEmpty());
        });
    }

    private List<TrackedJob> unstarted(List<TrackedJob> tasks) {
        return tasks.stream().filter(task -> logs.starts(task).isEmpty()).toList();
    }
}
