package io.github.jqsub.engine;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Learns of changes without asking the scheduler: from the wrappers' notices, or from a back end that pushes them. */
final class Tracker {
    private static final Logger LOG = LoggerFactory.getLogger(Tracker.class);
    private static final Pattern NOTICE = Pattern.compile("(\\w+)-(\\d{1,9})\\.(\\d{1,9})\\.(start|end|ask)");
    private static final Duration SHORTEST_TICK = Duration.ofMillis(10);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);

    /** Whether the back end tells of every change, so that neither notices nor routine polls are needed. */
    final boolean isPushed;

    private final Engine engine;
    private final Ledger ledger;
    private final Alarm alarm;
    private final Queue<Observation> pushed = new ConcurrentLinkedQueue<>();
    /** Observations that came before their submit command had returned. */
    private final List<Observation> early = new ArrayList<>();
    /** The jobs whose files are to be read again. */
    private final Set<Run> awaited = new LinkedHashSet<>();

    private volatile Instant lastEvent;
    private Instant emptied = Instant.EPOCH;
    private boolean failing;

    Tracker(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
        alarm = new Alarm(engine.timeline, Timeline.Lane.RECORDS, this::tick);
        lastEvent = engine.timeline.now();
        isPushed = engine.adapter.push(seen -> {
            pushed.add(seen);
            alarm.ringWithin(Duration.ZERO);
        });
    }

    /** Under the lock: notes that the scheduler has more jobs to follow. */
    void follow() {
        lastEvent = engine.timeline.now();
        if (!isPushed) {
            alarm.ringWithin(SHORTEST_TICK);
            engine.poller.routine();
        } else if (!early.isEmpty()) {
            alarm.ringWithin(Duration.ZERO);
        }
    }

    /** Under the lock: has a job's files read again, the later the longer it has been waited for. */
    void lookAgain(Run run, Instant since) {
        Instant now = engine.timeline.now();
        Duration pause =
                Comparators.max(SHORTEST_TICK, Duration.between(since, now).dividedBy(8));
        run.evidence().nextLook = now.plus(pause);
        awaited.add(run);
        alarm.ringWithin(pause);
    }

    private void tick() {
        Instant begin = engine.timeline.now();
        Duration cost = Duration.ofMillis(LONGEST_TICK.toMillis() / 4);
        Set<Run> due = new LinkedHashSet<>();
        try {
            List<String> notices = takeNotices(begin);

            Duration listing = notices.isEmpty() ? Duration.between(begin, engine.timeline.now()) : Duration.ZERO;
            synchronized (ledger) {
                notices.forEach(name -> read(name, begin).ifPresent(due::add));
                takePushed(due);
                awaited.removeIf(Run::hasEnded);
                awaited.stream()
                        .filter(run -> !run.evidence().nextLook.isAfter(begin))
                        .forEach(due::add);
                due.forEach(awaited::remove);
            }
            engine.examiner.examine(due);
            cost = listing;
            failing = false;
        } catch (SchedulerException e) {
            String message = "Cannot read the spool for now: {}";
            if (failing) {
                LOG.debug(message, e.getMessage());
            } else {
                LOG.warn(message, e.getMessage());
            }
            failing = true;
            synchronized (ledger) {
                awaited.addAll(due);
            }
        } finally {
            scheduleNext(cost);
        }
    }

    /**
     * Empties the inbox. On NFS 3, a listing in the same tick of the server's clock as the last deletion would hide a notice
     * from later in that tick, so there is a pause between them. A notice that is missed all the same only costs time.
     */
    private List<String> takeNotices(Instant now) {
        if (isPushed || now.isBefore(emptied.plus(SHORTEST_TICK))) {
            return List.of();
        }
        List<String> notices = engine.transport.files().list(engine.spool.inbox());
        if (!notices.isEmpty()) {
            engine.spool.files.delete(Lists.transform(notices, name -> engine.spool.inbox() + "/" + name));
            lastEvent = now;
            emptied = engine.timeline.now();
        }
        return notices;
    }

    /** A job is noticed within about a hundredth of the time for which nothing happened, and listing takes a fraction of the time. */
    private void scheduleNext(Duration cost) {
        synchronized (ledger) {
            if (!awaited.isEmpty() || (!isPushed && !ledger.live.isEmpty())) {
                long quiet = engine.timeline.now().toEpochMilli() - lastEvent.toEpochMilli();
                alarm.ringWithin(Duration.ofMillis(Math.max(
                        Longs.constrainToRange(quiet / 200, SHORTEST_TICK.toMillis(), LONGEST_TICK.toMillis()),
                        Math.min(cost.toMillis() * 8, LONGEST_TICK.toMillis() * 2))));
            }
        }
    }

    private Optional<Run> read(String notice, Instant now) {
        Matcher parts = NOTICE.matcher(notice);
        if (!parts.matches()) {
            return Optional.empty();
        }
        Optional<Run> found = engine.store
                .cached(parts.group(1))
                .flatMap(batch -> batch.find(Integer.parseInt(parts.group(2))))
                .map(job -> job.runs().get(0))
                .filter(run -> ledger.live.contains(run) && run.attempt() == Integer.parseInt(parts.group(3)));
        found.ifPresent(run -> {
            if (parts.group(4).equals("end")) {
                run.evidence().announced = now;
            } else if (parts.group(4).equals("ask")) {
                engine.poller.doubt(run);
            }
        });
        return found;
    }

    private void takePushed(Set<Run> due) {
        List<Observation> all = new ArrayList<>(early);
        early.clear();
        for (Observation seen = pushed.poll(); seen != null; seen = pushed.poll()) {
            all.add(seen);
        }
        for (Observation seen : all) {
            Set<Allocation> allocations = ledger.allocations.get(seen.job());
            if (allocations.isEmpty() && engine.dispatcher.isSubmitting()) {
                early.add(seen);
            }
            for (Allocation allocation : allocations) {
                Stream<Run> runs = seen.tasks()
                        .map(tasks -> tasks.stream()
                                .mapToObj(task -> allocation.live.get(allocation.size == 0 ? task + 1 : task))
                                .filter(Objects::nonNull))
                        .orElseGet(() -> allocation.live.values().stream());
                runs.forEach(run -> {
                    run.version++;
                    engine.poller.take(run, seen);
                    if (seen.hasEnded() || seen.state().equals(Optional.of(JobState.RUNNING))) {
                        due.add(run);
                    }
                });
            }
        }
    }
}
