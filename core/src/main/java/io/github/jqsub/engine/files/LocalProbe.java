package io.github.jqsub.engine.files;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import io.github.jqsub.api.JobRejectedException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Looks at this machine's files. */
final class LocalProbe implements Probe {
    private static final boolean IS_UNIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix");

    @Override
    public Listing list(Set<String> paths, String except) {
        Listing listing = new Listing(Instant.now());
        for (String path : paths) {
            Path root = Path.of(path);
            try {
                if (Files.isSymbolicLink(root)) {
                    listing.noteChange(path, changed(root, LinkOption.NOFOLLOW_LINKS));
                }
                if (Files.isRegularFile(root)) {
                    listing.files().put(path, List.of(stamp(root)));
                } else if (Files.exists(root)) {
                    listing.files().put(path, within(root, Path.of(except), time -> listing.noteChange(path, time)));
                }
            } catch (IOException e) {
                throw unreadable(path, e);
            }
        }
        return listing;
    }

    private static List<Stamp> within(Path folder, Path except, Consumer<Instant> folderTimes) throws IOException {
        List<Stamp> files = new ArrayList<>();
        Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path each, BasicFileAttributes attributes) throws IOException {
                if (!each.equals(except)) {
                    folderTimes.accept(changed(each));
                }
                return each.equals(except) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path each, BasicFileAttributes attributes) throws IOException {
                if (attributes.isRegularFile()) {
                    files.add(stamp(each));
                }
                return FileVisitResult.CONTINUE;
            }
        });
        return files;
    }

    private static Instant changed(Path path, LinkOption... options) throws IOException {
        return ((FileTime) Files.getAttribute(path, IS_UNIX ? "unix:ctime" : "lastModifiedTime", options)).toInstant();
    }

    private static Stamp stamp(Path file) throws IOException {
        // On NFS, only opening a file shows what another machine has just done to it.
        FileChannel.open(file).close();
        Map<String, Object> facts =
                Files.readAttributes(file, IS_UNIX ? "unix:size,lastModifiedTime,ctime,ino" : "size,lastModifiedTime");
        Instant modified = ((FileTime) requireNonNull(facts.get("lastModifiedTime"))).toInstant();
        Instant changed = facts.get("ctime") instanceof FileTime time ? time.toInstant() : modified;
        long size = (Long) requireNonNull(facts.get("size"));
        return new Stamp(
                file.toString(),
                size,
                changed,
                size + " " + modified.toEpochMilli() + " " + changed.getEpochSecond() + "+" + changed.getNano() + " "
                        + facts.get("ino"));
    }

    @Override
    public Set<String> missing(Set<String> paths) {
        return paths.stream().filter(path -> !Files.exists(Path.of(path))).collect(toImmutableSet());
    }

    @Override
    public List<String> hashes(List<Stamp> files) {
        return files.stream()
                .map(Stamp::file)
                .map(file -> {
                    try {
                        return MoreFiles.asByteSource(Path.of(file))
                                .hash(Hashing.sha256())
                                .toString();
                    } catch (IOException e) {
                        throw unreadable(file, e);
                    }
                })
                .toList();
    }

    private static JobRejectedException unreadable(String path, IOException cause) {
        return new JobRejectedException("The declared input " + path + " cannot be read: " + cause);
    }
}
