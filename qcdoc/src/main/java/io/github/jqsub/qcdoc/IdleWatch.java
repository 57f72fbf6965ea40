package io.github.jqsub.qcdoc;

import com.google.common.collect.Comparators;
import io.github.jqsub.qcdoc.support.Quantities;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * When a program counts as hung: at a check, none of the watched files has changed for more than a limit.
 *
 * @param files the files to watch at each start of the program; they need not exist. With none, nothing is watched.
 * @param namesFile a file to which the program appends the name of the file to watch from then on
 * @param directory where relative names start
 * @param maxIdle the longest time without a change that is tolerated
 * @param interval the time between checks
 */
public record IdleWatch(
        List<Path> files, Optional<Path> namesFile, Path directory, Duration maxIdle, Duration interval) {
    /** Checks the times and copies the files. */
    public IdleWatch {
        files = List.copyOf(files);
        Quantities.notNegative("idle limit", maxIdle);
        Quantities.positive("check interval", interval);
    }

    /** Returns a watch that checks ten times within the limit, and at least once a minute. */
    public static IdleWatch of(Duration maxIdle, Path... files) {
        Duration tenth = Quantities.positive("idle limit", maxIdle).dividedBy(10);
        return new IdleWatch(
                List.of(files), Optional.empty(), Path.of(""), maxIdle, Comparators.min(tenth, Duration.ofMinutes(1)));
    }

    /** Returns a copy that checks this often. */
    public IdleWatch checkingEvery(Duration interval) {
        return new IdleWatch(files, namesFile, directory, maxIdle, interval);
    }

    /** Returns a copy that switches to the file named by the last whole line of this one. */
    public IdleWatch switchedBy(Path namesFile) {
        return new IdleWatch(files, Optional.of(namesFile), directory, maxIdle, interval);
    }
}
