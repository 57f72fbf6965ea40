package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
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

/** Asks the scheduler: about all jobs now and then, and sooner about those whose end is in doubt. */
final class Poller {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
    private static final Duration FIRST_POLL = Duration.ofSeconds(2);
    private static final Duration FIRST_DOUBT = Duration.ofMillis(100);
    private static final Duration DOUBT_GAP = Duration.ofMillis(400);

    private final Engine engine;
    private final Ledger ledger;
    private final Alarm routine;
    private final Alarm urgent;
    /** The jobs to ask about soon, with when each was first in doubt. */
    private final Map<Run, Instant> doubts = new LinkedHashMap<>();
    /** The jobs to ask about once. */
    private final Set<Run> unconfirmed = new LinkedHashSet<>();

    private Instant lastRoutine = Instant.EPOCH;
    private Instant lastUrgent = Instant.EPOCH;
    private volatile boolean withoutHistory;
    private volatile boolean failing;

    /** A job as it was when the question was asked. */
    private record Asked(Run run, int version, Allocation allocation, NativeId id) {
        boolean isCurrent() {
            return !run.hasEnded() && run.version == version;
        }

        boolean fits(Observation row) {
            return Identity.fits(row, allocation, run);
        }
    }

    Poller(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
        routine = new Alarm(engine.timeline, Timeline.Lane.STATUS, this::pollAll);
        urgent = new Alarm(engine.timeline, Timeline.Lane.STATUS, this::pollDoubts);
    }

    /** Under the lock: keeps the routine poll going. */
    void routine() {
        routine.ringWithin(Comparators.max(
                Comparators.min(FIRST_POLL, engine.settings.pollInterval()),
                Duration.between(engine.timeline.now(), lastRoutine.plus(engine.settings.pollInterval()))));
    }

    /** Under the lock: asks about a job, less and less often, until it has ended. */
    void doubt(Run run) {
        Instant now = engine.timeline.now();
        if (doubts.putIfAbsent(run, now) == null) {
            askSoon(now);
        }
    }

    /** Under the lock: asks about a job once, soon. */
    void confirm(Run run) {
        unconfirmed.add(run);
        askSoon(engine.timeline.now());
    }

    private void askSoon(Instant now) {
        urgent.ringWithin(Comparators.max(FIRST_DOUBT, Duration.between(now, lastUrgent.plus(DOUBT_GAP))));
    }

    private void pollAll() {
        List<Run> runs;
        synchronized (ledger) {
            runs = List.copyOf(ledger.live);
            if (!runs.isEmpty()) {
                lastRoutine = engine.timeline.now();
            }
        }
        try {
            pollQuietly(runs);
        } finally {
            synchronized (ledger) {
                if (!ledger.live.isEmpty()) {
                    routine();
                }
            }
        }
    }

    private void pollDoubts() {
        List<Run> once;
        List<Run> runs;
        synchronized (ledger) {
            once = List.copyOf(unconfirmed);
            runs = List.copyOf(Sets.union(doubts.keySet(), unconfirmed));
            unconfirmed.clear();
            lastUrgent = engine.timeline.now();
        }
        boolean answered = false;
        try {
            answered = pollQuietly(runs);
        } finally {
            synchronized (ledger) {
                doubts.keySet().removeIf(run -> run.hasEnded() || run.allocation == null);
                if (!answered) {
                    once.forEach(run -> doubts.putIfAbsent(run, lastUrgent));
                }
                doubts.values().stream().max(Comparator.naturalOrder()).ifPresent(this::askAgain);
            }
        }
    }

    /** A doubt that lasts, as about a job that was requeued, is left to the routine poll where there is one. */
    private void askAgain(Instant doubted) {
        Duration interval = engine.settings.pollInterval();
        Duration pause = Comparators.max(
                DOUBT_GAP, Duration.between(doubted, engine.timeline.now()).dividedBy(2));
        if (pause.compareTo(interval) < 0 || engine.tracker.isPushed) {
            urgent.ringWithin(Comparators.min(pause, interval));
        }
    }

    /** Asks about these jobs now, and returns whether the scheduler answered. */
    boolean pollQuietly(List<Run> runs) {
        try {
            poll(runs);
            failing = false;
        } catch (SchedulerException e) {
            String message = "The scheduler gave no status, so no job changes: {}";
            if (failing) {
                LOG.debug(message, e.getMessage());
            } else {
                LOG.warn(message, e.getMessage());
            }
            failing = true;
        }
        return !failing;
    }

    /** Asks about these jobs now. A failure changes no job. */
    void poll(List<Run> runs) {
        List<Asked> asked = snapshot(runs, run -> true);
        if (asked.isEmpty()) {
            return;
        }
        Set<String> jobs = jobs(asked);
        Rows rows = new Rows(
                engine.adapter.query(engine.transport, jobs, runs.stream().anyMatch(Run::isForeign)), jobs);
        List<Run> changed = new ArrayList<>();
        synchronized (ledger) {
            Set<Allocation> noted = new HashSet<>();
            Predicate<Asked> leavesOut = gapsIn(rows);
            for (Asked each : asked) {
                if (each.isCurrent()) {
                    Run run = each.run;
                    if (noted.add(each.allocation)) {
                        Identity.note(rows, engine.timeline.now(), each.allocation, run);
                    }
                    Optional<Observation> row = rows.find(each.id, each::fits);
                    row.ifPresentOrElse(it -> take(run, it), () -> {
                        setGone(run);
                        run.evidence().leftOut |= leavesOut.test(each);
                    });
                    // A notice can be lost, so a record that is due is looked for too.
                    if (row.flatMap(Observation::state).filter(Run::isWaiting).isEmpty()
                            && (run.evidence().goneSince != null
                                    || run.evidence().record.start() == null)) {
                        changed.add(run);
                    }
                }
            }
        }
        engine.examiner.examine(changed);
        askHistory(snapshot(
                changed,
                run -> run.evidence().goneSince != null
                        && run.evidence().outcome().isEmpty()));
    }

    private void askHistory(List<Asked> asked) {
        if (asked.isEmpty()) {
            return;
        }
        Set<String> jobs = jobs(asked);
        Instant since = asked.stream()
                .map(each -> each.allocation.time)
                .min(Comparator.naturalOrder())
                .orElseThrow()
                .minus(Identity.SKEW);
        Optional<List<Observation>> history;
        try {
            history = withoutHistory ? Optional.empty() : engine.adapter.history(engine.transport, jobs, since);
        } catch (SchedulerException e) {
            synchronized (ledger) { // The grace period is for a history that answers.
                asked.stream().filter(Asked::isCurrent).forEach(each -> each.run.evidence().historyFails = true);
            }
            throw e;
        }
        if (history.isEmpty() && !withoutHistory) {
            withoutHistory = true;
            LOG.debug("The scheduler keeps no history: jobs are judged by their own records and its live queue");
        }
        Rows rows = new Rows(history.orElse(List.of()), jobs);
        Predicate<Asked> leavesOut = gapsIn(rows);
        synchronized (ledger) {
            for (Asked each : asked) {
                if (each.isCurrent()) {
                    Evidence evidence = each.run.evidence();
                    evidence.withoutHistory = history.isEmpty();
                    evidence.historyFails = false;
                    evidence.leftOut |= leavesOut.test(each);
                    rows.find(each.id, each::fits)
                            .filter(Observation::hasEnded)
                            .ifPresent(row -> setEnded(evidence, row));
                }
            }
        }
        engine.examiner.examine(Lists.transform(asked, Asked::run));
    }

    private List<Asked> snapshot(List<Run> runs, Predicate<Run> wanted) {
        List<Asked> asked = new ArrayList<>();
        synchronized (ledger) {
            for (Run run : runs) {
                Allocation allocation = run.allocation;
                if (!run.hasEnded() && allocation != null && wanted.test(run)) {
                    asked.add(new Asked(run, run.version, allocation, allocation.idOf(run.task)));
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
        Map<Allocation, Boolean> listed = new HashMap<>();
        return task -> rows.find(task.id, task::fits).isEmpty()
                && listed.computeIfAbsent(
                        task.allocation,
                        allocation -> rows.anyOf(allocation.job, task::fits).isPresent());
    }

    /** Under the lock: takes the scheduler's word on a job. */
    void take(Run run, Observation row) {
        if (row.hasEnded()) {
            setGone(run);
            Evidence evidence = run.evidence();
            if (row.outcome().isPresent() || evidence.outcome().isEmpty()) {
                setEnded(evidence, row);
            }
        } else {
            if (run.evidence != null || run.isForeign() || row.state().equals(Optional.of(JobState.RUNNING))) {
                run.evidence().seen = row;
                run.evidence().goneSince = null;
            }
            ledger.show(run, row);
        }
    }

    /** A driver that lives for seconds, as one started by cron, must not wait for the record of a job that ended long ago. */
    private void setEnded(Evidence evidence, Observation row) {
        evidence.seen = row;
        Instant now = engine.timeline.now();
        row.usage()
                .endTime()
                .map(end -> now.minus(Duration.between(end.plus(Identity.SKEW), engine.timeline.calendar())))
                .ifPresent(latest ->
                        evidence.goneSince = Comparators.min(latest, requireNonNullElse(evidence.goneSince, now)));
    }

    private void setGone(Run run) {
        Evidence evidence = run.evidence();
        if (evidence.goneSince == null) {
            evidence.goneSince = engine.timeline.now();
        }
    }
}
