package io.github.jqsub.engine.rerun;

import static java.util.Objects.requireNonNullElse;

import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Attacher;
import io.github.jqsub.engine.submit.Followed;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.engine.track.Marks;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.engine.track.StatusPoller;
import io.github.jqsub.spi.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds out how the stored jobs of a rerun stand, and takes those that have not started out of the queue. */
public final class EarlierJobs {
    private static final Duration LOOK = Duration.ofMillis(200);

    private final Settings settings;
    private final JobTable table;
    private final Marks marks;
    private final RecordReader reader;
    private final StatusPoller poller;
    private final Controls controls;
    private final Attacher attacher;

    public EarlierJobs(
            Settings settings,
            JobTable table,
            Marks marks,
            RecordReader reader,
            StatusPoller poller,
            Controls controls,
            Attacher attacher) {
        this.settings = settings;
        this.table = table;
        this.marks = marks;
        this.reader = reader;
        this.poller = poller;
        this.controls = controls;
        this.attacher = attacher;
    }

    /**
     * Follows jobs, and waits until it is clear how those ended that have left the queue. Jobs that were stored and never submitted may be
     * outdated, so they are only handed to the {@code taker}, which must submit or {@link #leave} them.
     */
    void refresh(List<Tracked> jobs, Consumer<Followed> taker) {
        if (jobs.isEmpty()) {
            return;
        }
        jobs.stream().map(Tracked::batch).distinct().forEach(reader::readUnfollowed);
        List<TrackedJob> tasks = Tracked.tasksOf(jobs);
        List<TaskHost> busy = tasks.stream()
                .filter(task -> task.status().state() == JobState.RUNNING)
                .map(TrackedJob::host)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        taker.accept(attacher.follow(jobs));
        // Only its pool can tell whether the worker of a task that has started is still there.
        busy.forEach(host -> host.handOver(true));
        poller.pollQuietly(tasks);
        await(
                tasks,
                task -> task.isCancelled()
                        || task.evidence().isGone()
                        || task.evidence().record().exit() != null);
    }

    /** Finds out how jobs stand, and submits none of them. */
    public void refresh(List<Tracked> jobs) {
        refresh(jobs, this::leave);
    }

    /** Returns whether a job has started and not ended. */
    public boolean isRunning(TrackedJob task) {
        return holds(Review::isRunning, task);
    }

    /** Leaves the jobs that were not submitted to a later call. */
    void leave(Followed followed) {
        synchronized (table) {
            followed.queued().stream()
                    .filter(job -> job.phase() == Phase.QUEUED)
                    .forEach(table::setAside);
        }
    }

    /** Waits, for as long as a verdict and an outage may take, while any of the jobs is unsettled. Returns one that still is. */
    private Optional<TrackedJob> await(List<TrackedJob> tasks, Predicate<TrackedJob> isUnsettled) {
        Instant deadline = settings.timeline().now().plus(settings.grace()).plus(settings.patience());
        for (TrackedJob task : tasks) {
            while (holds(isUnsettled, task)) {
                if (settings.timeline().now().isAfter(deadline)) {
                    return Optional.of(task);
                }
                settings.timeline().await(table.endOf(task), Optional.of(LOOK));
            }
        }
        return Optional.empty();
    }

    private boolean holds(Predicate<TrackedJob> test, TrackedJob task) {
        synchronized (table) {
            return !task.hasEnded() && test.test(task);
        }
    }

    /**
     * Cancels jobs that wait, parents first, and returns once they have ended. Each is first kept from starting, so that none is killed which has
     * just started. If one has, it is returned, and it and the jobs after it are left alone.
     */
    Optional<Tracked> withdraw(List<Tracked> jobs) {
        List<TrackedJob> tasks = Tracked.tasksOf(jobs);
        Map<TaskHost, List<TrackedJob>> pooled = TaskHost.ofEach(tasks);
        try {
            return pooled.entrySet().stream()
                    .map(each -> each.getKey().keepBack(each.getValue()))
                    .flatMap(Optional::stream)
                    .findFirst()
                    .or(() -> cancelUpToFirstStarted(tasks))
                    .map(task -> requireNonNullElse(task.array(), task));
        } finally {
            // All are let go before any is handed over, which may fail.
            List<TaskHost> left =
                    pooled.keySet().stream().filter(TaskHost::letGo).toList();
            left.forEach(host -> host.handOver(true));
        }
    }

    /** The tasks that are in a pool must have been kept back. Of the others this takes the claims. */
    private Optional<TrackedJob> cancelUpToFirstStarted(List<TrackedJob> tasks) {
        List<TrackedJob> sealed = new ArrayList<>();
        Optional<TrackedJob> started = Optional.empty();
        for (TrackedJob task : tasks) {
            if (holds(Review::isRunning, task)
                    || (!task.hasEnded() && !task.isPooled() && !marks.keepFromStarting(task))) {
                started = Optional.of(task);
                break;
            }
            sealed.add(task);
        }
        controls.apply(Action.CANCEL, sealed);
        reader.examine(sealed);
        await(sealed, task -> true).ifPresent(task -> {
            throw new SchedulerUnavailableException(
                    "Nothing was submitted, since " + task + " was cancelled and has not ended yet");
        });
        return started;
    }
}
