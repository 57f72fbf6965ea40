package io.github.jqsub.engine.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import io.github.jqsub.api.JobRejectedException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A jar or directory of a class or module path, to be copied.
 *
 * @param root the jar or directory
 * @param contents what the copy holds of a directory
 * @param isPartial whether that is only its classes, so that the directory itself must stay on the path for the rest
 * @param hash the hash of what the copy holds
 */
record PathEntry(Path root, List<Path> contents, boolean isPartial, String hash) {
    private static final int MOST_FILES = 50_000;
    private static final long MOST_BYTES = 256 << 20;

    /**
     * Reads an entry. A directory such as {@code .} may be where the user keeps data, or the spool. If the nodes can see
     * it, only its classes are copied then.
     *
     * @param spool the spool, if it is on this machine
     */
    static PathEntry read(Path root, Optional<Path> spool) {
        try (Stream<Path> walk = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> contents = new ArrayList<>();
            boolean isPartial =
                    spool.filter(path -> path.normalize().startsWith(root)).isPresent();
            try {
                walk.limit(spool.isPresent() ? MOST_FILES : Long.MAX_VALUE).forEach(contents::add);
            } catch (UncheckedIOException e) {
                if (spool.isEmpty()) {
                    throw e;
                }
                isPartial = true;
            }
            isPartial |= spool.isPresent()
                    && Files.isDirectory(root)
                    && (contents.size() == MOST_FILES
                            || contents.stream()
                                            .mapToLong(file -> file.toFile().length())
                                            .sum()
                                    > MOST_BYTES);
            if (isPartial) {
                contents.removeIf(file -> !file.toString().endsWith(".class"));
            }
            Collections.sort(contents);
            return new PathEntry(root, contents, isPartial, hash(root, contents));
        } catch (IOException | UncheckedIOException e) {
            throw new JobRejectedException("Cannot read " + root + " of the class path: " + e);
        }
    }

    private static String hash(Path root, List<Path> contents) throws IOException {
        com.google.common.hash.Hasher hasher = Hashing.sha256().newHasher();
        for (Path file : contents) {
            if (Files.isRegularFile(file)) {
                hasher.putString(root.relativize(file) + "\0", UTF_8)
                        .putBytes(MoreFiles.asByteSource(file)
                                .hash(Hashing.sha256())
                                .asBytes());
            }
        }
        return hasher.hash().toString().substring(0, 32);
    }

    /** An automatic module is named after its jar, so a copy keeps the name. */
    String jarName() {
        return root.toString().endsWith(".jar") ? root.getFileName().toString() : "classes.jar";
    }

    /** Hands over the entry as a jar, which may be gone afterwards. */
    void asJar(Consumer<Path> use) {
        if (!Files.isDirectory(root)) {
            use.accept(root);
            return;
        }
        try {
            Path jar = Files.createTempFile("jqsub", ".jar");
            try {
                pack(jar);
                use.accept(jar);
            } finally {
                Files.delete(jar);
            }
        } catch (IOException e) {
            throw new JobRejectedException("Cannot pack " + root + " of the class path: " + e);
        }
    }

    private void pack(Path jar) throws IOException {
        try (var out = new java.util.zip.ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
            out.setLevel(java.util.zip.Deflater.BEST_SPEED);
            for (Path file : Iterables.filter(contents, path -> !path.equals(root))) {
                boolean isFile = Files.isRegularFile(file);
                out.putNextEntry(
                        new java.util.zip.ZipEntry(Joiner.on('/').join(root.relativize(file)) + (isFile ? "" : "/")));
                if (isFile) {
                    Files.copy(file, out);
                }
            }
        }
    }
}
