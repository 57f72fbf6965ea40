package io.github.jqsub.testkit;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A clock that jumps from event to event. Whichever thread waits runs the events, one at a time. */
final class SimulatedTime {
    /** How long the engine alone may tick before a wait is hopeless. It outlasts the engine's grace periods. */
    private static final Duration QUIET = Duration.ofHours(6);

    /** One thing to do. Those of the cluster are progress; the engine's recur for as long as it has jobs. */
    private record Event(Instant time, long order, boolean ofCluster, Runnable task) {}

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparing(Event::time).thenComparingLong(Event::order));
    private final ReentrantLock turn = new ReentrantLock(true);
    private volatile Instant now;
    private Instant lastProgress;
    private long order;
    private int clusterEvents;

    SimulatedTime(Instant start) {
        now = start;
        lastProgress = start;
    }

    Instant now() {
        return now;
    }

    /** Schedules something that the cluster does. */
    void at(Instant time, Runnable task) {
        add(time, true, task);
    }

    /** Schedules something that the cluster does, but for which nobody would wait. */
    void idlyAt(Instant time, Runnable task) {
        add(time, false, task);
    }

    private synchronized void add(Instant time, boolean ofCluster, Runnable task) {
        events.add(new Event(time.isBefore(now) ? now : time, order++, ofCluster, task));
        clusterEvents += ofCluster ? 1 : 0;
    }

    /** Lets time pass until the condition holds, or to the end of the timeout, and returns whether it holds. */
    boolean runFor(Duration timeout, BooleanSupplier condition) {
        Instant start = now;
        Instant end = timeout.compareTo(Duration.ofSeconds(Instant.MAX.getEpochSecond() / 2)) > 0
                ? Instant.MAX
                : start.plus(timeout);
        if (end.equals(Instant.MAX)) {
            return runUntilQuiet(condition);
        }
        return run(condition, end, false);
    }

    /** Lets time pass until the condition holds, or nothing more will happen, and returns whether it holds. */
    boolean runUntilQuiet(BooleanSupplier condition) {
        synchronized (this) {
            lastProgress = now;
        }
        return run(condition, Instant.MAX, true);
    }

    void await(CompletableFuture<?> future) {
        if (!runUntilQuiet(future::isDone)) {
            throw new IllegalStateException("This wait would never end: nothing more happens on the fake scheduler. "
                    + "Is a job held, or waiting for one that is?");
        }
    }

    private boolean run(BooleanSupplier condition, Instant end, boolean untilQuiet) {
        while (!condition.getAsBoolean()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new SchedulerException("Interrupted while waiting", new InterruptedException());
            }
            turn.lock();
            try {
                if (condition.getAsBoolean()) {
                    return true;
                }
                Event event = next(end, untilQuiet);
                if (event == null) {
                    return false;
                }
                event.task().run();
            } finally {
                turn.unlock();
            }
        }
        return true;
    }

    private synchronized @Nullable Event next(Instant end, boolean untilQuiet) {
        Event event = events.peek();
        Instant limit = untilQuiet && clusterEvents == 0 ? lastProgress.plus(QUIET) : end;
        if (event == null || event.time().isAfter(limit)) {
            if (!untilQuiet && end.isAfter(now)) {
                now = end;
            }
            return null;
        }
        events.remove();
        now = event.time();
        if (event.ofCluster()) {
            clusterEvents--;
            lastProgress = now;
        }
        return event;
    }

    /** Returns this time as one engine sees it. */
    Timeline newTimeline(Runnable onClose) {
        return new EngineTimeline(onClose);
    }

    private final class EngineTimeline implements Timeline {
        /** For each lane with a task under way, which may itself be waiting, the tasks that have fallen due since. */
        private final Map<Lane, Queue<Runnable>> busy = new EnumMap<>(Lane.class);

        private final Runnable onClose;
        private volatile boolean closed;

        EngineTimeline(Runnable onClose) {
            this.onClose = onClose;
        }

        @Override
        public Instant now() {
            return now;
        }

        @Override
        public void schedule(Lane lane, Duration delay, Runnable task) {
            add(now.plus(delay), false, () -> enter(lane, task));
        }

        private void enter(Lane lane, Runnable task) {
            Queue<Runnable> due = busy.get(lane);
            if (due != null) {
                due.add(task);
            } else if (!closed) {
                due = new ArrayDeque<>(0);
                busy.put(lane, due);
                try {
                    task.run();
                } finally {
                    busy.remove(lane);
                    due.forEach(next -> schedule(lane, Duration.ZERO, next));
                }
            }
        }

        @Override
        public void callBack(Runnable callback) {
            at(now, callback);
        }

        @Override
        public boolean await(CompletableFuture<?> future, Optional<Duration> timeout) {
            if (timeout.isPresent()) {
                return runFor(timeout.get(), future::isDone);
            }
            SimulatedTime.this.await(future);
            return true;
        }

        @Override
        public <T> CompletableFuture<T> newFuture() {
            return newFuture(() -> {});
        }

        @Override
        public <T> CompletableFuture<T> newFuture(Runnable onWait) {
            return new SimulatedFuture<>(SimulatedTime.this, onWait);
        }

        @Override
        public void close() {
            closed = true;
            onClose.run();
        }
    }
}
