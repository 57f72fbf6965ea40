package io.github.jqsub.qcdoc.controller;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.List;

/** What shows that a file has changed. All files that cannot be reached have the same stamp. */
record FileStamp(Instant modified, long size) {
    private static final FileStamp MISSING = new FileStamp(Instant.MIN, 0);

    /** On NFS, a file's attributes may be a minute old. Asking {@code files} for its size brings them up to date. */
    static FileStamp of(Path file, ClusterFiles files) {
        try {
            files.sizes(List.of(file.toAbsolutePath().toString()));
            var attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return new FileStamp(attributes.lastModifiedTime().toInstant(), attributes.size());
        } catch (IOException | SchedulerException e) {
            return MISSING;
        }
    }

    boolean exists() {
        return !equals(MISSING);
    }

    /** Returns when a change between two checks was made. A file server's clock may be wrong, so it cannot lie outside. */
    Instant changedBetween(Instant lastCheck, Instant now) {
        return Comparators.min(Comparators.max(modified, lastCheck), now);
    }
}
