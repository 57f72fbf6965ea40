package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file of lines that a worker appends to, or reads as others do. It stays open for the worker's life. */
final class GrowingFile {
    private final File file;

    /** Whether this machine holds back what it writes, and what others write, until the file is closed or opened. */
    private final boolean isCached;

    /** Whether the file system is a shared one that keeps writes on this node even then, where a loss of power would undo them. */
    private final boolean mustForce;

    private @Nullable FileOutputStream out;
    private @Nullable RandomAccessFile in;
    private long offset;

    GrowingFile(Path path) throws IOException {
        file = path.toFile();
        String type = Files.getFileStore(path.resolveSibling(".")).type();
        isCached = type.startsWith("nfs");
        mustForce = mustForce(type);
    }

    static boolean mustForce(String fileSystem) {
        return !fileSystem.matches("nfs.*|ext.*|xfs|btrfs|zfs|f2fs|tmpfs|overlay.*|apfs|hfs");
    }

    void append(String text) throws IOException {
        if (out == null) {
            out = new FileOutputStream(file, true);
        }
        out.write(text.getBytes(ISO_8859_1));
        if (isCached) {
            new FileOutputStream(file, true).close();
        } else if (mustForce) {
            out.getFD().sync();
        }
    }

    /** Returns the words of each whole line since the last call. */
    List<String[]> newLines() throws IOException {
        if (in == null) {
            in = new RandomAccessFile(file, "r");
        }
        if (isCached) {
            new FileInputStream(file).close();
        }
        long length = in.length();
        if (length <= offset) {
            return List.of();
        }
        byte[] bytes = new byte[Math.toIntExact(length - offset)];
        in.seek(offset);
        in.readFully(bytes);
        String text = new String(bytes, ISO_8859_1);
        String whole = text.substring(0, text.lastIndexOf('\n') + 1);
        offset += whole.length();
        return whole.lines()
                .filter(line -> line.endsWith(";"))
                .map(line -> line.substring(0, line.length() - 1).split(" ", -1))
                .toList();
    }
}
