package io.github.jqsub.local;

import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Signal;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.spi.Observation;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A task's processes, which it keeps within their limits. */
final class RunningTask {
    /** How long processes have between TERM and KILL. */
    private static final Duration KILL_DELAY = Duration.ofSeconds(3);

    private static final Duration WATCH = Duration.ofMillis(200);

    /** The row that shows the task, to be finished with a state. */
    final Supplier<Observation.Builder> row;

    private final ProcessTree tree;
    private final ScheduledExecutorService timer;
    private final List<Future<?>> timers = new ArrayList<>();
    private @Nullable Outcome imposed;
    private boolean exited;

    RunningTask(ProcessTree tree, ScheduledExecutorService timer, Supplier<Observation.Builder> row) {
        this.tree = tree;
        this.timer = timer;
        this.row = row;
    }

    /** Keeps a task that has just started within its limits. */
    synchronized void enforce(Limits limits, File log) {
        limits.wallTime().ifPresent(time -> after(time, () -> stop(Breach.WALL_TIME, log)));
        if (limits.needWatching()) {
            timers.add(timer.scheduleWithFixedDelay(
                    () -> limits.passedBy(tree.descendants()).ifPresent(breach -> stop(breach, log)),
                    WATCH.toMillis(),
                    WATCH.toMillis(),
                    TimeUnit.MILLISECONDS));
        }
    }

    /** This runs on the timer's thread, so the note is written before any signal is sent. */
    private void stop(Breach breach, File log) {
        if (stop(breach.outcome)) {
            breach.noteIn(log);
        }
    }

    private void after(Duration delay, Runnable task) {
        timers.add(timer.schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS));
    }

    /** Ends the processes, for the first reason that is given, and returns whether this is that one. */
    synchronized boolean stop(Outcome outcome) {
        if (imposed != null || exited) {
            return false;
        }
        imposed = outcome;
        after(Duration.ZERO, tree::terminate);
        after(outcome == Outcome.OUT_OF_MEMORY ? WATCH : KILL_DELAY, tree::kill);
        return true;
    }

    void signal(Signal signal) {
        tree.signal(signal.name());
    }

    /** Has the task's last row told on the timer's thread, once its processes are gone. */
    void onEnd(Consumer<Observation> listener) {
        var unused = tree.onExit().thenAcceptAsync(code -> listener.accept(ended(code)), timer);
    }

    private synchronized Observation ended(int code) {
        exited = true;
        timers.forEach(pending -> pending.cancel(false));
        Observation.Builder last = row.get().state(JobState.ENDED);
        if (imposed != null) {
            tree.kill();
            return last.ended(imposed).build();
        }
        return code < 0
                ? last.build()
                : last.ended(code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED)
                        .exitCode(code)
                        .build();
    }
}
