package io.github.jqsub.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A file system on the heap. As on a disk, a file needs its directory. */
final class MemoryFiles implements ClusterFiles {
    private static final byte[] NOTHING = {};
    /** Stands in a directory for one within it. */
    private static final Content DIRECTORY = new Content();

    /** Bytes that are only ever added to or replaced, so that open streams need no copy. Links share one. */
    private static final class Content {
        byte[] bytes = NOTHING;
        int size;

        void set(byte[] content) {
            bytes = content;
            size = content.length;
        }

        void append(byte[] more) {
            if (more.length > bytes.length - size) {
                bytes = Arrays.copyOf(bytes, Math.max(size + more.length, size + size / 2));
            }
            System.arraycopy(more, 0, bytes, size, more.length);
            size += more.length;
        }

        String from(int offset) {
            return new String(bytes, offset, size - offset, UTF_8);
        }
    }

    /** The entries of each directory, by its path; the root's is empty. Linked, so that listing one that has shrunk is cheap. */
    private final Map<String, Map<String, Content>> directories = new HashMap<>(Map.of("", new LinkedHashMap<>()));

    /** When the entries of each directory last changed. */
    private final Map<String, Instant> changes = new HashMap<>();

    private final Supplier<Instant> clock;

    private volatile Consumer<String> onAppend = file -> {};

    MemoryFiles(Supplier<Instant> clock) {
        this.clock = clock;
    }

    /** Has the listener told of each file that is about to be appended to. */
    void onAppend(Consumer<String> listener) {
        onAppend = listener;
    }

    synchronized Instant changed(String directory) {
        return changes.getOrDefault(normal(directory), Instant.MIN);
    }

    static String normal(String path) {
        boolean odd = path.contains("/./") || path.contains("/..") || path.contains("//") || path.endsWith("/.");
        String normal = odd ? Path.of(path).normalize().toString() : path;
        return normal.endsWith("/") ? normal.substring(0, normal.length() - 1) : normal;
    }

    static String parent(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('/')));
    }

    private static String name(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private @Nullable Content entry(String path) {
        String normal = normal(path);
        return directories.getOrDefault(parent(normal), Map.of()).get(name(normal));
    }

    private Optional<Content> file(String path) {
        return Optional.ofNullable(entry(path)).filter(content -> content != DIRECTORY);
    }

    private Content writable(String path) {
        Content content = entry(path);
        if (content == DIRECTORY) {
            throw new SchedulerException("Cannot write " + path + ": it is a directory");
        }
        return content == null ? put(path, new Content()) : content;
    }

    private Content put(String path, Content content) {
        String normal = normal(path);
        Map<String, Content> entries = directories.get(parent(normal));
        if (entries == null) {
            throw new SchedulerException("Cannot write " + path + ": there is no such directory");
        }
        entries.put(name(normal), content);
        changes.put(parent(normal), clock.get());
        return content;
    }

    private void makeDirectory(String path) {
        if (!directories.containsKey(path)) {
            if (entry(path) != null) {
                throw new SchedulerException("Cannot make the directory " + path + ": it is a file");
            }
            makeDirectory(parent(path));
            put(path, DIRECTORY);
            directories.put(path, new LinkedHashMap<>(2));
        }
    }

    /** Makes the directories that a file needs, and returns it. */
    synchronized String withParents(String file) {
        makeDirectory(parent(normal(file)));
        return file;
    }

    @Override
    public synchronized void makeDirectories(List<String> paths, boolean isPrivate) {
        paths.forEach(path -> makeDirectory(normal(path)));
    }

    @Override
    public synchronized void write(String file, String text) {
        writable(file).set(text.isEmpty() ? NOTHING : text.getBytes(UTF_8));
    }

    @Override
    public synchronized void append(String file, String text) {
        onAppend.accept(file);
        writable(file).append(text.getBytes(UTF_8));
    }

    @Override
    public synchronized boolean create(String file, String text) {
        boolean missing = entry(file) == null;
        if (missing) {
            write(file, text);
        }
        return missing;
    }

    @Override
    public synchronized boolean link(String file, String name) {
        Content content = file(file).orElseThrow(() -> missing("link", file));
        boolean missing = entry(name) == null;
        if (missing) {
            put(name, content);
        }
        return missing;
    }

    private static SchedulerException missing(String verb, String file) {
        return new SchedulerException("Cannot " + verb + " " + file + ": there is no such file");
    }

    @Override
    public void sync(String file) {}

    @Override
    public synchronized List<String> list(String directory) {
        return List.copyOf(directories.getOrDefault(normal(directory), Map.of()).keySet());
    }

    @Override
    public synchronized List<Optional<String>> read(List<String> files) {
        return files.stream()
                .map(path -> file(path).map(content -> content.from(0)))
                .toList();
    }

    @Override
    public synchronized List<String> tails(List<String> files, int bytes) {
        return files.stream()
                .map(path -> file(path)
                        .map(content -> content.from(Math.max(0, content.size - bytes)))
                        .orElse(""))
                .toList();
    }

    @Override
    public synchronized List<Long> sizes(List<String> files) {
        return files.stream()
                .map(path -> file(path).map(content -> (long) content.size).orElse(-1L))
                .toList();
    }

    @Override
    public synchronized InputStream open(String file, long offset) {
        return file(file)
                .filter(content -> content.size > offset)
                .<InputStream>map(
                        content -> new ByteArrayInputStream(content.bytes, (int) offset, content.size - (int) offset))
                .orElseGet(InputStream::nullInputStream);
    }

    @Override
    public synchronized void delete(List<String> paths) {
        for (String each : paths) {
            String path = normal(each);
            Map<String, Content> siblings = directories.get(parent(path));
            changes.put(parent(path), clock.get());
            if (siblings != null && siblings.remove(name(path)) == DIRECTORY) {
                forget(path);
            }
        }
    }

    private void forget(String directory) {
        directories.getOrDefault(directory, Map.of()).forEach((name, content) -> {
            if (content == DIRECTORY) {
                forget(directory + "/" + name);
            }
        });
        directories.remove(directory);
        changes.remove(directory);
    }

    @Override
    public synchronized void upload(Path source, String target) {
        try {
            if (Files.isDirectory(source)) {
                makeDirectory(normal(target));
                try (Stream<Path> entries = Files.list(source)) {
                    entries.forEach(entry -> upload(entry, target + "/" + entry.getFileName()));
                }
            } else {
                byte[] bytes = Files.readAllBytes(source);
                writable(withParents(target)).set(bytes);
            }
        } catch (IOException e) {
            throw new SchedulerException("Cannot copy " + source + " to " + target + ": " + e, e);
        }
    }

    @Override
    public synchronized void download(String source, Path target) {
        try {
            if (directories.containsKey(normal(source))) {
                Files.createDirectories(target);
                list(source).forEach(name -> download(source + "/" + name, target.resolve(name)));
            } else {
                Content content = file(source).orElseThrow(() -> missing("copy", source));
                MoreFiles.createParentDirectories(target);
                Files.write(target, Arrays.copyOf(content.bytes, content.size));
            }
        } catch (IOException e) {
            throw new SchedulerException("Cannot copy " + source + " to " + target + ": " + e, e);
        }
    }
}
