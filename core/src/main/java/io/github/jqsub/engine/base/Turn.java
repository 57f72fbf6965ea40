package io.github.jqsub.engine.base;

import io.github.jqsub.spi.Timeline;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The right to run one kind of scheduler command, which one thread has at a time. Unlike a lock it guards no data, so only
 * those who want to run the same kind of command ever wait for it, and their wait can be interrupted or simulated.
 */
public final class Turn {
    private final Timeline timeline;
    private final AtomicReference<CompletableFuture<Void>> taken = new AtomicReference<>();

    public Turn(Timeline timeline) {
        this.timeline = timeline;
    }

    /** Runs the work if nobody has the turn, and returns whether it did. */
    public boolean tryRun(Runnable work) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        if (!taken.compareAndSet(null, over)) {
            return false;
        }
        try {
            work.run();
            return true;
        } finally {
            taken.set(null);
            over.complete(null);
        }
    }

    /** Waits for the turn, and runs the work. */
    public void run(Runnable work) {
        while (!tryRun(work)) {
            awaitHandOver();
        }
    }

    /** Waits until whoever has the turn now has given it up. */
    public void awaitHandOver() {
        CompletableFuture<Void> over = taken.get();
        if (over != null) {
            timeline.await(over, Optional.empty());
        }
    }

    public boolean isTaken() {
        return taken.get() != null;
    }
}
