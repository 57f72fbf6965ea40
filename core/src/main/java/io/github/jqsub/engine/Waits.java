package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Users' waits. One without a time limit gives up when a job that it needs can never start. */
final class Waits {
    private static final Logger LOG = LoggerFactory.getLogger(Waits.class);
    private static final Duration HELD_WARNING = Duration.ofSeconds(30);

    private final Engine engine;
    private final Set<Run> stuck = new HashSet<>();
    private final Set<Watch> watches = new LinkedHashSet<>();
    private final Set<Runnable> postponed = ConcurrentHashMap.newKeySet();
    private final Alarm alarm;
    private volatile boolean closed;

    /** Someone who wants to know if one of these jobs, or one that they wait for, can never start. */
    private static final class Watch {
        final List<Run> runs;
        final CompletableFuture<JobStuckException> told = new CompletableFuture<>();

        Watch(List<Run> runs) {
            this.runs = runs;
        }
    }

    Waits(Engine engine) {
        this.engine = engine;
        alarm = new Alarm(engine.timeline, Timeline.Lane.RECORDS, this::tellWatches);
    }

    /** Notes, under the ledger's lock, whether a job can never start. */
    void setStuck(Run run, boolean isStuck) {
        if (!isStuck) {
            stuck.remove(run);
        } else if (stuck.add(run)) {
            if (stuck.size() == 1) {
                LOG.warn("{} cannot start unless someone changes it or the cluster", run);
            }
            alarm.ringWithin(Duration.ZERO);
        }
    }

    /** One answer of the scheduler may show thousands of jobs as stuck, so the watches are gone through once for all of them. */
    private void tellWatches() {
        synchronized (engine.ledger) {
            List.copyOf(watches).forEach(this::tell);
        }
    }

    private void tell(Watch watch) {
        Optional<Run> blocked = stuck.isEmpty() ? Optional.empty() : find(watch.runs, stuck::contains);
        blocked.ifPresent(run -> {
            watches.remove(watch);
            watch.told.complete(
                    new JobStuckException(run.id(), run.status.reason().orElse("no reason given")));
        });
    }

    private Watch watch(List<Run> runs) {
        Watch watch = new Watch(runs);
        synchronized (engine.ledger) {
            watches.add(watch);
            tell(watch);
        }
        return watch;
    }

    private void forget(Watch watch) {
        synchronized (engine.ledger) {
            watches.remove(watch);
        }
    }

    /** Returns a user's future that completes when one of the jobs is stuck, and is cancelled if they end first. */
    CompletableFuture<JobStuckException> whenStuck(CompletableFuture<?> end, List<Run> runs) {
        Watch watch = watch(runs);
        var unusedEnd = end.whenComplete((result, failure) -> watch.told.cancel(false));
        CompletableFuture<JobStuckException> future = forUser(watch.told);
        var unusedStop = future.whenComplete((exception, failure) -> forget(watch));
        return future;
    }

    <T> T until(CompletableFuture<T> future, List<Run> runs) {
        if (!future.isDone()) {
            Watch watch = watch(runs);
            try {
                CompletableFuture<?> either = CompletableFuture.anyOf(future, watch.told);
                Optional<Duration> look = Optional.of(HELD_WARNING);
                while (!engine.timeline.await(either, look)) {
                    look = warnsOfHold(runs) ? Optional.empty() : look.map(time -> time.multipliedBy(2));
                }
            } finally {
                forget(watch);
            }
            if (!future.isDone()) {
                JobStuckException exception = watch.told.join();
                exception.fillInStackTrace();
                throw exception;
            }
        }
        return value(future);
    }

    private boolean warnsOfHold(List<Run> runs) {
        synchronized (engine.ledger) {
            Optional<Run> held = find(runs, run -> run.status.state() == JobState.HELD);
            held.ifPresent(run -> LOG.warn("Waiting for {}, which will not start until someone releases it", run));
            return held.isPresent();
        }
    }

    /** Returns one of these jobs, or of those that they wait for, that passes the test. */
    private static Optional<Run> find(List<Run> runs, Predicate<Run> test) {
        Set<Gate> seen = new HashSet<>();
        Deque<Run> open = new ArrayDeque<>(runs);
        while (!open.isEmpty()) {
            Run run = open.remove();
            if (!run.hasEnded() && !run.cancelled) {
                if (test.test(run)) {
                    return Optional.of(run);
                }
                if (run.parents != null && seen.add(run.parents)) {
                    open.addAll(run.parents.all());
                }
            }
        }
        return Optional.empty();
    }

    <T> Optional<T> atMost(CompletableFuture<T> future, Duration timeout) {
        return future.isDone() || engine.timeline.await(future, Optional.of(timeout))
                ? Optional.of(value(future))
                : Optional.empty();
    }

    /** Waits for jobs one after another, so that a wait that runs out leaves nothing behind on any of them. */
    boolean allEnd(List<? extends Handle> jobs, Duration timeout) {
        Instant start = engine.timeline.now();
        for (Handle job : jobs) {
            if (!job.hasEnded()
                    && atMost(
                                    job.end(),
                                    Comparators.max(
                                            Duration.ZERO,
                                            timeout.minus(Duration.between(start, engine.timeline.now()))))
                            .isEmpty()) {
                return false;
            }
        }
        return true;
    }

    /** Runs a callback on which a user's future depends after a pause, or as soon as the engine closes. */
    void postpone(Duration pause, Runnable callback) {
        postponed.add(callback);
        engine.timeline.schedule(Timeline.Lane.RECORDS, pause, () -> resume(callback));
        if (closed) {
            resume(callback);
        }
    }

    private void resume(Runnable callback) {
        if (postponed.remove(callback)) {
            engine.timeline.callBack(callback);
        }
    }

    void close() {
        closed = true;
        postponed.forEach(this::resume);
    }

    private static <T> T value(CompletableFuture<T> done) {
        try {
            return done.join();
        } catch (CompletionException e) {
            throw new SchedulerException(
                    String.valueOf(Throwables.getRootCause(e).getMessage()), e.getCause());
        }
    }

    /** Returns a copy of a future whose dependents run as callbacks. */
    <T> CompletableFuture<T> forUser(CompletableFuture<T> future) {
        CompletableFuture<T> copy = engine.timeline.newFuture();
        forward(future, future.isDone() ? Runnable::run : engine.timeline::callBack, () -> copy);
        return copy;
    }

    /** Has the executor complete the target, which is chosen then, as the source was completed. */
    static <T> void forward(CompletableFuture<T> source, Executor executor, Supplier<CompletableFuture<T>> target) {
        var unused = source.whenComplete((value, failure) -> executor.execute(() -> {
            if (failure == null) {
                target.get().complete(value);
            } else {
                target.get()
                        .completeExceptionally(
                                failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure);
            }
        }));
    }
}
