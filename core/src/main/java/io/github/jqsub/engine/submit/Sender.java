package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.SubmitEvents;
import io.github.jqsub.engine.state.Throttle;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.Gates;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.engine.track.StatusPoller;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.transport.MissingCommandException;
import java.util.List;
import java.util.Optional;

/** Takes one step with one pack towards the scheduler. One thread at a time calls it. */
public final class Sender {
    private static final int MAX_UNANSWERED = 5;

    private final Settings settings;
    private final Lifetime lifetime;
    private final Spool spool;
    private final Journal journal;
    private final JobTable table;
    private final SubmitEvents events;
    private final Backlog backlog;
    private final Failures failures;
    private final SubmitCommand command;
    private final RecordReader reader;
    private final StatusPoller poller;
    private final Gates gates;
    private final Timeline timeline;

    private volatile int arrayLimit;
    private boolean isLimitAsked;

    public Sender(
            Settings settings,
            Lifetime lifetime,
            Spool spool,
            Journal journal,
            JobTable table,
            SubmitEvents events,
            Backlog backlog,
            Failures failures,
            SubmitCommand command,
            RecordReader reader,
            StatusPoller poller,
            Gates gates) {
        this.gates = gates;
        this.settings = settings;
        this.lifetime = lifetime;
        this.spool = spool;
        this.journal = journal;
        this.table = table;
        this.events = events;
        this.backlog = backlog;
        this.failures = failures;
        this.command = command;
        this.reader = reader;
        this.poller = poller;
        timeline = settings.timeline();
        arrayLimit = settings.adapter().traits().arraySize();
    }

    /** Returns the most tasks that an array is known to hold. */
    int arrayLimit() {
        return arrayLimit;
    }

    private int askArrayLimit() {
        if (!isLimitAsked) {
            arrayLimit = Math.max(1, settings.adapter().arrayLimit(settings.transport()));
            isLimitAsked = true;
        }
        return arrayLimit;
    }

    /** Searches for the pack's first jobs if an earlier command may have submitted them, and otherwise submits them. */
    void step(Pack pack) {
        try {
            if (!search(pack)) {
                begin(pack).ifPresent(begun -> send(pack, begun));
            }
        } catch (RuntimeException e) {
            failed(
                    pack,
                    e instanceof SchedulerException known ? known : new SchedulerException("Cannot submit: " + e, e),
                    false);
        } finally {
            journal.flushQuietly();
            synchronized (table) {
                backlog.removeIfDone(pack);
            }
        }
    }

    private void failed(Pack pack, SchedulerException cause, boolean isShared) {
        synchronized (table) {
            if (pack.first().isEmpty()) {
                return;
            } else if ((cause instanceof SchedulerUnavailableException || cause instanceof SubmissionInDoubtException)
                    && !Thread.currentThread().isInterrupted()) {
                failures.pause(pack, cause, isShared);
            } else {
                failures.giveUp(pack, cause);
            }
        }
    }

    /** Looks for the submissions without an answer, by token and then in the jobs' records. Returns whether there were any. */
    private boolean search(Pack pack) {
        List<NativeJob> copies;
        List<TrackedJob> jobs;
        synchronized (table) {
            copies = Backlog.unsearched(pack, arrayLimit);
            jobs = copies.isEmpty() ? List.of() : pack.head(arrayLimit);
        }
        for (NativeJob copy : copies) {
            Optional<String> id;
            try {
                id = settings.adapter()
                        .find(settings.transport(), copy.token(), copy.time().minus(Settings.CLOCK_SKEW));
            } catch (SchedulerException e) {
                throw new SubmissionInDoubtException(String.valueOf(e.getMessage()), List.of(), e);
            }
            synchronized (table) {
                if (id.isPresent() && copy.id().isEmpty()) {
                    events.found(copy, id.get());
                    pack.ticket.obstacle.passed();
                    pack.ticket.unanswered = 0;
                }
                pack.ticket.searched.add(copy);
            }
        }
        if (!copies.isEmpty()) {
            reader.examine(jobs);
            gates.update(jobs);
        }
        return !copies.isEmpty();
    }

    private Optional<SubmitCommand.Begun> begin(Pack pack) {
        boolean isFull;
        int wanted;
        synchronized (table) {
            if (pack.first().isEmpty()) {
                return Optional.empty();
            }
            checkMayGoOn(pack);
            isFull = backlog.lineOf(pack).obstacle.isFull();
            wanted = Math.max(pack.size(), highestOwnIndex(pack.sample));
        }
        if (isFull) {
            poller.poll(retryingParents());
        }
        int limit = wanted > arrayLimit ? askArrayLimit() : arrayLimit;
        synchronized (table) {
            Optional<TrackedJob> first = pack.first();
            if (first.isEmpty() || backlog.room(pack) <= 0) {
                return Optional.empty();
            }
            checkMayGoOn(pack);
            Backlog.Line line = backlog.lineOf(pack);
            if (isFull && !pack.limit.isReturning() && first.get().mustWait() && isRoomSpokenFor()) {
                line.obstacle.putOff(timeline.now());
                return Optional.empty();
            }
            int atOnce = settings.adapter().traits().has(Traits.Quirk.CANNOT_THROTTLE)
                    ? first.get().spec().throttle().orElse(limit)
                    : limit;
            List<TrackedJob> jobs = pack.take(Ints.min(atOnce, pack.most, line.fitting(), backlog.room(pack)), limit);
            try {
                Throttle.chain(jobs);
                SubmitCommand.Begun begun = command.begin(jobs, limit);
                backlog.submitting();
                pack.isBeingSent = true;
                return Optional.of(begun);
            } catch (RuntimeException e) {
                pack.putBack(jobs);
                throw e;
            }
        }
    }

    private static int highestOwnIndex(TrackedJob job) {
        return job.files()
                .ownScript()
                .flatMap(origin -> job.spec().array())
                .map(indices -> indices.get(indices.size() - 1))
                .orElse(0);
    }

    private void checkMayGoOn(Pack pack) {
        lifetime.checkOpen();
        if (lifetime.hasStoppedSubmitting()) {
            throw new SchedulerException("The scheduler is closing");
        } else if (pack.ticket.unanswered >= MAX_UNANSWERED) {
            throw new SchedulerException(
                    "The scheduler gave no clear answer to " + MAX_UNANSWERED + " submit commands");
        } else if (backlog.isFrozen(pack)) {
            throw new SchedulerException(
                    "The scheduler was closed while jobs that are held or stuck took all the places that withMaxQueued allows");
        }
    }

    /** Returns the jobs that may leave the queue and come back, and that others wait for. */
    private List<TrackedJob> retryingParents() {
        synchronized (table) {
            return table.followed().stream()
                    .filter(job -> !job.awaitedBy().isEmpty()
                            && !job.isForeign()
                            && job.spec().retry().isPresent())
                    .toList();
        }
    }

    /** Returns whether a parent needs its place in a full queue back. If its children took all places, none would ever run. */
    private boolean isRoomSpokenFor() {
        return !lifetime.isClosing()
                && retryingParents().stream()
                        .anyMatch(job ->
                                job.phase() == Phase.ACCEPTED ? job.evidence().isGone() : job.isReturning());
    }

    private void send(Pack pack, SubmitCommand.Begun begun) {
        String script;
        try {
            script = command.prepare(begun);
        } catch (RuntimeException e) {
            takeBack(pack, begun, true);
            notPrepared(pack, begun.jobs(), e);
            return;
        }
        Accepted answer;
        try {
            answer = command.run(begun, script);
        } catch (JobRejectedException | SchedulerUnavailableException | MissingCommandException e) {
            takeBack(pack, begun, true);
            if (!adapts(pack, begun, e) && !isolates(pack, begun, e)) {
                failed(pack, e, true);
            }
            return;
        } catch (RuntimeException e) {
            takeBack(pack, begun, false);
            throw new SubmissionInDoubtException(String.valueOf(e.getMessage()), List.of(), e);
        }
        synchronized (table) {
            events.accepted(begun.offered(), answer, begun.submission().held());
            backlog.lineOf(pack).took(begun.jobs().size());
            pack.most = IntMath.saturatedMultiply(pack.most, 2);
            pack.ticket.obstacle.passed();
            pack.ticket.unanswered = 0;
        }
        if (begun.gated()) {
            gates.update(begun.jobs());
        }
        journal.flushQuietly(); // A caller who has heard of a job may exit at once.
        synchronized (table) {
            pack.isBeingSent = false;
            pack.ticket.progress.accept(pack.ticket, begun.jobs());
        }
    }

    private void takeBack(Pack pack, SubmitCommand.Begun begun, boolean isCertain) {
        synchronized (table) {
            events.notAccepted(begun.offered(), isCertain);
            pack.putBack(begun.jobs());
            pack.isBeingSent = false;
            pack.ticket.unanswered += isCertain ? 0 : 1;
        }
    }

    /**
     * Jobs of different calls share packs, and one job's fault, such as an output folder that cannot be made, must not fail
     * the others. So such a pack is halved until that job is alone.
     */
    private void notPrepared(Pack pack, List<TrackedJob> jobs, RuntimeException cause) {
        if (cause instanceof SchedulerUnavailableException) {
            throw cause;
        }
        if (pack.limit.isReturning()) {
            // No caller could act on the failure of a retry, so it waits until the spool can be written again.
            throw cause instanceof SchedulerException
                            && !(cause instanceof JobRejectedException)
                            && mayBeStored(pack.sample.batch())
                    ? new SchedulerUnavailableException(String.valueOf(cause.getMessage()))
                    : cause;
        } else if (pack.ticket.caller == Ticket.Caller.BLOCKED || pack.sample.array() != null) {
            throw cause;
        }
        synchronized (table) {
            pack.most = Math.max(1, jobs.size() / 2);
            if (jobs.size() == 1) {
                failures.giveUp(
                        pack.ticket,
                        pack::equals,
                        jobs::contains,
                        cause instanceof SchedulerException known
                                ? known
                                : new SchedulerException("Cannot submit: " + cause, cause));
            }
        }
    }

    /**
     * Returns whether a refusal is kept from the jobs of other calls, whose directives may differ within a pack. Such a pack is
     * halved until the refused jobs all have the same, and only those are given up.
     */
    private boolean isolates(Pack pack, SubmitCommand.Begun begun, SchedulerException refusal) {
        if (!(refusal instanceof JobRejectedException)
                || pack.ticket.caller == Ticket.Caller.BLOCKED
                || pack.sample.array() != null) {
            return false;
        }
        synchronized (table) {
            if (begun.submission().taskDirectives().isEmpty()) {
                List<String> refused = begun.submission().directives();
                failures.giveUp(
                        pack.ticket,
                        pack::equals,
                        job -> requireNonNull(job.placed()).directives().equals(refused),
                        refusal);
            } else {
                pack.most = begun.jobs().size() / 2;
            }
        }
        return true;
    }

    private boolean mayBeStored(Batch batch) {
        try {
            return spool.has(batch.token());
        } catch (SchedulerException e) {
            return true;
        }
    }

    /** Returns whether refused jobs are worth submitting again at once, in another form. */
    private boolean adapts(Pack pack, SubmitCommand.Begun begun, SchedulerException refusal) {
        int size = begun.jobs().size();
        synchronized (table) {
            if (pack.first().isEmpty()) {
                return true;
            } else if (refusal instanceof ParentGoneException && begun.waitsNatively()) {
                pack.head(pack.size()).stream().filter(pack::isOpen).forEach(table::gate);
                return true;
            } else if (refusal instanceof QueueFullException) {
                backlog.lineOf(pack).foundNoRoomFor(size);
                return size > 1;
            }
        }
        int highest = begun.submission()
                .indices()
                .map(indices -> Math.max(size, indices.get(size - 1)))
                .orElse(0);
        return refusal instanceof JobRejectedException && highest > 1 && askArrayLimit() < highest;
    }
}
