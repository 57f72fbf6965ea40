package io.github.jqsub.engine.plan;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.launch.Jvm;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.launch.Wrapper;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Supplier;

/** A plan. Its script and reasons are written when they are read. */
final class JobPlan implements Plan {
    private final SchedulerAdapter adapter;
    private final Placed placed;
    private final Request request;
    private final List<String> driverNotes;

    JobPlan(SchedulerAdapter adapter, Placed placed, Request request) {
        this(adapter, placed, request, Optional::empty);
    }

    /** Makes one, given what asks the cluster why its nodes may not submit. */
    JobPlan(SchedulerAdapter adapter, Placed placed, Request request, Supplier<Optional<String>> ask) {
        driverNotes = DriverNotes.of(adapter, request, ask);
        this.adapter = adapter;
        this.placed = placed;
        this.request = request;
    }

    @Override
    public Optional<String> queue() {
        return request.placement().queueName();
    }

    @Override
    public ResourceRequest resources() {
        return request.resources();
    }

    @Override
    public String reason() {
        return request.placement().reason();
    }

    @Override
    public Map<String, String> otherQueues() {
        return request.placement().otherQueues();
    }

    @Override
    public List<String> notes() {
        ImmutableList.Builder<String> notes = ImmutableList.<String>builder()
                .addAll(request.placement().notes())
                .addAll(placed.notes());
        request.site().file().ifPresent(file -> notes.add("The site was read from " + file + "."));
        notes.addAll(driverNotes);
        if (adapter.traits().has(Traits.Quirk.CANNOT_THROTTLE)
                && request.spec().throttle().orElse(Integer.MAX_VALUE)
                        < request.spec().taskCount()) {
            notes.add("This scheduler has no throttle, so the tasks go in submissions of "
                    + request.spec().throttle().getAsInt()
                    + ". This program releases each when the one before it has ended.");
        }
        return notes.build();
    }

    Submission submission() {
        JobSpec spec = request.spec();
        return new Submission(
                request,
                placed.directives(),
                JobCommands.name(spec),
                Submission.indicesFor(spec.taskCount()),
                spec.throttle(),
                spec.isHeld(),
                List.of(),
                List.of(),
                Optional.empty());
    }

    @Override
    public String script() {
        return Wrapper.header(adapter, submission()) + new JobCommands(adapter, request, Jvm.Start::here).standalone();
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("\n");
        text.add("Site:    " + request.site());
        ResourceRequest asked = request.spec().resources();
        text.add("Request: " + asked);
        if (!resources().toString().equals(asked.toString())) {
            text.add("Becomes: " + resources());
        }
        text.add("Queue:   " + queue().map(name -> name + ", because ").orElse("") + reason());
        ImmutableMap.copyOf(otherQueues())
                .asMultimap()
                .inverse()
                .asMap()
                .forEach((why, names) -> text.add("  not " + String.join(", ", names) + ": " + why));
        notes().forEach(note -> text.add("Note:    " + note));
        return text.add("").add(script()).toString();
    }
}
