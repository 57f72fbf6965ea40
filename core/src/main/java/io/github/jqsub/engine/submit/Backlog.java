package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.math.IntMath;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The packs that wait to be submitted, first in and first out, and what holds them back. Callers hold the lock of the table. */
public final class Backlog {
    private static final Duration QUIET = Duration.ofSeconds(30);
    private static final Duration ROOM_CHECK = Duration.ofMillis(250);

    private final Settings settings;
    private final Lifetime lifetime;
    private final JobTable table;
    private final Timeline timeline;

    private final Set<Pack> returning = new LinkedHashSet<>();
    private final Set<Pack> fresh = new LinkedHashSet<>();
    private final Map<Limit, Line> lines = new HashMap<>();

    /** The jobs that have left the scheduler and will be submitted again. They keep their places under the caller's cap. */
    private final Set<TrackedJob> away = new HashSet<>();

    private Instant nextSubmit = Instant.MIN;
    private Instant wake = Instant.MAX;
    private boolean hasToldOfLimit;

    /** What the packs behind one limit share. */
    static final class Line {
        final Obstacle obstacle = new Obstacle();

        /** The largest array to try, since a larger one found no room. */
        private int fitting = Integer.MAX_VALUE;

        /** How many jobs are known not to fit, less those that have gone in since. */
        private int tooMany;

        private int packs;

        int fitting() {
            return fitting;
        }

        void foundNoRoomFor(int jobs) {
            tooMany = jobs;
            fitting = Math.max(1, jobs / 4);
        }

        /** Each refusal counts against the user, so the room that is left is searched for from below. */
        void took(int jobs) {
            obstacle.passed();
            fitting = tooMany > 0 ? Math.max(1, (tooMany - jobs) / 2) : IntMath.saturatedMultiply(fitting, 2);
            tooMany = Math.max(0, tooMany - jobs);
        }
    }

    public Backlog(Settings settings, Lifetime lifetime, JobTable table) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.table = table;
        timeline = settings.timeline();
    }

    boolean isEmpty() {
        return lines.isEmpty();
    }

    Line lineOf(Pack pack) {
        return requireNonNull(lines.get(pack.limit));
    }

    /** Returns all packs, those of returning jobs first. */
    List<Pack> packs() {
        return ImmutableList.copyOf(Iterables.concat(returning, fresh));
    }

    void add(Pack pack) {
        (pack.limit.isReturning() ? returning : fresh).add(pack);
        Line line = lines.computeIfAbsent(pack.limit, limit -> new Line());
        line.packs++;
        pack.ticket.packs++;
        if (pack.ticket.caller != Ticket.Caller.NONE) {
            line.obstacle.callerArrived();
        }
    }

    /** Removes a pack if none of its jobs is left to submit. The ticket's last pack ends its work. */
    void removeIfDone(Pack pack) {
        if (!pack.isBeingSent && pack.first().isEmpty() && (returning.remove(pack) || fresh.remove(pack))) {
            if (--lineOf(pack).packs == 0) {
                lines.remove(pack.limit);
            }
            if (--pack.ticket.packs == 0) {
                pack.ticket.work.end();
            }
        }
    }

    /** Keeps a place under the cap for a job that will be submitted again. */
    void keepPlace(TrackedJob job) {
        away.add(job);
    }

    /** Notes that a job has entered the scheduler's queue or left it, or has ended. */
    void moved(TrackedJob job) {
        away.remove(job);
        if (job.phase() == Phase.ACCEPTED) {
            lines.values().forEach(line -> line.obstacle.placeFreed());
        }
    }

    /** Returns how many more jobs the caller's cap allows. */
    int room(Pack pack) {
        return settings.maxQueued()
                - table.inScheduler()
                - table.beingSubmitted()
                - (pack.limit.isReturning() ? 0 : away.size());
    }

    boolean isRoomShort() {
        return !isEmpty()
                && (table.inScheduler() >= settings.maxQueued()
                        || lines.values().stream().anyMatch(line -> line.obstacle.isFull()));
    }

    /** Notes that a submit command begins. */
    void submitting() {
        nextSubmit =
                settings.submitInterval().isZero() ? nextSubmit : timeline.now().plus(settings.submitInterval());
    }

    /** Returns when the caller's interval between submit commands is over. */
    Instant nextSubmit() {
        return nextSubmit;
    }

    /** Returns whether new jobs behind a limit would wait for others that are here. A caller who waits gets its own try at an outage. */
    boolean holdsBack(Limit limit, boolean isBlocked) {
        Line line = lines.get(limit);
        return line != null && !(isBlocked && line.obstacle.isOutage());
    }

    /** Returns the first pack for which something can be done now. If there is none, {@link #wake} says when to ask again. */
    Optional<Pack> next(int window) {
        wake = Instant.MAX;
        Optional<Pack> next = next(returning, window).or(() -> next(fresh, window));
        if (next.isEmpty() && !isEmpty() && wake.equals(Instant.MAX)) {
            wake = timeline.now().plus(ROOM_CHECK);
        }
        return next;
    }

    Instant wake() {
        return wake;
    }

    private Optional<Pack> next(Set<Pack> packs, int window) {
        Instant now = timeline.now();
        Map<Parents, Boolean> isOnItsWay = new HashMap<>();
        boolean mayOvertake = false;
        for (Pack pack : packs) {
            TrackedJob first = pack.first().orElse(null);
            if (first == null || lifetime.hasStoppedSubmitting()) {
                return Optional.of(pack);
            }
            Instant until = Comparators.max(
                    pack.ticket.obstacle.until(), lineOf(pack).obstacle.until());
            Parents parents = first.parents();
            boolean isScarce = settings.maxQueued() < Integer.MAX_VALUE
                    || lineOf(pack).obstacle.isFull();
            if (until.isAfter(now)) {
                wake = Comparators.min(wake, until);
            } else if (!unsearched(pack, window).isEmpty() || isFrozen(pack)) {
                return Optional.of(pack);
            } else if (parents == null
                    || !(mayOvertake || isScarce)
                    || !isOnItsWay.computeIfAbsent(parents, key -> isAnyQueued(key, isScarce))) {
                // A tenth of the cap must be free, so that arrays stay large.
                boolean hasRoom = room(pack) >= Math.min(pack.size(), Math.max(1, settings.maxQueued() / 10));
                if (hasRoom && !now.isBefore(nextSubmit)) {
                    return Optional.of(pack);
                }
                if (!hasToldOfLimit && now.isAfter(pack.ticket.time.plus(QUIET))) {
                    hasToldOfLimit = true;
                    Log.info(
                            Backlog.class,
                            "Jobs wait to be submitted, because of {}",
                            hasRoom ? "withSubmitInterval" : "withMaxQueued(" + settings.maxQueued() + ")");
                }
                wake = Comparators.min(wake, hasRoom ? nextSubmit : now.plus(ROOM_CHECK));
                break;
            }
            mayOvertake = true;
        }
        return Optional.empty();
    }

    /** A child that went ahead of its parent could not wait for it in the scheduler, and might take the last place, which a parent in a pool needs for its worker. */
    private static boolean isAnyQueued(Parents parents, boolean isScarce) {
        return parents.all().stream()
                .anyMatch(parent -> !parent.isCancelled()
                        && (parent.phase() == Phase.QUEUED
                                ? !parent.isReturning()
                                : isScarce
                                        && parent.phase() == Phase.POOLED
                                        && Parents.findAmongAncestors(
                                                        List.of(parent),
                                                        job -> job.isHeldByUser()
                                                                || job.status().stuck())
                                                .isEmpty()));
    }

    /** Returns the submissions without an answer that may hold the first jobs of a pack, and have not been looked for. */
    static List<NativeJob> unsearched(Pack pack, int window) {
        Set<NativeJob> copies = new LinkedHashSet<>();
        for (TrackedJob job : pack.head(window)) {
            if (!job.copies().isEmpty() && pack.isOpen(job)) {
                copies.addAll(job.copies());
            }
        }
        copies.removeIf(copy -> !copy.id().isEmpty() || pack.ticket.searched.contains(copy));
        return List.copyOf(copies);
    }

    /** Returns whether closing would wait for ever for a pack, since the cap is taken by jobs that cannot leave by themselves. */
    boolean isFrozen(Pack pack) {
        return lifetime.isClosing()
                && room(pack) <= 0
                && table.inScheduler() > 0
                && table.beingSubmitted() == 0
                && table.followed().stream()
                        .filter(job -> job.nativeJob() != null)
                        .allMatch(job -> !job.isCancelled()
                                && (job.isHeldByUser() || job.status().stuck() || job.mustWait()));
    }
}
