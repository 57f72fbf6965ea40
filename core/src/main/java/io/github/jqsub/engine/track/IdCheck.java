package io.github.jqsub.engine.track;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.Origin;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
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
public final class IdCheck {

    /** No scheduler loses a job and gives its id to another this fast. */
    private static final Duration TRUSTED = Duration.ofSeconds(2);

    private final Settings settings;
    private final JobTable table;
    private final Timeline timeline;

    public IdCheck(Settings settings, JobTable table) {
        this.settings = settings;
        this.table = table;
        timeline = settings.timeline();
    }

    /**
     * Under the lock: returns whether a row is of this submission of a job. The token decides. Sites may rewrite it or
     * leave it out of their history, so a row without one counts if its name and its times fit.
     */
    static boolean fits(Observation row, NativeJob nativeJob, TrackedJob job) {
        if (job.isForeign() || row.token().equals(nativeJob.token())) {
            return true;
        }
        Instant earliest = nativeJob.time().minus(Settings.CLOCK_SKEW);
        return !Spool.isToken(row.token())
                && (nativeJob.name().isEmpty()
                        || row.name().isEmpty()
                        || nativeJob.name().equals(row.name()))
                && !(row.hasEnded()
                        && row.usage().endTime().filter(earliest::isAfter).isPresent())
                && row.usage()
                        .submitTime()
                        .map(time -> fits(
                                time,
                                nativeJob,
                                job.spec().isRerunnable()
                                        || job.spec()
                                                .origin()
                                                .filter(origin -> origin.has(Origin.Aspect.RERUN_OPEN))
                                                .isPresent()))
                        .orElse(true);
    }

    /** Slurm gives a job that it requeues a new time of submission. */
    private static boolean fits(Instant submitted, NativeJob nativeJob, boolean mayBeRequeued) {
        Instant listed = nativeJob.listedAt();
        Instant expected = requireNonNullElse(listed, nativeJob.time());
        Duration margin = listed == null ? Settings.CLOCK_SKEW : Duration.ofSeconds(1);
        return (mayBeRequeued || !submitted.isAfter(expected.plus(margin)))
                && ((listed == null && nativeJob.size() == 0) || !submitted.isBefore(expected.minus(margin)));
    }

    /** Under the lock: notes what a listing of the live queue, given at a time, shows under a submission's id. */
    static void note(Rows queue, Instant time, NativeJob nativeJob, TrackedJob job) {
        Optional<Observation> own = queue.anyOf(nativeJob.id(), row -> fits(row, nativeJob, job));
        nativeJob.listed(
                time,
                own.isEmpty() && queue.anyOf(nativeJob.id(), row -> true).isPresent(),
                own.flatMap(row -> row.usage().submitTime()));
    }

    /**
     * Brings {@link NativeJob#isReused} up to date before the scheduler is told to act on these submissions, each given
     * with one of its jobs. One command serves all submissions, so that a series of cancels does not need one each.
     */
    void check(Map<NativeJob, TrackedJob> meant) {
        Instant now = timeline.now();
        Map<NativeJob, TrackedJob> all = new HashMap<>(meant);
        synchronized (table) {
            all.entrySet()
                    .removeIf(each -> each.getValue().isForeign()
                            || now.isBefore(each.getKey().checked().plus(TRUSTED)));
            if (all.isEmpty() || settings.isPushed()) {
                return;
            }
            table.nativeJobs()
                    .values()
                    .forEach(other -> other.live().values().stream().findAny().ifPresent(job -> all.put(other, job)));
        }
        Set<String> ids = all.keySet().stream().map(nativeJob -> nativeJob.id()).collect(toImmutableSet());
        try {
            // The scheduler itself keeps an ordinary user from other people's jobs.
            Rows queue = new Rows(
                    settings.adapter()
                            .query(
                                    settings.transport(),
                                    ids,
                                    settings.transport().user().equals("root")),
                    ids);
            synchronized (table) {
                all.forEach((nativeJob, job) -> note(queue, timeline.now(), nativeJob, job));
            }
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(IdCheck.class)
                    .debug("A listing that fails must not keep a job from being cancelled", e);
        }
    }
}
