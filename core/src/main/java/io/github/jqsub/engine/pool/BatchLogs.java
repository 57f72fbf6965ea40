package io.github.jqsub.engine.pool;

import com.google.common.collect.Lists;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.transport.ClusterFiles;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that workers have logged of one batch's tasks. Callers hold the lock of the workers. */
final class BatchLogs {
    final String directory;
    private final ClusterFiles files;
    private final Map<String, WorkerLog> logs = new LinkedHashMap<>(2);
    private final @Nullable Trace[] traces;
    private final AtomicLong roomForAnswers = new AtomicLong(16 << 20);
    private final BitSet changed = new BitSet();

    BatchLogs(ClusterFiles files, Batch batch) {
        this.files = files;
        directory = batch.header().directory() + "/farm";
        traces = new Trace[batch.size()];
    }

    WorkerLog log(String worker) {
        return logs.computeIfAbsent(worker, key -> new WorkerLog(directory, worker, roomForAnswers));
    }

    Collection<WorkerLog> logs() {
        return logs.values();
    }

    /** Returns the starts of a task's current attempt, of which all but one will turn out not to have been made. One that has ended comes first. */
    List<Trace> starts(TrackedJob task) {
        int attempt = task.attempt();
        Trace latest = traces[task.index()];
        if (latest == null || latest.previous == null) {
            return latest != null && latest.attempt == attempt ? List.of(latest) : List.of();
        }
        return Stream.iterate(latest, Objects::nonNull, trace -> trace.previous)
                .filter(trace -> trace.attempt == attempt)
                .sorted(Comparator.comparing((Trace trace) -> trace.code == null)
                        .thenComparing(trace -> "LOST".equals(trace.code)))
                .toList();
    }

    Optional<Trace> trace(TrackedJob task) {
        List<Trace> starts = starts(task);
        return starts.isEmpty() ? Optional.empty() : Optional.of(starts.get(0));
    }

    void read(WorkerLog log) {
        log.read(files, traces, changed);
    }

    /** Reads every log, whichever worker it is of. */
    void readAll() {
        List<WorkerLog> all =
                files.list(directory + "/logs").stream().map(this::log).toList();
        Iterator<Long> sizes =
                files.sizes(Lists.transform(all, log -> log.file)).iterator();
        for (WorkerLog log : all) {
            if (log.isShorterThan(sizes.next())) {
                read(log);
            }
        }
    }

    /** Returns the tasks of which there has been news since they were last cleared from this set. */
    BitSet changed() {
        return changed;
    }
}
