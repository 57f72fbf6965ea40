package io.github.jqsub.engine;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.transport.MissingCommandException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets packs of jobs to the scheduler exactly once, through outages, full queues and answers that leave doubt. */
final class Delivery {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    /** How long jobs wait for room, and for the scheduler when no caller is blocked. */
    static final Duration LONG_PATIENCE = Duration.ofDays(7);

    private static final int MAX_DOUBTED = 5;

    /** Why jobs were not delivered. */
    final Map<Run, SchedulerException> failures = new HashMap<>();

    private final Engine engine;
    private final Ledger ledger;
    private final Deque<List<Run>> packs;
    private final boolean blocking;
    /** The doubted submissions that the scheduler was found not to have. */
    private final Set<Allocation> searched = new HashSet<>();

    private @Nullable Instant troubleSince;
    private boolean waitingForRoom;

    /** How many submit commands in a row have left doubt. */
    private int unanswered;

    private Duration pause = Duration.ZERO;
    /** The largest array to try, since a larger one found no room. */
    private int fitting = Integer.MAX_VALUE;

    /** Under the lock: takes jobs that are placed. If a caller is {@code blocking} on it, the first failure ends the whole delivery. */
    Delivery(Engine engine, List<Run> runs, boolean blocking) {
        this.engine = engine;
        this.ledger = engine.ledger;
        this.blocking = blocking;
        runs.forEach(run -> run.phase = Run.Phase.QUEUED);
        packs = Packer.pack(runs, engine.settings);
    }

    /** Submits what can be submitted now. Returns how long to wait before the next call, or empty when nothing is left. */
    Optional<Duration> advance() {
        while (!packs.isEmpty()) {
            try {
                Optional<Duration> wait = step();
                if (wait.isPresent()) {
                    return wait;
                }
            } catch (JobRejectedException e) {
                fail(e);
            } catch (SchedulerException e) {
                if (keepsTrying(e)) {
                    pause = after(pause);
                    return Optional.of(pause);
                }
                fail(e);
            } catch (RuntimeException e) {
                fail(new SchedulerException("Cannot submit: " + e, e));
            }
        }
        return Optional.empty();
    }

    /** Returns the pause that follows another failure. */
    static Duration after(Duration pause) {
        return Comparators.min(Comparators.max(FIRST_PAUSE, pause.multipliedBy(2)), LONGEST_PAUSE);
    }

    boolean isDone() {
        return packs.isEmpty();
    }

    private boolean keepsTrying(SchedulerException e) {
        Instant now = engine.timeline.now();
        boolean isFull = e instanceof QueueFullException;
        if (troubleSince == null || isFull != waitingForRoom) {
            troubleSince = now;
            waitingForRoom = isFull;
            LOG.warn("{}: {}", isFull ? "Waiting for room in the queue" : "A submission failed", e.getMessage());
        }
        Duration patience = (isFull || !blocking) && !engine.isClosing() ? LONG_PATIENCE : engine.settings.patience();
        boolean mayPass = e instanceof SchedulerUnavailableException || e instanceof SubmissionInDoubtException;
        return mayPass
                && now.isBefore(troubleSince.plus(patience))
                && !Thread.currentThread().isInterrupted();
    }

    private Optional<Duration> step() {
        search();
        if (isQueueFull()) {
            engine.poller.poll(retryingParents());
        }
        int arrayLimit = engine.dispatcher.arrayLimit(packs.element().size());
        Shipment shipment;
        synchronized (ledger) {
            engine.checkOpen();
            if (engine.isShuttingDown()) {
                throw new SchedulerException("The scheduler is closing");
            }
            List<Run> pack = regroup();
            if (pack.isEmpty()) {
                return Optional.empty();
            }
            if (unanswered >= MAX_DOUBTED) {
                throw new SchedulerException(
                        "The scheduler gave no clear answer to " + MAX_DOUBTED + " submit commands");
            }
            boolean isReturn = pack.get(0).isReturning();
            if (waitingForRoom
                    && troubleSince != null
                    && !isReturn
                    && pack.get(0).mustWait()
                    && isRoomSpokenFor()) {
                return Optional.of(pause);
            }
            if (isRoomScarce() && engine.dispatcher.room(isReturn) > 0 && hasParentOnItsWay(pack.get(0))) {
                return Optional.of(Comparators.max(FIRST_PAUSE, pause));
            }
            if (engine.isClosing() && engine.dispatcher.room(isReturn) <= 0 && isQueueFrozen()) {
                throw new SchedulerException(
                        "The scheduler was closed while jobs that are held or stuck took all the places that withMaxQueued allows");
            }
            Optional<Duration> wait = engine.dispatcher.takeTurn(pack.size(), isReturn);
            if (wait.isPresent()) {
                return wait;
            }
            int size = Ints.min(pack.size(), arrayLimit, fitting, engine.dispatcher.room(isReturn));
            Throttle.chain(pack.subList(0, size));
            shipment = new Shipment(engine, List.copyOf(pack.subList(0, size)));
            engine.dispatcher.beginSubmit(size);
        }
        try {
            ship(shipment);
        } finally {
            synchronized (ledger) {
                engine.dispatcher.endSubmit(shipment.runs.size());
            }
        }
        return Optional.empty();
    }

    /** Returns whether this connection has jobs in the queue, and none of them can leave it by itself. */
    private boolean isQueueFrozen() {
        return ledger.queued() > 0
                && !engine.dispatcher.isSubmitting()
                && ledger.live.stream()
                        .filter(run -> run.allocation != null)
                        .allMatch(run -> !run.cancelled && (run.heldByUser || run.status.stuck() || run.mustWait()));
    }

    private boolean isQueueFull() {
        return waitingForRoom && troubleSince != null;
    }

    private boolean isRoomScarce() {
        return engine.settings.maxQueued() < Integer.MAX_VALUE || isQueueFull();
    }

    /** Returns whether another delivery has yet to submit a parent, which must not find its children in the last places. */
    private static boolean hasParentOnItsWay(Run child) {
        return child.parents != null
                && child.parents.all().stream()
                        .anyMatch(parent ->
                                !parent.hasEnded() && parent.phase == Run.Phase.QUEUED && !parent.isReturning());
    }

    /** Returns the jobs that may leave the queue and come back, and that others wait for. */
    private List<Run> retryingParents() {
        synchronized (ledger) {
            return ledger.live.stream()
                    .filter(run -> !run.children.isEmpty()
                            && !run.isForeign()
                            && run.original().retry().isPresent())
                    .toList();
        }
    }

    /** Returns whether a parent needs its place in a full queue back. If its children took all places, none would ever run. */
    private boolean isRoomSpokenFor() {
        return !engine.isClosing()
                && retryingParents().stream()
                        .anyMatch(run -> run.phase == Run.Phase.SENT
                                ? run.evidence != null && run.evidence.goneSince != null
                                : run.isReturning());
    }

    /** Returns the head of the first pack that can go in one submission now; empty if the packs had to be changed first. */
    private List<Run> regroup() {
        List<Run> pack = packs.remove();
        int limit = Math.min(pack.size(), Math.max(engine.dispatcher.knownArrayLimit(), 1));
        if (limit < pack.size()) {
            Lists.reverse(Lists.partition(pack, limit)).forEach(packs::push);
            return List.of();
        }
        List<Run> open = pack.stream().filter(Delivery::isOpen).toList();
        if (open.isEmpty()) {
            return open;
        }
        Run first = open.get(0);
        if (open.stream().anyMatch(run -> run.heldByUser != first.heldByUser || !run.doubted.equals(first.doubted))) {
            Map<List<Object>, List<Run>> alike = open.stream()
                    .collect(groupingBy(
                            run -> List.of(run.heldByUser, run.doubted), LinkedHashMap::new, Collectors.toList()));
            Lists.reverse(List.copyOf(alike.values())).forEach(packs::push);
            return List.of();
        }
        packs.push(open);
        return open;
    }

    private static boolean isOpen(Run run) {
        return !run.hasEnded() && !run.cancelled && run.phase == Run.Phase.QUEUED && run.placed != null;
    }

    private void ship(Shipment shipment) {
        String script;
        try {
            script = shipment.prepare();
        } catch (RuntimeException e) {
            shipment.failed(true);
            if (!(e instanceof SchedulerUnavailableException) && isolates(shipment)) {
                return;
            }
            // No caller could act on the failure of a retry, so it waits until the spool can be written again.
            throw e instanceof SchedulerException
                            && !(e instanceof JobRejectedException)
                            && shipment.runs.get(0).isReturning()
                            && mayBeStored(shipment.runs.get(0).batch())
                    ? new SchedulerUnavailableException(String.valueOf(e.getMessage()))
                    : e;
        }
        try {
            shipment.accepted(shipment.submit(script));
        } catch (JobRejectedException | SchedulerUnavailableException | MissingCommandException e) {
            shipment.failed(true);
            if (!adapt(shipment, e)) {
                throw e;
            }
            return;
        } catch (RuntimeException e) {
            shipment.failed(false);
            unanswered++;
            throw new SubmissionInDoubtException(String.valueOf(e.getMessage()), List.of(), e);
        }
        troubleSince = null;
        unanswered = 0;
        pause = Duration.ZERO;
        fitting = IntMath.saturatedMultiply(fitting, 2);
    }

    private static boolean mayBeStored(Batch batch) {
        try {
            return batch.isStored();
        } catch (SchedulerException e) {
            return true;
        }
    }

    /**
     * Halves a pack whose files could not be written, and returns whether it could. Jobs from different calls share packs, and
     * one job's fault, such as an output folder that cannot be made, must not fail the others.
     */
    private boolean isolates(Shipment shipment) {
        Run first = shipment.runs.get(0);
        if (blocking || shipment.runs.size() == 1 || first.array != null || first.isReturning()) {
            return false;
        }
        List<Run> pack = packs.remove();
        packs.push(pack.subList(pack.size() / 2, pack.size()));
        packs.push(pack.subList(0, pack.size() / 2));
        return true;
    }

    /** Returns whether the jobs are worth submitting again at once, in another form. */
    private boolean adapt(Shipment shipment, SchedulerException refusal) {
        int size = shipment.runs.size();
        if (refusal instanceof ParentGoneException && shipment.waitsNatively()) {
            synchronized (ledger) {
                packs.element().forEach(run -> run.gated = true);
            }
            return true;
        }
        if (refusal instanceof QueueFullException) {
            fitting = Math.max(1, size / 2);
            return size > 1;
        }
        return refusal instanceof JobRejectedException && size > 1 && engine.dispatcher.askArrayLimit() < size;
    }

    /** Looks for the first pack's doubted submissions: in the jobs' records, and then by token. */
    private void search() {
        List<Run> pack = packs.element();
        List<Allocation> doubted;
        synchronized (ledger) {
            doubted = pack.stream()
                    .filter(Delivery::isOpen)
                    .flatMap(run -> run.doubted.stream())
                    .distinct()
                    .filter(allocation -> allocation.job.isEmpty() && !searched.contains(allocation))
                    .toList();
        }
        for (Allocation allocation : doubted) {
            Optional<String> job;
            try {
                job = engine.adapter.find(engine.transport, allocation.token, allocation.time.minus(Identity.SKEW));
            } catch (SchedulerException e) {
                throw new SubmissionInDoubtException(String.valueOf(e.getMessage()), List.of(), e);
            }
            synchronized (ledger) {
                if (job.isPresent() && allocation.job.isEmpty()) {
                    allocation.live.values().removeIf(run -> !ledger.live.contains(run));
                    if (!allocation.live.isEmpty()) {
                        Shipment.arrived(engine, allocation, new Accepted(job.get(), ""), Optional.empty());
                        troubleSince = null;
                        unanswered = 0;
                    }
                }
            }
            searched.add(allocation);
        }
        if (!doubted.isEmpty()) {
            engine.examiner.examine(pack);
        }
    }

    /** Gives up the first pack with the rest of its array, or for a blocked caller all. A job that may have arrived stays in the spool, to be attached. */
    void fail(SchedulerException cause) {
        List<Run> runs = new ArrayList<>();
        do {
            runs.addAll(requireNonNullElse(packs.poll(), List.of()));
        } while (!packs.isEmpty()
                && (blocking || isSameArray(runs.get(0), packs.element().get(0))));
        troubleSince = null;
        unanswered = 0;
        synchronized (ledger) {
            runs.removeIf(run -> !isOpen(run));
            List<Run> doubted = runs.stream()
                    .filter(run -> !run.doubted.isEmpty() && (run.earlier.isEmpty() || ledger.isClosed()))
                    .toList();
            SchedulerException failure = doubted.isEmpty() ? cause : inDoubt(doubted, cause);
            runs.forEach(run -> failures.put(run, failure));
            doubted.forEach(run -> run.phase = Run.Phase.UNSENT);
            if (!(cause instanceof JobRejectedException)) {
                resumable(runs).forEach(run -> run.phase = Run.Phase.UNSENT);
            }
            for (Run run : Lists.reverse(runs)) {
                if (isOpen(run)) {
                    ledger.drop(run, String.valueOf(cause.getMessage()));
                }
            }
        }
        engine.journal.flushQuietly();
    }

    private static boolean isSameArray(Run one, Run other) {
        return one.array != null && one.array.equals(other.array) && !one.isReturning();
    }

    /** Returns the jobs that a later call or program can go on with: retries, and the rest of a keyed array that is partly in. */
    private List<Run> resumable(List<Run> runs) {
        Map<ArrayJob, Boolean> begun = new HashMap<>();
        return runs.stream()
                .filter(run -> run.isReturning()
                        ? engine.isClosing()
                        : run.array != null
                                && run.original().key().isPresent()
                                && begun.computeIfAbsent(
                                        run.array,
                                        array -> array.runs().stream()
                                                .anyMatch(task -> task.hasEnded()
                                                        || task.isReturning()
                                                        || task.phase != Run.Phase.QUEUED)))
                .toList();
    }

    private static SchedulerException inDoubt(List<Run> runs, SchedulerException cause) {
        List<JobId> ids = runs.stream()
                .map(run -> run.array == null ? run.id() : run.array.id())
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
