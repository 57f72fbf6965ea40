package io.github.jqsub.spi.inprocess;

import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import java.util.function.Consumer;

/**
 * A scheduler inside the driver's process. Unless it is a {@link Simulation}, its waiting jobs die with that process, so
 * closing waits for them and the next driver submits them again.
 */
public interface InProcessBackEnd extends SchedulerAdapter {
    /** Returns whether the back end tells of each change of a job, so that the engine need not look for changes. */
    default boolean pushes() {
        return true;
    }

    /** Has each later change of a job told to the listener, outside any lock. The engine calls this if the back end {@link #pushes}. */
    void push(Consumer<Observation> listener);
}
