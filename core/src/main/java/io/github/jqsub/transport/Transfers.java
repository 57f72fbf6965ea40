package io.github.jqsub.transport;

import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What copies have in common, whichever way they go. */
final class Transfers {
    private Transfers() {}

    interface Copy {
        void run() throws IOException;
    }

    /** Runs a copy, and names both ends in its failure. */
    static void run(Object source, Object target, Copy copy) {
        try {
            copy.run();
        } catch (IOException | UncheckedIOException | InvalidPathException e) {
            throw new SchedulerException(
                    Thread.currentThread().isInterrupted()
                            ? "Interrupted while copying " + source + " to " + target
                            : "Cannot copy " + source + " to " + target + ": " + e,
                    e);
        }
    }

    /** Returns a local file, or a folder and all within it, parents first. Reading a pipe might never end, so one is refused. */
    static List<Path> entries(Path source) throws IOException {
        try (Stream<Path> walk = Files.walk(source, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> entries = walk.toList();
            for (Path entry : entries) {
                if (!Files.isRegularFile(entry) && !Files.isDirectory(entry)) {
                    throw new IOException(entry + " is no regular file or folder, nor a link to one");
                }
            }
            return entries;
        }
    }
}
