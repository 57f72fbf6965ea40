package io.github.jqsub.transport;

import com.google.common.collect.Streams;
import com.google.common.io.ByteStreams;
import io.github.jqsub.api.SchedulerException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The files of the machine from which jobs are submitted, by absolute POSIX path. Calls that take lists cost one round
 * trip. A failure throws {@link SchedulerException}; absence is never reported for a file that could not be reached.
 *
 * <p>On NFS, a machine remembers for a minute or more that a name was missing, and what a directory held. So a file that
 * another machine has made may be missing here until its directory is {@linkplain #refresh refreshed}. The engine
 * does that by itself. The size and content of a file that is found are always those that its writer has flushed.
 */
public interface ClusterFiles {
    /** What a path leads to. */
    enum Kind {
        /** Nothing, or nothing that can be copied. */
        NONE,
        /** A regular file, or a link to one. */
        FILE,
        /** A directory. */
        FOLDER,
        /** A symbolic link to a directory. */
        LINKED_FOLDER
    }

    /** Makes directories with their parents. New private ones get mode 0700. */
    void makeDirectories(List<String> directories, boolean isPrivate);

    /** Writes a file, replacing any content. */
    void write(String file, String text);

    /** Writes several files, by their names. */
    default void write(Map<String, String> texts) {
        texts.forEach(this::write);
    }

    /** Adds text to a file, which is made if it is missing. */
    void append(String file, String text);

    /** Makes a file unless it exists, atomically even on NFS, and returns whether this call made it. */
    boolean create(String file, String text);

    /** Gives a file a second name unless that exists, atomically, and returns whether this call made it. */
    boolean link(String file, String name);

    /** Gives a file mode 0600. */
    default void makePrivate(String file) {}

    /** Returns once the file is on the disk. */
    void sync(String file);

    /**
     * Makes this machine forget what it has cached about the names in these directories, and in the folders directly
     * within them, so that what other machines have done there so far shows. A directory that is missing is fine.
     *
     * @return false if there was no cache, so that another look would show nothing new
     */
    default boolean refresh(List<String> directories) {
        return false;
    }

    /** Returns the names in a directory, in any order; none if it is missing. */
    List<String> list(String directory);

    /** Returns the paths of all that is directly within these directories, hidden names included, in any order. */
    default List<String> listAll(List<String> directories) {
        return directories.stream()
                .flatMap(directory -> list(directory).stream().map(name -> directory + "/" + name))
                .toList();
    }

    /** Returns what each path leads to. */
    default List<Kind> kinds(List<String> paths) {
        return Streams.zip(
                        paths.stream(),
                        sizes(paths).stream(),
                        (path, size) -> size >= 0 ? Kind.FILE : list(path).isEmpty() ? Kind.NONE : Kind.FOLDER)
                .toList();
    }

    /** Returns the whole text of each file, or empty where it is missing. */
    List<Optional<String>> read(List<String> files);

    /** Returns the whole text of a file, or empty if it is missing. */
    default Optional<String> read(String file) {
        return read(List.of(file)).get(0);
    }

    /** Returns at most the last {@code bytes} of each file; nothing for one that is no readable, regular file. */
    List<String> tails(List<String> files, int bytes);

    /** Returns the size of each file, or -1 where it is no regular file. */
    List<Long> sizes(List<String> files);

    /** Returns the absolute path that each symbolic link holds, and any other name as it is. */
    default List<String> linkTargets(List<String> names) {
        return names;
    }

    /** Opens a file at an offset. One that is missing, or no regular file, reads as empty. */
    InputStream open(String file, long offset);

    /** As {@link #open(String, long)}, for at most {@code length} bytes. */
    default InputStream open(String file, long offset, long length) {
        return ByteStreams.limit(open(file, offset), length);
    }

    /** Deletes files and whole directories, without following links. Missing ones are fine. NFS keeps a
     * file that this machine has open under a hidden name; that stays, with the directories above it. */
    void delete(List<String> paths);

    /**
     * Copies a local file or folder to {@code target}, making its parents. Each file is replaced at once by a whole copy,
     * or left alone if it is equal. A new file gets its source's mode less the umask, and a replaced one keeps its own.
     */
    void upload(Path source, String target);

    /** Copies a file or folder to the local {@code target}, by the rules of {@link #upload}. */
    void download(String source, Path target);

    /** As {@link #upload}, for several sources by their targets. */
    default void uploadAll(Map<String, Path> sources) {
        sources.forEach((target, source) -> upload(source, target));
    }

    /** As {@link #download}, for several targets by their sources. */
    default void downloadAll(Map<String, Path> targets) {
        targets.forEach(this::download);
    }
}
