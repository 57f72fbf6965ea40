package io.github.jqsub.engine;

import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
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
 * @param packing whether different jobs share native arrays
 * @param maxQueued the most jobs in the queue at once
 * @param submitInterval the least time between submit commands
 * @param patience how long a blocking call waits for a scheduler that is away
 * @param pollInterval the time between routine status commands
 * @param grace how long a record or a history may lag
 * @param cancelOnShutdown whether the JVM's exit cancels the jobs
 */
public record Settings(
        SchedulerAdapter adapter,
        Transport transport,
        Timeline timeline,
        Optional<Site> site,
        String directory,
        String spool,
        boolean packing,
        int maxQueued,
        Duration submitInterval,
        Duration patience,
        Duration pollInterval,
        Duration grace,
        boolean cancelOnShutdown) {

    /** Returns a path as it stands if it is absolute, and otherwise within a directory of the cluster. */
    public static String resolve(String directory, Path path) {
        return Spool.resolve(directory, path);
    }
}
