package io.github.jqsub.engine.submit;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.plan.Growth;
import io.github.jqsub.engine.plan.Planner;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Throttle;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A connection's one way to the scheduler. One submit command runs at a time. A caller who waits runs the commands for its
 * own jobs while they are next, and the lane for submissions runs all others.
 */
public final class SubmitQueue {
    private static final Duration GATHER = Duration.ofMillis(50);

    private final Settings settings;
    private final Lifetime lifetime;
    private final Journal journal;
    private final JobTable table;
    private final Sites sites;
    private final Backlog backlog;
    private final Failures failures;
    private final Sender sender;
    private final Function<Tracked, Job> handles;
    private final Timeline timeline;

    private final Turn turn = new Turn();
    private final Alarm alarm;
    private final Alarm againAlarm;
    private volatile Runnable afterStep = () -> {};

    // The lock of the table guards these.

    /** Retries and bounced jobs that wait to be placed and packed. */
    private final Set<TrackedJob> again = new LinkedHashSet<>();

    /** Keeps a closing connection waiting until those have a ticket. */
    private Lifetime.@Nullable Work gathering;

    public SubmitQueue(
            Settings settings,
            Lifetime lifetime,
            Journal journal,
            JobTable table,
            Sites sites,
            Backlog backlog,
            Failures failures,
            Sender sender,
            Function<Tracked, Job> handles) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.journal = journal;
        this.table = table;
        this.sites = sites;
        this.backlog = backlog;
        this.failures = failures;
        this.sender = sender;

        this.handles = handles;
        timeline = settings.timeline();
        alarm = new Alarm(timeline, Timeline.Lane.SUBMIT, this::stepInLane);
        againAlarm = new Alarm(timeline, Timeline.Lane.SUBMIT, this::queueReturning);
    }

    /** Has this run after each step, by which the queue may have come free. */
    void afterEachStep(Runnable listener) {
        afterStep = listener;
    }

    /** Returns once the scheduler has the queued jobs, and the workers for any others. A failure carries those of {@code all} that went in. */
    public void submit(Followed followed, List<Tracked> all) {
        try {
            // A failure must concern the new batch if there is one, since only that is taken back.
            List<TaskHost> fresh =
                    followed.hosts().stream().filter(TaskHost::isNew).toList();
            (fresh.isEmpty() ? followed.hosts() : fresh).forEach(host -> host.handOver(true));
        } catch (SchedulerException e) {
            synchronized (table) {
                Ticket ticket = ticketFor(followed.queued(), Ticket.Caller.BLOCKED, (same, jobs) -> {});
                failures.giveUp(ticket, pack -> true, job -> true, e);
                followed.queued().stream()
                        .filter(job -> job.phase() == Phase.QUEUED)
                        .forEach(table::setAside);
            }
            journal.flushQuietly();
            throw e;
        }
        Ticket ticket = add(followed.queued(), Ticket.Caller.BLOCKED, (same, jobs) -> {});
        serve(ticket, () -> false);
        if (!ticket.failures.isEmpty()) {
            journal.flushQuietly();
            List<Job> submitted = new ArrayList<>();
            for (Tracked job : all) {
                List<TrackedJob> sent = job.tasks().stream()
                        .filter(task -> !ticket.failures.containsKey(task) && !task.isDropped())
                        .toList();
                (sent.size() == job.tasks().size() ? List.of(job) : sent)
                        .forEach(each -> submitted.add(handles.apply(each)));
            }
            throw ticket.failures.values().iterator().next().initSubmitted(submitted);
        }
    }

    /** Returns once the scheduler has one of these queued jobs, and leaves the others to the background. */
    public void submitUntilOneIsIn(Followed followed) {
        AtomicBoolean isOneIn = new AtomicBoolean();
        Ticket ticket = add(
                followed.queued(),
                Ticket.Caller.BLOCKED,
                (same, jobs) -> isOneIn.compareAndSet(false, jobs.stream().anyMatch(job -> job.nativeJob() != null)));
        serve(ticket, isOneIn::get);
        synchronized (table) {
            if (!isOneIn.get() && !ticket.failures.isEmpty()) {
                throw ticket.failures.values().iterator().next();
            }
        }
    }

    /** Returns whether jobs wait for a place under the caller's cap or the site's quota. */
    public boolean isRoomShort() {
        synchronized (table) {
            return backlog.isRoomShort();
        }
    }

    private void serve(Ticket ticket, BooleanSupplier isEnough) {
        try {
            stepOrWait(ticket, isEnough);
        } catch (SchedulerException interrupt) {
            withdraw(ticket, job -> true, ticket.work.done(), interrupt);
        } finally {
            wakeLane();
        }
    }

    private void stepOrWait(Ticket ticket, BooleanSupplier isEnough) {
        Backoff looks = new Backoff(GATHER, 2, Duration.ofMinutes(1));
        AtomicBoolean hasStepped = new AtomicBoolean();
        while (!ticket.isDone() && !isEnough.getAsBoolean()) {
            if (!turn.tryRun(() ->
                    hasStepped.set(step(pack -> pack.ticket.equals(ticket) || lifetime.hasStoppedSubmitting())))) {
                turn.awaitHandOver();
            } else if (!hasStepped.get()) {
                wakeLane();
                timeline.await(ticket.work.done(), Optional.of(looks.next()));
            }
        }
    }

    /** Gives up the jobs of a caller who was interrupted, until they have their {@code answer}. Those in a running command get the scheduler's. */
    void withdraw(Ticket ticket, Predicate<TrackedJob> jobs, CompletableFuture<?> answer, SchedulerException cause) {
        boolean interrupted = Thread.interrupted();
        while (!answer.isDone()) {
            synchronized (table) {
                failures.giveUp(ticket, pack -> true, jobs, cause);
            }
            try {
                timeline.await(answer, Optional.of(GATHER));
            } catch (SchedulerException anotherInterrupt) {
                interrupted |= Thread.interrupted();
            }
        }
        journal.flushQuietly();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Has queued jobs submitted in the background. */
    public void submitLater(Followed followed) {
        submitLater(followed, Ticket.Caller.NONE, (ticket, jobs) -> {});
    }

    /** As {@link #submitLater(Followed)}. The {@code progress} is told, under the lock, of the jobs that have left the queue. */
    Ticket submitLater(Followed followed, Ticket.Caller caller, BiConsumer<Ticket, List<TrackedJob>> progress) {
        followed.hosts().forEach(host -> host.handOver(false));
        Ticket ticket = add(followed.queued(), caller, progress);
        wakeLane();
        return ticket;
    }

    /** Places those of the jobs that are not placed, ends those that cannot be, and packs the rest. */
    private Ticket add(List<TrackedJob> queued, Ticket.Caller caller, BiConsumer<Ticket, List<TrackedJob>> progress) {
        List<TrackedJob> unplaced;
        synchronized (table) {
            unplaced = queued.stream()
                    .filter(job -> job.phase() == Phase.QUEUED && job.placed() == null)
                    .toList();
        }
        Map<TrackedJob, Placed> placements = new HashMap<>();
        Map<TrackedJob, String> refusals = new HashMap<>();
        for (TrackedJob job : unplaced) {
            try {
                Planner planner = sites.of(job.batch().header().site())
                        .plannerFor(job.spec(), !job.earlier().isEmpty());
                placements.put(job, Growth.place(planner, job.spec(), job.earlier()));
            } catch (SchedulerException | IllegalArgumentException e) {
                refusals.put(job, String.valueOf(e.getMessage()));
            }
        }
        synchronized (table) {
            for (TrackedJob job : unplaced) {
                Placed placed = placements.get(job);
                if (job.phase() == Phase.QUEUED && placed != null) {
                    table.placed(job, placed);
                } else if (job.phase() == Phase.QUEUED) {
                    table.drop(job, refusals.getOrDefault(job, ""));
                }
            }
            return ticketFor(queued, caller, progress);
        }
    }

    private Ticket ticketFor(
            List<TrackedJob> queued, Ticket.Caller caller, BiConsumer<Ticket, List<TrackedJob>> progress) {
        Ticket ticket = new Ticket(caller, timeline.now(), lifetime.begin(), progress);
        Packer.pack(
                        queued.stream()
                                .filter(job -> job.phase() == Phase.QUEUED && job.placed() != null)
                                .toList(),
                        settings)
                .forEach(jobs -> backlog.add(new Pack(ticket, jobs)));
        if (ticket.packs == 0) {
            ticket.work.end();
        }
        return ticket;
    }

    /** With the turn: takes a step with the next pack if that is one to take, and returns whether it did. */
    private boolean step(Predicate<Pack> isToTake) {
        Optional<Pack> next;
        synchronized (table) {
            next = backlog.next(sender.arrayLimit()).filter(isToTake);
        }
        next.ifPresent(pack -> {
            try {
                sender.step(pack);
            } catch (Error e) {
                pack.ticket.work.end(); // Nobody must wait for ever on a thread that has run out of memory.
                throw e;
            }
            afterStep.run();
        });
        return next.isPresent();
    }

    private void wakeLane() {
        synchronized (table) {
            if (!backlog.isEmpty()) {
                alarm.ringWithin(Duration.ZERO);
            }
        }
    }

    /** The lane takes one step at a time, since it also stores new jobs. A caller who has the turn wakes it afterwards. */
    private void stepInLane() {
        turn.tryRun(() -> {
            boolean hasStepped = step(pack -> true);
            synchronized (table) {
                if (!backlog.isEmpty()) {
                    alarm.ringWithin(hasStepped ? Duration.ZERO : Duration.between(timeline.now(), backlog.wake()));
                }
            }
        });
    }

    /** Under the lock: has a queued job's current attempt submitted in the background, together with others that come back. */
    public void submitAgain(TrackedJob job) {
        again.add(job);
        backlog.keepPlace(job);
        if (gathering == null) {
            gathering = lifetime.begin();
        }
        againAlarm.ringWithin(GATHER);
    }

    /** Under the lock: notes that a job has entered the scheduler's queue or left it, or has ended. */
    public void moved(TrackedJob job) {
        backlog.moved(job);
        if (!again.isEmpty()) {
            againAlarm.ringWithin(GATHER);
        }
        if (!backlog.isEmpty() && job.phase() != Phase.SUBMITTING) {
            alarm.ringWithin(GATHER);
        }
    }

    private void queueReturning() {
        List<TrackedJob> jobs;
        Lifetime.Work work;
        synchronized (table) {
            jobs = Throttle.admit(again);
            jobs.forEach(again::remove);
            work = gathering == null ? lifetime.begin() : gathering;
            gathering = null;
        }
        try {
            submitLater(new Followed(jobs, List.of()));
        } finally {
            work.end();
        }
    }

    /** Waits for the submit command that is running, whose jobs may have been cancelled meanwhile. */
    public void awaitCommand() {
        turn.awaitHandOver();
    }
}
