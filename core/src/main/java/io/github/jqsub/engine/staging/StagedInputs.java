package io.github.jqsub.engine.staging;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.Content;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.files.Shipping;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.ClusterFiles.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Sends the declared inputs of a call's jobs to the cluster, after the jobs have been compared and before they are stored. */
public final class StagedInputs {
    private final Settings settings;
    private final ClusterFiles files;
    private final BatchStore store;
    private final DeclaredFiles there;
    private final DeclaredFiles here;

    /** Empty in a dry run, which sends nothing, and only has the inputs count as sent. */
    private final Optional<InputsInUse> inUse;

    public StagedInputs(
            Settings settings, ClusterFiles files, BatchStore store, DeclaredFiles there, Optional<InputsInUse> inUse) {
        this.settings = settings;
        this.files = files;
        this.store = store;
        this.there = there;
        this.inUse = inUse;
        here = there.onDriversMachine();
    }

    /** Finds what must go for an order whose parents have been found, and refuses the specs whose inputs cannot. */
    public Shipping prepare(Order order) {
        if (settings.staging().isPresent()
                && order.specs().stream()
                        .anyMatch(spec ->
                                !spec.inputs().isEmpty() || !spec.outputs().isEmpty())) {
            Shipment shipment =
                    new Shipment(order, new Mirror(settings.staging().get(), settings.directory()));
            shipment.prepare();
            return shipment;
        }
        return Shipping.NONE;
    }

    /** The files of one call, by their paths on the cluster. */
    private final class Shipment implements Shipping {
        private final Order order;
        private final Mirror mirror;
        private final DeclaredPath.Base base = DeclaredPath.Base.of(settings);
        private final Producers producers;
        private final Map<String, List<String>> filesOfInputs = new HashMap<>();
        private final Map<String, Path> sources = new HashMap<>();
        private final Set<String> folders = new HashSet<>();
        private final SetMultimap<Integer, String> wanted = LinkedHashMultimap.create();
        private final Map<String, Content> due = new HashMap<>();
        private final Set<String> written = new HashSet<>();
        private final Set<String> programs = new HashSet<>();
        private final Set<String> replaced = new HashSet<>();

        Shipment(Order order, Mirror mirror) {
            this.order = order;
            this.mirror = mirror;
            producers = new Producers(order, store, base);
        }

        void prepare() {
            order.forEach(this::collect);
            refuseLeftovers();
            compare();
            Map<String, String> obstacles =
                    inUse.map(jobs -> jobs.among(replaced, order)).orElse(Map.of());
            order.forEach(position -> {
                wanted.get(position).stream()
                        .filter(obstacles::containsKey)
                        .findFirst()
                        .ifPresent(file -> {
                            throw new JobRejectedException("The input " + sources.get(file)
                                    + " has changed, but its copy on the cluster is an input of " + obstacles.get(file)
                                    + ". Cancel that job, wait for its end, or give the new file another name.");
                        });
            });
            if (inUse.isPresent()) {
                files.makeDirectories(absent(folders), false);
            }
        }

        @Override
        public Map<String, Content> due() {
            return due;
        }

        @Override
        public void send() {
            Map<String, Path> sent = new LinkedHashMap<>();
            order.forEach(position -> Sets.intersection(wanted.get(position), Sets.union(due.keySet(), programs))
                    .forEach(file -> sent.put(file, requireNonNull(sources.get(file)))));
            files.uploadAll(sent);
        }

        /** A file that went up with a folder, and has since left it here, would still be read there. It may be the last copy, so it is not deleted. */
        private void refuseLeftovers() {
            Map<String, List<String>> theirs = there.filesIn(Sets.intersection(filesOfInputs.keySet(), folders));
            order.forEach(position -> {
                JobSpec spec = order.specs().get(position);
                for (DeclaredPath input :
                        theirs.isEmpty() ? List.<DeclaredPath>of() : DeclaredPath.ofAll(spec.inputs(), spec, base)) {
                    theirs.getOrDefault(input.path(), List.of()).stream()
                            .filter(file -> !sources.containsKey(file)
                                    && !producers.anyWrites(file, input.path())
                                    && here.hasRead(
                                            mirror.of(file).orElseThrow().toString()))
                            .findFirst()
                            .ifPresent(file -> {
                                throw new JobRejectedException("The input " + input.name() + " no longer has "
                                        + mirror.of(file).orElseThrow()
                                        + ", but the job would still find its copy on the cluster. Delete " + file
                                        + " there, or restore it here.");
                            });
                }
            });
        }

        private void collect(int position) {
            JobSpec spec = order.specs().get(position);
            DeclaredPath.ofAll(Mirror.relative(spec.outputs()), spec, base).forEach(this::counterpart);
            for (DeclaredPath input : DeclaredPath.ofAll(Mirror.relative(spec.inputs()), spec, base)) {
                Path local = counterpart(input);
                if (!producers.anAncestorWrites(input.path(), input.path(), position)) {
                    filesOfInputs.computeIfAbsent(input.path(), path -> walk(local, path)).stream()
                            .filter(file -> !producers.anAncestorWrites(file, input.path(), position))
                            .forEach(file -> {
                                wanted.put(position, file);
                                if (producers.anyWrites(file, input.path())) {
                                    written.add(file);
                                }
                            });
                }
            }
        }

        private Path counterpart(DeclaredPath file) {
            return mirror.of(file.path())
                    .orElseThrow(() -> new JobRejectedException("The declared file " + file.name()
                            + " cannot travel, since " + file.path() + " is outside the connection's directory "
                            + mirror.directory() + ". To leave it on the cluster, declare it by its absolute path."));
        }

        /** Returns the files that a local input is or holds. A spool that lies in it stays behind. */
        private List<String> walk(Path input, String path) {
            if (!Files.exists(input)) {
                return List.of();
            }
            List<String> found = new ArrayList<>();
            try (Stream<Path> entries = Files.walk(input, FileVisitOption.FOLLOW_LINKS)) {
                for (Path entry : entries.toList()) {
                    Path name = input.relativize(entry);
                    String copy = Spool.resolve(path, name);
                    if (Iterables.contains(name, Path.of(".jqsub"))) {
                        continue;
                    }
                    if (Files.isDirectory(entry)) {
                        folders.add(copy);
                    } else if (Files.isRegularFile(entry)) {
                        sources.put(copy, entry);
                        found.add(copy);
                    } else {
                        throw new IOException(entry + " is no regular file or folder, nor a link to one");
                    }
                }
            } catch (IOException | UncheckedIOException e) {
                throw new JobRejectedException("The declared input " + input + " cannot be read: " + e);
            }
            return found;
        }

        private List<String> absent(Collection<String> paths) {
            List<String> all = List.copyOf(paths);
            Iterator<Kind> kinds = files.kinds(all).iterator();
            return all.stream().filter(path -> kinds.next() == Kind.NONE).toList();
        }

        /** What a job writes, such as a restart file, is newer on the cluster than here, so it only goes up to give that job a start. Of a file that merely lies in an output's folder, the copy that changed last counts. */
        private void compare() {
            Set<String> candidates =
                    Sets.union(Sets.difference(Set.copyOf(wanted.values()), written), Set.copyOf(absent(written)));
            Supplier<Duration> lead = Suppliers.memoize(there::clockLead);
            for (Copy copy : Copy.of(Maps.toMap(candidates, file -> requireNonNull(sources.get(file))), there)) {
                if (!copy.differs()) {
                    // Sending it again only makes it executable there too.
                    if (Files.isExecutable(requireNonNull(sources.get(copy.path()))) && copy.isNewerHere(lead)) {
                        programs.add(copy.path());
                    }
                } else if (!producers.anyMayWrite(copy.path()) || copy.isNewerHere(lead)) {
                    due.put(
                            copy.path(),
                            new Content(copy.ours().hash(), settings.timeline().calendar()));
                    if (!copy.theirs().equals(Content.MISSING)) {
                        replaced.add(copy.path());
                    }
                }
            }
        }
    }
}
