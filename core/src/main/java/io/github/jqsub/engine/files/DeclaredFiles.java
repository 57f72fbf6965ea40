package io.github.jqsub.engine.files;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.Probe.Stamp;
import io.github.jqsub.engine.spool.KnownHashes;
import io.github.jqsub.engine.spool.Spool;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds out what declared inputs hold, and whether declared outputs exist.  */
public final class DeclaredFiles {
    /** A second change this soon after the first may leave a file's times as they were. */
    private static final Duration TICK = Duration.ofMillis(20);

    /** The same, where a file system keeps only whole seconds. */
    private static final Duration COARSE_TICK = Duration.ofSeconds(2);

    private final Spool spool;
    private final Probe probe;
    private final KnownHashes known;
    private final boolean isSimulated;

    /** Keeps the known hashes of two machines apart. */
    private final String prefix;

    private final NavigableMap<String, Content> assumed = new TreeMap<>();

    /** An input of one job, and the test for the files within it that do not count. */
    public record Input(String path, Predicate<String> isLeftOut) {}

    public DeclaredFiles(Settings settings, Spool spool) {
        this.spool = spool;
        isSimulated = settings.isSimulated();
        probe = isSimulated
                ? new SimulatedProbe(spool.files)
                : settings.transport().isRemote() ? new RemoteProbe(settings.transport()) : new LocalProbe();
        known = new KnownHashes(spool);
        prefix = "";
    }

    private DeclaredFiles(DeclaredFiles cluster, Probe probe, String prefix) {
        spool = cluster.spool;
        known = cluster.known;
        isSimulated = cluster.isSimulated;
        this.probe = probe;
        this.prefix = prefix;
    }

    /** Returns the same for the files of the driver's own machine. */
    public DeclaredFiles onDriversMachine() {
        return new DeclaredFiles(this, new LocalProbe(), "driver:");
    }

    /** Returns a copy in which files count with the contents that they are about to get. */
    public DeclaredFiles assuming(Map<String, Content> files) {
        DeclaredFiles copy = new DeclaredFiles(this, probe, prefix);
        copy.assumed.putAll(files);
        return copy;
    }

    /** Returns whether a file was once read here. */
    public boolean hasRead(String file) {
        return known.has(prefix + file);
    }

    /** Returns, for those of the paths that exist, the regular files that they are or hold. The spool is left out. */
    public Map<String, List<String>> filesIn(Set<String> paths) {
        return paths.isEmpty()
                ? Map.of()
                : Maps.transformValues(
                        probe.list(paths, spool.root).files(), stamps -> Lists.transform(stamps, Stamp::file));
    }

    /** Returns by how much the clock of the files' machine is ahead of this one's. */
    public Duration clockLead() {
        Instant before = Instant.now();
        Instant theirs = probe.list(Set.of(), spool.root).time();
        return Duration.between(
                before.plus(Duration.between(before, Instant.now()).dividedBy(2)), theirs);
    }

    private void addAssumed(Probe.Listing listing, String path) {
        Map<String, Content> within = assumed.containsKey(path)
                ? assumed.subMap(path, true, path, true)
                : assumed.subMap(path + '/', path + (char) ('/' + 1));
        if (!within.isEmpty()) {
            listing.files()
                    .put(
                            path,
                            Stream.concat(
                                            listing.files().getOrDefault(path, List.of()).stream()
                                                    .filter(stamp -> !within.containsKey(stamp.file())),
                                            within.entrySet().stream()
                                                    .map(file -> new Stamp(
                                                            file.getKey(),
                                                            0,
                                                            file.getValue().changed(),
                                                            "")))
                                    .toList());
        }
    }

    /** Returns the content of each input, in order. */
    public List<Content> contents(List<Input> inputs) {
        if (inputs.isEmpty()) {
            return List.of();
        }
        Set<String> paths = inputs.stream().map(Input::path).collect(toImmutableSet());
        Probe.Listing first = probe.list(paths, spool.root);
        Probe.Listing listing =
                refresh(Sets.difference(paths, first.files().keySet())) ? probe.list(paths, spool.root) : first;
        if (!assumed.isEmpty()) {
            paths.forEach(path -> addAssumed(listing, path));
        }
        List<List<Stamp>> files = inputs.stream()
                .map(input -> listing.files().getOrDefault(input.path, List.of()).stream()
                        .filter(stamp -> stamp.file().equals(input.path) || !input.isLeftOut.test(stamp.file()))
                        .toList())
                .toList();
        Map<String, String> hashes = hashes(Iterables.concat(files), listing.time());
        return Streams.zip(
                        inputs.stream(),
                        files.stream(),
                        (input, its) -> listing.files().containsKey(input.path)
                                ? content(
                                        input.path,
                                        its,
                                        hashes,
                                        // Files that do not count change their folders' times too.
                                        its.size()
                                                        < listing.files()
                                                                .getOrDefault(input.path, its)
                                                                .size()
                                                ? Instant.EPOCH
                                                : listing.rearranged().getOrDefault(input.path, Instant.EPOCH))
                                : Content.MISSING)
                .toList();
    }

    private Map<String, String> hashes(Iterable<Stamp> files, Instant listed) {
        Map<String, String> hashes = new HashMap<>();
        Map<String, Stamp> unknown = new LinkedHashMap<>();
        files.forEach(stamp -> Optional.ofNullable(assumed.get(stamp.file()))
                .map(Content::hash)
                .or(() -> known.of(prefix + stamp.file(), stamp.version()))
                .ifPresentOrElse(hash -> hashes.put(stamp.file(), hash), () -> unknown.put(stamp.file(), stamp)));
        if (!unknown.isEmpty()) {
            Iterator<String> read = probe.hashes(List.copyOf(unknown.values())).iterator();
            List<KnownHashes.Entry> lasting = new ArrayList<>();
            for (Stamp stamp : unknown.values()) {
                String hash = read.next();
                hashes.put(stamp.file(), hash);
                boolean isSettled = stamp.changed()
                        .plus(stamp.changed().toEpochMilli() % 1000 == 0 ? COARSE_TICK : TICK)
                        .isBefore(listed);
                lasting.add(new KnownHashes.Entry(prefix + stamp.file(), isSettled ? stamp.version() : "", hash));
            }
            known.add(lasting);
        }
        return hashes;
    }

    private static Content content(String path, List<Stamp> files, Map<String, String> hashes, Instant rearranged) {
        Instant changed = files.stream().map(Stamp::changed).reduce(rearranged, Comparators::max);
        if (files.size() == 1 && files.get(0).file().equals(path)) {
            return new Content(requireNonNull(hashes.get(path)), changed);
        }
        Hasher folder = Hashing.sha256().newHasher();
        files.stream()
                .map(Stamp::file)
                .sorted()
                .forEach(file -> folder.putString(file.substring(path.length()) + '\0' + hashes.get(file), UTF_8));
        return new Content(folder.hash().toString(), changed);
    }

    /** Returns those of the outputs that do not exist.  */
    public Set<String> missing(Set<String> outputs) {
        Set<String> missing = outputs.isEmpty() ? Set.of() : probe.missing(outputs);
        return refresh(missing) ? probe.missing(missing) : missing;
    }

    /** Returns whether another look may find these paths, since a cache may have hidden them. */
    private boolean refresh(Set<String> missing) {
        return !missing.isEmpty()
                && !isSimulated
                && spool.files.refresh(missing.stream()
                        .map(path -> path.substring(0, path.lastIndexOf('/') + 1))
                        .distinct()
                        .toList());
    }
}
