package io.github.jqsub.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Comparators;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.engine.spool.JournalEntry.Sequel;
import io.github.jqsub.engine.spool.JournalEntry.Wish;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that a driver follows, and the events that befall them. Each event makes a job's transition, notes it in the
 * journal, and sets off its {@link Effects}. The table's monitor is the lock of all jobs: callers hold it, and touch no
 * file and run no command meanwhile.
 */
public final class JobTable {
    private static final JobStatus HELD = JobStatus.of(JobState.HELD);
    private static final JobStatus RUNNING = JobStatus.of(JobState.RUNNING);
    private static final JobStatus WAITING_FOR_PARENTS = new JobStatus(
            JobState.PENDING, Optional.empty(), Optional.of("waiting for its parents"), Optional.empty(), false);

    private static final JobStatus PAUSING = new JobStatus(
            JobState.PENDING, Optional.empty(), Optional.of("pausing after a failure"), Optional.empty(), false);

    private final Timeline timeline;
    private final Lifetime lifetime;
    private final BiConsumer<Batch, Journal.Line> journal;
    private final Effects effects;
    private final Set<TrackedJob> followed = new LinkedHashSet<>();

    /** The submissions that hold followed jobs, by the scheduler's id. */
    private final SetMultimap<String, NativeJob> nativeJobs = LinkedHashMultimap.create(16, 1);

    /** The stored jobs that wait out the pause after a failure. */
    private final Set<TrackedJob> pausing = new HashSet<>();

    private long sequence;
    private int inScheduler;
    private int beingSubmitted;

    public JobTable(Timeline timeline, Lifetime lifetime, BiConsumer<Batch, Journal.Line> journal, Effects effects) {
        this.timeline = timeline;
        this.lifetime = lifetime;
        this.journal = journal;
        this.effects = effects;
    }

    private void checkLocked() {
        assert Thread.holdsLock(this) : "The job table is not locked";
    }

    // What is there.

    /** Returns the jobs that this driver follows. None of them has ended. */
    public Set<TrackedJob> followed() {
        checkLocked();
        return Collections.unmodifiableSet(followed);
    }

    public boolean isFollowed(TrackedJob job) {
        checkLocked();
        return followed.contains(job);
    }

    /** Returns the submissions that hold followed jobs, by the scheduler's id. */
    public SetMultimap<String, NativeJob> nativeJobs() {
        checkLocked();
        return Multimaps.unmodifiableSetMultimap(nativeJobs);
    }

    /** Returns how many of the followed jobs the scheduler has. */
    public int inScheduler() {
        checkLocked();
        return inScheduler;
    }

    /** Returns how many jobs are in submit commands that are running. */
    public int beingSubmitted() {
        checkLocked();
        return beingSubmitted;
    }

    /** Returns the future of a job's result. Its dependents run under the lock, so users must never see it. */
    public synchronized CompletableFuture<JobResult> endOf(Tracked job) {
        CompletableFuture<JobResult> end = job.end();
        if (lifetime.isClosed()) {
            job.abandon();
        }
        return end;
    }

    // Beginning and ceasing to follow.

    /** Notes in a batch's journal that this driver follows it. */
    public void joined(Batch batch) {
        note(batch, new JournalEntry.Joined());
    }

    /** Follows a job, and returns whether an earlier driver has done something with it whose effect must now be found out. */
    public boolean follow(TrackedJob job, @Nullable Parents parents) {
        if (job.hasEnded() || !followed.add(job)) {
            return false;
        }
        if (parents != null) {
            parents.add(job);
        }
        NativeJob holder = job.nativeJob();
        if (holder != null) {
            enter(job);
            holder.accountFor(1);
            if (job.isCancelled()) {
                tell(Action.CANCEL, job);
            }
        }
        boolean isResumed = holder != null || !job.copies().isEmpty() || (job.isCancelled() && !job.isPooled());
        if (isResumed) {
            job.learnt(Evidence.NONE);
        }
        showWaiting(job);
        if (parents != null && parents.failure().isPresent()) {
            passOn(endWithParent(job, parents));
        } else if (job.isGated() && !job.mustBeHeld() && job.phase() == Phase.ACCEPTED) {
            tell(Action.RELEASE, job);
        }
        return isResumed;
    }

    /** Follows a job that jqsub did not submit, and that is no older than {@code since}. */
    public TrackedJob followForeign(JobId id, NativeId nativeId, Instant since) {
        TrackedJob job = new TrackedJob(this, id);
        followed.add(job);
        assign(job, NativeJob.known(nativeId, "", since, ""), NativeJob.taskInUnknown(nativeId));
        return job;
    }

    /** Gives a stored job that is followed to its pool if it has one, and otherwise to the queue. Returns whether the caller must put it there. */
    public boolean dispatch(TrackedJob job) {
        Duration pause = job.pauseLeft(timeline.calendar());
        if (pause.compareTo(Duration.ZERO) <= 0) {
            return dispatchNow(job);
        }
        if (pausing.add(job)) {
            show(job, PAUSING);
            effects.pause(job, pause);
        }
        return false;
    }

    /** Returns whether a stored job waits out the pause after a failure. */
    public boolean isPausing(TrackedJob job) {
        checkLocked();
        return pausing.contains(job);
    }

    /** Lets a job go on that waits out a pause, unless another driver has done so meanwhile. */
    public void endPause(TrackedJob job) {
        if (pausing.remove(job) && job.phase() == Phase.STORED && !lifetime.isClosed()) {
            showWaiting(job);
            dispatchNow(job);
        }
    }

    private boolean dispatchNow(TrackedJob job) {
        if (job.isPooled()) {
            job.pooled();
            tellHost(job);
            return false;
        }
        job.queued();
        if (job.isReturning()) {
            effects.submitAgain(job);
        }
        return !job.isReturning();
    }

    private static void tellHost(TrackedJob job) {
        if (job.phase() == Phase.POOLED) {
            requireNonNull(job.batch().host()).changed(job);
        }
    }

    /** Stops following jobs, and fails those who wait for them. */
    public synchronized void close() {
        lifetime.close();
        for (TrackedJob job : followed) {
            job.abandon();
            TrackedArray array = job.array();
            if (array != null) {
                array.abandon();
            }
        }
    }

    // The way to the scheduler.

    public void placed(TrackedJob job, Placed placed) {
        job.placedAs(placed);
    }

    /** Leaves a queued job to a later call or driver. */
    public void setAside(TrackedJob job) {
        job.setAside();
    }

    /** Has this driver make a queued job wait for its parents, since the scheduler cannot. */
    public void gate(TrackedJob job) {
        job.gate();
    }

    /** Counts the jobs that have entered a submit command, or as a negative number left one. */
    void countBeingSubmitted(int jobs) {
        beingSubmitted += jobs;
    }

    /** Notes that the scheduler has a followed job as a task of a submission. */
    void assign(TrackedJob job, NativeJob holder, int task) {
        leave(job);
        job.accepted(holder, task);
        enter(job);
    }

    private void enter(TrackedJob job) {
        NativeJob holder = requireNonNull(job.nativeJob());
        if (nativeJobs.put(holder.id(), holder)) {
            holder.setSequence(++sequence);
        }
        holder.add(job.task(), job);
        inScheduler++;
    }

    private void leave(TrackedJob job) {
        effects.moved(job);
        tellHost(job);
        NativeJob holder = job.nativeJob();
        if (holder != null && holder.remove(job.task(), job)) {
            inScheduler--;
            if (holder.live().isEmpty()) {
                nativeJobs.remove(holder.id(), holder);
            }
        }
    }

    // News of an attempt.

    /** Notes more evidence that has no effect until the attempt is judged. */
    public void learnt(TrackedJob job, Evidence evidence) {
        job.learnt(evidence);
    }

    /** Notes news that is later than any answer of the scheduler which is still on its way. */
    public void overtaken(TrackedJob job) {
        job.overtaken();
    }

    /** Takes in a job's record, and from then on follows the copy that holds the claim, which has this id. */
    public void recordRead(TrackedJob job, ExitRecord record, Function<String, Optional<NativeId>> ids) {
        ExitRecord.Start known = job.evidence().record().start();
        ExitRecord.Start start = record.start();
        boolean isNew = start != null && !start.equals(known);
        if (isNew || record.exit() != null || known == null) {
            job.learnt(job.evidence().withRecord(record));
        }
        if (start == null || !isNew || !followed.contains(job)) {
            return;
        }
        NativeJob holder = job.nativeJob();
        if (job.phase() == Phase.SUBMITTING
                && job.copies().get(job.copies().size() - 1).token().equals(start.token())) {
            job.overtaken();
        } else if (holder == null || !holder.token().equals(start.token())) {
            ids.apply(start.nativeId()).ifPresent(id -> claimedBy(job, start, id));
        }
        if (!job.evidence().isGone()) {
            job.overtaken();
            show(job, RUNNING);
        }
    }

    private void claimedBy(TrackedJob job, ExitRecord.Start start, NativeId id) {
        if (job.nativeJob() != null) {
            tell(Action.CANCEL, job);
        }
        assign(job, claimant(job, start, id), NativeJob.taskInUnknown(id));
        job.learnt(job.evidence().inQueue(null));
        effects.watch();
        effects.askOnce(job);
        if (job.isCancelled()) {
            tell(Action.CANCEL, job);
        }
    }

    private static NativeJob claimant(TrackedJob job, ExitRecord.Start start, NativeId id) {
        Optional<NativeJob> copy = job.copies().stream()
                .filter(it -> it.token().equals(start.token()))
                .findAny();
        return NativeJob.known(
                id,
                start.token(),
                copy.map(NativeJob::time).orElse(start.time()),
                copy.map(NativeJob::name).orElse(""));
    }

    /** Gives a job that ends before its submit command does the id in its record, which its result needs. */
    public void ranAs(TrackedJob job, ExitRecord.Start start, NativeId id) {
        job.ranIn(claimant(job, start, id), NativeJob.taskInUnknown(id));
    }

    /** Takes the scheduler's word on a job. */
    public void observed(TrackedJob job, Observation row) {
        if (row.hasEnded()) {
            job.learnt(job.evidence().goneBy(timeline.now()));
            if (row.outcome().isPresent() || job.evidence().outcome().isEmpty()) {
                observedEnd(job, row);
            }
            return;
        }
        // Most jobs wait, and their rows are not worth the memory.
        if (!job.evidence().equals(Evidence.NONE)
                || job.isForeign()
                || row.state().equals(Optional.of(JobState.RUNNING))) {
            job.learnt(job.evidence().inQueue(row));
        }
        JobStatus status = row.status(job.status().state());
        if (status.state() == JobState.HELD && job.isGated() && !status.stuck()) {
            showWaiting(job);
        } else {
            show(job, status);
        }
    }

    /** Takes the row of a job's end. A driver that lives for seconds, as under cron, must not wait for the record of a job that ended long ago. */
    public void observedEnd(TrackedJob job, Observation row) {
        Evidence evidence = job.evidence().endedAs(row);
        Instant now = timeline.now();
        job.learnt(row.usage()
                .endTime()
                .map(end -> evidence.goneBy(Comparators.min(
                        now, now.minus(Duration.between(end.plus(Settings.CLOCK_SKEW), timeline.calendar())))))
                .orElse(evidence));
    }

    public void show(TrackedJob job, JobStatus status) {
        JobStatus before = job.status();
        job.shows(status);
        effects.statusChanged(job, before);
    }

    /** Shows a job that has not started as the driver's own holds leave it. */
    public void showWaiting(TrackedJob job) {
        show(job, job.isHeldByUser() ? HELD : job.mustWait() ? WAITING_FOR_PARENTS : TrackedJob.PENDING);
    }

    // The caller's wishes.

    /** Notes what the caller wants of jobs. */
    public void wished(Wish wish, List<TrackedJob> jobs) {
        for (TrackedJob job : jobs) {
            job.wished(wish);
            if (wish == Wish.CANCEL && job.isPooled()) {
                endPause(job);
            }
            tellHost(job);
        }
        jobs.stream()
                .filter(job -> !job.isForeign())
                .collect(groupingBy(TrackedJob::batch))
                .forEach((batch, some) -> note(batch, new JournalEntry.Wished(wish, indices(some))));
    }

    /** Takes over the cancels in lines of another driver's journal, so that all drivers report the same ends. */
    public void heard(Batch batch, List<Journal.Line> lines) {
        Replay.cancels(batch, lines).stream().filter(followed::contains).forEach(this::finishCancel);
    }

    /** Sees to it that a job ends whose cancel is in a journal. */
    public void finishCancel(TrackedJob job) {
        tellHost(job);
        if (job.isUnsent()) {
            effects.readAgain(job, timeline.now());
        } else if (job.phase() == Phase.ACCEPTED) {
            tell(Action.CANCEL, job);
        }
    }

    /** Notes that the scheduler has held or released a job that waits. */
    public void holdChanged(TrackedJob job) {
        job.holdChanged();
        showWaiting(job);
    }

    /** Notes that the scheduler has heard of the end of a job whose parent failed. */
    public void withdrawn(TrackedJob job) {
        job.withdrawn();
        noteEnd(job, job.result().orElseThrow(), Sequel.FINAL);
    }

    /** Has the scheduler told to act on the copy of a job that this driver follows. */
    public void tell(Action action, TrackedJob job) {
        effects.tell(action, job, requireNonNull(job.nativeJob()), job.task());
    }

    // Ends.

    /** Has a job that left the scheduler without running submitted again. */
    public void bounce(TrackedJob job) {
        leave(job);
        job.bounced();
        submitAgain(job);
    }

    void submitAgain(TrackedJob job) {
        showWaiting(job);
        dispatch(job);
    }

    /** Gives up an attempt that cannot be submitted. If it was a retry, the job ends as the attempt before it did. */
    public void drop(TrackedJob job, String why) {
        if (job.earlier().isEmpty()) {
            drop(job, result(job, Verdict.End.of(Outcome.FAILED, "it was not submitted: " + why), ""));
        } else {
            JobResult last = job.retryTakenBack();
            end(
                    job,
                    Results.of(
                            job,
                            Results.verdictOf(last)
                                    .because(last.explanation() + "\nIt could not be tried again: " + why),
                            last.usage()));
        }
    }

    /** Ends a job that never reached the scheduler, and so frees its key. */
    public void drop(TrackedJob job, JobResult result) {
        passOn(settle(job, result, Sequel.DROPPED));
    }

    /** Ends the current attempt with this verdict, and so the job unless it is retried. */
    public void endAttempt(TrackedJob job, Verdict.End end, String details) {
        endAttempt(job, end, verdict -> result(job, verdict, details));
    }

    /** As {@link #endAttempt(TrackedJob, Verdict.End, String)}, given what makes the result of a verdict. */
    public void endAttempt(TrackedJob job, Verdict.End verdict, Function<Verdict.End, JobResult> results) {
        // No wrapper has looked at the exit code of a simulated job, or of a task in a worker.
        Verdict.End end = verdict.outcome() == Outcome.FAILED
                        && verdict.exitCode().isPresent()
                        && job.specIfOwn()
                                .flatMap(JobSpec::retry)
                                .map(Retry::exitCode)
                                .equals(Optional.of(verdict.exitCode()))
                ? verdict.askingForTime()
                : verdict;
        JobResult result = results.apply(end);
        boolean isDue = job.isRetriedAfter(end.outcome());
        if (isDue && job.isCancelled()) {
            // Another driver may have begun the retry, and will find that cancelled.
            end(
                    job,
                    results.apply(end.as(Outcome.CANCELLED)
                            .because("it was cancelled before it was tried again, since " + end.cause())));
        } else if (isDue) {
            beginNextAttempt(job, result);
            submitAgain(job);
        } else {
            end(job, result);
        }
    }

    void beginNextAttempt(TrackedJob job, JobResult result) {
        noteEnd(job, result, Sequel.RETRY);
        effects.removeCopies(job);
        leave(job);
        job.retried(result);
    }

    /** Ends a job for good, with the children that needed its success, and lets the others go. */
    public void end(TrackedJob job, JobResult result) {
        passOn(settle(job, result, Sequel.FINAL));
    }

    /** A chain of jobs may be far longer than the stack is deep. */
    private void passOn(TrackedJob first) {
        Deque<TrackedJob> ended = new ArrayDeque<>(1);
        for (TrackedJob parent = first; parent != null; parent = ended.poll()) {
            for (Parents parents : parent.letsChildrenGo()) {
                if (parent.isDropped()) {
                    dropChildren(parent, parents, ended);
                }
                if (!parents.parentEnded(parent)) {
                    continue;
                }
                for (TrackedJob child : parents.children()) {
                    if (child.hasEnded() || !parents.equals(child.parents())) {
                        continue;
                    }
                    if (parents.haveLetGo()) {
                        letGo(child);
                    } else {
                        ended.add(endWithParent(child, parents));
                    }
                }
            }
        }
    }

    /** The caller hears that its call has failed, so the rest of that call must not run later, nor keep its keys. */
    private void dropChildren(TrackedJob parent, Parents parents, Deque<TrackedJob> ended) {
        for (TrackedJob child : parents.children()) {
            if ((child.phase() == Phase.POOLED
                            || (child.phase() == Phase.QUEUED && child.copies().isEmpty()))
                    && child.batch().equals(parent.batch())) {
                ended.add(settle(
                        child,
                        result(
                                child,
                                Verdict.End.of(
                                        Outcome.FAILED, "it was not submitted, since " + parent.id() + " was not"),
                                ""),
                        Sequel.DROPPED));
            }
        }
    }

    private void letGo(TrackedJob child) {
        tellHost(child);
        if (child.phase() == Phase.ACCEPTED && child.isGated() && !child.isHeldByUser()) {
            tell(Action.RELEASE, child);
        }
        if (child.status().equals(WAITING_FOR_PARENTS)) {
            showWaiting(child);
        }
    }

    private TrackedJob endWithParent(TrackedJob child, Parents parents) {
        if (child.phase() == Phase.ACCEPTED && !child.isCancelled()) {
            child.withdrawing();
            tell(Action.CANCEL, child);
        } else if (child.phase() == Phase.SUBMITTING) {
            child.withdrawing(); // The scheduler is told once its answer has come.
        }
        Verdict.End end = child.isCancelled()
                ? Verdict.End.of(Outcome.CANCELLED)
                : Verdict.End.of(Outcome.DEPENDENCY_FAILED, parents.failure().orElseThrow());
        return settle(child, result(child, end, ""), Sequel.FINAL);
    }

    private TrackedJob settle(TrackedJob job, JobResult result, Sequel sequel) {
        if (!job.isForeign()) {
            // A worker's log is the lasting record of a task's success.
            if (!job.isWithdrawing() && !(job.isPooled() && result.succeeded())) {
                noteEnd(job, result, sequel);
            }
            effects.mark(job, result);
            effects.removeCopies(job);
        }
        leave(job);
        followed.remove(job);
        JobStatus before = job.status();
        boolean endsArray = job.ended(result, sequel == Sequel.DROPPED);
        effects.statusChanged(job, before);
        if (endsArray) {
            effects.arrayEnded(requireNonNull(job.array()));
        }
        if (!job.isForeign() && job.batch().hasEnded()) {
            effects.batchEnded(job.batch());
        }
        return job;
    }

    JobResult result(TrackedJob job, Verdict.End end, String details) {
        return Results.of(job, end, details, timeline.calendar());
    }

    private void noteEnd(TrackedJob job, JobResult result, Sequel sequel) {
        note(job.batch(), JournalEntry.Ended.of(job.index(), sequel, result));
    }

    void note(Batch batch, JournalEntry entry) {
        checkLocked();
        journal.accept(batch, new Journal.Line(batch.stamp(timeline.calendar().toEpochMilli()), entry));
    }

    static Indices indices(List<TrackedJob> jobs) {
        return Indices.of(jobs.stream().mapToInt(TrackedJob::index).toArray());
    }
}
