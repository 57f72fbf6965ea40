package io.github.jqsub.testkit;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.inprocess.Task;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One task on the fake cluster, whose lock guards it. */
final class QueuedTask {
    static final String HOST = "node1";
    private static final List<String> HOSTS = List.of(HOST);

    final QueuedJob job;
    final int number;
    final Task task;
    boolean held;
    /** Whether it stands in the line for CPUs, or in its job's line for the throttle. */
    boolean inLine;

    @Nullable
    FakeRun run;

    @Nullable
    Instant queueWaitEnd;

    @Nullable
    Instant startTime;

    @Nullable
    Instant endTime;

    @Nullable
    Outcome outcome;

    int exitCode = -1;

    @Nullable
    List<QueuedJob.Child> children;

    List<Signal> signals = List.of();

    QueuedTask(QueuedJob job, int number, Task task, boolean held) {
        this.job = job;
        this.number = number;
        this.task = task;
        this.held = held;
    }

    int cpus() {
        return cpus(task.placement().resources());
    }

    /** Returns what a task takes from the cluster; a whole node of unknown size counts as one CPU. */
    static int cpus(ResourceRequest request) {
        return request.totalCpus().orElse(request.tasks());
    }

    boolean isWaiting() {
        return startTime == null && outcome == null;
    }

    boolean isRunning() {
        return startTime != null && outcome == null;
    }

    NativeId nativeId() {
        return job.tasks.size() > 1 ? NativeId.of(job.id, number) : NativeId.of(job.id);
    }

    FakeTask snapshot() {
        return new FakeTask(
                task.id(),
                task.spec(),
                task.arrayIndex(),
                task.attempt(),
                task.placement().queueName(),
                task.placement().resources(),
                job.submitTime,
                Optional.ofNullable(startTime),
                Optional.ofNullable(endTime),
                Optional.ofNullable(outcome),
                signals);
    }

    Observation observe() {
        JobState state = isWaiting()
                ? (held ? JobState.HELD : JobState.PENDING)
                : isRunning() ? JobState.RUNNING : JobState.ENDED;
        Observation.Builder row = Observation.of(job.id, outcome == null ? state.name() : outcome.name())
                .state(state)
                .token(job.token)
                .listedAs(
                        job.label,
                        MemoryTransport.USER,
                        task.placement().queueName().orElse(""))
                .usage(new Usage(
                        Optional.of(job.submitTime),
                        Optional.ofNullable(startTime),
                        Optional.ofNullable(endTime),
                        startTime == null ? List.of() : HOSTS,
                        Optional.empty(),
                        Optional.ofNullable(startTime == null || run == null ? null : run.memory)));
        nativeId().task().ifPresent(task -> row.tasks(Indices.of(task)));
        if (outcome != null) {
            row.ended(outcome);
            if (exitCode >= 0) {
                row.exitCode(exitCode);
            }
        } else if (state == JobState.PENDING) {
            if (run != null && run.stuck != null) {
                row.reason(run.stuck).stuck();
            } else if (job.parentsLeft > 0) {
                row.reason("Dependency");
            } else if (queueWaitEnd == null) {
                row.reason("BeginTime").expectedStart(job.earliestStart);
            } else if (inLine) {
                row.reason("Resources");
            } else {
                row.reason("Priority").expectedStart(queueWaitEnd);
            }
        }
        return row.build();
    }
}
