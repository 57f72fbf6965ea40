package io.github.jqsub.testkit;

import io.github.jqsub.api.SchedulerException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that lets simulated time pass while it is waited for, as do those derived from it. */
final class SimulatedFuture<T> extends CompletableFuture<T> {
    private final SimulatedTime time;

    private final Runnable onWait;

    SimulatedFuture(SimulatedTime time, Runnable onWait) {
        this.onWait = onWait;
        this.time = time;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new SimulatedFuture<>(time, onWait);
    }

    @Override
    public T join() {
        onWait.run();
        time.await(this);
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        onWait.run();
        interruptibly(() -> time.await(this));
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        onWait.run();
        interruptibly(() -> time.runFor(Duration.ofNanos(unit.toNanos(timeout)), this::isDone));
        return super.get(0, unit);
    }

    private static void interruptibly(Runnable wait) throws InterruptedException {
        try {
            wait.run();
        } catch (SchedulerException e) {
            if (e.getCause() instanceof InterruptedException interrupt && Thread.interrupted()) {
                throw interrupt;
            }
            throw e;
        }
    }
}
