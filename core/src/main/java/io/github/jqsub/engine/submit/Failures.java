package io.github.jqsub.engine.submit;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedArray;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Timeline;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Decides what a failed submission means: a pause, or the end of some jobs. Callers hold the lock of the table. */
public final class Failures {
    private final Settings settings;
    private final Lifetime lifetime;
    private final JobTable table;
    private final Backlog backlog;
    private final Timeline timeline;

    public Failures(Settings settings, Lifetime lifetime, JobTable table, Backlog backlog) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.table = table;
        this.backlog = backlog;
        timeline = settings.timeline();
    }

    /** Has a pack tried again after a pause, unless its callers have waited long enough. A {@code shared} cause holds back all behind its limit. */
    void pause(Pack pack, SchedulerException cause, boolean shared) {
        Instant now = timeline.now();
        Instant since = (shared ? backlog.lineOf(pack).obstacle : pack.ticket.obstacle).met(cause, now);
        Set<Ticket> tired = new LinkedHashSet<>();
        Predicate<Pack> isBehind = other -> shared ? other.limit.equals(pack.limit) : other.ticket.equals(pack.ticket);
        for (Pack other : backlog.packs()) {
            boolean isPatient = (cause instanceof QueueFullException || other.ticket.caller == Ticket.Caller.NONE)
                    && !lifetime.isClosing();
            if (isBehind.test(other)
                    && !now.isBefore(Comparators.max(since, other.ticket.time)
                            .plus(isPatient ? Ticket.LONG_PATIENCE : settings.patience()))) {
                tired.add(other.ticket);
            }
        }
        tired.forEach(ticket -> giveUp(ticket, isBehind, job -> true, cause));
    }

    /** Gives up a pack with the rest of its array. */
    void giveUp(Pack pack, SchedulerException cause) {
        TrackedArray array = pack.limit.isReturning() ? null : pack.sample.array();
        giveUp(
                pack.ticket,
                other -> other.equals(pack) || (array != null && array.equals(other.sample.array())),
                job -> true,
                cause);
    }

    /**
     * Gives up some jobs in some of a ticket's packs, or all its jobs if one caller waits for them all. A job that may have
     * arrived stays in the spool, to be attached.
     */
    void giveUp(Ticket ticket, Predicate<Pack> whichPacks, Predicate<TrackedJob> whichJobs, SchedulerException cause) {
        boolean isAll = ticket.caller == Ticket.Caller.BLOCKED;
        List<Pack> packs = backlog.packs().stream()
                .filter(pack -> pack.ticket.equals(ticket) && (isAll || whichPacks.test(pack)))
                .toList();
        List<TrackedJob> jobs = new ArrayList<>();
        packs.forEach(pack -> jobs.addAll(pack.remove(job -> pack.isOpen(job) && (isAll || whichJobs.test(job)))));
        ticket.obstacle.passed();
        ticket.unanswered = 0;
        List<TrackedJob> mayHaveArrived = jobs.stream()
                .filter(job -> !job.copies().isEmpty() && (job.earlier().isEmpty() || lifetime.isClosed()))
                .toList();
        SchedulerException failure = mayHaveArrived.isEmpty() ? cause : inDoubt(mayHaveArrived, cause);
        jobs.forEach(job -> ticket.failures.put(job, failure));
        mayHaveArrived.forEach(table::setAside);
        if (!(cause instanceof JobRejectedException)) {
            resumable(jobs).forEach(table::setAside);
        }
        // Children go first, so that they too end as never submitted, and their keys come free.
        for (TrackedJob job : Lists.reverse(jobs)) {
            if (job.phase() == Phase.QUEUED) {
                table.drop(job, String.valueOf(cause.getMessage()));
            }
        }
        ticket.progress.accept(ticket, jobs);
        packs.forEach(backlog::removeIfDone);
    }

    /** Returns the queued jobs that a later call or driver can go on with: retries, and the rest of a keyed array that is partly in. */
    private List<TrackedJob> resumable(List<TrackedJob> jobs) {
        Map<TrackedArray, Boolean> begun = new HashMap<>();
        return jobs.stream()
                .filter(job -> job.phase() == Phase.QUEUED)
                .filter(job -> job.isReturning()
                        ? lifetime.isClosing()
                        : job.array() != null
                                && job.spec().key().isPresent()
                                && begun.computeIfAbsent(
                                        job.array(),
                                        array -> array.tasks().stream()
                                                .anyMatch(task -> task.isReturning() || task.phase() != Phase.QUEUED)))
                .toList();
    }

    private static SchedulerException inDoubt(List<TrackedJob> jobs, SchedulerException cause) {
        List<JobId> ids = jobs.stream()
                .map(job ->
                        Objects.<Tracked>requireNonNullElse(job.array(), job).id())
                .distinct()
                .toList();
        Throwable root = cause instanceof SubmissionInDoubtException ? cause.getCause() : cause;
        SchedulerException failure = new SubmissionInDoubtException(
                "It is unknown whether " + ids.size() + " jobs, from " + ids.get(0) + ", reached the scheduler: "
                        + cause.getMessage(),
                ids,
                root);
        return root instanceof SchedulerException told && told.command().isPresent()
                ? failure.initCommand(told.command().get(), told.exitCode(), told.output())
                : failure;
    }
}
