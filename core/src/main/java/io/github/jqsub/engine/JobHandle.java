package io.github.jqsub.engine;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.staging.ReturningOutputs;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.SchedulerAdapter;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job or an array as users see it. It holds no state, and passes each call to the part of the engine that can answer it. */
final class JobHandle implements Job {
    private final Services services;
    private final Tracked job;

    /**
     * The parts of one connection that its handles and groups use.
     *
     * @param adapter writes native ids
     * @param table has the jobs' state
     * @param waits waits for them
     * @param returning says when they have ended and their outputs are back
     * @param controls acts on them
     * @param outputs reads what they wrote
     */
    record Services(
            SchedulerAdapter adapter,
            JobTable table,
            Waits waits,
            ReturningOutputs returning,
            Controls controls,
            Outputs outputs) {
        Job handle(Tracked job) {
            returning.expect(job);
            return job.handle(same -> new JobHandle(this, same));
        }
    }

    private JobHandle(Services services, Tracked job) {
        this.services = services;
        this.job = job;
    }

    /** Returns the state behind a job that an engine gave out. */
    static Tracked stateOf(Job job) {
        return ((JobHandle) job).job;
    }

    CompletableFuture<JobResult> end() {
        return services.returning.endOf(job);
    }

    @Override
    public JobId id() {
        return job.id();
    }

    @Override
    public Optional<String> nativeId() {
        List<TrackedJob> tasks = job.tasks();
        synchronized (services.table) {
            return tasks.stream()
                    .filter(task -> task.nativeJob() != null)
                    .findFirst()
                    .map(first -> {
                        NativeJob holder = requireNonNull(first.nativeJob());
                        return services.adapter.format(
                                holder.size() <= tasks.size() && tasks.size() > 1
                                        ? NativeId.of(holder.id())
                                        : holder.idOf(first.task()));
                    });
        }
    }

    @Override
    public Optional<JobSpec> spec() {
        return job.specIfOwn();
    }

    @Override
    public OptionalInt arrayIndex() {
        return job instanceof TrackedJob task && task.array() != null
                ? task.files().arrayIndex()
                : OptionalInt.empty();
    }

    @Override
    public JobStatus status() {
        return job.status();
    }

    @Override
    public Optional<String> submitWarning() {
        synchronized (services.table) {
            return Optional.ofNullable(job.tasks().get(0).nativeJob())
                    .map(NativeJob::warning)
                    .filter(text -> !text.isEmpty());
        }
    }

    @Override
    public List<JobResult> attempts() {
        synchronized (services.table) {
            return Stream.concat(
                            job instanceof TrackedJob task ? task.earlier().stream() : Stream.empty(),
                            job.result().stream())
                    .toList();
        }
    }

    @Override
    public Optional<JobResult> result() {
        return job.result();
    }

    @Override
    public JobResult await() {
        return services.waits.until(end(), job.tasks());
    }

    @Override
    public Optional<JobResult> await(Duration timeout) {
        return services.waits.atMost(end(), timeout);
    }

    @Override
    public CompletableFuture<JobResult> onEnd() {
        return services.waits.forUser(end());
    }

    @Override
    public CompletableFuture<JobStuckException> onStuck() {
        return services.waits.whenStuck(end(), job.tasks());
    }

    @Override
    public JobGroup tasks() {
        return new Group(services, job.tasks());
    }

    @Override
    public void cancel() {
        services.controls.apply(Action.CANCEL, job.tasks());
    }

    @Override
    public void hold() {
        services.controls.apply(Action.HOLD, job.tasks());
    }

    @Override
    public void release() {
        services.controls.apply(Action.RELEASE, job.tasks());
    }

    @Override
    public void signal(Signal signal) {
        services.controls.signal(signal, job.tasks());
    }

    @Override
    public InputStream openStdout() {
        return Outputs.concat(job.tasks(), task -> services.outputs.open(task, false, 0));
    }

    @Override
    public InputStream openStderr() {
        return Outputs.concat(job.tasks(), task -> services.outputs.open(task, true, 0));
    }

    @Override
    public InputStream followStdout() {
        return Outputs.concat(job.tasks(), services.outputs::follow);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof JobHandle that && id().equals(that.id()));
    }

    @Override
    public int hashCode() {
        return id().hashCode();
    }

    @Override
    public String toString() {
        return job.toString();
    }
}
