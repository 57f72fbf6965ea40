package io.github.jqsub.engine.base;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Timeline;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** How far a connection is with closing, and the work that closing must wait for. */
public final class Lifetime {
    private final Timeline timeline;
    private final AtomicBoolean closing = new AtomicBoolean();
    private final Set<Work> underWay = ConcurrentHashMap.newKeySet();
    private volatile boolean stopped;
    private volatile boolean closed;

    /** Something that has begun, such as a submission. */
    public final class Work {
        private final CompletableFuture<Void> done = new CompletableFuture<>();

        private Work() {}

        public void end() {
            underWay.remove(this);
            done.complete(null);
        }

        public CompletableFuture<Void> done() {
            return done;
        }
    }

    public Lifetime(Timeline timeline) {
        this.timeline = timeline;
    }

    /** Registers work. Whoever ends one piece of work by starting another begins the second first. */
    public Work begin() {
        Work work = new Work();
        underWay.add(work);
        return work;
    }

    /** Waits until no work is under way. */
    public void drain() {
        while (!underWay.isEmpty()) {
            List.copyOf(underWay).forEach(work -> timeline.await(work.done, Optional.empty()));
        }
    }

    /** Notes that closing has begun, and returns false if it had before. */
    public boolean beginClosing() {
        return !closing.getAndSet(true);
    }

    /** Notes that no more may be submitted, since closing has come to its end or the JVM is exiting. */
    public void stopSubmitting() {
        stopped = true;
    }

    /** Notes that jobs are no longer followed. */
    public void close() {
        closed = true;
    }

    public boolean isClosing() {
        return closing.get() || stopped;
    }

    public boolean hasStoppedSubmitting() {
        return stopped;
    }

    public boolean isClosed() {
        return closed;
    }

    public void checkOpen() {
        if (closed) {
            throw new SchedulerException("The scheduler is closed");
        }
    }
}
