package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableList.toImmutableList;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.util.concurrent.MoreExecutors;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobListener;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Observation;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;

/**
 * The jobs that the engine follows, and every change of their state. Its lock guards all jobs; callers hold it, and do
 * no input or output meanwhile.
 */
final class Ledger {
    private static final JobStatus ENDED = JobStatus.of(JobState.ENDED);
    private static final JobStatus HELD = JobStatus.of(JobState.HELD);
    private static final JobStatus PENDING = JobStatus.of(JobState.PENDING);
    private static final JobStatus WAITING_FOR_PARENTS = new JobStatus(
            JobState.PENDING, Optional.empty(), Optional.of("waiting for its parents"), Optional.empty(), false);

    /** The jobs that are followed and have not ended. */
    final Set<Run> live = new LinkedHashSet<>();
    /** The submissions that hold such jobs, by native id. */
    final SetMultimap<String, Allocation> allocations = LinkedHashMultimap.create(16, 1);

    private final Engine engine;
    private final List<BiConsumer<Job, JobStatus>> listeners = new ArrayList<>();
    private long sequence;
    private int queued;
    private boolean closed;

    Ledger(Engine engine) {
        this.engine = engine;
    }

    static <T> ImmutableList<T> plus(List<T> list, T item) {
        return ImmutableList.<T>builderWithExpectedSize(list.size() + 1)
                .addAll(list)
                .add(item)
                .build();
    }

    static <T> ImmutableList<T> minus(ImmutableList<T> list, T item) {
        return list.contains(item)
                ? list.size() == 1
                        ? ImmutableList.of()
                        : list.stream().filter(each -> !each.equals(item)).collect(toImmutableList())
                : list;
    }

    synchronized void addListener(JobListener listener) {
        Executor inOrder = MoreExecutors.newSequentialExecutor(engine.timeline::callBack);
        listeners.add((job, status) -> inOrder.execute(() -> {
            try {
                listener.changed(job, status);
            } catch (RuntimeException | Error e) {
                LoggerFactory.getLogger(Ledger.class).warn("A listener failed on {}", job.id(), e);
            }
        }));
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns how many jobs the scheduler has from this engine. */
    int queued() {
        return queued;
    }

    void setStatus(Run run, JobStatus status) {
        JobStatus before = run.status;
        run.status = status;
        if (status.stuck() != before.stuck()) {
            engine.waits.setStuck(run, status.stuck());
        }
        if (!listeners.isEmpty()
                && (before.state() != status.state()
                        || before.stuck() != status.stuck()
                        || !before.reason().equals(status.reason()))) {
            listeners.forEach(listener -> listener.accept(run, status));
        }
    }

    /** Shows a job that has not started as the engine's own holds leave it. */
    void showWaiting(Run run) {
        setStatus(run, run.heldByUser ? HELD : run.mustWait() ? WAITING_FOR_PARENTS : PENDING);
    }

    /** Takes the scheduler's word on a job that it still has. */
    void show(Run run, Observation seen) {
        JobStatus status = seen.status(run.status.state());
        if (status.state() == JobState.HELD && run.gated && !status.stuck()) {
            showWaiting(run);
        } else {
            setStatus(run, status);
        }
    }

    /** Notes that the scheduler has the current attempt as a task of this allocation. */
    void assign(Run run, Allocation allocation, int task) {
        unassign(run);
        run.allocation = allocation;
        run.task = task;
        run.phase = Run.Phase.SENT;
        if (allocations.put(allocation.job, allocation)) {
            allocation.live.clear();
            allocation.sequence = ++sequence;
        }
        allocation.live.put(task, run);
        queued++;
    }

    private void unassign(Run run) {
        Allocation allocation = run.allocation;
        run.version++;
        engine.dispatcher.moved(run);
        if (allocation != null
                && allocations.containsEntry(allocation.job, allocation)
                && allocation.live.remove(run.task, run)) {
            queued--;
            if (allocation.live.isEmpty()) {
                allocations.remove(allocation.job, allocation);
            }
        }
    }

    /** Has a job that left the scheduler without running submitted again, to wait for its parents in the engine. */
    void bounce(Run run) {
        unassign(run);
        run.allocation = null;
        run.evidence = null;
        run.gated = run.parents != null;
        run.bounces++;
        showWaiting(run);
        engine.dispatcher.later(run);
    }

    /** Gives up an attempt that cannot be submitted. If it was a retry, the job ends as the attempt before it did. */
    void drop(Run run, String why) {
        if (run.earlier.isEmpty()) {
            run.dropped = true;
            end(run, Outcome.FAILED, "it was not submitted: " + why);
            return;
        }
        JobResult last = takeBackRetry(run);
        end(
                run,
                new JobResult(
                        last.id(),
                        last.name(),
                        last.attempt(),
                        last.outcome(),
                        last.exitCode(),
                        last.signal(),
                        last.explanation() + "\nIt could not be tried again: " + why,
                        last.usage()));
    }

    /** Makes the latest earlier attempt the current one, and returns its result. */
    static JobResult takeBackRetry(Run run) {
        JobResult last = run.earlier.get(run.earlier.size() - 1);
        run.earlier = run.earlier.subList(0, run.earlier.size() - 1);
        return last;
    }

    /** Ends the current attempt with this verdict, and so the job unless it is retried. */
    void endAttempt(Run run, Verdict.End end, String details) {
        JobResult result = result(run, end, details);
        boolean isDue = !run.isForeign() && Retries.areDue(run, result);
        if (isDue && run.cancelled) {
            // Another driver may have begun the retry, and will find that cancelled.
            end(
                    run,
                    result(
                            run,
                            end.as(Outcome.CANCELLED)
                                    .because("it was cancelled before it was tried again, since " + end.cause()),
                            details));
        } else if (isDue) {
            engine.journal.ended(run, result, "retry");
            engine.strays.ended(run);
            unassign(run);
            startOver(run, result);
            showWaiting(run);
            engine.dispatcher.later(run);
        } else {
            end(run, result);
        }
    }

    static void startOver(Run run, JobResult result) {
        run.earlier = plus(run.earlier, result);
        run.allocation = null;
        run.evidence = null;
        run.placed = null;
        run.doubted = ImmutableList.of();
        run.heldByUser = false;
        run.gated = false;
        run.phase = Run.Phase.UNSENT;
    }

    JobResult result(Run run, Verdict.End end, String details) {
        Evidence evidence = run.evidence();
        Usage usage = evidence.record.usage();
        Observation seen = evidence.seen;
        if (seen != null
                && (run.isForeign()
                        || usage.startTime().isPresent()
                        || end.exitCode().isPresent())) {
            // The scheduler counts all the job's nodes and processes; the record has the finer clock.
            usage = new Usage(
                            Optional.empty(),
                            usage.startTime(),
                            usage.endTime(),
                            seen.usage().hosts(),
                            Optional.empty(),
                            Optional.empty())
                    .or(usage)
                    .or(seen.hasEnded() ? seen.usage() : Usage.UNKNOWN);
        }
        Optional<Instant> submitted =
                Optional.ofNullable(run.isForeign() ? null : run.allocation).map(allocation -> allocation.time);
        // The journal keeps milliseconds, and a result must read the same after attaching.
        usage = usage.or(new Usage(
                submitted.map(time -> time.truncatedTo(ChronoUnit.MILLIS)),
                Optional.empty(),
                Optional.of(engine.timeline.calendar().truncatedTo(ChronoUnit.MILLIS)),
                List.of(),
                Optional.empty(),
                Optional.empty()));
        return new JobResult(
                run.id(),
                run.spec().flatMap(JobSpec::name),
                run.attempt(),
                end.outcome(),
                end.exitCode(),
                end.signal(),
                end.cause() + details,
                usage);
    }

    void end(Run run, Outcome outcome, String cause) {
        end(run, result(run, Verdict.End.of(outcome, cause), ""));
    }

    /** Ends a job for good, with the children that needed its success, and lets the others go. */
    void end(Run first, JobResult firstResult) {
        Deque<Run> ended = new ArrayDeque<>();
        settle(first, firstResult, ended);
        while (!ended.isEmpty()) {
            Run parent = ended.remove();
            for (Gate gate : parent.children) {
                if (gate.parentEnded(parent)) {
                    gate.children.stream()
                            .filter(child -> !child.hasEnded() && gate.equals(child.parents))
                            .forEach(child -> pass(child, gate, ended));
                }
            }
            parent.children = List.of();
        }
    }

    /** Applies a gate's state to a child that has just been put behind it. */
    void check(Run child) {
        Gate gate = child.parents;
        if (gate != null && !child.hasEnded() && gate.failure().isPresent()) {
            withdraw(child);
            end(child, doomed(child, gate));
        } else if (child.gated && !child.mustBeHeld() && child.phase == Run.Phase.SENT) {
            engine.controls.later(Action.RELEASE, child);
        }
    }

    private void pass(Run child, Gate gate, Deque<Run> ended) {
        if (!gate.isOpen()) {
            withdraw(child);
            settle(child, doomed(child, gate), ended);
        } else if (child.phase == Run.Phase.SENT && child.gated && !child.heldByUser) {
            engine.controls.later(Action.RELEASE, child);
        }
        if (child.status.equals(WAITING_FOR_PARENTS)) {
            showWaiting(child);
        }
    }

    private JobResult doomed(Run child, Gate gate) {
        return result(
                child,
                child.cancelled
                        ? Verdict.End.of(Outcome.CANCELLED)
                        : Verdict.End.of(
                                Outcome.DEPENDENCY_FAILED, gate.failure().orElseThrow()),
                "");
    }

    private void withdraw(Run run) {
        if (run.phase == Run.Phase.SENT && !run.cancelled) {
            run.withdrawing = true;
            engine.controls.later(Action.CANCEL, run);
        }
    }

    private void settle(Run run, JobResult result, Deque<Run> ended) {
        if (!run.isForeign()) {
            // A farm's log is the lasting record of a success.
            if (!run.withdrawing && !(run.farm() != null && result.succeeded())) {
                engine.journal.ended(run, result, run.dropped ? "dropped" : "final");
            }
            engine.marks.ended(run, result);
            engine.strays.ended(run);
        }
        unassign(run);
        live.remove(run);
        setStatus(run, ENDED);
        ArrayJob array = run.array;
        if (setEnded(run, result) && array != null) {
            listeners.forEach(listener -> listener.accept(array, ENDED));
        }
        ended.add(run);
        if (!run.isForeign() && run.batch().unended == 0) {
            engine.environments.release(run.batch());
        }
    }

    /** Gives a job its result, and returns whether that ended its array. */
    static boolean setEnded(Run run, JobResult result) {
        run.status = ENDED;
        run.evidence = null;
        run.placed = null;
        run.parents = null;
        run.setResult(result);
        if (!run.isForeign()) {
            run.batch().unended--;
        }
        return run.array != null && run.array.taskEnded();
    }

    /** Stops following jobs. */
    synchronized void close() {
        closed = true;
        for (Run run : live) {
            run.abandon();
            if (run.array != null) {
                run.array.abandon();
            }
        }
    }
}
