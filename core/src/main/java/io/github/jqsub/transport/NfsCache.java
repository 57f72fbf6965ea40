package io.github.jqsub.transport;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** Empties what this machine's NFS client has cached about a directory. {@code refresh.sh} does the same in a shell. */
final class NfsCache {
    /** A directory of a million files must cost no more than a small one, so only this many entries are read. */
    private static final int ENTRIES = 500;

    /** The type of the file system on each device, which takes a read of the mount table to learn. */
    private final Map<Object, String> types = new ConcurrentHashMap<>();

    /** Returns whether there may have been a cache. A directory that cannot be read is left to the caller's next look, which says why. */
    boolean refresh(Path directory) {
        try {
            Path parent = directory.getParent();
            boolean wasCached = parent != null && !Files.exists(directory) && refresh(parent);
            String type = Files.isDirectory(directory) ? type(directory) : "";
            if (type.startsWith("nfs")) {
                readAgain(directory, !type.equals("nfs4"));
            }
            return wasCached || type.startsWith("nfs");
        } catch (IOException | DirectoryIteratorException e) {
            LoggerFactory.getLogger(NfsCache.class).debug("Cannot refresh {}", directory, e);
            return true;
        }
    }

    private String type(Path directory) throws IOException {
        Object device = Files.getAttribute(directory, "unix:dev");
        if (!types.containsKey(device)) {
            types.put(device, Files.getFileStore(directory).type());
        }
        return requireNonNull(types.get(device));
    }

    /**
     * Opening a directory makes the client ask whether it has changed. NFS 3 tells that by its time, and so misses a
     * second change within one tick of the server's clock. Setting the time makes the client list it anew, and the
     * listing corrects the names that it holds as missing.
     */
    private static void readAgain(Path directory, boolean goesByTime) throws IOException {
        if (goesByTime) {
            directory.toFile().setLastModified(System.currentTimeMillis());
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : Iterables.limit(entries, ENTRIES)) {
                if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && Files.isReadable(entry)) {
                    java.nio.channels.FileChannel.open(entry).close();
                }
            }
        }
    }
}
