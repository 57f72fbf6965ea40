package io.github.jqsub.engine.base;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Real time, a daemon thread for each lane, and a pool for callbacks that grows only when they block. */
public final class SystemTimeline implements Timeline {
    private static final Duration STALL = Duration.ofMillis(50);
    private static final long IDLE_SECONDS = 5;

    /** With this many callbacks blocked, the others wait for one of them, or for a rescuer. */
    private static final int MAX_THREADS = 64;

    private static final Duration FIRST_RESCUE = Duration.ofSeconds(1);

    private final BlockingDeque<Runnable> waiting = new LinkedBlockingDeque<>();
    private final AtomicInteger rescuers = new AtomicInteger();
    private final Map<Lane, ScheduledThreadPoolExecutor> lanes = new EnumMap<>(Lane.class);

    @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // The core size is what grows.
    private final ThreadPoolExecutor callbacks = new ThreadPoolExecutor(
            1, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, waiting, threads("callback-%d"));

    private final Instant origin = Instant.now();
    private final long originNanos = System.nanoTime();
    private final AtomicLong started = new AtomicLong();
    private final AtomicBoolean watching = new AtomicBoolean();

    /** Makes one. Threads start when there is work for them. */
    public SystemTimeline() {
        for (Lane lane : Lane.values()) {
            ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(
                    1, threads(Ascii.toLowerCase(lane.name())), new ThreadPoolExecutor.DiscardPolicy());
            executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
            lanes.put(lane, executor);
        }
        callbacks.allowCoreThreadTimeOut(true);
    }

    private static ThreadFactory threads(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat("jqsub-" + name)
                .setDaemon(true)
                .build();
    }

    @Override
    public Instant now() {
        return origin.plusNanos(System.nanoTime() - originNanos);
    }

    @Override
    public Instant calendar() {
        return Instant.now();
    }

    @Override
    public void schedule(Lane lane, Duration delay, Runnable task) {
        var unused =
                requireNonNull(lanes.get(lane)).schedule(() -> logFailure(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    private static void logFailure(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            Log.error(SystemTimeline.class, "A task failed", e);
        }
    }

    @Override
    public void callBack(Runnable callback) {
        callbacks.execute(() -> {
            started.incrementAndGet();
            logFailure(callback);
        });
        if (watching.compareAndSet(false, true)) {
            watch(0);
        }
    }

    /** Adds a thread if no callback has started for a while, and goes back to one when none waits. */
    private void watch(long stalls) {
        long before = started.get();
        CompletableFuture.delayedExecutor(STALL.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                .execute(() -> {
                    if (waiting.isEmpty()) {
                        callbacks.setCorePoolSize(1);
                        watching.set(false);
                        if (!waiting.isEmpty() && watching.compareAndSet(false, true)) {
                            watch(0);
                        }
                    } else if (started.get() != before) {
                        watch(0);
                    } else if (callbacks.getCorePoolSize() < MAX_THREADS) {
                        callbacks.setCorePoolSize(Math.min(MAX_THREADS, callbacks.getPoolSize() + 1));
                        watch(0);
                    } else if (stalls >= FIRST_RESCUE.dividedBy(STALL) << rescuers.get()) {
                        rescue();
                        watch(0);
                    } else {
                        watch(stalls + 1);
                    }
                });
    }

    /**
     * The blocked callbacks may be waiting for futures that only later callbacks complete. So one more thread runs the newest
     * first, until it has been blocked itself. Each that stays blocked doubles the time to the next, which keeps them few.
     */
    private void rescue() {
        if (rescuers.getAndIncrement() == 0) {
            Log.warn(SystemTimeline.class, "{} callbacks are blocked, so the others are delayed", MAX_THREADS);
        }
        threads("rescue")
                .newThread(() -> {
                    for (Runnable newest = waiting.pollLast(); newest != null; ) {
                        Instant due = now().plus(STALL);
                        newest.run();
                        newest = now().isBefore(due) ? waiting.pollLast() : null;
                    }
                    rescuers.decrementAndGet();
                })
                .start();
    }

    @Override
    public boolean await(CompletableFuture<?> future, Optional<Duration> timeout) {
        try {
            future.get(timeout.map(TimeUnit.NANOSECONDS::convert).orElse(Long.MAX_VALUE), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while waiting; the jobs are left alone", e);
        } catch (ExecutionException | CancellationException | TimeoutException e) {
            return future.isDone();
        }
        return true;
    }

    @Override
    public <T> CompletableFuture<T> newFuture(Runnable onWait) {
        return new WatchedFuture<>(onWait);
    }

    @Override
    public void close() {
        lanes.values().forEach(ScheduledThreadPoolExecutor::shutdown);
    }
}
