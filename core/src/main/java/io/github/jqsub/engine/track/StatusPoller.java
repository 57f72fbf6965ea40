package io.github.jqsub.engine.track;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Complaint;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.Evidence;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the scheduler: about all jobs now and then, and sooner about those whose end is unclear. */
public final class StatusPoller {
    private static final Logger LOG = LoggerFactory.getLogger(StatusPoller.class);
    private static final Duration FIRST_POLL = Duration.ofSeconds(2);
    private static final Duration FIRST_URGENT = Duration.ofMillis(100);
    private static final Duration URGENT_GAP = Duration.ofMillis(400);

    private final Settings settings;
    private final JobTable table;
    private final RecordReader reader;
    private final Timeline timeline;
    private final Alarm routine;
    private final Alarm urgent;
    /** The jobs to ask about soon, with since when each has been unclear. */
    private final Map<TrackedJob, Instant> unclear = new LinkedHashMap<>();
    /** The jobs to ask about once. */
    private final Set<TrackedJob> unconfirmed = new LinkedHashSet<>();

    private Instant lastRoutine = Instant.EPOCH;
    private Instant lastUrgent = Instant.EPOCH;
    private volatile boolean withoutHistory;
    private final Complaint complaint =
            new Complaint(StatusPoller.class, "The scheduler gave no status, so no job changes");

    /** A job as it was when the question was asked. */
    private record Asked(TrackedJob job, int version, NativeJob nativeJob, NativeId id) {
        boolean isCurrent() {
            return !job.hasEnded() && job.version() == version;
        }

        boolean fits(Observation row) {
            return IdCheck.fits(row, nativeJob, job);
        }
    }

    public StatusPoller(Settings settings, JobTable table, RecordReader reader) {
        this.settings = settings;
        this.table = table;
        this.reader = reader;
        timeline = settings.timeline();
        routine = new Alarm(timeline, Timeline.Lane.STATUS, this::pollAll);
        urgent = new Alarm(timeline, Timeline.Lane.STATUS, this::pollUnclear);
    }

    /** Under the lock: keeps the routine poll going. */
    void routine() {
        routine.ringWithin(Comparators.max(
                Comparators.min(FIRST_POLL, settings.pollInterval()),
                Duration.between(timeline.now(), lastRoutine.plus(settings.pollInterval()))));
    }

    /** Under the lock: asks about a job, less and less often, until it has ended. */
    public void askUntilEnded(TrackedJob job) {
        Instant now = timeline.now();
        if (unclear.putIfAbsent(job, now) == null) {
            askSoon(now);
        }
    }

    /** Under the lock: asks about a job once, soon. */
    public void askOnce(TrackedJob job) {
        unconfirmed.add(job);
        askSoon(timeline.now());
    }

    private void askSoon(Instant now) {
        urgent.ringWithin(Comparators.max(FIRST_URGENT, Duration.between(now, lastUrgent.plus(URGENT_GAP))));
    }

    private void pollAll() {
        List<TrackedJob> jobs;
        synchronized (table) {
            jobs = List.copyOf(table.followed());
            if (!jobs.isEmpty()) {
                lastRoutine = timeline.now();
            }
        }
        try {
            pollQuietly(jobs);
        } finally {
            synchronized (table) {
                if (!table.followed().isEmpty()) {
                    routine();
                }
            }
        }
    }

    private void pollUnclear() {
        List<TrackedJob> once;
        List<TrackedJob> jobs;
        synchronized (table) {
            once = List.copyOf(unconfirmed);
            jobs = List.copyOf(Sets.union(unclear.keySet(), unconfirmed));
            unconfirmed.clear();
            lastUrgent = timeline.now();
        }
        boolean answered = false;
        try {
            answered = pollQuietly(jobs);
        } finally {
            synchronized (table) {
                unclear.keySet().removeIf(job -> job.hasEnded() || job.nativeJob() == null);
                if (!answered) {
                    once.forEach(job -> unclear.putIfAbsent(job, lastUrgent));
                }
                unclear.values().stream().max(Comparator.naturalOrder()).ifPresent(this::askAgain);
            }
        }
    }

    /** A job that stays unclear, as one that was requeued, is left to the routine poll where there is one. */
    private void askAgain(Instant since) {
        Duration interval = settings.pollInterval();
        Duration pause = Comparators.max(
                URGENT_GAP, Duration.between(since, timeline.now()).dividedBy(2));
        if (pause.compareTo(interval) < 0 || settings.isPushed()) {
            urgent.ringWithin(Comparators.min(pause, interval));
        }
    }

    /** Asks about these jobs now, and returns whether the scheduler answered. */
    public boolean pollQuietly(List<TrackedJob> jobs) {
        return complaint.attempt(() -> poll(jobs));
    }

    /** Asks about these jobs now. A failure changes no job. */
    public void poll(List<TrackedJob> jobs) {
        List<Asked> asked = snapshot(jobs, job -> true);
        if (asked.isEmpty()) {
            return;
        }
        Set<String> ids = jobs(asked);
        Rows rows = new Rows(
                settings.adapter()
                        .query(settings.transport(), ids, jobs.stream().anyMatch(TrackedJob::isForeign)),
                ids);
        List<TrackedJob> changed = new ArrayList<>();
        synchronized (table) {
            Set<NativeJob> noted = new HashSet<>();
            Predicate<Asked> leavesOut = gapsIn(rows);
            for (Asked each : asked) {
                if (each.isCurrent()) {
                    TrackedJob job = each.job;
                    if (noted.add(each.nativeJob)) {
                        IdCheck.note(rows, timeline.now(), each.nativeJob, job);
                    }
                    Optional<Observation> row = rows.find(each.id, each::fits);
                    row.ifPresentOrElse(
                            it -> table.observed(job, it),
                            () -> table.learnt(
                                    job, job.evidence().goneBy(timeline.now()).leftOutIf(leavesOut.test(each))));
                    // A notice can be lost, so a record that is due is looked for too.
                    if (row.flatMap(Observation::state)
                                    .filter(TrackedJob::isWaiting)
                                    .isEmpty()
                            && (job.evidence().goneSince() != null
                                    || job.evidence().record().start() == null)) {
                        changed.add(job);
                    }
                }
            }
        }
        reader.examine(changed);
        askHistory(snapshot(
                changed,
                job -> job.evidence().goneSince() != null
                        && job.evidence().outcome().isEmpty()));
    }

    private void askHistory(List<Asked> asked) {
        if (asked.isEmpty()) {
            return;
        }
        Set<String> ids = jobs(asked);
        Instant since = asked.stream()
                .map(each -> each.nativeJob.time())
                .min(Comparator.naturalOrder())
                .orElseThrow()
                .minus(Settings.CLOCK_SKEW);
        Optional<List<Observation>> history;
        try {
            history = withoutHistory ? Optional.empty() : settings.adapter().history(settings.transport(), ids, since);
        } catch (SchedulerException e) {
            synchronized (table) { // The grace period is for a history that answers.
                asked.stream()
                        .filter(Asked::isCurrent)
                        .forEach(each ->
                                table.learnt(each.job, each.job.evidence().withHistory(Evidence.History.FAILS)));
            }
            throw e;
        }
        if (history.isEmpty() && !withoutHistory) {
            withoutHistory = true;
            LOG.debug("The scheduler keeps no history: jobs are judged by their own records and its live queue");
        }
        Rows rows = new Rows(history.orElse(List.of()), ids);
        Predicate<Asked> leavesOut = gapsIn(rows);
        synchronized (table) {
            for (Asked each : asked) {
                if (each.isCurrent()) {
                    table.learnt(
                            each.job,
                            each.job
                                    .evidence()
                                    .withHistory(
                                            history.isEmpty() ? Evidence.History.NOT_KEPT : Evidence.History.ANSWERS)
                                    .leftOutIf(leavesOut.test(each)));
                    rows.find(each.id, each::fits)
                            .filter(Observation::hasEnded)
                            .ifPresent(row -> table.observedEnd(each.job, row));
                }
            }
        }
        reader.examine(Lists.transform(asked, Asked::job));
    }

    private List<Asked> snapshot(List<TrackedJob> jobs, Predicate<TrackedJob> wanted) {
        List<Asked> asked = new ArrayList<>();
        synchronized (table) {
            for (TrackedJob job : jobs) {
                NativeJob nativeJob = job.nativeJob();
                if (!job.hasEnded() && nativeJob != null && wanted.test(job)) {
                    asked.add(new Asked(job, job.version(), nativeJob, nativeJob.idOf(job.task())));
                }
            }
        }
        return asked;
    }

    private static Set<String> jobs(List<Asked> asked) {
        return asked.stream().map(each -> each.id.job()).collect(toImmutableSet());
    }

    /** Returns the test for whether the rows have other tasks of a task's array, but not that task. */
    private static Predicate<Asked> gapsIn(Rows rows) {
        Map<NativeJob, Boolean> listed = new HashMap<>();
        return task -> rows.find(task.id, task::fits).isEmpty()
                && listed.computeIfAbsent(
                        task.nativeJob,
                        nativeJob -> rows.anyOf(nativeJob.id(), task::fits).isPresent());
    }
}
