package io.github.jqsub.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.SchedulerException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Puts in the spool what JVMs need: a file with their paths, and for a cluster elsewhere the jars, each once by content. */
final class JavaFiles {
    private final Spool spool;
    private final boolean isRemote;
    private final Map<String, String> hashes = new HashMap<>();

    JavaFiles(Spool spool, boolean isRemote) {
        this.spool = spool;
        this.isRemote = isRemote;
    }

    /** Returns a function that stages each path when it first sees it. */
    Function<JavaPath, Jvm.Start> stager() {
        Map<JavaPath, Jvm.Start> staged = new HashMap<>();
        return path -> staged.computeIfAbsent(path, this::stage);
    }

    private synchronized Jvm.Start stage(JavaPath path) {
        spool.files.makeDirectories(List.of(spool.java()), true);
        JavaPath there = isRemote ? new JavaPath(copy(path.classPath()), copy(path.modulePath())) : path;
        String text = Jvm.Start.options(there).stream()
                .map(word -> '"'
                        + word.replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r") + "\"\n")
                .collect(joining());
        String file = spool.java() + "/" + Hashing.sha256().hashString(text, UTF_8) + ".args";
        if (spool.files.sizes(List.of(file)).get(0) < 0) {
            publish(file, draft -> spool.files.write(draft, text));
        }
        return new Jvm.Start(isRemote ? "" : Jvm.Start.here(path).java(), List.of("@" + file));
    }

    /** A file gets its name only when it is whole. */
    private void publish(String file, Consumer<String> write) {
        String draft = spool.java() + "/" + Spool.newToken();
        write.accept(draft);
        spool.files.link(draft, file);
        spool.files.delete(List.of(draft));
    }

    private List<String> copy(List<String> entries) {
        List<String> folders = entries.stream()
                .map(entry -> spool.java() + "/" + hashes.computeIfAbsent(entry, JavaFiles::hash))
                .toList();
        // An automatic module is named after its jar.
        List<String> copies = Streams.zip(
                        folders.stream(),
                        entries.stream(),
                        (folder, entry) -> folder + "/"
                                + (entry.endsWith(".jar") ? Path.of(entry).getFileName() : "classes.jar"))
                .toList();
        List<Long> sizes = spool.files.sizes(copies);
        spool.files.makeDirectories(folders, true);
        for (int i = 0; i < entries.size(); i++) {
            Path entry = Path.of(entries.get(i));
            if (sizes.get(i) < 0) {
                publish(copies.get(i), draft -> upload(entry, draft));
            }
        }
        return copies;
    }

    private static List<Path> tree(Path root) throws IOException {
        try (Stream<Path> walk = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
            return walk.sorted().toList();
        }
    }

    private static String hash(String entry) {
        Path root = Path.of(entry);
        com.google.common.hash.Hasher hasher = Hashing.sha256().newHasher();
        try {
            for (Path file : tree(root)) {
                if (Files.isRegularFile(file)) {
                    hasher.putString(root.relativize(file) + "\0", UTF_8)
                            .putBytes(MoreFiles.asByteSource(file)
                                    .hash(Hashing.sha256())
                                    .asBytes());
                }
            }
        } catch (IOException | UncheckedIOException e) {
            throw new SchedulerException("Cannot read " + entry + " of the class path: " + e, e);
        }
        return hasher.hash().toString().substring(0, 32);
    }

    private void upload(Path entry, String target) {
        if (!Files.isDirectory(entry)) {
            spool.files.upload(entry, target);
            return;
        }
        try {
            Path jar = Files.createTempFile("jqsub", ".jar");
            try {
                pack(entry, jar);
                spool.files.upload(jar, target);
            } finally {
                Files.delete(jar);
            }
        } catch (IOException e) {
            throw new SchedulerException("Cannot pack " + entry + " of the class path: " + e, e);
        }
    }

    private static void pack(Path directory, Path jar) throws IOException {
        try (var out = new java.util.zip.ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
            for (Path file : Iterables.skip(tree(directory), 1)) {
                boolean isFile = Files.isRegularFile(file);
                out.putNextEntry(new java.util.zip.ZipEntry(
                        Joiner.on('/').join(directory.relativize(file)) + (isFile ? "" : "/")));
                if (isFile) {
                    Files.copy(file, out);
                }
            }
        }
    }
}
