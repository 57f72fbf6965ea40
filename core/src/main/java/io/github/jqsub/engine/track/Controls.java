package io.github.jqsub.engine.track;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.engine.spool.JournalEntry.Wish;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.ControlCommand.Target;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.JobsNotReadyException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cancels, holds, releases and signals jobs. One command runs at a time, so that the last wish is the last to arrive. The
 * calls that come while it runs share the next one.
 */
public final class Controls {
    private static final Logger LOG = LoggerFactory.getLogger(Controls.class);
    private static final Duration GATHER = Duration.ofMillis(20);

    /** Threads that have just shared a command are likely to call again within this time. */
    private static final Duration REGROUP = Duration.ofMillis(5);

    private final Settings settings;
    private final Lifetime lifetime;
    private final JobTable table;
    private final RecordReader reader;
    private final Marks marks;
    private final Gates gates;
    private final ControlCommand commands;
    private final Timeline timeline;
    private final Alarm alarm;
    private final Turn turn = new Turn();

    // The lock of the table guards these.

    /** The calls whose callers wait. */
    private final Deque<Call> calls = new ArrayDeque<>();

    /** What the engine itself wants done. */
    private final ListMultimap<Action, Target> wanted =
            MultimapBuilder.enumKeys(Action.class).arrayListValues().build();

    /** The jobs that are to be cancelled for callers who do not wait. */
    private final List<TrackedJob> unwanted = new ArrayList<>();

    private final Backoff pauses = new Backoff(GATHER, 4, Duration.ofMinutes(1));
    private volatile boolean isCrowded;

    private record Call(Action action, List<TrackedJob> jobs, CompletableFuture<Optional<RuntimeException>> failure) {}

    public Controls(
            Settings settings,
            Lifetime lifetime,
            JobTable table,
            RecordReader reader,
            Marks marks,
            Gates gates,
            ControlCommand commands) {
        this.gates = gates;
        this.settings = settings;
        this.lifetime = lifetime;
        this.table = table;
        this.reader = reader;
        this.marks = marks;
        this.commands = commands;
        timeline = settings.timeline();
        alarm = new Alarm(timeline, Timeline.Lane.STATUS, this::flushUnlessBusy);
    }

    /** Does what the caller asks. Jobs that the scheduler does not have yet get it when they are submitted. */
    public void apply(Action action, List<TrackedJob> jobs) {
        // A program cancels its jobs when its wait was interrupted. The flag is still set then, and would end the
        // command.
        boolean interrupted = Thread.interrupted();
        try {
            await(new Call(action, jobs.stream().filter(job -> !job.hasEnded()).toList(), new CompletableFuture<>()));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void await(Call call) {
        if (call.jobs.isEmpty()) {
            return;
        }
        synchronized (table) {
            calls.add(call);
        }
        try {
            while (!call.failure.isDone()) {
                if (!turn.tryRun(this::serveCalls)) {
                    turn.awaitHandOver();
                }
            }
        } finally {
            if (!call.failure.isDone()) {
                alarm.ringWithin(Duration.ZERO);
            } // An interrupt does not undo the call.
        }
        try {
            TaskHost.ofEach(call.jobs).keySet().forEach(TaskHost::tellWorkers);
        } finally {
            call.failure.join().ifPresent(failure -> {
                throw failure;
            });
        }
    }

    /** Runs one command for the first calls that want the same. */
    private void serveCalls() {
        if (isCrowded && !settings.isSimulated()) {
            timeline.sleep(REGROUP);
        }
        List<Call> served = new ArrayList<>();
        synchronized (table) {
            while (!calls.isEmpty() && (served.isEmpty() || calls.element().action == served.get(0).action)) {
                served.add(calls.remove());
            }
        }
        if (served.isEmpty()) {
            return;
        }
        Action action = served.get(0).action;
        try {
            Map<TrackedJob, String> refused = command(
                    action,
                    served.stream()
                            .flatMap(call -> call.jobs.stream())
                            .distinct()
                            .toList());
            served.forEach(call -> call.failure.complete(refusal(call, refused)));
        } catch (RuntimeException e) {
            served.forEach(call -> call.failure.complete(Optional.of(e)));
        } finally {
            served.stream()
                    .filter(call -> !call.failure.isDone())
                    .forEach(call -> call.failure.complete(
                            Optional.of(new SchedulerException("The thread that ran the command has failed"))));
            synchronized (table) {
                isCrowded = served.size() > 1 || !calls.isEmpty();
            }
        }
    }

    private static Optional<RuntimeException> refusal(Call call, Map<TrackedJob, String> refused) {
        List<TrackedJob> jobs =
                call.jobs.stream().filter(refused::containsKey).distinct().toList();
        return jobs.isEmpty()
                ? Optional.empty()
                : Optional.of(new SchedulerException("The scheduler would not " + Ascii.toLowerCase(call.action.name())
                        + " " + jobs.size() + " of the jobs:"
                        + jobs.stream()
                                .limit(1000)
                                .map(job -> "\n  " + job.id() + ": " + refused.get(job))
                                .collect(joining())));
    }

    /** Journals a wish and tells the scheduler. Returns its words for the jobs that it would not act on, whose wish is taken back. */
    private Map<TrackedJob, String> command(Action action, List<TrackedJob> jobs) {
        List<Target> targets = new ArrayList<>();
        Set<TrackedJob> changed = new HashSet<>();
        List<TrackedJob> unsent;
        synchronized (table) {
            List<TrackedJob> asked = jobs.stream()
                    .filter(job -> !job.hasEnded()
                            && (action == Action.CANCEL
                                    || TrackedJob.isWaiting(job.status().state())
                                    || isForeignArray(job)))
                    .toList();
            if (asked.isEmpty()) {
                return Map.of();
            }
            lifetime.checkOpen();
            asked.stream()
                    .filter(job -> action == Action.CANCEL || job.isHeldByUser() != (action == Action.HOLD))
                    .forEach(changed::add);
            table.wished(wish(action, true), asked);
            for (TrackedJob job : asked) {
                if (job.phase() == Phase.ACCEPTED && (action != Action.RELEASE || !job.mustBeHeld())) {
                    targets.add(Target.of(job));
                } else if (action != Action.CANCEL) {
                    table.showWaiting(job);
                }
            }
            unsent = action == Action.CANCEL
                    ? asked.stream().filter(TrackedJob::isUnsent).toList()
                    : List.of();
        }
        marks.writeDown();
        if (action != Action.CANCEL) {
            gates.update(jobs);
        }
        endUnsent(unsent);
        try {
            Map<TrackedJob, String> refused = sendWhenReady(action, targets);
            synchronized (table) {
                table.wished(
                        wish(action, false),
                        refused.keySet().stream().filter(changed::contains).toList());
            }
            return refused;
        } finally {
            marks.writeDown();
        }
    }

    /** Returns the wish for an action, or the one that takes it back. */
    private static Wish wish(Action action, boolean stands) {
        return action == Action.CANCEL
                ? (stands ? Wish.CANCEL : Wish.KEEP)
                : (action == Action.HOLD) == stands ? Wish.HOLD : Wish.RELEASE;
    }

    private void endUnsent(List<TrackedJob> jobs) {
        try {
            reader.endUnsent(jobs);
        } catch (SchedulerException e) {
            LOG.debug("The cancelled jobs end once the spool can be reached", e);
            synchronized (table) {
                jobs.forEach(table::finishCancel);
            }
        }
    }

    /** An array that is known by its native id counts as running with its first task, while others may still wait. */
    private static boolean isForeignArray(TrackedJob job) {
        Observation row = job.isForeign() && job.task() == 0 ? job.evidence().seen() : null;
        return row != null && row.tasks().isPresent();
    }

    private Map<TrackedJob, String> sendWhenReady(Action action, List<Target> targets) {
        Instant deadline = timeline.now().plus(settings.patience());
        Backoff waits = new Backoff(Duration.ofMillis(250), 2, Duration.ofSeconds(5));
        try {
            while (true) {
                try {
                    return commands.send(action, targets);
                } catch (JobsNotReadyException e) {
                    if (!timeline.now().isBefore(deadline)) {
                        throw e;
                    }
                    timeline.sleep(waits.next());
                }
            }
        } catch (SchedulerException e) {
            // The journal already records this wish, and a later driver will believe it, so keep trying until the
            // scheduler has taken it.
            if (!(e instanceof JobRejectedException)) {
                synchronized (table) {
                    targets.forEach(target -> later(action, target.job(), target.holder(), target.task()));
                }
            }
            throw e;
        }
    }

    /** Has jobs cancelled soon, with any others that are asked for meanwhile. */
    public void cancelLater(List<TrackedJob> jobs) {
        synchronized (table) {
            unwanted.addAll(jobs);
            alarm.ringWithin(GATHER);
        }
    }

    /** Under the lock: has the scheduler told soon to act on one copy of a job, and again until it has heard. */
    public void later(Action action, TrackedJob job, NativeJob holder, int task) {
        wanted.put(action, new Target(job, holder, task));
        alarm.ringWithin(pauses.peek());
    }

    /** A caller's command may take long, and the lane has other work. */
    private void flushUnlessBusy() {
        if (turn.isTaken()) {
            alarm.ringWithin(GATHER);
        } else {
            flush();
        }
    }

    /** Tells the scheduler all that nobody is waiting to tell it. */
    public void flush() {
        cancelUnwanted();
        turn.run(() -> {
            while (hasCalls()) {
                serveCalls();
            }
            for (Action action : Action.values()) {
                flush(action);
            }
        });
    }

    private boolean hasCalls() {
        synchronized (table) {
            return !calls.isEmpty();
        }
    }

    private void cancelUnwanted() {
        List<TrackedJob> jobs;
        synchronized (table) {
            jobs = List.copyOf(unwanted);
            unwanted.clear();
        }
        try {
            apply(Action.CANCEL, jobs);
        } catch (SchedulerException e) {
            Log.warn(Controls.class, "Cannot cancel {} jobs for now: {}", jobs.size(), e.getMessage());
            synchronized (table) {
                jobs.stream()
                        .filter(job -> job.phase() == Phase.ACCEPTED)
                        .forEach(job -> table.tell(Action.CANCEL, job));
            }
        }
    }

    private void flush(Action action) {
        List<Target> targets;
        synchronized (table) {
            targets = wanted.removeAll(action).stream()
                    .filter(target -> action == Action.CANCEL
                            || (target.isCurrent()
                                    && (action == Action.HOLD
                                            || !target.job().hasStarted()
                                            || target.job().attempt() > 1)
                                    && target.job().mustBeHeld() == (action == Action.HOLD)))
                    .toList();
        }
        if (targets.isEmpty()) {
            return;
        }
        try {
            commands.send(action, targets)
                    .forEach((job, words) ->
                            Log.warn(Controls.class, "The scheduler would not {} {}: {}", action, job.id(), words));
            synchronized (table) {
                pauses.reset();
            }
            marks.writeDown();
        } catch (SchedulerException e) {
            Log.warn(Controls.class, "Cannot {} {} jobs for now: {}", action, targets.size(), e.getMessage());
            synchronized (table) {
                wanted.putAll(action, targets);
                pauses.next();
                alarm.ringWithin(pauses.peek());
            }
        }
    }

    /** Signals those of the jobs that run. */
    public void signal(Signal signal, List<TrackedJob> jobs) {
        List<Target> targets = new ArrayList<>();
        synchronized (table) {
            for (TrackedJob job : jobs) {
                if (job.status().state() == JobState.RUNNING) {
                    lifetime.checkOpen();

                    table.learnt(job, job.evidence().signalledWith(signal.name()));
                    if (job.nativeJob() != null) {
                        targets.add(Target.of(job));
                    }
                }
            }
        }
        TaskHost.ofEach(jobs.stream()
                        .filter(job -> job.status().state() == JobState.RUNNING)
                        .toList())
                .forEach((host, tasks) -> host.signal(signal, tasks));
        commands.signal(signal, targets);
    }
}
