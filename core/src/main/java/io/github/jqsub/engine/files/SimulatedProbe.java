package io.github.jqsub.engine.files;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import com.google.common.hash.Hashing;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Looks at the files of a simulated cluster. Where that has nothing, this machine's files stand in, since a test may name those. */
final class SimulatedProbe implements Probe {
    private static final String IN_MEMORY = "simulated ";

    private final ClusterFiles files;
    private final Probe local = new LocalProbe();

    SimulatedProbe(ClusterFiles files) {
        this.files = files;
    }

    @Override
    public Listing list(Set<String> paths, String except) {
        Listing listing = local.list(paths, except);
        for (String path : paths) {
            List<Stamp> found = Streams.stream(Traverser.<String>forTree(folder -> folder.equals(except)
                                    ? List.of()
                                    : Lists.transform(files.list(folder), name -> folder + "/" + name))
                            .breadthFirst(path))
                    .flatMap(file -> stamp(file).stream())
                    .toList();
            if (!found.isEmpty()) {
                listing.files().put(path, found);
            }
        }
        return listing;
    }

    /** A simulated file has no times, so its hash is its version. */
    private Optional<Stamp> stamp(String file) {
        long size = files.sizes(List.of(file)).get(0);
        try (InputStream in = files.open(file, 0)) {
            return size < 0
                    ? Optional.empty()
                    : Optional.of(new Stamp(
                            file,
                            size,
                            Instant.EPOCH,
                            IN_MEMORY + Hashing.sha256().hashBytes(in.readAllBytes())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A simulated job need write no files, so it lacks none. */
    @Override
    public Set<String> missing(Set<String> paths) {
        return Set.of();
    }

    @Override
    public List<String> hashes(List<Stamp> stamps) {
        return stamps.stream()
                .map(stamp -> stamp.version().startsWith(IN_MEMORY)
                        ? stamp.version().substring(IN_MEMORY.length())
                        : local.hashes(List.of(stamp)).get(0))
                .toList();
    }
}
