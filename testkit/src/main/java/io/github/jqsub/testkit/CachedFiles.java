package io.github.jqsub.testkit;

import com.google.common.collect.Lists;
import io.github.jqsub.transport.ClusterFiles;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Files as an NFS client shows them. A name that was found missing stays so for a minute, and a listing that was taken
 * in the instant of a change hides further changes of that instant, until the directory is refreshed or written to.
 */
final class CachedFiles implements ClusterFiles {
    private static final Duration MEMORY = Duration.ofMinutes(1);

    private final MemoryFiles files;
    private final Supplier<Instant> clock;

    /** Until when each file is held to be missing, by directory. */
    private final Map<String, Map<String, Instant>> missing = new HashMap<>();

    /** The latest listing of each directory, with the time of the last change that it shows. */
    private final Map<String, Listing> listings = new HashMap<>();

    private record Listing(List<String> names, Instant changed) {}

    CachedFiles(MemoryFiles files, Supplier<Instant> clock) {
        this.files = files;
        this.clock = clock;
    }

    private static String directory(String path) {
        return MemoryFiles.parent(MemoryFiles.normal(path));
    }

    private synchronized boolean isSeen(String file) {
        Instant now = clock.get();
        String directory = directory(file);
        if (missing.getOrDefault(directory, Map.of()).getOrDefault(file, now).isAfter(now)) {
            return false;
        }
        boolean exists = files.sizes(List.of(file)).get(0) >= 0;
        if (!exists) {
            missing.computeIfAbsent(directory, key -> new HashMap<>()).put(file, now.plus(MEMORY));
        }
        return exists;
    }

    private <T> List<T> each(List<String> names, Function<List<String>, List<T>> question, T absent) {
        return names.stream()
                .map(name -> isSeen(name) ? question.apply(List.of(name)).get(0) : absent)
                .toList();
    }

    /** A client knows of what it does itself. */
    private synchronized String own(String path) {
        String directory = directory(path);
        Optional.ofNullable(missing.get(directory)).ifPresent(names -> names.remove(path));
        listings.remove(directory);
        return path;
    }

    @Override
    public synchronized boolean refresh(List<String> directories) {
        for (String directory : Lists.transform(directories, MemoryFiles::normal)) {
            missing.remove(directory);
            listings.remove(directory);
        }
        return true;
    }

    @Override
    public synchronized List<String> list(String directory) {
        Instant changed = files.changed(directory);
        return listings.compute(
                        MemoryFiles.normal(directory),
                        (key, last) -> last != null && last.changed.equals(changed)
                                ? last
                                : new Listing(files.list(directory), changed))
                .names;
    }

    @Override
    public List<Optional<String>> read(List<String> names) {
        return each(names, files::read, Optional.empty());
    }

    @Override
    public List<String> tails(List<String> names, int bytes) {
        return each(names, name -> files.tails(name, bytes), "");
    }

    @Override
    public List<Long> sizes(List<String> names) {
        return each(names, files::sizes, -1L);
    }

    @Override
    public InputStream open(String file, long offset) {
        return isSeen(file) ? files.open(file, offset) : InputStream.nullInputStream();
    }

    @Override
    public void makeDirectories(List<String> directories, boolean isPrivate) {
        directories.forEach(this::own);
        files.makeDirectories(directories, isPrivate);
    }

    @Override
    public void write(String file, String text) {
        files.write(own(file), text);
    }

    @Override
    public void append(String file, String text) {
        files.append(own(file), text);
    }

    @Override
    public boolean create(String file, String text) {
        return files.create(own(file), text);
    }

    @Override
    public boolean link(String file, String name) {
        return files.link(file, own(name));
    }

    @Override
    public void sync(String file) {
        files.sync(file);
    }

    @Override
    public void delete(List<String> paths) {
        paths.forEach(this::own);
        files.delete(paths);
    }

    @Override
    public void upload(Path source, String target) {
        files.upload(source, own(target));
    }

    @Override
    public void download(String source, Path target) {
        files.download(source, target);
    }
}
