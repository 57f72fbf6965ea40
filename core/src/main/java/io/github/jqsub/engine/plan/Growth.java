package io.github.jqsub.engine.plan;

import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.format.Times;
import io.github.jqsub.spi.Request;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What a retry asks for, after attempts that ran out of time or memory. */
public final class Growth {

    private Growth() {}

    /**
     * Places the current attempt, grown for what the earlier ones ran out of.
     *
     * @throws JobRejectedException if no queue has more to give
     */
    public static Placed place(Planner planner, JobSpec spec, List<JobResult> earlier) {
        Placed placed = planner.place(spec);
        for (JobResult attempt : earlier) {
            Retry retry = spec.retry().orElseThrow();
            if (attempt.outcome() == Outcome.OUT_OF_MEMORY || attempt.outcome() == Outcome.TIMED_OUT) {
                placed = grow(
                        planner,
                        placed,
                        attempt,
                        attempt.outcome() == Outcome.TIMED_OUT ? retry.timeFactor() : retry.memoryFactor());
            }
        }
        return placed;
    }

    /** Where the full growth fits no queue, less may. */
    private static Placed grow(Planner planner, Placed before, JobResult attempt, double factor) {
        for (double growth = factor - 1; ; growth /= 2) {
            try {
                return planner.place(
                        before.request().spec().withResources(grown(before.request(), attempt, 1 + growth)));
            } catch (JobRejectedException e) {
                if (growth < 0.1) {
                    throw e;
                }
            }
        }
    }

    private static ResourceRequest grown(Request before, JobResult attempt, double factor) {
        ResourceRequest asked = before.spec().resources();
        if (factor == 1) {
            return asked;
        }
        if (attempt.outcome() == Outcome.TIMED_OUT) {
            ResourceRequest more = asked.cpuTime()
                    .map(time -> asked.withCpuTime(times(time, factor)))
                    .orElse(asked);
            return asked.wallTime()
                    .or(() -> asked.cpuTime().isPresent()
                            ? Optional.empty()
                            : before.placement().wallTime().or(attempt::wallTime))
                    .map(time -> more.withWallTime(times(time, factor)))
                    .orElse(more);
        }
        if (asked.memory().isEmpty() && asked.totalMemory().isPresent()) {
            ResourceRequest chunks = ResourceRequest.chunks(asked.chunkList().stream()
                    .map(chunk -> chunk.memory()
                            .map(memory -> chunk.withMemory(times(memory, factor)))
                            .orElse(chunk))
                    .toArray(Chunk[]::new));
            chunks = asked.wallTime().map(chunks::withWallTime).orElse(chunks);
            chunks = asked.cpuTime().map(chunks::withCpuTime).orElse(chunks);
            return asked.isExclusive() ? chunks.withExclusiveNodes() : chunks;
        }
        ResourceRequest had = asked.memory().isPresent() ? asked : before.resources();
        return had.memory()
                .map(memory -> asked.withMemory(times(memory, factor), had.memoryScope()))
                .or(() -> before.placement()
                        .queue()
                        .flatMap(QueueInfo::defaultMemoryPerCpu)
                        .map(memory -> asked.withMemoryPerCpu(times(memory, factor))))
                .or(() -> attempt.peakMemory().map(memory -> asked.withMemory(times(memory, factor))))
                .orElseThrow(() -> new JobRejectedException("The job states no memory, so there is nothing to grow"));
    }

    /** Returns what the current attempt asks for in a worker, where only what the job has stated can run out, or grow. */
    public static ResourceRequest inWorker(JobSpec spec, List<JobResult> earlier) {
        ResourceRequest asked = spec.resources();
        for (JobResult attempt : earlier) {
            Retry retry = spec.retry().orElseThrow();
            if (attempt.outcome() == Outcome.TIMED_OUT && asked.wallTime().isPresent()) {
                asked = asked.withWallTime(times(asked.wallTime().get(), retry.timeFactor()));
            } else if (attempt.outcome() == Outcome.OUT_OF_MEMORY
                    && asked.memory().isPresent()) {
                asked = asked.withMemory(times(asked.memory().get(), retry.memoryFactor()), asked.memoryScope());
            }
        }
        return asked;
    }

    private static Duration times(Duration time, double factor) {
        return Duration.ofSeconds((long) Math.ceil(Math.max(1, Times.seconds(time)) * factor));
    }

    private static Memory times(Memory memory, double factor) {
        return Memory.mib((long) Math.ceil(memory.toMib() * factor));
    }
}
