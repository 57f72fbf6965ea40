package io.github.jqsub.engine.track;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.Effects;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Finds and follows jobs that jqsub did not submit, and that are known by the scheduler's id alone. */
public final class ForeignJobs {
    /** How far back the history is searched. */
    private static final Duration HISTORY = Duration.ofDays(90);

    private final Settings settings;
    private final JobTable table;
    private final Effects effects;
    private final RecordReader reader;
    private final Timeline timeline;

    private final Map<JobId, TrackedJob> known = new MapMaker().weakValues().makeMap();

    public ForeignJobs(Settings settings, JobTable table, Effects effects, RecordReader reader) {
        this.settings = settings;
        this.table = table;
        this.effects = effects;
        this.reader = reader;
        timeline = settings.timeline();
    }

    /**
     * Returns the jobs with these ids.
     *
     * @throws NoSuchJobException if one is unknown
     */
    public Map<JobId, TrackedJob> find(List<JobId> ids) {
        SchedulerAdapter adapter = settings.adapter();
        Map<JobId, TrackedJob> found = new HashMap<>();
        Map<JobId, NativeId> unknown = new LinkedHashMap<>();
        for (JobId id : ids) {
            TrackedJob job = known.get(id);
            if (job != null) {
                found.put(id, job);
            } else {
                unknown.put(
                        id,
                        adapter.parse(id.toString())
                                .orElseThrow(
                                        () -> new NoSuchJobException(id + " is not a job id of " + adapter.dialect())));
            }
        }
        if (unknown.isEmpty()) {
            return found;
        }
        Instant since = timeline.calendar().minus(HISTORY);
        Set<String> jobs = unknown.values().stream().map(NativeId::job).collect(toImmutableSet());
        Rows queue = new Rows(adapter.query(settings.transport(), jobs, true), jobs);
        Supplier<Rows> history = Suppliers.memoize(() ->
                new Rows(adapter.history(settings.transport(), jobs, since).orElse(List.of()), jobs));
        Map<JobId, Observation> rows = Maps.toMap(unknown.keySet(), id -> {
            NativeId nativeId = requireNonNull(unknown.get(id));
            return queue.find(nativeId)
                    .or(() -> history.get().find(nativeId))
                    .orElseThrow(() -> new NoSuchJobException(
                            "Neither the queue nor the history of " + adapter.dialect() + " has a job " + id));
        });
        synchronized (table) {
            unknown.forEach((id, nativeId) -> {
                TrackedJob job = known.get(id); // Another thread may have found it meanwhile.
                if (job == null) {
                    job = table.followForeign(id, nativeId, since);
                    table.observed(job, requireNonNull(rows.get(id)));
                    known.put(id, job);
                }
                found.put(id, job);
            });
            effects.watch();
        }
        reader.examine(found.values());
        return found;
    }
}
