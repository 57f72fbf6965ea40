package io.github.jqsub.engine.track;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes from the queue the copies of ended jobs, which a submit command without an answer may have left there. Such a copy cannot run, but if it is
 * held it would stay for ever.
 */
public final class DuplicateSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(DuplicateSweeper.class);

    /** A submission that has not arrived in this time never will. */
    private static final Duration HORIZON = Duration.ofHours(1);

    private final Settings settings;
    private final JobTable table;
    private final Controls controls;
    private final Timeline timeline;
    private final Alarm alarm;

    /** The ended jobs of each submission. The table's lock guards it. */
    private final Map<NativeJob, Set<TrackedJob>> sought = new LinkedHashMap<>();

    private final Backoff pauses = new Backoff(Duration.ofSeconds(2), 4, HORIZON);

    public DuplicateSweeper(Settings settings, JobTable table, Controls controls) {
        this.settings = settings;
        this.table = table;
        this.controls = controls;
        timeline = settings.timeline();
        alarm = new Alarm(timeline, Timeline.Lane.STATUS, this::sweep);
    }

    /** Under the lock: notes that a job's current attempt is over. */
    public void ended(TrackedJob job) {
        for (NativeJob unanswered : job.copies()) {
            NativeJob holder = job.nativeJob();
            boolean isOwn = holder != null && holder.token().equals(unanswered.token());
            if (unanswered.id().isEmpty() && !isOwn && job.phase() != Phase.SUBMITTING) {
                if (!sought.containsKey(unanswered)) {
                    sought.put(unanswered, new HashSet<>());
                    pauses.reset();
                }
                sought.get(unanswered).add(job);
                alarm.ringWithin(pauses.peek());
            }
        }
    }

    /** Looks for each submission once. */
    public void sweep() {
        List<NativeJob> submissions;
        synchronized (table) {
            submissions = List.copyOf(sought.keySet());
        }
        try {
            submissions.forEach(this::lookFor);
        } catch (SchedulerException e) {
            LOG.debug("Cannot look for stray copies for now", e);
        }
        synchronized (table) {
            pauses.next();
            if (!sought.isEmpty()) {
                alarm.ringWithin(pauses.peek());
            }
        }
    }

    private void lookFor(NativeJob unanswered) {
        Optional<String> job = settings.adapter()
                .find(
                        settings.transport(),
                        unanswered.token(),
                        unanswered.time().minus(Settings.CLOCK_SKEW));
        synchronized (table) {
            if (job.isEmpty() && timeline.calendar().isBefore(unanswered.time().plus(HORIZON))) {
                return;
            }
            Set<TrackedJob> ended = sought.remove(unanswered);
            if (job.isPresent() && ended != null) {
                NativeJob copy = unanswered.foundAs(job.get(), timeline.now());
                for (int i = 0; i < unanswered.members().size(); i++) {
                    if (ended.contains(unanswered.members().get(i))) {
                        controls.later(Action.CANCEL, unanswered.members().get(i), copy, copy.taskAt(i));
                    }
                }
            }
        }
    }
}
