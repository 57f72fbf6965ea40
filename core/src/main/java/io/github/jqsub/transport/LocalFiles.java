package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.github.jqsub.api.SchedulerException;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The files of this machine. */
final class LocalFiles implements ClusterFiles {
    private final NfsCache cache = new NfsCache();

    private interface Io<T> {
        T call(Path path) throws IOException;
    }

    private static <T> T io(String verb, String path, Io<T> action) {
        try {
            return action.call(Path.of(path));
        } catch (AccessDeniedException e) {
            throw new SchedulerException(
                    "Cannot " + verb + " " + path + ": permission is denied for " + e.getFile(), e);
        } catch (IOException | UncheckedIOException | java.nio.file.InvalidPathException e) {
            throw new SchedulerException("Cannot " + verb + " " + path + ": " + e, e);
        }
    }

    @Override
    public void makeDirectories(List<String> directories, boolean isPrivate) {
        var mode = PosixFilePermissions.asFileAttribute(
                PosixFilePermissions.fromString(isPrivate ? "rwx------" : "rwxrwxrwx"));
        for (String directory : directories) {
            io(
                    "make the directory",
                    directory,
                    path -> Files.isDirectory(path) ? path : Files.createDirectories(path, mode));
        }
    }

    @Override
    public void write(String file, String text) {
        io("write", file, path -> Files.write(path, text.getBytes(UTF_8)));
    }

    @Override
    public void append(String file, String text) {
        io(
                "append to",
                file,
                path -> Files.write(path, text.getBytes(UTF_8), StandardOpenOption.CREATE, StandardOpenOption.APPEND));
    }

    @Override
    public boolean create(String file, String text) {
        return unlessPresent(file, path -> Files.write(path, text.getBytes(UTF_8), StandardOpenOption.CREATE_NEW));
    }

    @Override
    public boolean link(String file, String name) {
        return unlessPresent(name, path -> Files.createLink(path, Path.of(file)));
    }

    private static boolean unlessPresent(String file, Io<Path> create) {
        return io("create", file, path -> {
            try {
                create.call(path);
                return true;
            } catch (FileAlreadyExistsException e) {
                return false;
            }
        });
    }

    @Override
    public void makePrivate(String file) {
        io("protect", file, path -> Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------")));
    }

    @Override
    public void sync(String file) {
        io("sync", file, path -> {
            // A channel would be closed by an interrupt.
            try (FileOutputStream out = new FileOutputStream(path.toFile(), true)) {
                out.getFD().sync();
                return path;
            }
        });
    }

    @Override
    public boolean refresh(List<String> directories) {
        boolean wasCached = false;
        for (String directory : directories) {
            wasCached |= io("read", directory, cache::refresh);
        }
        return wasCached;
    }

    @Override
    public List<String> list(String directory) {
        return io("list", directory, path -> {
            try (Stream<Path> entries = Files.list(path)) {
                return entries.map(entry -> entry.getFileName().toString()).toList();
            } catch (NoSuchFileException e) {
                return List.of();
            }
        });
    }

    @Override
    public List<Optional<String>> read(List<String> files) {
        return files.stream().map(file -> io("read", file, LocalFiles::text)).toList();
    }

    private static Optional<String> text(Path path) throws IOException {
        try {
            return Optional.of(new String(Files.readAllBytes(path), UTF_8));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    @Override
    public List<String> tails(List<String> files, int bytes) {
        return files.stream()
                .map(file -> io("read", file, path -> {
                    try (InputStream in = Files.isReadable(path)
                            ? open(file, Math.max(0, size(file) - bytes))
                            : InputStream.nullInputStream()) {
                        return new String(in.readNBytes(bytes), UTF_8);
                    }
                }))
                .toList();
    }

    @Override
    public List<Long> sizes(List<String> files) {
        return files.stream().map(LocalFiles::size).toList();
    }

    @Override
    public List<String> linkTargets(List<String> names) {
        return names.stream()
                .map(name -> io(
                        "read",
                        name,
                        path -> Files.isSymbolicLink(path)
                                        && Files.readSymbolicLink(path).isAbsolute()
                                ? Files.readSymbolicLink(path).toString()
                                : name))
                .toList();
    }

    /** On NFS, the size that this machine knows may be a minute old until the file is opened. */
    private static long size(String name) {
        File file = new File(name);
        if (!file.isFile()) {
            return -1;
        }
        try (RandomAccessFile opened = new RandomAccessFile(file, "r")) {
            return opened.length();
        } catch (IOException goneOrUnreadable) {
            return file.isFile() ? file.length() : -1;
        }
    }

    @Override
    public InputStream open(String file, long offset) {
        return io("read", file, path -> {
            try {
                InputStream in = Files.isRegularFile(path) ? Files.newInputStream(path) : InputStream.nullInputStream();
                var unused = in.skip(offset);
                return in;
            } catch (NoSuchFileException deletedElsewhere) {
                return InputStream.nullInputStream();
            }
        });
    }

    @Override
    public void delete(List<String> paths) {
        for (String each : paths) {
            io("delete", each, path -> delete(path, 10));
        }
    }

    /** Another program may be deleting the same tree, or marking it. */
    private static boolean delete(Path path, int tries) throws IOException {
        try {
            if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
                MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
            }
            return Files.deleteIfExists(path);
        } catch (IOException e) {
            if (tries > 1) {
                return delete(path, tries - 1);
            } else if (!holdsOnlyOpenFiles(path)) {
                throw e;
            }
            return false;
        }
    }

    private static boolean holdsOnlyOpenFiles(Path directory) throws IOException {
        try (Stream<Path> left = Files.find(directory, Integer.MAX_VALUE, (path, kind) -> !kind.isDirectory())) {
            return left.allMatch(file -> file.getFileName().toString().startsWith(".nfs"));
        }
    }

    @Override
    public void upload(Path source, String target) {
        RawText.checkWhole(target);
        Transfers.run(source, target, () -> copy(source, Path.of(target)));
    }

    @Override
    public void download(String source, Path target) {
        RawText.checkWhole(source);
        Transfers.run(source, target, () -> copy(Path.of(source), target));
    }

    private static void copy(Path source, Path target) throws IOException {
        if (Files.exists(source) && Files.exists(target) && Files.isSameFile(source, target)) {
            return;
        }
        for (Path entry : Transfers.entries(source)) {
            Path copy = target.resolve(source.relativize(entry));
            if (!Files.isDirectory(entry)) {
                Draft.copy(entry, copy);
            } else if (!Files.isDirectory(copy)) {
                Files.createDirectories(copy);
            }
        }
    }

    @Override
    public List<Kind> kinds(List<String> paths) {
        return paths.stream()
                .map(each -> io(
                        "read",
                        each,
                        path -> Files.isRegularFile(path)
                                ? Kind.FILE
                                : !Files.isDirectory(path)
                                        ? Kind.NONE
                                        : Files.isSymbolicLink(path) ? Kind.LINKED_FOLDER : Kind.FOLDER))
                .toList();
    }
}
