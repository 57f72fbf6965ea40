package io.github.jqsub.qcdoc.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads files of which no more than a bounded part may be held in memory. */
public final class TextFiles {
    private static final int MAX_BYTES = 16 << 20;
    private static final int EXCERPT_BYTES = 64 << 10;

    private TextFiles() {}

    public static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return read(in);
        }
    }

    public static String read(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new IOException("it is larger than 16 MiB");
        }
        return new String(bytes, UTF_8);
    }

    /** Returns the bytes from one position up to another, or up to the end if that comes first. */
    public static byte[] range(Path file, long from, long to) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return Channels.newInputStream(channel.position(from)).readNBytes(Math.toIntExact(to - from));
        }
    }

    /** Returns as much of the file's end as suits a message. */
    public static String excerpt(Path file) {
        try {
            long size = Files.size(file);
            long from = Math.max(0, size - EXCERPT_BYTES);
            return (from > 0 ? "[The start is in " + file + "]\n" : "") + new String(range(file, from, size), UTF_8);
        } catch (IOException e) {
            return cannotRead(file, e);
        }
    }

    public static String cannotRead(Object source, IOException e) {
        String why = e instanceof NoSuchFileException
                ? "there is no such file"
                : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
        return "cannot read " + source + ": " + why;
    }
}
