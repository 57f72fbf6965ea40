package io.github.jqsub.engine.files;

import io.github.jqsub.engine.spool.Lineage;
import java.time.Instant;

/**
 * What a declared input holds.
 *
 * @param hash the hash of a file, or of a folder's names and files; or one of the two marks
 * @param changed when it, or anything in it, last changed
 */
public record Content(String hash, Instant changed) {
    /** Nothing is at its path. */
    public static final Content MISSING = new Content(Lineage.MISSING, Instant.EPOCH);

    /** A job of its graph writes it, so that its content says nothing about the job that reads it. */
    public static final Content WRITTEN = new Content(Lineage.WRITTEN, Instant.EPOCH);
}
