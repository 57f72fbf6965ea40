package io.github.jqsub.engine;

import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Environments;
import io.github.jqsub.engine.pool.Pools;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.SubmitQueue;
import io.github.jqsub.engine.submit.WaitingCalls;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.engine.track.DuplicateSweeper;
import io.github.jqsub.engine.track.Gates;
import io.github.jqsub.engine.track.Marks;
import io.github.jqsub.engine.track.StatusPoller;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a connection, when the caller closes it or the JVM exits. */
final class Closing {
    private static final Logger LOG = LoggerFactory.getLogger(Closing.class);
    private static final Duration CHECK = Duration.ofMillis(200);
    private static final Duration QUIET = Duration.ofSeconds(3);
    private static final Duration KILLING = Duration.ofSeconds(20);

    private final Settings settings;
    private final Lifetime lifetime;
    private final Spool spool;
    private final JobTable table;
    private final Waits waits;
    private final Environments environments;
    private final Marks marks;
    private final StatusPoller poller;
    private final Gates gates;
    private final Controls controls;
    private final DuplicateSweeper sweeper;
    private final SubmitQueue queue;
    private final WaitingCalls waiting;
    private final Pools pools;
    private final Timeline timeline;

    private final @Nullable Thread shutdownHook;

    public Closing(
            Settings settings,
            Lifetime lifetime,
            Spool spool,
            JobTable table,
            Waits waits,
            Environments environments,
            Marks marks,
            StatusPoller poller,
            Gates gates,
            Controls controls,
            DuplicateSweeper sweeper,
            SubmitQueue queue,
            WaitingCalls waiting,
            Pools pools) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.spool = spool;
        this.table = table;
        this.waits = waits;
        this.environments = environments;
        this.marks = marks;
        this.poller = poller;
        this.gates = gates;
        this.controls = controls;
        this.sweeper = sweeper;
        this.queue = queue;
        this.waiting = waiting;
        this.pools = pools;
        timeline = settings.timeline();
        shutdownHook = settings.cancelOnShutdown() ? new Thread(this::cancelAll, "jqsub-shutdown") : null;
    }

    /** Has the jobs cancelled when the JVM exits, if the settings ask for that. */
    void watchForExit() {
        if (shutdownHook != null) {
            Runtime.getRuntime().addShutdownHook(shutdownHook);
        }
    }

    private List<TrackedJob> ownJobs(Predicate<TrackedJob> wanted) {
        synchronized (table) {
            return table.followed().stream()
                    .filter(job -> !job.isForeign() && wanted.test(job))
                    .toList();
        }
    }

    private void cancelAll() {
        lifetime.stopSubmitting();
        controls.apply(Action.CANCEL, ownJobs(job -> true));
        drain();
        controls.flush();
        if (settings.isEmbedded()) {
            waits.allEnd(ownJobs(job -> true), KILLING); // Nobody else would end their processes.
        }
        marks.writeDown();
    }

    private void drain() {
        waiting.hurry();
        lifetime.drain();
        pools.leave();
        lifetime.drain();
    }

    void close() {
        if (!lifetime.beginClosing()) {
            return;
        }
        try {
            if (settings.isEmbedded()) {
                awaitEmbeddedJobs();
            } else {
                poller.pollQuietly(ownJobs(Closing::mayMakeWorkDue));
            }
            drain();
            if (settings.isEmbedded()) {
                awaitEmbeddedJobs();
            }
        } finally {
            boolean interrupted = Thread.interrupted();
            try {
                letGo();
            } finally {
                table.close();
                waiting.close();
                waits.close();
                timeline.close();
                settings.transport().close();
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    /**
     * Returns whether a job may have ended unknown to this driver, and its end would call for a retry or a release. A program
     * that only submits its keys and closes, as from cron, would otherwise never get that far.
     */
    private static boolean mayMakeWorkDue(TrackedJob job) {
        NativeJob holder = job.nativeJob();
        return holder != null
                && (job.spec().retry().isPresent() || !job.awaitedBy().isEmpty())
                && (holder.checked().equals(Instant.EPOCH)
                        || job.evidence().isGone()
                        || job.evidence().record().exit() != null);
    }

    private void awaitEmbeddedJobs() {
        Instant tell = timeline.now().plus(QUIET);
        for (List<TrackedJob> jobs = ownJobs(job -> true); !jobs.isEmpty(); jobs = ownJobs(job -> true)) {
            controls.apply(
                    Action.CANCEL,
                    ownJobs(job -> (job.isHeldByUser() && job.status().state() == JobState.HELD)
                            || (job.phase() == Phase.STORED && !table.isPausing(job))));
            if (timeline.now().isAfter(tell)) {
                tell = Instant.MAX;
                Log.info(
                        Closing.class,
                        "close() waits for {} job(s), since the local scheduler runs its jobs under this program",
                        jobs.size());
            }
            waits.allEnd(jobs, CHECK.multipliedBy(1 + jobs.size() / 1000));
        }
    }

    private void letGo() {
        lifetime.stopSubmitting();
        queue.awaitCommand();
        sweeper.sweep();
        controls.flush();
        table.close();
        try {
            marks.writeDown();
            environments.flush();
            if (!settings.isPushed()) {
                spool.files.delete(List.of(spool.inbox()));
            }
            long gated = gates.countWithout(ownJobs(job -> job.isGated() && job.mustBeHeld() && !job.isHeldByUser()));
            if (gated > 0) {
                Log.warn(
                        Closing.class,
                        "{} jobs stay held until a program attaches them or submits their keys, since {} cannot wait for their parents",
                        gated,
                        settings.adapter().dialect());
            }

        } catch (SchedulerException e) {
            LOG.debug("The inbox stays until the spool is cleared", e);
        }
        try {
            if (shutdownHook != null) {
                Runtime.getRuntime().removeShutdownHook(shutdownHook);
            }
        } catch (IllegalStateException e) {
            LOG.debug("The JVM is already shutting down", e);
        }
    }
}
