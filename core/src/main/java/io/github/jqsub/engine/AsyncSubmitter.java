package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Collections2;
import com.google.common.collect.Comparators;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Gathers the specs of calls that come close together, and submits them as one. */
final class AsyncSubmitter {
    /** A burst is over when no call has come for this long. */
    private static final Duration QUIET = Duration.ofMillis(15);
    /** No spec waits longer for others, and calls that keep coming are submitted no more often. */
    private static final Duration WINDOW = Duration.ofMillis(300);

    private final Engine engine;
    private final Alarm alarm;

    private List<Call> calls = new ArrayList<>();
    private @Nullable CompletableFuture<Void> gathering;
    private Instant first = Instant.EPOCH;
    private Instant last = Instant.EPOCH;
    private Instant lastSubmit = Instant.EPOCH;

    /** The calls whose futures are not complete, so that closing can complete them. */
    private final Set<Call> open = ConcurrentHashMap.newKeySet();

    private static final class Call {
        final JobSpec spec;
        final CompletableFuture<Job> future;

        /** Completes the future as the submission has turned out, or else as a closing engine must. */
        volatile Runnable answer;

        Call(JobSpec spec, CompletableFuture<Job> future) {
            this.spec = spec;
            this.future = future;
            answer = () -> future.completeExceptionally(
                    new SchedulerException("The scheduler was closed before the job was submitted"));
        }
    }

    AsyncSubmitter(Engine engine) {
        this.engine = engine;
        alarm = new Alarm(engine.timeline, Timeline.Lane.SUBMIT, this::submitIfDue);
    }

    CompletableFuture<Job> submit(JobSpec spec) {
        Call call = new Call(requireNonNull(spec, "spec"), engine.timeline.newFuture());
        // Closing waits for what has begun. So a call that finds the engine open after this is sure to be waited for.
        CompletableFuture<Void> calling = engine.dispatcher.begin();
        try {
            synchronized (this) {
                if (engine.isClosing()) {
                    throw new SchedulerException("The scheduler is closed");
                }
                last = engine.timeline.now();
                if (gathering == null) {
                    gathering = engine.dispatcher.begin();
                    first = last;
                    alarm.ringWithin(QUIET);
                }
                calls.add(call);
                open.add(call);
            }
        } finally {
            engine.dispatcher.end(calling);
        }
        return call.future;
    }

    private void submitIfDue() {
        List<Call> due;
        CompletableFuture<Void> done;
        Instant now = engine.timeline.now();
        synchronized (this) {
            Instant time = Comparators.min(last.plus(QUIET), first.plus(WINDOW));
            time = engine.adapter.isEmbedded() ? time : Comparators.max(time, lastSubmit.plus(WINDOW));
            if (now.isBefore(time)) {
                alarm.ringWithin(Duration.between(now, time));
                return;
            }
            due = calls;
            done = requireNonNull(gathering);
            calls = new ArrayList<>();
            gathering = null;
            lastSubmit = now;
        }
        persist(due, done, now, Duration.ZERO);
    }

    /** The specs are stored before anything is submitted, and the spool may be behind a link that is down. */
    private void persist(List<Call> due, CompletableFuture<Void> done, Instant since, Duration pause) {
        boolean goesOn = false;
        try {
            due.stream().filter(call -> call.future.isDone()).forEach(open::remove);
            due.removeIf(call -> !open.contains(call));
            submit(due);
        } catch (RuntimeException | Error e) {
            Duration patience = engine.isClosing() ? engine.settings.patience() : Delivery.LONG_PATIENCE;
            goesOn = e instanceof SchedulerUnavailableException
                    && engine.timeline.now().isBefore(since.plus(patience));
            if (goesOn) {
                if (pause.isZero()) {
                    LoggerFactory.getLogger(AsyncSubmitter.class)
                            .warn("A submission failed, and will be tried again: {}", e.getMessage());
                }
                Duration next = Delivery.after(pause);
                engine.timeline.schedule(Timeline.Lane.SUBMIT, next, () -> persist(due, done, since, next));
            } else {
                due.forEach(call -> fail(call, e));
            }
        } finally {
            if (!goesOn) {
                engine.dispatcher.end(done);
            }
        }
    }

    private void submit(List<Call> due) {
        Intake intake = new Intake(
                engine,
                Lists.transform(due, call -> call.spec),
                false,
                (position, refusal) -> fail(due.get(position), refusal));
        Delivery delivery = engine.dispatcher.prepare(intake.admit(), false);
        Map<Call, Handle> waiting = new LinkedHashMap<>();
        for (int position = 0; position < due.size(); position++) {
            Call call = due.get(position);
            intake.job(position).ifPresent(job -> waiting.put(call, job));
        }
        // A job that an earlier call made, or that another call with its key still wants, is not this one's to cancel.
        Multiset<Handle> wanted = ConcurrentHashMultiset.create(Collections2.filter(waiting.values(), intake::hasMade));
        waiting.forEach((call, job) -> {
            var unused = call.future.whenComplete((submitted, failure) -> {
                if (call.future.isCancelled() && wanted.remove(job, 1) == 1) {
                    engine.controls.cancelLater(job.runs());
                }
            });
        });
        engine.dispatcher.deliverInBackground(delivery, () -> {
            synchronized (engine.ledger) {
                waiting.entrySet().removeIf(each -> settle(each.getKey(), each.getValue(), delivery));
            }
        });
    }

    /** Answers a call if its job has been accepted or given up, and returns whether it did. */
    private boolean settle(Call call, Handle job, Delivery delivery) {
        if (!delivery.isDone()
                && job.runs().stream()
                        .anyMatch(run -> !run.hasEnded() && run.phase == Run.Phase.QUEUED && run.earlier.isEmpty())) {
            return false;
        }
        job.runs().stream()
                .map(delivery.failures::get)
                .filter(Objects::nonNull)
                .findAny()
                .ifPresentOrElse(failure -> fail(call, failure), () -> answer(call, () -> call.future.complete(job)));
        return true;
    }

    private void fail(Call call, Throwable failure) {
        answer(call, () -> call.future.completeExceptionally(failure));
    }

    private void answer(Call call, Runnable answer) {
        call.answer = answer;
        engine.timeline.callBack(() -> {
            answer.run();
            open.remove(call);
        });
    }

    /** Completes every future now, since cancelling one could no longer cancel its job. */
    void close() {
        open.forEach(call -> call.answer.run());
    }
}
