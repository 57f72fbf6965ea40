package io.github.jqsub.testkit;

import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The threads of a driver that can be stalled or killed while other drivers go on. */
final class MortalTimeline implements Timeline {
    private final Timeline time;
    private final CompletableFuture<Void> death = new CompletableFuture<>();
    private final List<Runnable> stalled = new ArrayList<>();
    private int stalls;

    MortalTimeline(Timeline time) {
        this.time = time;
    }

    /** Runs something during which none of these threads does, as when they all wait for a lock. */
    void stall(Runnable meanwhile) {
        stalls++;
        try {
            meanwhile.run();
        } finally {
            if (--stalls == 0) {
                stalled.forEach(Runnable::run);
                stalled.clear();
            }
        }
    }

    void kill() {
        death.complete(null);
        time.close();
    }

    @Override
    public Instant now() {
        return time.now();
    }

    @Override
    public void schedule(Lane lane, Duration delay, Runnable task) {
        time.schedule(lane, delay, () -> {
            try {
                if (stalls > 0) {
                    stalled.add(() -> schedule(lane, Duration.ZERO, task));
                } else {
                    task.run();
                }
            } catch (Driver.Killed e) {
                kill();
            }
        });
    }

    @Override
    public void callBack(Runnable callback) {
        time.callBack(callback);
    }

    @Override
    public boolean await(CompletableFuture<?> future, Optional<Duration> timeout) {
        time.await(CompletableFuture.anyOf(future, death), timeout);
        if (death.isDone()) {
            throw new Driver.Killed();
        }
        return future.isDone();
    }

    @Override
    public <T> CompletableFuture<T> newFuture() {
        return time.newFuture();
    }

    @Override
    public void close() {
        time.close();
    }
}
