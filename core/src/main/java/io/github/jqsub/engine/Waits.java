package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Users' waits. One without a time limit gives up when a job that it needs can never start. */
final class Waits {
    private static final Duration HELD_WARNING = Duration.ofSeconds(30);

    private final Timeline timeline;
    private final JobTable table;
    private final Set<TrackedJob> stuck = new HashSet<>();
    private final Set<Watch> watches = new LinkedHashSet<>();
    private final Set<Runnable> postponed = ConcurrentHashMap.newKeySet();

    /** The reasons for waiting that the user has been told. */
    private final Set<String> toldReasons = new HashSet<>();

    private final Alarm alarm;
    private volatile boolean closed;

    /** Someone who wants to know if one of these jobs, or one that they wait for, can never start. */
    private static final class Watch {
        final List<TrackedJob> jobs;
        final CompletableFuture<JobStuckException> told = new CompletableFuture<>();

        Watch(List<TrackedJob> jobs) {
            this.jobs = jobs;
        }
    }

    public Waits(Timeline timeline, JobTable table) {
        this.timeline = timeline;
        this.table = table;
        alarm = new Alarm(timeline, Timeline.Lane.RECORDS, this::tellWatches);
    }

    /** Notes, under the table's lock, whether a job can never start. */
    void setStuck(TrackedJob job, boolean isStuck) {
        if (!isStuck) {
            stuck.remove(job);
        } else if (stuck.add(job)) {
            if (stuck.size() == 1) {
                Log.warn(Waits.class, "{} cannot start unless someone changes it or the cluster", job);
            }
            alarm.ringWithin(Duration.ZERO);
        }
    }

    /** One answer of the scheduler may show thousands of jobs as stuck, so the watches are gone through once for all of them. */
    private void tellWatches() {
        synchronized (table) {
            List.copyOf(watches).forEach(this::tell);
        }
    }

    private void tell(Watch watch) {
        Optional<TrackedJob> blocked =
                stuck.isEmpty() ? Optional.empty() : Parents.findAmongAncestors(watch.jobs, stuck::contains);
        blocked.ifPresent(job -> {
            watches.remove(watch);
            watch.told.complete(
                    new JobStuckException(job.id(), job.status().reason().orElse("no reason given")));
        });
    }

    private Watch watch(List<TrackedJob> jobs) {
        Watch watch = new Watch(jobs);
        synchronized (table) {
            watches.add(watch);
            tell(watch);
        }
        return watch;
    }

    private void forget(Watch watch) {
        synchronized (table) {
            watches.remove(watch);
        }
    }

    /** Returns a user's future that completes when one of the jobs is stuck, and is cancelled if they end first. */
    CompletableFuture<JobStuckException> whenStuck(CompletableFuture<?> end, List<TrackedJob> jobs) {
        Watch watch = watch(jobs);
        var unusedEnd = end.whenComplete((result, failure) -> watch.told.cancel(false));
        CompletableFuture<JobStuckException> future = forUser(watch.told);
        var unusedStop = future.whenComplete((exception, failure) -> forget(watch));
        return future;
    }

    <T> T until(CompletableFuture<T> future, List<TrackedJob> jobs) {
        if (!future.isDone()) {
            Watch watch = watch(jobs);
            try {
                CompletableFuture<?> either = CompletableFuture.anyOf(future, watch.told);
                Optional<Duration> look = Optional.of(HELD_WARNING);
                while (!timeline.await(either, look)) {
                    tellIfNoneRuns(jobs);
                    look = warnsOfHold(jobs) ? Optional.empty() : look.map(time -> time.multipliedBy(2));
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

    /** Says once for each reason why a wait gets nowhere. */
    private void tellIfNoneRuns(List<TrackedJob> jobs) {
        synchronized (table) {
            if (Parents.findAmongAncestors(jobs, job -> job.status().state() == JobState.RUNNING)
                    .isEmpty()) {
                jobs.stream()
                        .filter(job -> job.status().state() == JobState.PENDING)
                        .findFirst()
                        .filter(job -> toldReasons.add(job.status().reason().orElse("")))
                        .ifPresent(job -> Log.info(Waits.class, "Waiting for a job that has not started: {}", job));
            }
        }
    }

    private boolean warnsOfHold(List<TrackedJob> jobs) {
        synchronized (table) {
            Optional<TrackedJob> held =
                    Parents.findAmongAncestors(jobs, job -> job.status().state() == JobState.HELD);
            held.ifPresent(job ->
                    Log.warn(Waits.class, "Waiting for {}, which will not start until someone releases it", job));
            return held.isPresent();
        }
    }

    <T> Optional<T> atMost(CompletableFuture<T> future, Duration timeout) {
        return future.isDone() || timeline.await(future, Optional.of(timeout))
                ? Optional.of(value(future))
                : Optional.empty();
    }

    /** Waits for jobs one after another, so that a wait that runs out leaves nothing behind on any of them. */
    boolean allEnd(List<? extends Tracked> jobs, Duration timeout) {
        return allEnd(jobs, Tracked::hasEnded, table::endOf, timeout);
    }

    /** The same, for ends that may come later than the jobs' own. */
    boolean allEnd(
            List<? extends Tracked> jobs,
            Predicate<Tracked> isOver,
            Function<Tracked, CompletableFuture<JobResult>> endOf,
            Duration timeout) {
        Instant start = timeline.now();
        for (Tracked job : jobs) {
            if (!isOver.test(job)
                    && atMost(
                                    endOf.apply(job),
                                    Comparators.max(
                                            Duration.ZERO, timeout.minus(Duration.between(start, timeline.now()))))
                            .isEmpty()) {
                return false;
            }
        }
        return true;
    }

    /** Runs a callback on which a user's future depends after a pause, or as soon as the engine closes. */
    void postpone(Duration pause, Runnable callback) {
        postponed.add(callback);
        timeline.schedule(Timeline.Lane.RECORDS, pause, () -> resume(callback));
        if (closed) {
            resume(callback);
        }
    }

    private void resume(Runnable callback) {
        if (postponed.remove(callback)) {
            timeline.callBack(callback);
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
        CompletableFuture<T> copy = timeline.newFuture();
        forward(future, future.isDone() ? Runnable::run : timeline::callBack, () -> copy);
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
