package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.files.Content;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The declared inputs of one call's keyed specs as they are now, and how they differ from those that stored jobs had. */
public final class Inputs {
    private final Order order;
    private final DeclaredPath.Base base;
    private final JobTable table;
    private final BatchStore store;
    private final RecordReader reader;

    /** For each position, the content of each input by its name. */
    private final Map<Integer, Map<String, Content>> contents = new HashMap<>(0);

    /** The inputs that a job of the call writes, though neither it nor the one that reads them waits for the other. */
    private final Set<String> writtenByStrangers = new HashSet<>(0);

    /** The batches whose records this call has read. */
    private final Set<Batch> read = new HashSet<>(0);

    /** An input that is not what a stored job had. */
    public record Change(String name, boolean wasUnknown, boolean isGone) {}

    Inputs(
            Order order,
            DeclaredPath.Base base,
            DeclaredFiles files,
            JobTable table,
            BatchStore store,
            RecordReader reader) {
        this.order = order;
        this.base = base;
        this.table = table;
        this.store = store;
        this.reader = reader;
        if (order.specs.stream().anyMatch(Inputs::hasAny)) {
            look(files);
        }
    }

    private static boolean hasAny(JobSpec spec) {
        return !spec.inputs().isEmpty() && spec.key().isPresent();
    }

    private void look(DeclaredFiles files) {
        Writers writers = new Writers(order, base);
        List<DeclaredFiles.Input> wanted = new ArrayList<>();
        List<Consumer<Content>> takers = new ArrayList<>();
        order.forEach(position -> {
            JobSpec spec = order.specs.get(position);
            if (hasAny(spec)) {
                Map<String, Content> its = new LinkedHashMap<>();
                contents.put(position, its);
                for (DeclaredPath input : DeclaredPath.ofAll(spec.inputs(), spec, base)) {
                    if (writers.areRelated(input.path(), position)) {
                        its.put(input.name(), Content.WRITTEN);
                    } else {
                        wanted.add(new DeclaredFiles.Input(input.path(), file -> writers.areRelated(file, position)));
                        takers.add(content -> its.put(input.name(), content));
                        if (writers.exist(input.path())) {
                            writtenByStrangers.add(input.name());
                        }
                    }
                }
            }
        });
        Streams.forEachPair(takers.stream(), files.contents(wanted).stream(), Consumer::accept);
    }

    /** Returns the hashes that a new job for the spec at a position stores. */
    Map<String, String> hashesAt(int position) {
        return Maps.transformValues(contents.getOrDefault(position, Map.of()), Content::hash);
    }

    /** Returns the name of an input that someone has edited since a stored job was submitted for the spec at a position. */
    Optional<String> editedSince(Tracked job, int position) {
        return contents.getOrDefault(position, Map.of()).keySet().stream()
                .flatMap(name -> change(job.tasks().get(0), position, name).stream())
                .filter(change -> !change.wasUnknown && !change.isGone && !writtenByStrangers.contains(change.name))
                .map(Change::name)
                .findFirst();
    }

    /** Returns the changes to the inputs of one stored job or task, whose spec is now that at a position. */
    public List<Change> changesSince(TrackedJob run, int position) {
        JobSpec spec = order.specs.get(position);
        return DeclaredPath.of(spec.inputs(), spec, run.files().arrayIndex(), base).stream()
                .flatMap(input -> change(run, position, input.name()).stream())
                .toList();
    }

    private Optional<Change> change(TrackedJob run, int position, String name) {
        Content now = requireNonNull(contents.getOrDefault(position, Map.of()).get(name));
        String then = run.batch()
                .lineage()
                .inputs()
                .getOrDefault(run.specIndex(), Map.of())
                .get(name);
        if (now.equals(Content.WRITTEN)
                || now.hash().equals(then)
                || Content.WRITTEN.hash().equals(then)
                || cameFromAncestor(run, now.changed())) {
            return Optional.empty();
        }
        return Optional.of(
                new Change(name, then == null || then.equals(Content.MISSING.hash()), now.equals(Content.MISSING)));
    }

    /**
     * A parent may write a job's input without declaring it, after the input was hashed. A file that last changed between the job's
     * submission and the end of its parents is still the one that the job read, or will read.
     */
    private boolean cameFromAncestor(TrackedJob job, Instant changed) {
        if (changed.isBefore(job.batch().header().time())) {
            return false;
        }
        List<TrackedJob> parents = Tracked.tasksOf(parents(job));
        if (parents.stream().allMatch(Tracked::hasEnded)) {
            return parents.stream()
                    .anyMatch(parent -> parent.result()
                            .flatMap(JobResult::endTime)
                            .filter(end -> changed.isBefore(end.plusMillis(1)))
                            .isPresent());
        }
        return Streams.stream(Traverser.<Tracked>forGraph(this::parents).breadthFirst(parents(job)))
                .anyMatch(this::hasStarted);
    }

    private boolean hasStarted(Tracked job) {
        synchronized (table) {
            return job.tasks().stream().anyMatch(TrackedJob::hasStarted);
        }
    }

    private List<Tracked> parents(Tracked job) {
        List<Tracked> parents = job.spec().dependencies().stream()
                .map(job.batch()::idOf)
                .filter(id -> !id.isNative())
                .flatMap(id -> store.find(id).stream())
                .toList();
        parents.stream().map(Tracked::batch).filter(read::add).forEach(reader::readUnfollowed);
        return parents;
    }
}
