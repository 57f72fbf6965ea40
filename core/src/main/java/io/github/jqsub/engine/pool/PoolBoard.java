package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Spool;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the batches of one pool share: its queue, the deals on offer there, its workers, and the work that they have to do.
 * Callers hold the lock of the workers.
 */
final class PoolBoard {
    /** A task in a claimed block that has not started by now waits behind a long one, or has lost its worker. */
    private static final Duration STRANDED = Duration.ofMillis(300);

    final String directory;
    final BatchHeader.Workers settings;
    final SharedLines queue;
    final Crew crew;

    /** The status of a task that only waits for room in a worker. */
    JobStatus waiting = JobStatus.of(JobState.PENDING);

    /** The deals that have tasks which wait, by name. */
    private final Map<String, Deal> deals = new HashMap<>();

    /** Those of them whose blocks are all claimed, with when their tasks count as stranded. */
    private final Map<Deal, Instant> exhausted = new LinkedHashMap<>();

    /** What the queue has said of other drivers' deals, by batch and name, until those batches are followed. */
    private final Map<String, Map<String, Deal>> stored = new HashMap<>();

    private final Map<String, Deal> storedByName = new HashMap<>();

    /** The sizes of the tasks that run or could. */
    private final Multiset<BatchHeader.Size> demand = HashMultiset.create();

    /** The sizes of those that could. */
    private final Multiset<BatchHeader.Size> waitingDemand = HashMultiset.create();

    private final Spool spool;

    /** The queue once more, as far as it has been read for the retired workers, and for the last claim of each deal that may be open. */
    private final SharedLines others;

    private final Map<String, String> lastClaims = new HashMap<>();

    private final Set<String> retired = new HashSet<>();
    private int gated;

    PoolBoard(Spool spool, String directory, BatchHeader.Workers settings) {
        this.directory = directory;
        this.settings = settings;
        this.spool = spool;
        queue = new SharedLines(spool.files, directory + "/queue");
        others = new SharedLines(spool.files, queue.file);
        crew = new Crew(settings);
    }

    /** Returns the deals of a batch that are in the queue and have not been withdrawn, by name. */
    Map<String, Deal> storedDeals(String batch) {
        queue.read(words -> {
            Deal deal = words.get(0).equals("deal") ? Deal.read(words.listIterator(1)) : storedByName.get(words.get(1));
            switch (deal == null ? "" : words.get(0)) {
                case "deal" -> {
                    storedByName.put(words.get(1), deal);
                    stored.computeIfAbsent(requireNonNull(deal).batch, key -> new HashMap<>())
                            .put(deal.name, deal);
                }
                case "open" -> requireNonNull(deal).isGated = false;
                case "done" ->
                    requireNonNull(stored.get(requireNonNull(deal).batch)).remove(deal.name);
                default -> {}
            }
        });
        return stored.getOrDefault(batch, Map.of());
    }

    private void hearOthers() {
        others.read(words -> {
            switch (words.get(0)) {
                case "retire" -> retired.add(words.get(1));
                case "deal" ->
                    lastClaims.put(
                            words.get(1),
                            spool.batch(words.get(2)) + "/farm/" + words.get(1) + ".c"
                                    + (Integer.parseInt(words.get(3)) - 1));
                case "done" -> lastClaims.remove(words.get(1));
                default -> {}
            }
        });
    }

    /** Finds out which of these workers another driver has retired. */
    void hearOfRetirements(List<Worker> workers) {
        if (!workers.isEmpty()) {
            hearOthers();
            workers.forEach(worker -> worker.isRetired |= retired.contains(worker.name));
        }
    }

    /** Returns whether the queue has unclaimed blocks of tasks that this driver does not follow. */
    boolean hasOthersWork() {
        hearOthers();
        List<String> unknown = lastClaims.keySet().stream()
                .filter(name -> !deals.containsKey(name))
                .toList();
        Iterator<Long> claims = spool.files
                .sizes(unknown.stream()
                        .map(name -> requireNonNull(lastClaims.get(name)))
                        .toList())
                .iterator();
        List<String> claimed =
                unknown.stream().filter(name -> claims.next() >= 0).toList();
        claimed.forEach(lastClaims::remove);
        return claimed.size() < unknown.size();
    }

    /** Notes that a task waits in a deal. */
    void join(Deal deal) {
        if (deal.waiting++ == 0) {
            deals.put(deal.name, deal);
            gated += deal.isGated ? 1 : 0;
        }
    }

    /** Notes that a task has started, or is no longer to run in a deal. */
    void leave(Deal deal, boolean hasStarted) {
        if (--deal.waiting == 0) {
            deals.remove(deal.name);
            exhausted.remove(deal);
            gated -= deal.isGated ? 1 : 0;
            if (deal.isGated || (!hasStarted && !deal.isExhausted)) {
                queue.add("done " + deal.name);
            }
        }
    }

    void open(Deal deal) {
        deal.isGated = false;
        gated--;
        queue.add("open " + deal.name);
    }

    boolean hasGatedDeals() {
        return gated > 0;
    }

    void exhausted(String name, Instant now) {
        Deal deal = deals.get(name);
        if (deal != null && !deal.isExhausted) {
            deal.isExhausted = true;
            exhausted.put(deal, now.plus(STRANDED));
        }
    }

    /** Removes and returns the deals whose waiting tasks should be dealt again. */
    List<Deal> takeStranded(Instant now) {
        List<Deal> due = exhausted.entrySet().stream()
                .takeWhile(each -> !each.getValue().isAfter(now))
                .map(Map.Entry::getKey)
                .toList();
        due.forEach(exhausted::remove);
        return due;
    }

    void addDemand(BatchHeader.Size task, boolean waits) {
        demand.add(task);
        waitingDemand.add(task, waits ? 1 : 0);
    }

    void removeDemand(BatchHeader.Size task, boolean waits) {
        demand.remove(task);
        waitingDemand.remove(task, waits ? 1 : 0);
    }

    /** Returns how many workers the running and the ready tasks would fill. */
    double load() {
        return demand.elementSet().stream()
                .mapToDouble(task -> (double) demand.count(task) / Routing.atOnce(task, crew.size()))
                .sum();
    }

    /** Returns how many workers the tasks would fill that wait and ask for more than this many seconds. */
    double loadLongerThan(long seconds) {
        return waitingDemand.elementSet().stream()
                .filter(task -> task.seconds() > seconds)
                .mapToDouble(task -> (double) waitingDemand.count(task) / Routing.atOnce(task, crew.size()))
                .sum();
    }

    /** Returns among how many slots tasks of one size are dealt. */
    int slotsFor(BatchHeader.Size task) {
        return Ints.saturatedCast((long) Routing.atOnce(task, crew.size()) * settings.most());
    }
}
