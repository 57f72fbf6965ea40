package io.github.jqsub.engine.staging;

import io.github.jqsub.engine.files.Content;
import io.github.jqsub.engine.files.DeclaredFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A file on the cluster and its counterpart on the driver's machine, which exists.
 *
 * @param path its path on the cluster
 * @param ours what the counterpart holds
 * @param theirs what it holds on the cluster, if it is there
 */
record Copy(String path, Content ours, Content theirs) {
    /** Compares files with their counterparts. Neither side reads a file that has not changed since it last did. */
    static List<Copy> of(Map<String, Path> counterparts, DeclaredFiles there) {
        List<String> paths = List.copyOf(counterparts.keySet());
        Iterator<Content> ours = contents(
                        there.onDriversMachine(),
                        counterparts.values().stream().map(Path::toString).toList())
                .iterator();
        Iterator<Content> theirs = contents(there, paths).iterator();
        return paths.stream()
                .map(path -> new Copy(path, ours.next(), theirs.next()))
                .toList();
    }

    private static List<Content> contents(DeclaredFiles machine, List<String> paths) {
        return machine.contents(paths.stream()
                .map(path -> new DeclaredFiles.Input(path, within -> false))
                .toList());
    }

    boolean differs() {
        return !ours.hash().equals(theirs.hash());
    }

    /** Returns whether the counterpart changed last, given by how much the cluster's clock is ahead. */
    boolean isNewerHere(Supplier<Duration> lead) {
        return ours.changed().plus(lead.get()).isAfter(theirs.changed());
    }
}
