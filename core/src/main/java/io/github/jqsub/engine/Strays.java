package io.github.jqsub.engine;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerException;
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
 * Removes from the queue what a doubted submission holds of jobs that have ended. Such a copy cannot run, but if it is
 * held it would stay for ever.
 */
final class Strays {
    private static final Logger LOG = LoggerFactory.getLogger(Strays.class);
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);

    /** A submission that has not arrived in this time never will. */
    private static final Duration HORIZON = Duration.ofHours(1);

    private final Engine engine;
    private final Alarm alarm;

    /** The ended jobs of each submission. The ledger's lock guards it. */
    private final Map<Allocation, Set<Run>> sought = new LinkedHashMap<>();

    private Duration pause = FIRST_PAUSE;

    Strays(Engine engine) {
        this.engine = engine;
        alarm = new Alarm(engine.timeline, Timeline.Lane.STATUS, this::sweep);
    }

    /** Under the lock: notes that a job's current attempt is over. */
    void ended(Run run) {
        for (Allocation doubted : run.doubted) {
            boolean isOwn = run.allocation != null && run.allocation.token.equals(doubted.token);
            if (doubted.job.isEmpty() && !isOwn && run.phase != Run.Phase.IN_FLIGHT) {
                if (!sought.containsKey(doubted)) {
                    sought.put(doubted, new HashSet<>());
                    pause = FIRST_PAUSE;
                }
                sought.get(doubted).add(run);
                alarm.ringWithin(pause);
            }
        }
    }

    /** Looks for each submission once. */
    void sweep() {
        List<Allocation> allocations;
        synchronized (engine.ledger) {
            allocations = List.copyOf(sought.keySet());
        }
        try {
            allocations.forEach(this::lookFor);
        } catch (SchedulerException e) {
            LOG.debug("Cannot look for stray copies for now", e);
        }
        synchronized (engine.ledger) {
            pause = Comparators.min(pause.multipliedBy(4), HORIZON);
            if (!sought.isEmpty()) {
                alarm.ringWithin(pause);
            }
        }
    }

    private void lookFor(Allocation doubted) {
        Optional<String> job = engine.adapter.find(engine.transport, doubted.token, doubted.time.minus(Identity.SKEW));
        synchronized (engine.ledger) {
            if (job.isEmpty() && engine.timeline.calendar().isBefore(doubted.time.plus(HORIZON))) {
                return;
            }
            Set<Run> ended = sought.remove(doubted);
            if (job.isPresent() && ended != null) {
                Allocation copy = new Allocation(doubted.token, doubted.time, doubted.size);
                copy.job = job.get();
                copy.name = doubted.name;
                copy.checked = engine.timeline.now();
                for (int i = 0; i < doubted.members.size(); i++) {
                    if (ended.contains(doubted.members.get(i))) {
                        engine.controls.later(Action.CANCEL, doubted.members.get(i), copy, copy.taskAt(i));
                    }
                }
            }
        }
    }
}
