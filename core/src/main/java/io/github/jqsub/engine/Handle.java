package io.github.jqsub.engine;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.Action;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What single jobs and arrays share: the end, and calls that act on the tasks. The ledger's lock guards changes. */
abstract class Handle implements Job {
    final Engine engine;

    private volatile @Nullable JobResult result;
    private @Nullable CompletableFuture<JobResult> end;

    Handle(Engine engine) {
        this.engine = engine;
    }

    /** Returns the tasks of an array, or else just this job. */
    abstract List<Run> runs();

    /** Returns the future of the result. Its dependents run under the lock, so users never see it. */
    final CompletableFuture<JobResult> end() {
        synchronized (engine.ledger) {
            JobResult known = result;
            if (known != null) {
                return CompletableFuture.completedFuture(known);
            }
            if (end == null) {
                end = new CompletableFuture<>();
            }
            CompletableFuture<JobResult> future = end;
            if (engine.ledger.isClosed()) {
                abandon();
            }
            return future;
        }
    }

    final void setResult(JobResult known) {
        result = known;
        if (end != null) {
            end.complete(known);
            end = null;
        }
    }

    /** Fails the waits, since nobody follows the job any more. */
    final void abandon() {
        if (end != null) {
            end.completeExceptionally(new SchedulerException(
                    "The scheduler was closed before " + id() + " ended; attach it to follow it again"));
        }
    }

    final boolean hasEnded() {
        return result != null;
    }

    @Override
    public final Optional<JobResult> result() {
        return Optional.ofNullable(result);
    }

    @Override
    public final JobResult await() {
        return engine.waits.until(end(), runs());
    }

    @Override
    public final Optional<JobResult> await(Duration timeout) {
        return engine.waits.atMost(end(), timeout);
    }

    @Override
    public final CompletableFuture<JobResult> onEnd() {
        return engine.waits.forUser(end());
    }

    @Override
    public final CompletableFuture<JobStuckException> onStuck() {
        return engine.waits.whenStuck(end(), runs());
    }

    @Override
    public final JobGroup tasks() {
        return new Group(engine, runs());
    }

    @Override
    public final void cancel() {
        engine.controls.apply(Action.CANCEL, runs());
    }

    @Override
    public final void hold() {
        engine.controls.apply(Action.HOLD, runs());
    }

    @Override
    public final void release() {
        engine.controls.apply(Action.RELEASE, runs());
    }

    @Override
    public final void signal(Signal signal) {
        engine.controls.signal(signal, runs());
    }

    @Override
    public final InputStream openStdout() {
        return Outputs.concat(runs(), run -> run.open(false, 0));
    }

    @Override
    public final InputStream openStderr() {
        return Outputs.concat(runs(), run -> run.open(true, 0));
    }

    @Override
    public final InputStream followStdout() {
        return Outputs.concat(runs(), Outputs::follow);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return this == other || (other instanceof Handle that && id().equals(that.id()));
    }

    @Override
    public abstract int hashCode();

    @Override
    public final String toString() {
        return spec().flatMap(JobSpec::name)
                        .map(name -> name + " (" + id() + ")")
                        .orElse(id().toString()) + " "
                + result().map(known -> known.outcome().toString()).orElseGet(() -> status().toString());
    }
}
