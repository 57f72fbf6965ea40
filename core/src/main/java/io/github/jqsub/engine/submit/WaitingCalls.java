package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Backoff;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.Turn;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The front of the queue of submissions, where calls for single jobs wait until they could leave. Only the jobs of one
 * batch can share a submit command, so the calls are stored together at that moment and no earlier.
 */
public final class WaitingCalls {
    private final Settings settings;
    private final Lifetime lifetime;
    private final JobTable table;
    private final Sites sites;
    private final KeyedJobs keyed;
    private final Intake intake;
    private final Backlog backlog;
    private final SubmitQueue queue;
    private final Controls controls;
    private final Supplier<Optional<Order.Route>> routes;
    private final Function<Tracked, Job> handles;
    private final Timeline timeline;

    private final Alarm alarm;

    /** Lets one thread at a time move calls on, which keeps them in order. */
    private final Turn turn = new Turn();

    /** The calls whose futures are not complete, so that closing can complete them. */
    private final Set<Call> open = ConcurrentHashMap.newKeySet();

    // The lock of the table guards these.
    private final Set<Call> waiting = new LinkedHashSet<>();
    private final Rhythm rhythm = new Rhythm();
    private final Obstacle spoolOutage = new Obstacle();
    private Lifetime.@Nullable Work work;

    private static final class Call {
        final JobSpec spec;
        final boolean isBlocked;
        final CompletableFuture<Job> future;

        /** What the job would wait behind; empty if it would not wait. It is null until that has been worked out. */
        @SuppressWarnings("NullableOptional")
        @Nullable
        Optional<Limit> limit;

        volatile @Nullable Ticket ticket;
        volatile @Nullable Tracked job;

        /** Completes the future as the submission has turned out, or else as a closing connection must. */
        volatile Runnable answer;

        Call(JobSpec spec, boolean isBlocked, CompletableFuture<Job> future) {
            this.spec = spec;
            this.isBlocked = isBlocked;
            this.future = future;
            answer = () -> future.completeExceptionally(
                    new SchedulerException("The scheduler was closed before the job was submitted"));
        }
    }

    public WaitingCalls(
            Settings settings,
            Lifetime lifetime,
            JobTable table,
            Sites sites,
            KeyedJobs keyed,
            Intake intake,
            Backlog backlog,
            SubmitQueue queue,
            Controls controls,
            Supplier<Optional<Order.Route>> routes,
            Function<Tracked, Job> handles) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.table = table;
        this.sites = sites;
        this.keyed = keyed;
        this.intake = intake;
        this.backlog = backlog;
        this.queue = queue;
        this.controls = controls;
        this.routes = routes;

        this.handles = handles;
        timeline = settings.timeline();
        alarm = new Alarm(timeline, Timeline.Lane.SUBMIT, this::moveOnInLane);
        queue.afterEachStep(this::recheck);
    }

    /** Takes a call whose caller goes on. */
    public CompletableFuture<Job> submit(JobSpec spec) {
        return add(new Call(requireNonNull(spec, "spec"), false, timeline.newFuture(this::hurry))).future;
    }

    private Call add(Call call) {
        synchronized (table) {
            // Closing waits for what has begun. So a call that finds the connection open after this is sure to be
            // waited for.
            Lifetime.Work begun = work == null ? lifetime.begin() : work;
            if (lifetime.isClosing()) {
                if (work == null) {
                    begun.end();
                }
                throw new SchedulerException("The scheduler is closed");
            }
            work = begun;
            waiting.add(call);
            open.add(call);
            rhythm.called(timeline.now());
            alarm.ringWithin(Rhythm.QUIET);
        }
        return call;
    }

    /** Lets the calls leave as soon as the queue can take them. */
    public void hurry() {
        synchronized (table) {
            rhythm.awaited();
            recheck();
        }
    }

    private void recheck() {
        synchronized (table) {
            if (!waiting.isEmpty()) {
                alarm.ringWithin(Duration.ZERO);
            }
        }
    }

    /** Returns whether a caller who waits for a job should do so here, since the job could not leave now. */
    public boolean isCrowdedFor(JobSpec spec) {
        synchronized (table) {
            return settings.pool().isEmpty()
                    && spec.array().isEmpty()
                    && spec.dependencies().isEmpty()
                    && !lifetime.isClosing()
                    && (!backlog.isEmpty()
                            || timeline.now().isBefore(backlog.nextSubmit())
                            || waiting.stream().anyMatch(call -> call.isBlocked));
        }
    }

    /** Takes a call, and returns its job once the scheduler has it. */
    public Tracked submitAndWait(JobSpec spec) {
        Call call = add(new Call(spec, true, new CompletableFuture<>()));
        hurry();
        Backoff looks = new Backoff(Rhythm.QUIET, 2, Duration.ofMinutes(1));
        try {
            while (!timeline.await(call.future, Optional.of(looks.next()))) {
                recheck();
            }
        } catch (SchedulerException interrupt) {
            withdraw(call, interrupt);
        }
        try {
            call.future.join();
        } catch (CompletionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        }
        return requireNonNull(call.job);
    }

    private void withdraw(Call call, SchedulerException interrupt) {
        boolean interrupted = Thread.interrupted();
        try {
            turn.run(() -> {
                synchronized (table) {
                    if (waiting.remove(call)) {
                        fail(call, interrupt);
                    }
                }
            });
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        alarm.ringWithin(Duration.ZERO);
        Ticket ticket = call.ticket;
        if (ticket != null) {
            queue.withdraw(ticket, job -> job.equals(call.job), call.future, interrupt);
        }
    }

    /** Moves all waiting calls on, so that they stay ahead of a call that does not come through here. */
    public void flush() {
        synchronized (table) {
            if (waiting.isEmpty()) {
                return;
            }
        }
        turn.run(() -> moveOn(true));
    }

    private void moveOnInLane() {
        if (!turn.tryRun(() -> moveOn(false))) {
            alarm.ringWithin(Rhythm.QUIET);
        }
    }

    private void moveOn(boolean all) {
        try {
            List<Call> due = due(all || lifetime.isClosing());
            for (boolean isBlocked : List.of(false, true)) {
                store(due.stream().filter(call -> call.isBlocked == isBlocked).toList());
            }
        } finally {
            synchronized (table) {
                if (waiting.isEmpty() && work != null) {
                    work.end();
                    work = null;
                }
            }
        }
    }

    /** Removes and returns the calls that should leave now. */
    private List<Call> due(boolean all) {
        List<Call> calls;
        synchronized (table) {
            Instant now = timeline.now();
            Instant time = all || settings.isEmbedded() || settings.pool().isPresent()
                    ? now
                    : Comparators.max(rhythm.due(), backlog.nextSubmit());
            time = Comparators.max(time, spoolOutage.until());
            if (now.isBefore(time)) {
                alarm.ringWithin(Duration.between(now, time));
                return List.of();
            }
            rhythm.left();
            calls = List.copyOf(waiting);
            if (all || backlog.isEmpty()) {
                waiting.clear();
                return calls;
            }
        }
        findLimits(calls.stream().filter(call -> call.limit == null).toList());
        synchronized (table) {
            List<Call> due = calls.stream()
                    .filter(call -> call.future.isDone()
                            || requireNonNull(call.limit)
                                    .filter(limit -> backlog.holdsBack(limit, call.isBlocked))
                                    .isEmpty())
                    .toList();
            due.forEach(waiting::remove);
            return due;
        }
    }

    /** A job that will be refused, that goes to a pool, or whose key has a job already gets its answer without waiting. */
    private void findLimits(List<Call> calls) {
        Set<String> known;
        try {
            known = keyed.lookUp(Lists.transform(calls, call -> call.spec))
                    .jobs()
                    .keySet();
        } catch (SchedulerException e) {
            known = Set.of();
        }
        for (Call call : calls) {
            try {
                call.limit = call.spec.key().filter(known::contains).isPresent()
                                || routes.get()
                                        .filter(route -> route.isPooled(call.spec))
                                        .isPresent()
                        ? Optional.empty()
                        : Optional.of(
                                Limit.of(sites.plannerFor(call.spec, false).place(call.spec), false));
            } catch (RuntimeException e) {
                call.limit = Optional.empty();
            }
        }
    }

    private void store(List<Call> calls) {
        calls.stream().filter(call -> call.future.isDone()).forEach(open::remove);
        List<Call> wanted = calls.stream().filter(open::contains).toList();
        if (wanted.isEmpty()) {
            return;
        }
        try {
            Order order = new Order(
                    Lists.transform(wanted, call -> call.spec),
                    (position, refusal) -> fail(wanted.get(position), refusal));
            enqueue(wanted, order, intake.admit(order.into(routes.get())));
        } catch (SchedulerUnavailableException e) {
            waitForSpool(wanted, e);
        } catch (RuntimeException | Error e) {
            wanted.forEach(call -> fail(call, e));
        }
    }

    /** The spool may be behind a link that is down. The transport has already shown a blocked caller's patience. */
    private void waitForSpool(List<Call> calls, SchedulerException cause) {
        synchronized (table) {
            Instant now = timeline.now();
            Instant since = spoolOutage.met(cause, now);
            if (calls.get(0).isBlocked
                    || !now.isBefore(since.plus(lifetime.isClosing() ? settings.patience() : Ticket.LONG_PATIENCE))) {
                calls.forEach(call -> fail(call, cause));
            } else {
                List<Call> later = List.copyOf(waiting);
                waiting.clear();
                waiting.addAll(calls);
                waiting.addAll(later);
                recheck();
            }
        }
    }

    private void enqueue(List<Call> calls, Order order, Followed followed) {
        ListMultimap<Tracked, Call> unanswered =
                MultimapBuilder.linkedHashKeys().arrayListValues(1).build();
        for (int position = 0; position < calls.size(); position++) {
            Call call = calls.get(position);
            order.job(position).ifPresent(job -> {
                call.job = job;
                unanswered.put(job, call);
            });
        }
        // A job that an earlier call made, or that another call with its key still wants, is not this one's to cancel.
        Multiset<Tracked> wanted = ConcurrentHashMultiset.create(Multisets.filter(unanswered.keys(), order::hasMade));
        unanswered.forEach((job, call) -> {
            var unused = call.future.whenComplete((submitted, failure) -> {
                if (call.future.isCancelled() && wanted.remove(job, 1) == 1) {
                    controls.cancelLater(job.tasks());
                }
            });
        });
        Ticket ticket = queue.submitLater(
                followed,
                calls.get(0).isBlocked ? Ticket.Caller.EACH_BLOCKED : Ticket.Caller.NONE,
                (same, jobs) -> settle(
                        jobs.stream()
                                .map(job -> Objects.<Tracked>requireNonNullElse(job.array(), job))
                                .distinct()
                                .toList(),
                        same,
                        unanswered));
        calls.forEach(call -> call.ticket = ticket);
        synchronized (table) {
            spoolOutage.passed();
            settle(List.copyOf(unanswered.keySet()), ticket, unanswered);
            var unused = ticket.work.done().thenRun(() -> {
                synchronized (table) {
                    settle(List.copyOf(unanswered.keySet()), ticket, unanswered);
                }
            });
        }
    }

    /** Answers the calls for those of these jobs that have been accepted or given up. */
    private void settle(List<Tracked> jobs, Ticket ticket, ListMultimap<Tracked, Call> unanswered) {
        for (Tracked job : jobs) {
            if (ticket.isDone()
                    || Lists.reverse(job.tasks()).stream()
                            .noneMatch(task -> (task.phase() == Phase.QUEUED || task.phase() == Phase.SUBMITTING)
                                    && !task.isReturning())) {
                Optional<SchedulerException> failure = job.tasks().stream()
                        .map(ticket.failures::get)
                        .filter(Objects::nonNull)
                        .findAny();
                for (Call call : unanswered.removeAll(job)) {
                    failure.ifPresentOrElse(
                            cause -> fail(call, cause),
                            () -> answer(call, () -> call.future.complete(handles.apply(job))));
                }
            }
        }
    }

    private void fail(Call call, Throwable failure) {
        answer(call, () -> call.future.completeExceptionally(failure));
    }

    /** The future of a blocked caller has no dependents, and must not wait behind users' callbacks. */
    private void answer(Call call, Runnable answer) {
        call.answer = answer;
        Executor executor = call.isBlocked ? Runnable::run : timeline::callBack;
        executor.execute(() -> {
            answer.run();
            open.remove(call);
        });
    }

    /** Completes every future now, since cancelling one could no longer cancel its job. */
    public void close() {
        open.forEach(call -> call.answer.run());
    }
}
