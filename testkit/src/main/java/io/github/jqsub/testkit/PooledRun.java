package io.github.jqsub.testkit;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.inprocess.PooledTask;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An attempt that has been offered to the fake cluster's workers. The cluster's lock guards it. */
final class PooledRun {
    final PooledTask task;
    final Instant submitTime;
    Optional<String> queue = Optional.empty();

    @Nullable
    Instant startTime;

    @Nullable
    Instant endTime;

    @Nullable
    Outcome outcome;

    final List<Signal> signals = new ArrayList<>(0);

    PooledRun(PooledTask task, Instant submitTime) {
        this.task = task;
        this.submitTime = submitTime;
    }

    FakeTask snapshot() {
        return new FakeTask(
                task.id(),
                task.spec(),
                task.arrayIndex(),
                task.attempt(),
                queue,
                task.spec().resources(),
                submitTime,
                Optional.ofNullable(startTime),
                Optional.ofNullable(endTime),
                Optional.ofNullable(outcome),
                List.copyOf(signals));
    }
}
