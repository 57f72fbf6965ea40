package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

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

    private record Call(JobSpec spec, CompletableFuture<Job> future) {}

    AsyncSubmitter(Engine engine) {
        this.engine = engine;
        alarm = new Alarm(engine.timeline, Timeline.Lane.SUBMIT, this::submitIfDue);
    }

    CompletableFuture<Job> submit(JobSpec spec) {
        CompletableFuture<Job> future = engine.timeline.newFuture();
        synchronized (this) {
            last = engine.timeline.now();
            if (gathering == null) {
                gathering = engine.dispatcher.begin();
                first = last;
                alarm.ringWithin(QUIET);
            }
            calls.add(new Call(requireNonNull(spec, "spec"), future));
        }
        return future;
    }

    private void submitIfDue() {
        List<Call> due;
        CompletableFuture<Void> done;
        synchronized (this) {
            Instant now = engine.timeline.now();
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
        try {
            due.removeIf(call -> call.future.isCancelled());
            submit(due);
        } catch (RuntimeException e) {
            due.forEach(call -> fail(call, e));
        } finally {
            engine.dispatcher.end(done);
        }
    }

    private void submit(List<Call> due) {
        Intake intake = new Intake(
                engine,
                Lists.transform(due, Call::spec),
                false,
                (position, refusal) -> fail(due.get(position), refusal));
        Delivery delivery = engine.dispatcher.prepare(intake.admit(), false);
        Map<Integer, Handle> waiting = new LinkedHashMap<>();
        for (int position = 0; position < due.size(); position++) {
            int at = position;
            intake.job(at).ifPresent(job -> waiting.put(at, job));
        }
        engine.dispatcher.deliverInBackground(delivery, () -> {
            synchronized (engine.ledger) {
                waiting.entrySet().removeIf(each -> answer(due.get(each.getKey()), each.getValue(), delivery));
            }
        });
    }

    /** Completes a call if its job has been accepted or given up, and returns whether it did. */
    private boolean answer(Call call, Handle job, Delivery delivery) {
        if (!delivery.isDone()
                && job.runs().stream()
                        .anyMatch(run -> !run.hasEnded() && run.phase == Run.Phase.QUEUED && run.earlier.isEmpty())) {
            return false;
        }
        job.runs().stream()
                .map(delivery.failures::get)
                .filter(Objects::nonNull)
                .findAny()
                .ifPresentOrElse(
                        failure -> fail(call, failure),
                        () -> engine.timeline.callBack(() -> {
                            if (!call.future.complete(job) && call.future.isCancelled()) {
                                job.cancel();
                            }
                        }));
        return true;
    }

    private void fail(Call call, RuntimeException failure) {
        engine.timeline.callBack(() -> call.future.completeExceptionally(failure));
    }
}
