package io.github.jqsub.engine.pool;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.engine.spool.BatchHeader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** A pool's workers, and how many more or fewer it should have. Callers hold the lock of the workers. */
final class Crew {
    /** A whole node is taken to have this many CPUs until one has said. */
    private static final int USUAL_NODE_CPUS = 32;

    /** Tasks must have waited this long for room in the workers that there are, before more are submitted. */
    private static final Duration SHORTAGE = Duration.ofMillis(500);

    /** Workers that have not started must have been needless for this long before they are cancelled. */
    private static final Duration SURPLUS = Duration.ofSeconds(5);

    /** Whoever cancels one worker may be cancelling them all, which must not bring new ones. */
    private static final Duration AFTER_CANCEL = Duration.ofSeconds(30);

    private static final int MOST_BARREN_ROUNDS = 3;

    private final BatchHeader.Workers settings;
    private final Map<String, Worker> all = new LinkedHashMap<>();
    private final Set<Worker> live = new LinkedHashSet<>();
    private final Backoff pauses = new Backoff(Duration.ofSeconds(1), 2, Duration.ofMinutes(10));
    private BatchHeader.Size size;
    private final AtomicInteger rounds = new AtomicInteger();
    private Instant nextHire = Instant.MIN;

    /** Whether there have lately been too few workers (1) or too many (-1), and since when. */
    private int trend;

    private Instant since = Instant.EPOCH;

    /** The workers that have ended by themselves since the last round was added, and whether a task has started since. */
    private final List<Worker> fallen = new ArrayList<>();

    private List<Worker> lastRound = List.of();
    private boolean hasProgressed;
    private int barrenRounds;

    Crew(BatchHeader.Workers settings) {
        this.settings = settings;
        size = settings.size();
        size = new BatchHeader.Size(
                size.cpus() == 0 ? USUAL_NODE_CPUS : size.cpus(), size.mib(), size.gpus(), size.seconds());
    }

    /** Returns what a worker is known or taken to have. */
    BatchHeader.Size size() {
        return size;
    }

    /** Returns the number of the next round. */
    int rounds() {
        return rounds.get();
    }

    Collection<Worker> all() {
        return all.values();
    }

    /** Returns those whose end has not been dealt with. */
    Set<Worker> live() {
        return live;
    }

    Optional<Worker> named(String name) {
        return Optional.ofNullable(all.get(name));
    }

    void add(List<Worker> round, Instant now) {
        barrenRounds = hasProgressed || rounds.get() == 0 || round.get(0).isFound ? 0 : barrenRounds + 1;
        if (live.isEmpty()) {
            pauses.reset();
        }
        nextHire = now.plus(pauses.next());
        rounds.incrementAndGet();
        fallen.clear();
        hasProgressed = false;
        round.forEach(worker -> all.put(worker.name, worker));
        live.addAll(round);
        lastRound = round.get(0).isFound ? List.of() : round;
    }

    /** Notes what a worker that has started says it has. */
    void started(Worker worker, int cpus, long mib, Instant time) {
        worker.startTime = time;
        worker.hasStarted = true;
        size = new BatchHeader.Size(Math.max(1, cpus), mib, size.gpus(), size.seconds());
    }

    /** Returns the most time that any running worker has left; 0 if none runs. */
    long mostSecondsLeft(Instant now) {
        return live.stream()
                .filter(worker -> worker.hasStarted && !worker.isRetired)
                .mapToLong(worker -> size.seconds() == 0
                        ? Long.MAX_VALUE
                        : size.seconds()
                                - Duration.between(worker.startTime, now).toSeconds())
                .max()
                .orElse(0);
    }

    /** Notes that a task has started. */
    void progressed() {
        hasProgressed = true;
    }

    /** Notes the end of a worker. One that {@code isExcused} does not count against submitting more. */
    void bury(Worker worker, Instant now, boolean isExcused) {
        worker.isBuried = true;
        live.remove(worker);
        // This driver has not seen the tasks start that such a worker ran.
        hasProgressed |= worker.isFound && !worker.batches.isEmpty();
        if (isExcused) {
            barrenRounds = 0;
        } else if (!worker.isRetired) {
            fallen.add(worker);
            if (worker.job.result().orElseThrow().outcome() == Outcome.CANCELLED) {
                nextHire = now.plus(AFTER_CANCEL);
            }
        }
        if (worker.job.result().orElseThrow().succeeded() && hasProgressed) {
            pauses.reset();
            nextHire = Comparators.min(nextHire, now);
        }
    }

    /** Returns the worker whose end shows that no more should be submitted: all were cancelled, or they end without starting a task. */
    Optional<Worker> lastHope() {
        if (!live.isEmpty() || fallen.isEmpty()) {
            return Optional.empty();
        }
        Worker last = fallen.get(fallen.size() - 1);
        boolean isFault = !last.isLegacy && last.job.result().orElseThrow().outcome() == Outcome.FAILED;
        return fallen.stream()
                                .allMatch(worker ->
                                        worker.job.result().orElseThrow().outcome() == Outcome.CANCELLED)
                        || (!hasProgressed && (isFault || barrenRounds + 1 >= MOST_BARREN_ROUNDS))
                ? Optional.of(last)
                : Optional.empty();
    }

    /** Returns whether the last workers could not be submitted. A driver that is closing then submits no more. */
    boolean hasLostLastRound() {
        return lastRound.stream().anyMatch(worker -> worker.job.isDropped());
    }

    /** Forgets how workers have ended, since no task waits that this could be held against. */
    void startAfresh() {
        fallen.clear();
        barrenRounds = 0;
        hasProgressed = true;
    }

    private int filledBy(double load) {
        return (int) Math.min(settings.most(), Math.ceil(load - 1e-9));
    }

    /**
     * Returns how many workers to submit now, or as a negative number how many to do without.
     *
     * @param load how many workers the running and the ready tasks would fill
     * @param longLoad how many the tasks would fill for which no running worker has time
     * @param isLastChance whether the driver is leaving
     */
    int shortage(double load, double longLoad, Instant now, boolean isLastChance) {
        int serving = (int) live.stream().filter(worker -> !worker.isRetired).count();
        int fresh = (int) live.stream()
                .filter(worker -> !worker.isRetired && !worker.hasStarted)
                .count();
        int lacking =
                Math.min(Math.max(filledBy(load) - serving, filledBy(longLoad) - fresh), settings.most() - live.size());
        boolean hasLegacy = live.stream().anyMatch(worker -> worker.isLegacy);
        if (Integer.signum(lacking) != trend) {
            since = now;
            trend = Integer.signum(lacking);
        }
        if (hasLegacy || lacking <= 0) {
            return !hasLegacy && (isLastChance || !now.isBefore(since.plus(SURPLUS))) ? lacking : 0;
        }
        return live.isEmpty() || isLastChance || (!now.isBefore(nextHire) && !now.isBefore(since.plus(SHORTAGE)))
                ? lacking
                : 0;
    }
}
