package io.github.jqsub.engine.state;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.spool.JournalEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one job, or of one task of an array, through all its attempts. The lock of the {@link JobTable} guards it.
 * Only the transitions at the end of this file change it. The table and {@link SubmitEvents} call them as things happen, and {@link Replay} calls
 * the same ones for what the journals say has happened.
 */
public final class TrackedJob extends Tracked {
    static final JobStatus PENDING = JobStatus.of(JobState.PENDING);
    static final JobStatus ENDED = JobStatus.of(JobState.ENDED);

    // The fields are flat, since a driver may follow a million jobs.
    private final int index;
    private final @Nullable Batch batch;
    private final @Nullable JobSpec spec;
    private final @Nullable JobId foreignId;
    private final @Nullable TrackedArray array;

    // These can be read without the lock.
    private volatile JobStatus status = PENDING;
    private volatile ImmutableList<JobResult> earlier = ImmutableList.of();
    private volatile boolean cancelled;
    private volatile boolean dropped;

    private Phase phase = Phase.STORED;
    private int version;
    private @Nullable Placed placed;
    private @Nullable NativeJob nativeJob;
    private int task;
    private ImmutableList<NativeJob> copies = ImmutableList.of();
    private Evidence evidence = Evidence.NONE;
    private @Nullable Parents parents;
    private List<Parents> awaitedBy = List.of();
    private boolean gated;
    private boolean heldByUser;
    private boolean withdrawing;
    private byte bounces;

    TrackedJob(Object lock, Batch batch, int index, JobSpec spec, @Nullable TrackedArray array) {
        super(lock);
        this.batch = batch;
        this.index = index;
        this.spec = spec;
        this.array = array;
        foreignId = null;
        heldByUser = spec.isHeld();
    }

    /** Makes one for a job that jqsub did not submit. */
    TrackedJob(Object lock, JobId id) {
        super(lock);
        batch = null;
        index = -1;
        spec = null;
        array = null;
        foreignId = id;
    }

    // What never changes.

    @Override
    public JobId id() {
        return foreignId != null ? foreignId : batch().idAt(index);
    }

    @Override
    public Optional<JobSpec> specIfOwn() {
        return Optional.ofNullable(spec);
    }

    @Override
    public JobSpec spec() {
        return requireNonNull(spec);
    }

    @Override
    public Batch batch() {
        return requireNonNull(batch);
    }

    @Override
    public List<TrackedJob> tasks() {
        return List.of(this);
    }

    /** Returns whether someone other than jqsub submitted it, so that it has no batch, spec or record. */
    public boolean isForeign() {
        return batch == null;
    }

    /** Returns its place in its batch. */
    public int index() {
        return index;
    }

    public @Nullable TrackedArray array() {
        return array;
    }

    /** Returns the place in the batch of its array, or else its own. */
    public int specIndex() {
        return array == null ? index : array.index();
    }

    public JobFiles files() {
        return new JobFiles(
                batch().header(),
                id(),
                specIndex(),
                spec(),
                batch().runsScriptsAsWritten(),
                spec().inputs().isEmpty()
                        ? Map.of()
                        : batch().lineage().inputs().getOrDefault(specIndex(), Map.of()));
    }

    /** Returns the pool in whose workers the current attempt runs, if it does. */
    public @Nullable TaskHost host() {
        TaskHost host = batch == null ? null : batch.host();
        return host != null && host.runs(this) ? host : null;
    }

    public boolean isPooled() {
        return host() != null;
    }

    // What is known now.

    @Override
    public JobStatus status() {
        return status;
    }

    /** Returns the results of the attempts before the current one. */
    public List<JobResult> earlier() {
        return earlier;
    }

    public int attempt() {
        return earlier.size() + 1;
    }

    public boolean isCancelled() {
        return cancelled;
    }

    /** Returns whether it ended without ever reaching the scheduler, so that its key is free. */
    public boolean isDropped() {
        return dropped;
    }

    public Phase phase() {
        checkLocked();
        return phase;
    }

    /** Returns a number that changes whenever an answer that was asked for earlier would be out of date. */
    public int version() {
        checkLocked();
        return version;
    }

    /** Returns what the site made of the current attempt, once that is known. */
    public @Nullable Placed placed() {
        checkLocked();
        return placed;
    }

    /** Returns the submission that holds the current attempt, or held the last one. */
    public @Nullable NativeJob nativeJob() {
        checkLocked();
        return nativeJob;
    }

    /** Returns its task in that submission, which is 0 for a plain job. */
    public int task() {
        checkLocked();
        return task;
    }

    /** Returns the other submissions that may hold a copy of the current attempt, such as one whose command got no answer. */
    public List<NativeJob> copies() {
        checkLocked();
        return copies;
    }

    /** Returns what is known of the current attempt. */
    public Evidence evidence() {
        checkLocked();
        return evidence;
    }

    public @Nullable Parents parents() {
        checkLocked();
        return parents;
    }

    /** Returns the sets of parents that it is in. */
    public List<Parents> awaitedBy() {
        checkLocked();
        return awaitedBy;
    }

    /** Returns whether this driver, and not the scheduler, makes it wait for its parents. */
    public boolean isGated() {
        checkLocked();
        return gated;
    }

    public boolean isHeldByUser() {
        checkLocked();
        return heldByUser;
    }

    /** Returns whether it has ended with a parent, and the scheduler has yet to hear. Until then the journal does not say so. */
    public boolean isWithdrawing() {
        checkLocked();
        return withdrawing;
    }

    /** Returns how often it left the scheduler without running. */
    public int bounces() {
        checkLocked();
        return bounces;
    }

    /** Returns whether a job in this state has yet to start. */
    public static boolean isWaiting(JobState state) {
        return state == JobState.PENDING || state == JobState.HELD;
    }

    public boolean hasStarted() {
        return !earlier.isEmpty()
                || (phase() == Phase.POOLED && status.state() == JobState.RUNNING)
                || evidence.record().start() != null
                || result().flatMap(JobResult::startTime).isPresent();
    }

    /** Returns when its first attempt started, if that is known. */
    public Optional<Instant> firstStart() {
        return Stream.concat(earlier.stream(), result().stream())
                .flatMap(attempt -> attempt.startTime().stream())
                .findFirst()
                .or(() -> evidence().record().usage().startTime());
    }

    /** Returns whether another attempt is due if the current one ends so. */
    public boolean isRetriedAfter(Outcome outcome) {
        return spec != null
                && spec.retry()
                        .filter(retry -> attempt() < retry.attempts()
                                && !evidence.record().isLast()
                                && (OutcomeRules.isRetried(outcome)
                                        || (outcome == Outcome.FAILED
                                                && retry.pause().isPresent())))
                        .isPresent();
    }

    /** Returns how much is left of the pause between a failure and the current attempt. Clocks differ, so it is never more than the whole. */
    Duration pauseLeft(Instant now) {
        JobResult last = earlier.isEmpty() || cancelled ? null : earlier.get(earlier.size() - 1);
        if (last == null || last.outcome() != Outcome.FAILED) {
            return Duration.ZERO;
        }
        Duration pause = spec().retry().flatMap(Retry::pause).orElse(Duration.ZERO);
        return Comparators.min(
                pause, Duration.between(now, last.endTime().orElse(now).plus(pause)));
    }

    /** Returns whether the scheduler has had it before the current submission. */
    public boolean isReturning() {
        return bounces() > 0 || !earlier.isEmpty();
    }

    /** Returns whether the scheduler is not known to have the current attempt, and no submit command is running for it. */
    public boolean isUnsent() {
        return phase() == Phase.STORED || phase == Phase.QUEUED;
    }

    public boolean mustWait() {
        checkLocked();
        return parents != null && !parents.haveLetGo();
    }

    /** Returns whether the scheduler should be holding it. */
    public boolean mustBeHeld() {
        return isHeldByUser() || (gated && mustWait());
    }

    // The transitions.

    private void require(Phase... allowed) {
        checkLocked();
        for (Phase each : allowed) {
            if (each == phase) {
                return;
            }
        }
        throw new IllegalStateException(id() + " is " + phase + ", and not " + Arrays.toString(allowed));
    }

    private void requireUnended() {
        checkLocked();
        if (phase == Phase.ENDED) {
            throw new IllegalStateException(id() + " has ended");
        }
    }

    /** The queue of submissions takes it. */
    void queued() {
        require(Phase.STORED);
        phase = Phase.QUEUED;
    }

    /** The site has placed the current attempt. */
    void placedAs(Placed placement) {
        require(Phase.STORED, Phase.QUEUED);
        placed = placement;
    }

    /** The queue of submissions leaves it to a later call or driver. */
    void setAside() {
        require(Phase.QUEUED);
        phase = Phase.STORED;
    }

    /** This driver or another begins a submit command for the current attempt. */
    void copyOffered(NativeJob copy, boolean isGated) {
        requireUnended();
        copies = copies.isEmpty() ? copy.alone() : plus(copies, copy);
        gated = isGated;
    }

    /** That command is this driver's, and is running. */
    void submitting() {
        require(Phase.QUEUED);
        phase = Phase.SUBMITTING;
    }

    /** That command has ended, and the scheduler has not said that it took the job. */
    void notAccepted() {
        require(Phase.SUBMITTING);
        phase = Phase.QUEUED;
    }

    /** A submission certainly did not arrive. The job may have ended meanwhile. */
    void copyRefused(NativeJob copy) {
        checkLocked();
        copies = minus(copies, copy);
    }

    /** The scheduler has the current attempt as a task of this submission. Any submission that held it before is now a copy. */
    void accepted(NativeJob holder, int itsTask) {
        require(Phase.STORED, Phase.QUEUED, Phase.SUBMITTING, Phase.ACCEPTED);
        copies = minus(copies, holder);
        if (nativeJob != null && !nativeJob.equals(holder)) {
            copies = plus(copies, nativeJob);
        }
        nativeJob = holder;
        task = itsTask;
        phase = Phase.ACCEPTED;
        version++;
    }

    /** It turns out which submission ran a job that has ended before its submit command did. */
    void ranIn(NativeJob holder, int itsTask) {
        require(Phase.SUBMITTING, Phase.ENDED);
        nativeJob = holder;
        task = itsTask;
    }

    /** A pool takes it. */
    void pooled() {
        require(Phase.STORED);
        phase = Phase.POOLED;
    }

    /** It left the scheduler without running. It goes in again, and this driver then makes it wait for its parents. */
    void bounced() {
        requireUnended();
        leaveScheduler();
        gated = parents != null;
        bounces++;
    }

    /** An attempt has ended, and another follows. */
    void retried(JobResult result) {
        requireUnended();
        leaveScheduler();
        earlier = plus(earlier, result);
        copies = ImmutableList.of();
        heldByUser = false;
        gated = false;
    }

    private void leaveScheduler() {
        nativeJob = null;
        evidence = Evidence.NONE;
        placed = null;
        phase = Phase.STORED;
        version++;
    }

    /** A retry cannot be made after all, so the attempt before it is the current one again. Returns that one's result. */
    JobResult retryTakenBack() {
        require(Phase.STORED, Phase.QUEUED, Phase.POOLED);
        JobResult last = earlier.get(earlier.size() - 1);
        earlier = earlier.subList(0, earlier.size() - 1);
        return last;
    }

    /** It has its result. Returns whether that ended its array. */
    boolean ended(JobResult result, boolean isDropped) {
        requireUnended();
        phase = Phase.ENDED;
        status = ENDED;
        dropped = isDropped;
        evidence = Evidence.NONE;
        placed = null;
        parents = null;
        version++;
        if (batch != null) {
            batch.jobEnded();
        }
        setResult(result);
        return array != null && array.taskEnded();
    }

    /** The caller wants something of it. A wish for a job that has ended changes nothing that matters. */
    void wished(JournalEntry.Wish wish) {
        checkLocked();
        switch (wish) {
            case CANCEL, KEEP -> cancelled = wish == JournalEntry.Wish.CANCEL;
            case HOLD, RELEASE -> heldByUser = wish == JournalEntry.Wish.HOLD;
        }
    }

    /** The scheduler has held or released it. */
    void holdChanged() {
        requireUnended();
        gated &= mustBeHeld();
        version++;
    }

    /** The scheduler no longer knows one of its parents, so this driver makes it wait. */
    void gate() {
        require(Phase.QUEUED);
        gated = true;
    }

    /** It is about to end with a parent while the scheduler has it, or may be getting it. */
    void withdrawing() {
        require(Phase.SUBMITTING, Phase.ACCEPTED);
        withdrawing = true;
    }

    /** The scheduler has heard of that. */
    void withdrawn() {
        require(Phase.ENDED);
        withdrawing = false;
    }

    /** It waits for these parents, in the place of any others. */
    void waitsFor(Parents others) {
        requireUnended();
        parents = others;
    }

    /** Other jobs wait for it. */
    void joins(Parents set) {
        requireUnended();
        if (awaitedBy.isEmpty()) {
            awaitedBy = new ArrayList<>(1);
        }
        awaitedBy.add(set);
    }

    /** Its end is being passed on. Returns those that waited for it. */
    List<Parents> letsChildrenGo() {
        require(Phase.ENDED);
        List<Parents> sets = awaitedBy;
        awaitedBy = List.of();
        return sets;
    }

    /** More is known of the current attempt. */
    void learnt(Evidence more) {
        requireUnended();
        evidence = more;
    }

    /** News has come that is later than any answer which is still on its way. */
    void overtaken() {
        requireUnended();
        version++;
    }

    /** It shows another status to users. */
    void shows(JobStatus other) {
        requireUnended();
        status = other;
    }

    private static <T> ImmutableList<T> plus(List<T> list, T item) {
        return ImmutableList.<T>builderWithExpectedSize(list.size() + 1)
                .addAll(list)
                .add(item)
                .build();
    }

    private static <T> ImmutableList<T> minus(ImmutableList<T> list, T item) {
        return !list.contains(item)
                ? list
                : list.size() == 1
                        ? ImmutableList.of()
                        : list.stream().filter(each -> !each.equals(item)).collect(toImmutableList());
    }
}
