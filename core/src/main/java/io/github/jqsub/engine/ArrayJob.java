package io.github.jqsub.engine;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.NativeId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** The caller's array as one job, which succeeds if all its tasks do. */
final class ArrayJob extends Handle {
    private static final List<JobState> PRECEDENCE =
            List.of(JobState.RUNNING, JobState.SUSPENDED, JobState.PENDING, JobState.HELD, JobState.ENDED);

    /** The array's place in its batch. Its tasks have the next ones. */
    final int index;

    private final Batch batch;
    private final JobSpec spec;
    private final List<Run> tasks;
    private int unended;

    ArrayJob(Engine engine, Batch batch, int index, JobSpec spec) {
        super(engine);
        this.batch = batch;
        this.index = index;
        this.spec = spec;
        unended = spec.taskCount();
        tasks = IntStream.rangeClosed(1, unended)
                .mapToObj(i -> new Run(engine, batch, index + i, spec))
                .toList();
        tasks.forEach(task -> task.array = this);
    }

    /** Counts the end of a task, and returns whether that ended the array. */
    boolean taskEnded() {
        if (--unended > 0) {
            return false;
        }
        List<Run> failed = new ArrayList<>();
        Set<String> hosts = new LinkedHashSet<>();
        Optional<Instant> start = Optional.empty();
        Optional<Instant> end = Optional.empty();
        Optional<Duration> cpuTime = Optional.empty();
        Optional<Memory> peak = Optional.empty();
        for (Run task : tasks) {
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
                        + failed.get(0).arrayIndex().orElseThrow() + ": " + decisive.explanation();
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

    @Override
    List<Run> runs() {
        return tasks;
    }

    @Override
    public JobId id() {
        return batch.id.withIndex(index);
    }

    @Override
    public Optional<String> nativeId() {
        synchronized (engine.ledger) {
            return Optional.ofNullable(tasks.get(0).allocation)
                    .map(first -> engine.adapter.format(
                            first.size <= tasks.size() && tasks.size() > 1
                                    ? NativeId.of(first.job)
                                    : first.idOf(tasks.get(0).task)));
        }
    }

    @Override
    public Optional<JobSpec> spec() {
        return Optional.of(spec);
    }

    @Override
    public OptionalInt arrayIndex() {
        return OptionalInt.empty();
    }

    @Override
    public JobStatus status() {
        synchronized (engine.ledger) {
            return tasks.stream()
                    .map(Run::status)
                    .min(comparingInt(status -> PRECEDENCE.indexOf(status.state())))
                    .orElseThrow();
        }
    }

    @Override
    public Optional<String> submitWarning() {
        return tasks.get(0).submitWarning();
    }

    @Override
    public List<JobResult> attempts() {
        return result().stream().toList();
    }

    @Override
    public int hashCode() {
        return id().hashCode();
    }
}
