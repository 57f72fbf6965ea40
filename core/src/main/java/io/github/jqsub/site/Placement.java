package io.github.jqsub.site;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Where a job goes at a site, with what, and why. Immutable. */
public final class Placement {
    /** The chooser's decision. Reasons are worked out when they are read, since most placements are never explained. */
    record Choice(
            Optional<QueueInfo> queue,
            Optional<String> queueToName,
            boolean interactive,
            Supplier<String> reason,
            Supplier<Map<String, String>> otherQueues) {}

    private final Choice choice;
    private final ResourceRequest resources;
    private final ImmutableList<String> directives;
    private final ImmutableList<Setting> omitted;
    private final ImmutableList<String> notes;

    Placement(
            Choice choice,
            ResourceRequest resources,
            ImmutableList<String> directives,
            ImmutableList<Setting> omitted,
            ImmutableList<String> notes) {
        this.choice = choice;
        this.resources = resources;
        this.directives = directives;
        this.omitted = omitted;
        this.notes = notes;
    }

    /** Returns a copy with a rounded or completed request. */
    public Placement withResources(ResourceRequest resources) {
        return new Placement(choice, resources, directives, omitted, notes);
    }

    /** Returns a copy that names no queue, so that the scheduler's default applies, for this reason. */
    public Placement leftToScheduler(String reason) {
        Choice none = new Choice(Optional.empty(), Optional.empty(), choice.interactive, () -> reason, Map::of);
        return new Placement(none, resources, directives, omitted, notes);
    }

    /** Returns a copy with one more raw directive. */
    public Placement withDirective(String directive) {
        return new Placement(choice, resources, plus(directives, directive), omitted, notes);
    }

    /** Returns a copy for which the adapter writes no directive of this kind, and refuses none. */
    public Placement omitting(Setting setting) {
        return new Placement(choice, resources, directives, plus(omitted, setting), notes);
    }

    /** Returns a copy with one more sentence for the plan. */
    public Placement withNote(String note) {
        return new Placement(choice, resources, directives, omitted, plus(notes, note));
    }

    private static <T> ImmutableList<T> plus(List<T> list, T item) {
        return list.isEmpty()
                ? ImmutableList.of(item)
                : ImmutableList.<T>builderWithExpectedSize(list.size() + 1)
                        .addAll(list)
                        .add(item)
                        .build();
    }

    /** Returns the queue whose limits the job was checked against, if the site has any. */
    public Optional<QueueInfo> queue() {
        return choice.queue;
    }

    /** Returns the queue to put in the directives; empty where the job is left to the scheduler's default. */
    public Optional<String> queueToName() {
        return choice.queueToName;
    }

    /** Returns the queue in which the job would wait, where known. */
    public Optional<String> queueName() {
        return choice.queueToName.or(() -> choice.queue.map(QueueInfo::name).filter(name -> !name.isEmpty()));
    }

    /** Returns whether the job runs on the caller's terminal. */
    public boolean isInteractive() {
        return choice.interactive;
    }

    /** Returns the request that the adapter writes. */
    public ResourceRequest resources() {
        return resources;
    }

    /** Returns how long the job may run: as requested, or else as its queue allows by default. */
    public Optional<Duration> wallTime() {
        return resources.wallTime().or(() -> choice.queue.flatMap(QueueInfo::defaultWallTime));
    }

    /** Returns the raw directives that the site adds. */
    public List<String> directives() {
        return directives;
    }

    /** Returns whether the adapter must leave out this kind of directive. */
    public boolean omits(Setting setting) {
        return omitted.contains(setting);
    }

    /** Returns why this queue. */
    public String reason() {
        return choice.reason.get();
    }

    /** Returns each other queue by name, with why not. */
    public Map<String, String> otherQueues() {
        return choice.otherQueues.get();
    }

    /** Returns what was rounded, what would stand idle, and the like. */
    public List<String> notes() {
        return notes;
    }
}
