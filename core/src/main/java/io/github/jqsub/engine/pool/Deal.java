package io.github.jqsub.engine.pool;

import com.google.common.base.Joiner;
import io.github.jqsub.api.Indices;
import io.github.jqsub.engine.spool.BatchHeader;
import java.util.Iterator;

/**
 * Tasks of one batch that were offered to the workers together. They ask for the same, are at the same attempt and wait for the
 * same parents. They are written in blocks, and whichever worker claims a block runs its tasks. The lock of the workers guards it.
 */
final class Deal {
    final String name;
    final String batch;
    final int blocks;
    final BatchHeader.Size size;
    final int attempt;
    final Indices tasks;

    /** Whether the workers have yet to hear that its tasks' parents have ended. */
    boolean isGated;

    /** Whether all its blocks have been claimed, or withdrawn. */
    boolean isExhausted;

    /** How many of its tasks have neither started nor left it. */
    int waiting;

    Deal(String name, String batch, int blocks, BatchHeader.Size size, int attempt, Indices tasks, boolean isGated) {
        this.name = name;
        this.batch = batch;
        this.blocks = blocks;
        this.size = size;
        this.attempt = attempt;
        this.tasks = tasks;
        this.isGated = isGated;
    }

    /** Returns its line in the pool's queue. */
    String line() {
        return Joiner.on(' ')
                .join(
                        "deal",
                        name,
                        batch,
                        blocks,
                        size.cpus(),
                        size.mib(),
                        size.gpus(),
                        size.seconds(),
                        attempt,
                        isGated ? "gated" : "ready",
                        tasks);
    }

    /** Reads the words of that line, after the first. */
    static Deal read(Iterator<String> words) {
        String name = words.next();
        String batch = words.next();
        int blocks = Integer.parseInt(words.next());
        BatchHeader.Size size = new BatchHeader.Size(
                Integer.parseInt(words.next()),
                Long.parseLong(words.next()),
                Integer.parseInt(words.next()),
                Long.parseLong(words.next()));
        int attempt = Integer.parseInt(words.next());
        boolean isGated = words.next().equals("gated");
        return new Deal(name, batch, blocks, size, attempt, Indices.parse(words.next()), isGated);
    }
}
