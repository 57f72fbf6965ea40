package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Log;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.Consumer;

/** A file of lines that drivers and workers append to and read as it grows. A line is whole if it ends with a semicolon. */
final class SharedLines {
    private static final Splitter WORDS = Splitter.on(' ');

    final String file;
    private final ClusterFiles files;
    private final Set<String> unwritten = new LinkedHashSet<>();
    private long offset;

    SharedLines(ClusterFiles files, String file) {
        this.files = files;
        this.file = file;
    }

    /** Notes a line for the next {@link #flush}. */
    void add(String line) {
        unwritten.add(line);
    }

    /** Writes what has been noted. What cannot be written is kept for the next call. */
    void flush() {
        if (!unwritten.isEmpty()) {
            // The first line break closes a line that a full disk has torn.
            files.append(file, "\n" + String.join(";\n", unwritten) + ";\n");
            unwritten.clear();
        }
    }

    boolean isShorterThan(long size) {
        return offset < size;
    }

    /** Hands over the words of each new line. One that the reader cannot make sense of is left out. */
    void read(Consumer<List<String>> reader) {
        String text;
        try (InputStream in = files.open(file, offset)) {
            text = new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + file + ": " + e, e);
        }
        text = text.substring(0, text.lastIndexOf('\n') + 1);
        offset += text.length();
        text.lines().filter(line -> line.endsWith(";")).forEach(line -> {
            try {
                reader.accept(WORDS.splitToList(line.substring(0, line.length() - 1)));
            } catch (IllegalArgumentException | IndexOutOfBoundsException | NoSuchElementException e) {
                Log.warn(SharedLines.class, "A line of {} is damaged", file);
            }
        });
    }
}
