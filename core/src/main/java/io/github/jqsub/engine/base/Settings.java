package io.github.jqsub.engine.base;

import io.github.jqsub.api.Pool;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.inprocess.InProcessBackEnd;
import io.github.jqsub.spi.inprocess.Simulation;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * What an engine is made from. {@code Schedulers.Builder} documents each part.
 *
 * @param adapter the connected dialect
 * @param transport the way to the scheduler
 * @param timeline the clock and threads
 * @param site the site, unless it is to be discovered
 * @param directory where jobs run, as an absolute path
 * @param spool the spool, as an absolute path
 * @param packing which jobs may share a native array
 * @param maxQueued the most jobs in the queue at once
 * @param submitInterval the least time between submit commands
 * @param patience how long a blocking call waits for a scheduler that is away
 * @param pollInterval the time between routine status commands
 * @param grace how long a record or a history may lag
 * @param cancelOnShutdown whether the JVM's exit cancels the jobs
 * @param pool the workers in which jobs run, if any
 * @param staging the absolute folder on the driver's machine that mirrors {@code directory}, if declared files travel
 */
public record Settings(
        SchedulerAdapter adapter,
        Transport transport,
        Timeline timeline,
        Optional<Site> site,
        String directory,
        String spool,
        Packing packing,
        int maxQueued,
        Duration submitInterval,
        Duration patience,
        Duration pollInterval,
        Duration grace,
        boolean cancelOnShutdown,
        Optional<Pool> pool,
        Optional<Path> staging) {

    /** Which jobs with equal directives may share a native array. */
    public enum Packing {
        ALL,
        BY_NAME,
        NONE
    }

    /** How far the clocks of the driver and the scheduler may differ. */
    public static final Duration CLOCK_SKEW = Duration.ofMinutes(10);

    /** Returns whether no program really runs. */
    public boolean isSimulated() {
        return adapter instanceof Simulation;
    }

    /** Returns whether jobs run under the driver's process, so that those that wait die with it. */
    public boolean isEmbedded() {
        return isEmbedded(adapter);
    }

    /** As {@link #isEmbedded()}, for any adapter. */
    public static boolean isEmbedded(SchedulerAdapter adapter) {
        return adapter instanceof InProcessBackEnd && !(adapter instanceof Simulation);
    }

    /** Returns whether the back end tells of each change, so that neither notices nor routine polls are needed. */
    public boolean isPushed() {
        return adapter instanceof InProcessBackEnd backEnd && backEnd.pushes();
    }

    /** Returns a copy with another adapter. */
    public Settings withAdapter(SchedulerAdapter other) {
        return new Settings(
                other,
                transport,
                timeline,
                site,
                directory,
                spool,
                packing,
                maxQueued,
                submitInterval,
                patience,
                pollInterval,
                grace,
                cancelOnShutdown,
                pool,
                staging);
    }
}
