package io.github.jqsub.transport;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;

import com.google.common.io.MoreFiles;
import io.github.jqsub.host.Log;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * A copy on this machine, which is written beside its target and gets that name only when it is whole. {@code
 * ssh-put.sh} keeps the same rules on another machine.
 */
final class Draft implements AutoCloseable {
    private static final int BUFFER = 1 << 16;

    final OutputStream out;

    private final Path target;
    private final Path file;
    private final Set<PosixFilePermission> mode;
    private final Thread onExit = new Thread(this::delete);

    /** Starts the copy of a file that has this mode. */
    Draft(Path target, Set<PosixFilePermission> mode) throws IOException {
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new IOException(target + " is not a regular file");
        }
        this.target = target;
        this.mode = mode;
        file = target.resolveSibling(newName());
        if (!Files.isDirectory(file.resolveSibling("."))) {
            MoreFiles.createParentDirectories(file);
        }
        // Until it takes an old file's mode, nobody else may read it. A new file gets its source's, less the umask.
        Set<PosixFilePermission> first = Files.exists(target) ? Set.of(OWNER_READ) : mode;
        Set<StandardOpenOption> options = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        out = Channels.newOutputStream(
                hasModes(target)
                        ? Files.newByteChannel(file, options, PosixFilePermissions.asFileAttribute(first))
                        : Files.newByteChannel(file, options));
        unlessExiting(() -> Runtime.getRuntime().addShutdownHook(onExit));
    }

    /** Returns a name for a draft. It does not grow from the target's, which may be as long as a name can be. */
    static String newName() {
        return ".jqsub-" + UUID.randomUUID() + ".part";
    }

    private static boolean hasModes(Path file) {
        return file.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    static Set<PosixFilePermission> modeOf(Path file) throws IOException {
        return hasModes(file) ? Files.getPosixFilePermissions(file) : PosixFilePermissions.fromString("rw-rw-rw-");
    }

    /** Opens a file so that an interrupt ends the reading, which {@link Files#newInputStream} does not. */
    static InputStream read(Path file) throws IOException {
        return Channels.newInputStream(Files.newByteChannel(file));
    }

    /** Copies a file of this machine. */
    static void copy(Path source, Path target) throws IOException {
        Set<PosixFilePermission> mode = modeOf(source);
        if (!isUpToDate(target, source, mode)) {
            long size = Files.size(source);
            try (Draft draft = new Draft(target, mode);
                    InputStream in = read(source)) {
                in.transferTo(draft.out);
                draft.publish(size);
            }
        }
    }

    /** On NFS, replacing a file breaks the jobs that have it open on other machines, so an equal one is left alone. */
    private static boolean isUpToDate(Path target, Path content, Set<PosixFilePermission> mode) throws IOException {
        if (!Files.isRegularFile(target) || !Files.isReadable(target)) {
            return false;
        } else if (Files.isSameFile(target, content)) {
            return true;
        } else if (Files.size(target) != Files.size(content)
                || (mode.contains(OWNER_EXECUTE) && !modeOf(target).contains(OWNER_EXECUTE))) {
            return false;
        }
        try (InputStream one = read(target);
                InputStream other = read(content)) {
            byte[] piece;
            do {
                piece = one.readNBytes(BUFFER);
                if (!Arrays.equals(piece, other.readNBytes(BUFFER))) {
                    return false;
                }
            } while (piece.length > 0);
            return true;
        }
    }

    /** Gives the copy its name, if it holds what its source did at the start; a log may have grown since. */
    void publish(long size) throws IOException {
        out.close();
        if (Files.size(file) < size) {
            throw new IOException("only " + Files.size(file) + " of the " + size + " bytes of " + target + " arrived");
        }
        if (!isUpToDate(target, file, mode)) {
            if (Files.exists(target) && hasModes(target)) {
                takeAccessOfTarget();
            }
            Files.move(file, target, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
        }
    }

    private void takeAccessOfTarget() throws IOException {
        PosixFileAttributes old = Files.readAttributes(target, PosixFileAttributes.class);
        Set<PosixFilePermission> kept = new HashSet<>(old.permissions());
        if (mode.contains(OWNER_EXECUTE) && !kept.contains(OWNER_EXECUTE)) {
            Map.of(OWNER_READ, OWNER_EXECUTE, GROUP_READ, GROUP_EXECUTE, OTHERS_READ, OTHERS_EXECUTE)
                    .forEach((read, execute) -> {
                        if (kept.contains(read)) {
                            kept.add(execute);
                        }
                    });
        }
        PosixFileAttributeView view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
        try {
            view.setGroup(old.group());
        } catch (IOException notAMember) {
            LoggerFactory.getLogger(Draft.class).debug("{} cannot keep its group", target, notAMember);
        }
        if (!kept.equals(modeOf(file))) { // A file system without modes, such as FAT, refuses any change.
            view.setPermissions(kept);
        }
    }

    private void delete() {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            Log.warn(Draft.class, "Cannot delete {}: {}", file, e.toString());
        }
    }

    private static void unlessExiting(Runnable changeOfHooks) {
        try {
            changeOfHooks.run();
        } catch (IllegalStateException exiting) {
            // A copy that a shutdown hook makes is waited for, and cleans up after itself.
        }
    }

    @Override
    public void close() throws IOException {
        try {
            out.close();
        } finally {
            delete();
            unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(onExit));
        }
    }
}
