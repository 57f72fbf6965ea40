package io.github.jqsub.engine.pool;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Results;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Gives a batch's tasks their results. Callers hold the lock of the workers. */
final class TaskEnds {
    private final PoolParts parts;
    private final BatchLogs logs;
    private final TaskOutputs outputs;
    private final Optional<Instant> submitted;
    private final List<Decided> decided = new ArrayList<>();

    private record Decided(
            TrackedJob task, int attempt, Verdict.End end, Usage usage, String details, boolean isDropped) {}

    TaskEnds(PoolParts parts, Batch batch, BatchLogs logs, TaskOutputs outputs) {
        this.parts = parts;
        this.logs = logs;
        this.outputs = outputs;
        submitted = Optional.of(batch.header().time().truncatedTo(ChronoUnit.MILLIS));
    }

    /** Notes how a task's current attempt ends. One that {@code isDropped} frees its key, since no worker for it was ever submitted. */
    void decide(TrackedJob task, Verdict.End end, boolean isDropped) {
        Trace trace = logs.trace(task).orElse(null);
        Usage usage = new Usage(
                submitted,
                trace == null ? Optional.empty() : Optional.of(Instant.ofEpochMilli(trace.start)),
                Optional.of(Instant.ofEpochMilli(
                        trace != null && trace.code != null
                                ? trace.end
                                : parts.settings().timeline().calendar().toEpochMilli())),
                trace == null ? List.of() : trace.log.hosts,
                Optional.empty(),
                Optional.empty());
        decided.add(new Decided(
                task,
                task.attempt(),
                end,
                usage,
                trace == null || end.outcome() == Outcome.SUCCEEDED ? "" : outputs.quote(task, trace, end.outcome()),
                isDropped));
    }

    /** Ends the attempts that have been decided. */
    void carryOut() {
        if (decided.isEmpty()) {
            return;
        }
        List<Decided> due = List.copyOf(decided);
        decided.clear();
        parts.endings()
                .showFilesOf(due.stream()
                        .filter(each -> each.usage.startTime().isPresent())
                        .map(Decided::task));
        JobTable table = parts.table();
        synchronized (table) {
            // Children go first, so that they too end as never submitted, and their keys come free.
            for (Decided each : due.get(0).isDropped ? Lists.reverse(due) : due) {
                TrackedJob task = each.task;
                Function<Verdict.End, JobResult> results = end -> Results.of(
                        task, each.details.isEmpty() ? end : end.because(end.cause() + each.details), each.usage);
                if (task.hasEnded()
                        || task.attempt() != each.attempt
                        || parts.lifetime().isClosed()) {
                    continue;
                }
                if (each.isDropped && each.attempt == 1) {
                    table.drop(task, results.apply(each.end));
                } else if (table.isFollowed(task) || !task.isRetriedAfter(each.end.outcome())) {
                    table.endAttempt(task, each.end, results);
                }
            }
        }
    }
}
