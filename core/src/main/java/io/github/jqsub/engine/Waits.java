package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.SchedulerException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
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
    private final Set<CompletableFuture<Void>> sleepers = Sets.newIdentityHashSet();

    Waits(Engine engine) {
        this.engine = engine;
    }

    /** Notes, under the ledger's lock, whether a job can never start. */
    void setStuck(Run run, boolean isStuck) {
        if (!isStuck) {
            stuck.remove(run);
        } else if (stuck.add(run)) {
            sleepers.forEach(sleeper -> sleeper.complete(null));
        }
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    <T> T until(CompletableFuture<T> future, List<Run> runs) {
        Optional<Duration> warnAfter = Optional.of(HELD_WARNING);
        while (!future.isDone()) {
            CompletableFuture<Void> wake = new CompletableFuture<>();
            synchronized (engine.ledger) {
                Optional<Run> blocked = stuck.isEmpty() ? Optional.empty() : find(runs, stuck::contains);
                if (blocked.isPresent()) {
                    throw new JobStuckException(
                            blocked.get().id(), blocked.get().status.reason().orElse("no reason given"));
                }
                sleepers.add(wake);
            }
            try {
                var unused = future.whenComplete((result, failure) -> wake.complete(null));
                if (!engine.timeline.await(wake, warnAfter)) {
                    warnAfter = Optional.empty();
                    synchronized (engine.ledger) {
                        find(runs, run -> run.status.state() == JobState.HELD)
                                .ifPresent(run -> LOG.warn(
                                        "Waiting for {}, which will not start until someone releases it", run));
                    }
                }
            } finally {
                synchronized (engine.ledger) {
                    sleepers.remove(wake);
                }
            }
        }
        return value(future);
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
