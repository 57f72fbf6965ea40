package io.github.jqsub.engine.base;

import com.google.common.collect.Comparators;
import java.time.Duration;

/** Pauses that grow with each failure in a row. Its owner's lock guards it. */
public final class Backoff {
    private final Duration first;
    private final int factor;
    private final Duration longest;
    private Duration pause;

    public Backoff(Duration first, int factor, Duration longest) {
        this.first = first;
        this.factor = factor;
        this.longest = longest;
        pause = first;
    }

    /** Returns the pause that {@link #next} would give. */
    public Duration peek() {
        return pause;
    }

    /** Returns the pause after one more failure. */
    public Duration next() {
        Duration due = pause;
        pause = Comparators.min(pause.multipliedBy(factor), longest);
        return due;
    }

    /** Starts over, as after a success. */
    public void reset() {
        pause = first;
    }
}
