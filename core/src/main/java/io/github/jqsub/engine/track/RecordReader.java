package io.github.jqsub.engine.track;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.launch.Relay;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Effects;
import io.github.jqsub.engine.state.Evidence;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.OutcomeRules;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Throttle;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.engine.track.Ending.Claim;
import io.github.jqsub.spi.Timeline;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads jobs' records, and has the jobs judged by them and by what else is known. Any thread may call it. */
public final class RecordReader {
    private static final int AT_ONCE = 1000;
    private static final int MAX_BOUNCES = 3;

    private final Settings settings;
    private final Lifetime lifetime;
    private final Spool spool;
    private final JobTable table;
    private final Effects effects;
    private final Marks marks;
    private final Peers peers;
    private final Endings endings;
    private final Timeline timeline;

    /** Whether its verdicts are only shown, so that it cannot wait for a history that lags. */
    private final boolean isLooking;

    public RecordReader(
            Settings settings,
            Lifetime lifetime,
            Spool spool,
            JobTable table,
            Effects effects,
            Marks marks,
            Peers peers,
            Endings endings,
            boolean isLooking) {
        this.isLooking = isLooking;
        this.settings = settings;
        this.lifetime = lifetime;
        this.spool = spool;
        this.table = table;
        this.effects = effects;
        this.marks = marks;
        this.peers = peers;
        this.endings = endings;
        timeline = settings.timeline();
    }

    /** Brings these jobs up to date with their records. */
    public void examine(Collection<TrackedJob> jobs) {
        hearPeers(jobs);
        for (List<TrackedJob> some : Iterables.partition(jobs, AT_ONCE)) {
            // A job that submits its own attempts may be several ahead.
            for (List<TrackedJob> open = some; !open.isEmpty(); ) {
                List<Ending> decided = read(open);
                endings.carryOut(decided);
                open = decided.stream()
                        .filter(ending ->
                                ending.record().next() != null && ending.job().attempt() > ending.attempt())
                        .map(Ending::job)
                        .toList();
            }
        }
        marks.writeDown();
    }

    /** A job that has left the queue without success may have been cancelled by another driver. */
    private void hearPeers(Collection<TrackedJob> jobs) {
        Set<Batch> batches;
        synchronized (table) {
            batches = jobs.stream()
                    .filter(job -> !job.isForeign()
                            && !job.isCancelled()
                            && job.evidence().isGone()
                            && !job.evidence().outcome().equals(Optional.of(Outcome.SUCCEEDED)))
                    .map(TrackedJob::batch)
                    .collect(toImmutableSet());
        }
        batches.forEach(peers::hear);
    }

    /** Ends jobs that were cancelled before they were submitted. Their records are read only if they turn out to have any. */
    void endUnsent(List<TrackedJob> jobs) {
        for (List<TrackedJob> some : Lists.partition(jobs, AT_ONCE)) {
            List<Ending> decided;
            synchronized (table) {
                decided = some.stream()
                        .filter(job -> !job.hasEnded() && !job.isPooled())
                        .flatMap(job -> judge(job, timeline.now()).stream())
                        .toList();
            }
            endings.carryOut(decided);
        }
    }

    /** As {@link #readUnfollowed(Batch)}, for one job. */
    public void readUnfollowed(Tracked job) {
        readUnfollowed(job.batch(), List.of(job));
    }

    /** Ends those of a batch's jobs that nobody follows whose records are clear and call for no retry. */
    public void readUnfollowed(Batch batch) {
        readUnfollowed(batch, batch.jobs());
    }

    private void readUnfollowed(Batch batch, List<Tracked> jobs) {
        TaskHost host = batch.host();
        if (host != null) {
            host.readUnfollowed();
        }
        List<TrackedJob> unfollowed;
        synchronized (table) {
            unfollowed = Tracked.tasksOf(jobs).stream()
                    .filter(job -> !job.hasEnded() && !table.isFollowed(job))
                    .toList();
        }
        examine(unfollowed);
    }

    private List<Ending> read(List<TrackedJob> jobs) {
        Map<TrackedJob, Integer> attempts = new LinkedHashMap<>();
        jobs.stream()
                .filter(job -> !job.hasEnded() && !job.isForeign() && !job.isPooled())
                .forEach(job -> attempts.put(job, job.attempt()));
        Instant now = timeline.now();
        Iterator<Optional<String>> texts = spool.files
                .read(attempts.entrySet().stream()
                        .map(each -> each.getKey().files().record(each.getValue()))
                        .toList())
                .iterator();
        Map<TrackedJob, ExitRecord> records = new HashMap<>();
        Set<TrackedJob> torn = new HashSet<>();
        attempts.keySet()
                .forEach(job -> texts.next().ifPresent(text -> {
                    ExitRecord record = ExitRecord.parse(text);
                    records.put(job, record);
                    if (!text.isEmpty() && record.equals(ExitRecord.NONE)) {
                        torn.add(job);
                    }
                }));
        List<Ending> decided = new ArrayList<>();
        synchronized (table) {
            for (TrackedJob job : jobs) {
                if (lifetime.isClosed()
                        || job.hasEnded()
                        || job.isPooled()
                        || job.attempt() != attempts.getOrDefault(job, 1)) {
                    continue;
                }
                ExitRecord record = records.get(job);
                if (record != null) {
                    table.recordRead(job, record, settings.adapter()::parse);
                }
                table.learnt(
                        job,
                        job.evidence()
                                .withRecordSpoilt(torn.contains(job)
                                        || (record == null
                                                && job.evidence().record().start() != null)));
                // What the scheduler said after the files were read is judged when they have been read again.
                Instant goneSince = job.evidence().goneSince();
                if (goneSince == null || !goneSince.isAfter(now)) {
                    judge(job, now).ifPresent(decided::add);
                }
            }
        }
        return decided;
    }

    /** Returns the end of a job if it is certain, and otherwise sets off what will tell more. */
    private Optional<Ending> judge(TrackedJob job, Instant now) {
        Verdict verdict = verdict(job, now);
        boolean isFollowed = table.isFollowed(job);
        if (verdict instanceof Verdict.End end) {
            boolean mayBeRetried = job.specIfOwn().flatMap(JobSpec::retry).isPresent()
                    && end.outcome() != Outcome.SUCCEEDED
                    && job.evidence().record().next() == null
                    && !job.evidence().record().isLast();
            return isFollowed || !mayBeRetried ? Optional.of(ending(job, end, now)) : Optional.empty();
        } else if (isFollowed && verdict == Verdict.Open.BOUNCED) {
            table.bounce(job);
        } else if (isFollowed) {
            if (verdict == Verdict.Open.ASK && job.nativeJob() != null) {
                effects.askUntilEnded(job);
            }
            Evidence evidence = job.evidence();
            Instant since = evidence.isGone() ? evidence.goneSince() : evidence.announced();
            if (since != null
                    && evidence.record().exit() == null
                    && (evidence.isGone() || endings.isWithinGrace(since, now))) {
                effects.readAgain(job, since);
            }
        }
        return Optional.empty();
    }

    private Verdict verdict(TrackedJob job, Instant now) {
        Evidence evidence = job.evidence();
        if (job.isCancelled() && job.isUnsent() && evidence.record().equals(ExitRecord.NONE)) {
            return Verdict.End.of(Outcome.CANCELLED, "it was cancelled before it was submitted");
        }
        Optional<ResourceRequest> asked = job.specIfOwn().map(JobSpec::resources);
        Placed placed = job.placed();
        Verdict verdict = new OutcomeRules(
                        evidence,
                        now,
                        settings.grace(),
                        job.isCancelled(),
                        job.isForeign(),
                        settings.isEmbedded(),
                        placed != null
                                ? placed.request().placement().wallTime()
                                : asked.flatMap(ResourceRequest::wallTime),
                        asked.flatMap(request -> request.cpuTime()
                                .map(time ->
                                        time.multipliedBy(request.totalCpus().orElse(1)))),
                        settings.adapter().traits().limitSignals())
                .verdict();
        if (verdict instanceof Verdict.End end
                && end.outcome() == Outcome.LOST
                && (mayHaveGoneWithParent(job) || (isLooking && evidence.awaitsHistory()))) {
            return Verdict.Open.AWAIT_RECORD;
        } else if (verdict != Verdict.Open.BOUNCED || mayBounce(job)) {
            return verdict;
        }
        return evidence.outcome().equals(Optional.of(Outcome.DEPENDENCY_FAILED))
                ? Verdict.End.of(
                        Outcome.DEPENDENCY_FAILED,
                        "the scheduler removed it, since a job that it was told to wait for did not succeed")
                : Verdict.End.of(
                        Outcome.FAILED, "it left the queue " + (job.bounces() + 1) + " times without starting");
    }

    private Ending ending(TrackedJob job, Verdict.End end, Instant now) {
        Instant announced = requireNonNullElse(job.evidence().announced(), now);
        table.learnt(job, job.evidence().announcedAt(announced));
        Optional<String> log = Optional.ofNullable(job.isForeign() ? null : job.nativeJob())
                .map(holder -> job.batch().header().directory() + "/"
                        + settings.adapter()
                                .traits()
                                .logFile(
                                        holder.token(),
                                        holder.idOf(job.task()).task().stream()
                                                .mapToObj(Integer::toString)
                                                .findAny()));
        return new Ending(
                job,
                job.version(),
                job.attempt(),
                end,
                job.evidence().record(),
                announced,
                log,
                claim(job, end.outcome()));
    }

    private static Claim claim(TrackedJob job, Outcome outcome) {
        if (job.isForeign()
                || !job.evidence().record().equals(ExitRecord.NONE)
                || job.evidence().isUnsealable()) {
            return Claim.NONE;
        } else if (outcome == Outcome.LOST || OutcomeRules.isRetried(outcome) || job.isRetriedAfter(outcome)) {
            return Claim.TO_BE_SURE;
        } else if (outcome != Outcome.CANCELLED) {
            return Claim.NONE;
        }
        return !job.copies().isEmpty() ? Claim.FROM_COPY : job.isUnsent() ? Claim.FROM_ANY_PEER : Claim.FROM_LIVE_PEER;
    }

    /** Another submission helps only if it can differ from the last: a dependency in a raw option would fail again. */
    private boolean mayBounce(TrackedJob job) {
        return job.bounces() < MAX_BOUNCES
                && (job.parents() != null
                        || (job.attempt() > 1 && Relay.suits(job.spec()))
                        || Throttle.limits(job)
                        || settings.isEmbedded());
    }

    /** A scheduler removes the children of a failed job, so the parent's end, which is not known yet, may explain the child's. */
    private static boolean mayHaveGoneWithParent(TrackedJob job) {
        Parents parents = job.parents();
        return parents != null
                && job.evidence().record().start() == null
                && parents.needSuccess().stream()
                        .anyMatch(parent -> parent.evidence().isGone());
    }
}
