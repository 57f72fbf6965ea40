package io.github.jqsub.engine.base;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that says when a thread begins to wait for it, or for one of its dependents. */
final class WatchedFuture<T> extends CompletableFuture<T> {
    private final Runnable onWait;

    WatchedFuture(Runnable onWait) {
        this.onWait = onWait;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new WatchedFuture<>(onWait);
    }

    @Override
    public T join() {
        onWait.run();
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        onWait.run();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        onWait.run();
        return super.get(timeout, unit);
    }
}
