package io.github.jqsub.engine.track;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.JobState;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Complaint;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.inprocess.InProcessBackEnd;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Learns of changes without asking the scheduler: from the wrappers' notices, or from a back end that pushes them. */
public final class InboxWatcher {

    private static final Pattern NOTICE = Pattern.compile("(\\w+)-(\\d{1,9})\\.(\\d{1,9})\\.(start|end|ask)");
    private static final Duration SHORTEST_TICK = Duration.ofMillis(10);
    private static final Duration LONGEST_TICK = Duration.ofSeconds(1);

    private final boolean isPushed;

    private final Settings settings;
    private final Spool spool;
    private final JobTable table;
    private final BatchStore store;
    private final RecordReader reader;
    private final StatusPoller poller;
    private final Timeline timeline;
    private final Alarm alarm;
    private final Queue<Observation> pushed = new ConcurrentLinkedQueue<>();
    /** Observations that came before their submit command had returned. */
    private final List<Observation> early = new ArrayList<>();
    /** The jobs whose files are to be read again, and when. */
    private final Map<TrackedJob, Instant> awaited = new LinkedHashMap<>();

    private volatile Instant lastEvent;
    private Instant emptied = Instant.EPOCH;
    private final Complaint complaint = new Complaint(InboxWatcher.class, "Cannot read the spool for now");

    /** How long the last listing took that found nothing, which shows how slow the file system is. */
    private Duration cost = Duration.ZERO;

    public InboxWatcher(
            Settings settings,
            Spool spool,
            JobTable table,
            BatchStore store,
            RecordReader reader,
            StatusPoller poller) {
        this.settings = settings;
        this.spool = spool;
        this.table = table;
        this.store = store;
        this.reader = reader;
        this.poller = poller;
        timeline = settings.timeline();
        alarm = new Alarm(timeline, Timeline.Lane.RECORDS, this::tick);
        lastEvent = timeline.now();
        isPushed = settings.isPushed();
    }

    /** Becomes the one listener of a back end that pushes its changes. */
    public void listen() {
        if (isPushed) {
            ((InProcessBackEnd) settings.adapter()).push(seen -> {
                pushed.add(seen);
                alarm.ringWithin(Duration.ZERO);
            });
        }
    }

    /** Under the lock: notes that the scheduler has more jobs to follow. */
    public void watch() {
        lastEvent = timeline.now();
        if (!isPushed) {
            alarm.ringWithin(SHORTEST_TICK);
            poller.routine();
        } else if (!early.isEmpty()) {
            alarm.ringWithin(Duration.ZERO);
        }
    }

    /** Under the lock: has a job's files read again, the later the longer it has been waited for. */
    public void readAgain(TrackedJob job, Instant since) {
        Instant now = timeline.now();
        Duration pause =
                Comparators.max(SHORTEST_TICK, Duration.between(since, now).dividedBy(8));
        awaited.put(job, now.plus(pause));
        alarm.ringWithin(pause);
    }

    private void tick() {
        Set<TrackedJob> due = new LinkedHashSet<>();
        try {
            if (!complaint.attempt(() -> examineDue(due))) {
                cost = LONGEST_TICK.dividedBy(4);
                synchronized (table) {
                    due.forEach(job -> awaited.put(job, Instant.MIN));
                }
            }
        } finally {
            scheduleNext();
        }
    }

    /** Finds the jobs of which there is news, adds them to {@code due}, and has them examined. */
    private void examineDue(Set<TrackedJob> due) {
        Instant begin = timeline.now();
        List<String> notices = takeNotices(begin);
        cost = notices.isEmpty() ? Duration.between(begin, timeline.now()) : Duration.ZERO;
        synchronized (table) {
            notices.forEach(name -> read(name, begin).ifPresent(due::add));
            takePushed(due);
            awaited.keySet().removeIf(TrackedJob::hasEnded);
            awaited.forEach((job, time) -> {
                if (!time.isAfter(begin)) {
                    due.add(job);
                }
            });
            due.forEach(awaited::remove);
        }
        reader.examine(due);
    }

    /**
     * Empties the inbox. On NFS 3, a listing in the same tick of the server's clock as the last deletion would hide a notice
     * from later in that tick, so there is a pause between them. A notice that is missed all the same only costs time.
     */
    private List<String> takeNotices(Instant now) {
        if (isPushed || now.isBefore(emptied.plus(SHORTEST_TICK))) {
            return List.of();
        }
        List<String> notices = settings.transport().files().list(spool.inbox());
        if (!notices.isEmpty()) {
            spool.files.delete(Lists.transform(notices, name -> spool.inbox() + "/" + name));
            lastEvent = now;
            emptied = timeline.now();
        }
        return notices;
    }

    /** A job is noticed within about a hundredth of the time for which nothing happened, and listing takes a fraction of the time. */
    private void scheduleNext() {
        synchronized (table) {
            if (!awaited.isEmpty() || (!isPushed && !table.followed().isEmpty())) {
                long quiet = timeline.now().toEpochMilli() - lastEvent.toEpochMilli();
                alarm.ringWithin(Duration.ofMillis(Math.max(
                        Longs.constrainToRange(quiet / 200, SHORTEST_TICK.toMillis(), LONGEST_TICK.toMillis()),
                        Math.min(cost.toMillis() * 8, LONGEST_TICK.toMillis() * 2))));
            }
        }
    }

    private Optional<TrackedJob> read(String notice, Instant now) {
        Matcher parts = NOTICE.matcher(notice);
        if (!parts.matches()) {
            return Optional.empty();
        }
        Optional<TrackedJob> found = store.cached(parts.group(1))
                .flatMap(batch -> batch.find(Integer.parseInt(parts.group(2))))
                .map(job -> job.tasks().get(0))
                .filter(job -> table.isFollowed(job) && job.attempt() == Integer.parseInt(parts.group(3)));
        found.ifPresent(job -> {
            if (parts.group(4).equals("end")) {
                table.learnt(job, job.evidence().announcedAt(now));
            } else if (parts.group(4).equals("ask")) {
                poller.askUntilEnded(job);
            }
        });
        return found;
    }

    private void takePushed(Set<TrackedJob> due) {
        List<Observation> all = new ArrayList<>(early);
        early.clear();
        for (Observation seen = pushed.poll(); seen != null; seen = pushed.poll()) {
            all.add(seen);
        }
        for (Observation seen : all) {
            Set<NativeJob> holders = table.nativeJobs().get(seen.job());
            if (holders.isEmpty() && table.beingSubmitted() > 0) {
                early.add(seen);
            }
            for (NativeJob nativeJob : holders) {
                Stream<TrackedJob> jobs = seen.tasks()
                        .map(tasks -> tasks.stream()
                                .mapToObj(task -> nativeJob.live().get(nativeJob.taskOf(task)))
                                .filter(Objects::nonNull))
                        .orElseGet(() -> nativeJob.live().values().stream());
                jobs.forEach(job -> {
                    table.overtaken(job);
                    table.observed(job, seen);
                    if (seen.hasEnded() || seen.state().equals(Optional.of(JobState.RUNNING))) {
                        due.add(job);
                    }
                });
            }
        }
    }
}
