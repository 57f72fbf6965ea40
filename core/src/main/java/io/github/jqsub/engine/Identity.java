package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * Tells a submission's rows from those of another job with its id. Schedulers hand ids out again, after they have lost
 * their state or when the numbers wrap round.
 */
final class Identity {
    /** How far the clocks of the driver and the scheduler may differ. */
    static final Duration SKEW = Duration.ofMinutes(10);

    /** No scheduler loses a job and gives its id to another this fast. */
    private static final Duration TRUSTED = Duration.ofSeconds(2);

    private final Engine engine;
    private final Ledger ledger;

    Identity(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
    }

    /**
     * Under the lock: returns whether a row is of this submission of a job. The token decides. Sites may rewrite it or
     * leave it out of their history, so a row without one counts if its name and its times fit.
     */
    static boolean fits(Observation row, Allocation allocation, Run run) {
        if (run.isForeign() || row.token().equals(allocation.token)) {
            return true;
        }
        Instant earliest = allocation.time.minus(SKEW);
        return !Spool.isToken(row.token())
                && (allocation.name.isEmpty() || row.name().isEmpty() || allocation.name.equals(row.name()))
                && !(row.hasEnded()
                        && row.usage().endTime().filter(earliest::isAfter).isPresent())
                && row.usage()
                        .submitTime()
                        .map(time -> fits(time, allocation, run.original().isRerunnable()))
                        .orElse(true);
    }

    /** Slurm gives a job that it requeues a new time of submission. */
    private static boolean fits(Instant submitted, Allocation allocation, boolean mayBeRequeued) {
        Instant listed = allocation.listedAt;
        Instant expected = requireNonNullElse(listed, allocation.time);
        Duration margin = listed == null ? SKEW : Duration.ofSeconds(1);
        return (mayBeRequeued || !submitted.isAfter(expected.plus(margin)))
                && ((listed == null && allocation.size == 0) || !submitted.isBefore(expected.minus(margin)));
    }

    /** Under the lock: notes what a listing of the live queue, given at a time, shows under a submission's id. */
    static void note(Rows queue, Instant time, Allocation allocation, Run run) {
        Optional<Observation> own = queue.anyOf(allocation.job, row -> fits(row, allocation, run));
        allocation.checked = time;
        allocation.isReused =
                own.isEmpty() && queue.anyOf(allocation.job, row -> true).isPresent();
        if (allocation.listedAt == null) {
            allocation.listedAt = own.flatMap(row -> row.usage().submitTime()).orElse(null);
        }
    }

    /**
     * Brings {@link Allocation#isReused} up to date before the scheduler is told to act on these submissions, each given
     * with one of its jobs. One command serves all submissions, so that a series of cancels does not need one each.
     */
    void check(Map<Allocation, Run> meant) {
        Instant now = engine.timeline.now();
        Map<Allocation, Run> all = new HashMap<>(meant);
        synchronized (ledger) {
            all.entrySet()
                    .removeIf(each -> each.getValue().isForeign()
                            || now.isBefore(each.getKey().checked.plus(TRUSTED)));
            if (all.isEmpty() || engine.tracker.isPushed) {
                return;
            }
            ledger.allocations
                    .values()
                    .forEach(other -> other.live.values().stream().findAny().ifPresent(run -> all.put(other, run)));
        }
        Set<String> jobs =
                all.keySet().stream().map(allocation -> allocation.job).collect(toImmutableSet());
        try {
            // The scheduler itself keeps an ordinary user from other people's jobs.
            Rows queue = new Rows(
                    engine.adapter.query(
                            engine.transport, jobs, engine.transport.user().equals("root")),
                    jobs);
            synchronized (ledger) {
                all.forEach((allocation, run) -> note(queue, engine.timeline.now(), allocation, run));
            }
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(Identity.class)
                    .debug("A listing that fails must not keep a job from being cancelled", e);
        }
    }
}
