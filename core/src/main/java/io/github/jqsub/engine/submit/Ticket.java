package io.github.jqsub.engine.submit;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.TrackedJob;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** The jobs that were put in the queue together, and what became of them. The lock of the table guards it. */
final class Ticket {
    /** How long jobs wait for room, and for the scheduler when no caller is blocked. */
    static final Duration LONG_PATIENCE = Duration.ofDays(7);

    /** Who waits for the jobs. */
    enum Caller {
        /** One thread. The first failure ends all its jobs. */
        BLOCKED,
        /** A thread for each job. */
        EACH_BLOCKED,
        /** Nobody. */
        NONE
    }

    final Caller caller;
    final Instant time;
    final Lifetime.Work work;

    /** Is told, under the lock, of jobs that have left the queue. */
    final BiConsumer<Ticket, List<TrackedJob>> progress;

    /** Why jobs were not submitted. */
    final Map<TrackedJob, SchedulerException> failures = new HashMap<>();

    /** What holds up these jobs alone, such as a command without an answer. */
    final Obstacle obstacle = new Obstacle();

    /** The submissions without an answer that the scheduler was found not to have. */
    final Set<NativeJob> searched = new HashSet<>();

    /** How many submit commands in a row have had no answer. */
    int unanswered;

    /** How many of its packs are in the queue. */
    int packs;

    Ticket(Caller caller, Instant time, Lifetime.Work work, BiConsumer<Ticket, List<TrackedJob>> progress) {
        this.caller = caller;
        this.time = time;
        this.work = work;
        this.progress = progress;
    }

    boolean isDone() {
        return work.done().isDone();
    }
}
