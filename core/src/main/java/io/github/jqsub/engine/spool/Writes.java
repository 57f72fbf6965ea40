package io.github.jqsub.engine.spool;

import io.github.jqsub.transport.ClusterFiles;
import java.util.LinkedHashMap;
import java.util.Map;

/** Gathers files so that they take few requests, but never holds much of their text. */
public final class Writes {
    /** About the most characters that a submission keeps in memory for one purpose. */
    public static final int PIECE = 4 << 20;

    private final ClusterFiles files;
    private final Map<String, String> texts = new LinkedHashMap<>();
    private long size;

    public Writes(ClusterFiles files) {
        this.files = files;
    }

    /** Writes a file, at the latest on {@link #flush}. Its directory must exist. */
    public void put(String file, String text) {
        texts.put(file, text);
        size += text.length();
        if (size >= PIECE) {
            flush();
        }
    }

    public void flush() {
        files.write(texts);
        texts.clear();
        size = 0;
    }
}
