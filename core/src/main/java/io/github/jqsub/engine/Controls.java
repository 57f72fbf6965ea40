package io.github.jqsub.engine;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.JobsNotReadyException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Cancels, holds, releases and signals jobs, in as few commands as can be. */
final class Controls {
    private static final Logger LOG = LoggerFactory.getLogger(Controls.class);
    private static final Duration GATHER = Duration.ofMillis(20);
    private static final Duration NOT_READY = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final Engine engine;
    private final Ledger ledger;
    private final Alarm alarm;
    /** What the engine itself wants done. */
    private final ListMultimap<Action, Target> waiting =
            MultimapBuilder.enumKeys(Action.class).arrayListValues().build();
    /** Lets one command at a time change holds, so that the last wish is the last to arrive. */
    private final Object commanding = new Object();

    private final List<Run> unwanted = new ArrayList<>();
    private Duration pause = GATHER;

    private record Target(Run run, Allocation allocation, int task) {
        static Target of(Run run) {
            return new Target(run, requireNonNull(run.allocation), run.task);
        }

        boolean hasItsId() {
            return !allocation.isReused;
        }

        boolean isCurrent() {
            return !run.hasEnded() && allocation.equals(run.allocation);
        }
    }

    Controls(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
        alarm = new Alarm(engine.timeline, Timeline.Lane.STATUS, this::flush);
    }

    /** Does what the caller asks. Jobs that the scheduler does not have yet get it when they are submitted. */
    void apply(Action action, List<Run> runs) {
        // A program cancels its jobs when its wait was interrupted. The flag is still set then, and would end the
        // command.
        boolean interrupted = Thread.interrupted();
        try {
            applyToAll(action, runs);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void applyToAll(Action action, List<Run> runs) {
        if (action == Action.HOLD && runs.stream().anyMatch(run -> run.isFarmed() && !run.hasEnded())) {
            throw new JobRejectedException("A farm's task cannot be held");
        }
        Map<Farm, List<Run>> farmed = runs.stream()
                .filter(run -> run.farm() != null && !run.hasEnded())
                .collect(groupingBy(run -> requireNonNull(run.farm())));
        try {
            if (action == Action.CANCEL && !farmed.isEmpty()) {
                engine.checkOpen();
                farmed.forEach(Farm::cancel);
            }
        } finally {
            command(
                    action,
                    farmed.isEmpty()
                            ? runs
                            : runs.stream().filter(run -> run.farm() == null).toList());
        }
    }

    /** Under the lock: sees to it that a job whose cancel is in a journal ends. */
    void finishCancel(Run run) {
        if (run.farm() == null && run.isUnsent()) {
            engine.tracker.lookAgain(run, engine.timeline.now());
        } else if (run.phase == Run.Phase.SENT && run.allocation != null) {
            later(Action.CANCEL, run);
        }
    }

    /** Has jobs cancelled soon, with any others that are asked for meanwhile. */
    void cancelLater(List<Run> runs) {
        synchronized (ledger) {
            unwanted.addAll(runs);
            alarm.ringWithin(GATHER);
        }
    }

    private void cancelUnwanted() {
        List<Run> runs;
        synchronized (ledger) {
            runs = List.copyOf(unwanted);
            unwanted.clear();
        }
        try {
            apply(Action.CANCEL, runs);
        } catch (SchedulerException e) {
            LOG.warn("Cannot cancel {} jobs for now: {}", runs.size(), e.getMessage());
            synchronized (ledger) {
                runs.stream()
                        .filter(run -> !run.hasEnded() && run.allocation != null)
                        .forEach(run -> later(Action.CANCEL, run));
            }
        }
    }

    private void command(Action action, List<Run> runs) {
        synchronized (commanding) {
            List<Target> targets = new ArrayList<>();
            Set<Run> changed = new HashSet<>();
            List<Run> unsent;
            synchronized (ledger) {
                List<Run> asked = runs.stream()
                        .filter(run ->
                                !run.hasEnded() && (action == Action.CANCEL || isWaiting(run) || isForeignArray(run)))
                        .distinct()
                        .toList();
                if (asked.isEmpty()) {
                    return;
                }
                engine.checkOpen();
                asked.stream()
                        .filter(run -> action == Action.CANCEL || run.heldByUser != (action == Action.HOLD))
                        .forEach(changed::add);
                wish(action, asked, true);
                for (Run run : asked) {
                    if (run.phase == Run.Phase.SENT
                            && !run.hasEnded()
                            && (action != Action.RELEASE || !run.mustBeHeld())) {
                        targets.add(Target.of(run));
                    } else if (!run.hasEnded() && action != Action.CANCEL) {
                        ledger.showWaiting(run);
                    }
                }
                unsent = action == Action.CANCEL
                        ? asked.stream().filter(Run::isUnsent).toList()
                        : List.of();
            }
            engine.examiner.writeDown();
            endUnsent(unsent);
            Map<Run, String> refused = sendWhenReady(action, targets);
            if (!refused.isEmpty()) {
                synchronized (ledger) {
                    wish(
                            action,
                            refused.keySet().stream().filter(changed::contains).toList(),
                            false);
                }
                throw new SchedulerException("The scheduler would not " + Ascii.toLowerCase(action.name()) + " "
                        + refused.size() + " of the jobs:"
                        + refused.entrySet().stream()
                                .limit(1000)
                                .map(each -> "\n  " + each.getKey().id() + ": " + each.getValue())
                                .collect(joining()));
            }
        }
    }

    private void endUnsent(List<Run> runs) {
        try {
            engine.examiner.endUnsent(runs);
        } catch (SchedulerException e) {
            LOG.debug("The cancelled jobs end once the spool can be reached", e);
            synchronized (ledger) {
                runs.stream().filter(run -> !run.hasEnded()).forEach(this::finishCancel);
            }
        }
    }

    /** An array that is known by its native id counts as running with its first task, while others may still wait. */
    private static boolean isForeignArray(Run run) {
        Observation row = run.isForeign() && run.task == 0 ? run.evidence().seen : null;
        return row != null && row.tasks().isPresent();
    }

    private static boolean isWaiting(Run run) {
        return Run.isWaiting(run.status.state());
    }

    /** Notes what the caller wants of jobs, or that it was refused. */
    private void wish(Action action, List<Run> runs, boolean stands) {
        for (Run run : runs) {
            if (action == Action.CANCEL) {
                run.cancelled = stands;
            } else {
                run.heldByUser = (action == Action.HOLD) == stands;
            }
        }
        engine.journal.asked(action, runs, stands);
    }

    private Map<Run, String> sendWhenReady(Action action, List<Target> targets) {
        Instant deadline = engine.timeline.now().plus(engine.settings.patience());
        try {
            for (Duration wait = NOT_READY;
                    ;
                    wait = Comparators.min(wait.multipliedBy(2), NOT_READY.multipliedBy(20))) {
                try {
                    return send(action, targets);
                } catch (JobsNotReadyException e) {
                    if (!engine.timeline.now().isBefore(deadline)) {
                        throw e;
                    }
                    engine.timeline.sleep(wait);
                }
            }
        } catch (SchedulerException e) {
            // The journal has this wish, and a later driver will believe it. So it is repeated until the scheduler has
            // taken it.
            if (!(e instanceof JobRejectedException)) {
                synchronized (ledger) {
                    targets.forEach(target -> later(action, target.run, target.allocation, target.task));
                }
            }
            throw e;
        } finally {
            engine.examiner.writeDown();
        }
    }

    /** Runs the command, and returns the scheduler's words for the jobs that it would not act on. */
    private Map<Run, String> send(Action action, List<Target> targets) {
        if (targets.isEmpty()) {
            return Map.of();
        }
        checkIds(targets);
        List<NativeId> ids;
        synchronized (ledger) {
            ids = ids(targets.stream().filter(Target::hasItsId).toList());
        }
        Map<NativeId, String> answers =
                ids.isEmpty() ? Map.of() : engine.adapter.control(engine.transport, action, ids);
        Map<Run, String> refused = new LinkedHashMap<>();
        synchronized (ledger) {
            for (Target target : targets) {
                Run run = target.run;
                if (action == Action.CANCEL && run.withdrawing) {
                    run.withdrawing = false;
                    engine.journal.ended(run, run.result().orElseThrow(), "final");
                }
                if (!target.isCurrent()) {
                    continue;
                }
                String words = answers.isEmpty()
                        ? null
                        : answers.getOrDefault(
                                target.allocation.idOf(target.task), answers.get(NativeId.of(target.allocation.job)));
                if (words != null) {
                    refused.put(run, words);
                } else if (action == Action.CANCEL) {
                    engine.poller.doubt(run);
                    if (run.cancelled && !run.doubted.isEmpty()) {
                        engine.marks.sealLater(run, run.attempt(), Outcome.CANCELLED);
                    }
                } else if (isWaiting(run)) {
                    run.version++;
                    run.gated &= run.mustBeHeld();
                    ledger.showWaiting(run);
                }
            }
        }
        return refused;
    }

    private void checkIds(List<Target> targets) {
        engine.identity.check(targets.stream().collect(toMap(Target::allocation, Target::run, (one, other) -> one)));
    }

    /** Names an array as a whole where all that is left of it is meant. Children come first, so that none starts meanwhile. */
    private static List<NativeId> ids(List<Target> targets) {
        Map<Allocation, Set<Integer>> tasks = new LinkedHashMap<>();
        targets.forEach(target -> tasks.computeIfAbsent(target.allocation, allocation -> new TreeSet<>())
                .add(target.task));
        List<NativeId> ids = new ArrayList<>();
        tasks.entrySet().stream()
                .sorted(comparingLong(each -> -each.getKey().sequence))
                .forEach(each -> {
                    Allocation allocation = each.getKey();
                    Set<Integer> meant = each.getValue();
                    if (meant.size() == allocation.size
                            || (allocation.isFollowedWhole() && meant.containsAll(allocation.live.keySet()))) {
                        ids.add(NativeId.of(allocation.job));
                    } else {
                        meant.forEach(task -> ids.add(allocation.idOf(task)));
                    }
                });
        return ids;
    }

    /** Under the lock: has the scheduler told soon, and again until it has heard. */
    void later(Action action, Run run) {
        later(action, run, requireNonNull(run.allocation), run.task);
    }

    /** As {@link #later(Action, Run)}, for any copy of the job. */
    void later(Action action, Run run, Allocation allocation, int task) {
        waiting.put(action, new Target(run, allocation, task));
        alarm.ringWithin(pause);
    }

    /** Tells the scheduler what the engine wants done. */
    void flush() {
        cancelUnwanted();
        synchronized (commanding) {
            for (Action action : Action.values()) {
                List<Target> targets;
                synchronized (ledger) {
                    targets = waiting.removeAll(action).stream()
                            .filter(target -> action == Action.CANCEL
                                    || (target.isCurrent() && target.run.mustBeHeld() == (action == Action.HOLD)))
                            .toList();
                }
                try {
                    send(action, targets)
                            .forEach((run, words) ->
                                    LOG.warn("The scheduler would not {} {}: {}", action, run.id(), words));
                    if (!targets.isEmpty()) {
                        pause = GATHER;
                        engine.examiner.writeDown();
                    }
                } catch (SchedulerException e) {
                    LOG.warn("Cannot {} {} jobs for now: {}", action, targets.size(), e.getMessage());
                    synchronized (ledger) {
                        waiting.putAll(action, targets);
                        pause = Comparators.min(pause.multipliedBy(4), LONGEST_PAUSE);
                        alarm.ringWithin(pause);
                    }
                }
            }
        }
    }

    void signal(Signal signal, List<Run> runs) {
        List<Target> targets = new ArrayList<>();
        synchronized (ledger) {
            for (Run run : runs) {
                if (run.status.state() == JobState.RUNNING) {
                    engine.checkOpen();
                    if (run.isFarmed()) {
                        throw new JobRejectedException("A farm's task cannot be signalled");
                    }
                    run.evidence().signalled = Set.copyOf(Sets.union(run.evidence().signalled, Set.of(signal.name())));
                    if (run.allocation != null) {
                        targets.add(Target.of(run));
                    }
                }
            }
        }
        checkIds(targets);
        List<NativeId> ids;
        synchronized (ledger) {
            ids = targets.stream()
                    .filter(Target::hasItsId)
                    .map(target -> target.allocation.idOf(target.task))
                    .toList();
        }
        if (!ids.isEmpty()) {
            engine.adapter.signal(engine.transport, signal, ids);
        }
    }
}
