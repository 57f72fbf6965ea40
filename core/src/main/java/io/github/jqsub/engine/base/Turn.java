package io.github.jqsub.engine.base;

import io.github.jqsub.api.SchedulerException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The right to run one kind of scheduler command, which one thread has at a time. Unlike a lock it guards no data, so only
 * those who want to run the same kind of command ever wait for it, and their wait can be interrupted .
 */
public final class Turn {

    private final AtomicReference<CountDownLatch> taken = new AtomicReference<>();

    /** Runs the work if nobody has the turn, and returns whether it did. */
    public boolean tryRun(Runnable work) {
        CountDownLatch over = new CountDownLatch(1);
        if (!taken.compareAndSet(null, over)) {
            return false;
        }
        try {
            work.run();
            return true;
        } finally {
            taken.set(null);
            over.countDown();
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
        CountDownLatch over = taken.get();
        try {
            if (over != null) {
                over.await();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while waiting; the jobs are left alone", e);
        }
    }

    public boolean isTaken() {
        return taken.get() != null;
    }
}
