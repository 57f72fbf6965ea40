package io.github.jqsub.engine.state;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** The caller's array as one job, which succeeds if all its tasks do. */
public final class TrackedArray extends Tracked {
    private static final List<JobState> PRECEDENCE =
            List.of(JobState.RUNNING, JobState.SUSPENDED, JobState.PENDING, JobState.HELD, JobState.ENDED);

    private final int index;

    private final Object lock;
    private final Batch batch;
    private final JobSpec spec;
    private final List<TrackedJob> tasks;
    private int unended;

    TrackedArray(Object lock, Batch batch, int index, JobSpec spec) {
        super(lock);
        this.lock = lock;
        this.batch = batch;
        this.index = index;
        this.spec = spec;
        unended = spec.taskCount();
        tasks = IntStream.rangeClosed(1, unended)
                .mapToObj(i -> new TrackedJob(lock, batch, index + i, spec, this))
                .toList();
    }

    /** Counts the end of a task, and returns whether that ended the array. */
    boolean taskEnded() {
        if (--unended > 0) {
            return false;
        }
        List<TrackedJob> failed = new ArrayList<>();
        Set<String> hosts = new LinkedHashSet<>();
        Optional<Instant> start = Optional.empty();
        Optional<Instant> end = Optional.empty();
        Optional<Duration> cpuTime = Optional.empty();
        Optional<Memory> peak = Optional.empty();
        for (TrackedJob task : tasks) {
            JobResult result = task.result().orElseThrow();
            if (!result.succeeded()) {
                failed.add(task);
            }
            hosts.addAll(result.hosts());
            start = combine(start, result.startTime(), Comparators::min);
            end = combine(end, result.endTime(), Comparators::max);
            cpuTime = combine(cpuTime, result.cpuTime(), Duration::plus);
            peak = combine(peak, result.peakMemory(), Comparators::max);
        }
        JobResult decisive = (failed.isEmpty() ? tasks : failed).get(0).result().orElseThrow();
        String explanation = failed.isEmpty()
                ? ""
                : failed.size() + " of " + tasks.size() + " tasks did not succeed. Task "
                        + failed.get(0).files().arrayIndex().orElseThrow() + ": " + decisive.explanation();
        Usage usage = new Usage(decisive.usage().submitTime(), start, end, List.copyOf(hosts), cpuTime, peak);
        setResult(new JobResult(
                id(),
                spec.name(),
                decisive.attempt(),
                decisive.outcome(),
                decisive.exitCode(),
                decisive.signal(),
                explanation,
                usage));
        return true;
    }

    private static <T> Optional<T> combine(Optional<T> one, Optional<T> other, BinaryOperator<T> both) {
        return one.isEmpty() ? other : other.isEmpty() ? one : Optional.of(both.apply(one.get(), other.get()));
    }

    /** Returns the array's place in its batch. Its tasks have the next ones. */
    public int index() {
        return index;
    }

    @Override
    public List<TrackedJob> tasks() {
        return tasks;
    }

    @Override
    public JobId id() {
        return batch.idAt(index);
    }

    @Override
    public Optional<JobSpec> specIfOwn() {
        return Optional.of(spec);
    }

    @Override
    public JobSpec spec() {
        return spec;
    }

    @Override
    public Batch batch() {
        return batch;
    }

    @Override
    public JobStatus status() {
        synchronized (lock) {
            return tasks.stream()
                    .map(TrackedJob::status)
                    .min(comparingInt(status -> PRECEDENCE.indexOf(status.state())))
                    .orElseThrow();
        }
    }
}
