package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Streams;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.files.Content;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.files.InputHistory;
import io.github.jqsub.engine.files.Shipping;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The declared inputs of one call's keyed specs as they are now. */
public final class Inputs {
    private final Order order;
    private final DeclaredPath.Base base;
    private final Shipping shipping;
    private final InputHistory history;

    /** For each position, the content of each input by its name. */
    private final Map<Integer, Map<String, Content>> contents = new HashMap<>(0);

    /** For each position, the jobs of the call that write one of its inputs, though neither waits for the other. */
    private final SetMultimap<Integer, Integer> strangers = HashMultimap.create(0, 1);

    Inputs(Order order, DeclaredPath.Base base, DeclaredFiles files, Shipping shipping, InputHistory history) {
        this.shipping = shipping;
        this.order = order;
        this.base = base;
        this.history = history;
        if (order.specs.stream().anyMatch(Inputs::hasAny)) {
            look(files.assuming(shipping.due()));
        }
    }

    /** Sends the inputs that so far only count as sent. */
    void send() {
        shipping.send();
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
                        wanted.add(new DeclaredFiles.Input(
                                input.path(), file -> writers.make(file, input.path(), position)));
                        takers.add(content -> its.put(input.name(), content));
                        strangers.putAll(position, writers.of(input.path()));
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

    /** Returns the positions of the jobs that write an input of the job at a position, though neither waits for the other. */
    public Set<Integer> unorderedWriters(int position) {
        return strangers.get(position);
    }

    /** Returns the name of an input that someone, and no job, has edited since a stored job was submitted for the spec at a position. */
    Optional<String> editedSince(Tracked job, int position) {
        return !contents.containsKey(position)
                ? Optional.empty()
                : job.tasks().stream()
                        .flatMap(task -> changesSince(task, position).stream())
                        .filter(change -> !change.wasUnknown() && !change.isGone() && !history.isFromAJob(change))
                        .map(change -> change.input().name())
                        .findFirst();
    }

    /** Returns the changes to the inputs of one stored job or task, whose spec is now that at a position. */
    public List<InputHistory.Change> changesSince(TrackedJob run, int position) {
        JobSpec spec = order.specs.get(position);
        return DeclaredPath.of(spec.inputs(), spec, run.files().arrayIndex(), base).stream()
                .flatMap(input -> history
                        .compare(
                                run,
                                input,
                                requireNonNull(contents.getOrDefault(position, Map.of())
                                        .get(input.name())))
                        .stream())
                .toList();
    }
}
