package io.github.jqsub.engine.base;

import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A task that runs in a lane at the earliest time that anyone has asked for, once for all of them. */
public final class Alarm {
    private final Timeline timeline;
    private final Timeline.Lane lane;
    private final Runnable task;
    private @Nullable Instant due;
    private long generation;

    public Alarm(Timeline timeline, Timeline.Lane lane, Runnable task) {
        this.timeline = timeline;
        this.lane = lane;
        this.task = task;
    }

    public synchronized void ringWithin(Duration delay) {
        Instant time = timeline.now().plus(delay);
        if (due == null || time.isBefore(due)) {
            due = time;
            long mine = ++generation;
            timeline.schedule(lane, delay.isNegative() ? Duration.ZERO : delay, () -> {
                if (take(mine)) {
                    task.run();
                }
            });
        }
    }

    private synchronized boolean take(long ringing) {
        if (ringing == generation) {
            due = null;
        }
        return ringing == generation;
    }
}
