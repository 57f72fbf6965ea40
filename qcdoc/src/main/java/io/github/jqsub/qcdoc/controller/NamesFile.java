package io.github.jqsub.qcdoc.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.github.jqsub.qcdoc.support.TextFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;

/** The file to which a program appends the names of watch files, as seen from one start of that program. */
final class NamesFile {
    /** Room for the longest path, many times over. */
    private static final int TAIL_BYTES = 64 << 10;

    private final Path file;
    private final Function<Path, FileStamp> stamps;
    private final FileStamp atStart;
    private final byte[] oldTail;
    private FileStamp stamp;

    NamesFile(Path file, Function<Path, FileStamp> stamps) {
        this.file = file;
        this.stamps = stamps;
        atStart = stamps.apply(file);
        stamp = atStart;
        oldTail = tail(0, atStart.size());
    }

    /** Looks at the file, and returns its stamp if it has changed since the last look. */
    Optional<FileStamp> changed() {
        FileStamp before = stamp;
        stamp = stamps.apply(file);
        return stamp.equals(before) ? Optional.empty() : Optional.of(stamp);
    }

    /** Returns the last name that was there at the start. */
    Optional<String> oldName() {
        return lastLine(oldTail);
    }

    /** Returns whether the file was touched, or written again with what it held at the start. */
    boolean repeatsItself() {
        return stamp.size() == atStart.size() && keepsOldText();
    }

    /** Returns the last name that was written since the start. */
    Optional<String> newName() {
        return lastLine(tail(keepsOldText() ? atStart.size() : 0, stamp.size()));
    }

    private boolean keepsOldText() {
        return stamp.size() >= atStart.size() && Arrays.equals(oldTail, tail(0, atStart.size()));
    }

    private byte[] tail(long from, long to) {
        try {
            return to == from ? new byte[0] : TextFiles.range(file, Math.max(from, to - TAIL_BYTES), to);
        } catch (IOException e) {
            return new byte[0];
        }
    }

    private static Optional<String> lastLine(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(CharMatcher.whitespace().or(CharMatcher.anyOf("\uFEFF\0"))::trimFrom)
                .filter(line -> !line.isEmpty())
                .reduce((earlier, later) -> later);
    }
}
