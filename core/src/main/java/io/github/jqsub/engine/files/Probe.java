package io.github.jqsub.engine.files;

import com.google.common.collect.Comparators;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks at users' files where the jobs run. Paths are absolute, and symbolic links are followed. */
interface Probe {
    /**
     * A regular file at one moment.
     *
     * @param file its path
     * @param size its bytes
     * @param changed when its content or attributes last changed, which unlike the time of modification cannot be set back
     * @param version a text that differs after any change, unless that came in the same tick of the clock
     */
    record Stamp(String file, long size, Instant changed, String version) {}

    /**
     * What was found.
     *
     * @param time that machine's time before the look
     * @param files for each path that exists, the regular files that it is or holds
     * @param rearranged for each path that is a link or a folder, when that or a folder in it last changed
     */
    record Listing(Instant time, Map<String, List<Stamp>> files, Map<String, Instant> rearranged) {
        Listing(Instant time) {
            this(time, new HashMap<>(), new HashMap<>(0));
        }

        void noteChange(String path, Instant changed) {
            rearranged.merge(path, changed, Comparators::max);
        }
    }

    /** Lists files and folders, but for what is in the folder {@code except}. */
    Listing list(Set<String> paths, String except);

    /** Returns those of the paths at which there is nothing. */
    Set<String> missing(Set<String> paths);

    /** Returns the SHA-256 of each file in hexadecimal, in order. */
    List<String> hashes(List<Stamp> files);
}
