package io.github.jqsub.engine;

import com.google.common.collect.Sets;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs deliveries, in the caller's thread or in the background, within the caller's limits. The ledger's lock guards it. */
final class Dispatcher {
    private static final Duration GATHER = Duration.ofMillis(50);
    private static final Duration ROOM_CHECK = Duration.ofMillis(250);

    private final Engine engine;
    private final Ledger ledger;
    private final Alarm alarm;
    /** Retries and bounced jobs that wait to be placed and packed. */
    private final Set<Run> again = new LinkedHashSet<>();

    /** All such jobs until they are back in the queue. They keep their places under the cap. */
    private final Set<Run> returning = new HashSet<>();

    private final Set<CompletableFuture<Void>> underWay = Sets.newIdentityHashSet();

    private volatile int arrayLimit;
    private volatile boolean limitAsked;
    private Instant nextSubmit = Instant.MIN;
    private int inFlight;

    /** Keeps a closing engine waiting until the jobs that are due again have been handed to a delivery. */
    private @Nullable CompletableFuture<Void> gathering;

    Dispatcher(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
        arrayLimit = engine.adapter.traits().arraySize();
        alarm = new Alarm(engine.timeline, Timeline.Lane.SUBMIT, this::submitAgain);
    }

    int knownArrayLimit() {
        return arrayLimit;
    }

    /** Returns the most tasks of an array, and asks the scheduler for that if more are {@code wanted} than is usual. */
    int arrayLimit(int wanted) {
        return wanted > arrayLimit ? askArrayLimit() : arrayLimit;
    }

    int askArrayLimit() {
        if (!limitAsked) {
            arrayLimit = Math.max(1, engine.adapter.arrayLimit(engine.transport));
            limitAsked = true;
        }
        return arrayLimit;
    }

    int room(boolean isReturn) {
        int room = engine.settings.maxQueued() - ledger.queued() - inFlight;
        return isReturn ? room : room - returning.size();
    }

    /** Returns how long jobs must wait for their turn; empty if it has come. A tenth of the cap must be free, so that arrays stay large. */
    Optional<Duration> takeTurn(int jobs, boolean isReturn) {
        Instant now = engine.timeline.now();
        if (room(isReturn) < Math.min(jobs, Math.max(1, engine.settings.maxQueued() / 10))) {
            return Optional.of(ROOM_CHECK);
        }
        if (now.isBefore(nextSubmit)) {
            return Optional.of(Duration.between(now, nextSubmit));
        }
        nextSubmit =
                engine.settings.submitInterval().isZero() ? nextSubmit : now.plus(engine.settings.submitInterval());
        return Optional.empty();
    }

    void beginSubmit(int jobs) {
        inFlight += jobs;
    }

    void endSubmit(int jobs) {
        inFlight -= jobs;
    }

    boolean isSubmitting() {
        return inFlight > 0;
    }

    /** Delivers in this thread. A failure carries those of {@code jobs} that went in. */
    void deliver(Delivery delivery, List<Handle> jobs) {
        CompletableFuture<Void> done = begin();
        try {
            for (Optional<Duration> wait = delivery.advance(); wait.isPresent(); wait = delivery.advance()) {
                engine.timeline.sleep(wait.get());
            }
        } catch (SchedulerException interrupted) {
            delivery.fail(interrupted);
        } finally {
            end(done);
        }
        if (!delivery.failures.isEmpty()) {
            List<Handle> submitted = new ArrayList<>();
            for (Handle job : jobs) {
                List<Run> sent = job.runs().stream()
                        .filter(run -> !delivery.failures.containsKey(run))
                        .toList();
                submitted.addAll(sent.size() == job.runs().size() ? List.of(job) : sent);
            }
            throw delivery.failures.values().iterator().next().initSubmitted(submitted);
        }
    }

    /** In the submit lane: delivers without blocking, and calls {@code progress} after each round. */
    void deliverInBackground(Delivery delivery, Runnable progress) {
        advance(delivery, progress, begin());
    }

    /** As {@link #deliverInBackground}, from any thread. */
    void deliverLater(Delivery delivery) {
        CompletableFuture<Void> done = begin();
        engine.timeline.schedule(Timeline.Lane.SUBMIT, Duration.ZERO, () -> advance(delivery, () -> {}, done));
    }

    private void advance(Delivery delivery, Runnable progress, CompletableFuture<Void> done) {
        Optional<Duration> wait = Optional.empty();
        try {
            wait = delivery.advance();
            progress.run();
        } finally {
            wait.ifPresentOrElse(
                    time -> engine.timeline.schedule(
                            Timeline.Lane.SUBMIT, time, () -> advance(delivery, progress, done)),
                    () -> end(done));
        }
    }

    /** Registers work that closing must wait for. */
    CompletableFuture<Void> begin() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        synchronized (ledger) {
            underWay.add(done);
        }
        return done;
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    void end(CompletableFuture<Void> done) {
        synchronized (ledger) {
            underWay.remove(done);
        }
        done.complete(null);
    }

    /** Waits for the submissions under way. */
    void drain() {
        while (true) {
            Optional<CompletableFuture<Void>> next;
            synchronized (ledger) {
                next = underWay.stream().findAny();
            }
            if (next.isEmpty()) {
                return;
            }
            engine.timeline.await(next.get(), Optional.empty());
        }
    }

    /** Waits for the submit commands that are running, whose jobs may have been cancelled meanwhile. */
    void awaitCommands() {
        while (true) {
            synchronized (ledger) {
                if (!isSubmitting()) {
                    return;
                }
            }
            engine.timeline.sleep(GATHER);
        }
    }

    /** Under the lock: has a job's current attempt submitted in the background. */
    void later(Run run) {
        run.phase = Run.Phase.QUEUED;
        run.placed = null;
        again.add(run);
        returning.add(run);
        if (gathering == null) {
            gathering = begin();
        }
        alarm.ringWithin(GATHER);
    }

    /** Under the lock: notes that a job has entered the queue or left it, or has ended. */
    void moved(Run run) {
        returning.remove(run);
        if (!again.isEmpty()) {
            alarm.ringWithin(GATHER);
        }
    }

    private void submitAgain() {
        List<Run> runs;
        CompletableFuture<Void> gathered;
        synchronized (ledger) {
            runs = Throttle.admit(again);
            runs.forEach(again::remove);
            gathered = gathering == null ? begin() : gathering;
            gathering = null;
        }
        try {
            deliverInBackground(prepare(runs, false), () -> {});
        } finally {
            end(gathered);
        }
    }

    /** Places those of the jobs that are not placed, ends those that cannot be, and returns the delivery of the rest. */
    Delivery prepare(List<Run> runs, boolean blocking) {
        Map<Run, Placed> placements = new HashMap<>();
        Map<Run, String> refusals = new HashMap<>();
        for (Run run : runs) {
            try {
                if (run.placed == null && !run.hasEnded()) {
                    placements.put(
                            run,
                            Retries.place(
                                    engine.sites.of(run.batch()).plannerFor(run.original(), !run.earlier.isEmpty()),
                                    run.original(),
                                    run.earlier));
                }
            } catch (SchedulerException | IllegalArgumentException e) {
                refusals.put(run, String.valueOf(e.getMessage()));
            }
        }
        synchronized (ledger) {
            List<Run> ready = new ArrayList<>();
            for (Run run : runs) {
                String refusal = refusals.get(run);
                if (run.hasEnded() || run.phase != Run.Phase.QUEUED) {
                    continue;
                }
                if (refusal != null) {
                    ledger.drop(run, refusal);
                } else {
                    run.placed = placements.getOrDefault(run, run.placed);
                    ready.add(run);
                }
            }
            ready.removeIf(Run::hasEnded);
            return new Delivery(engine, ready, blocking);
        }
    }
}
