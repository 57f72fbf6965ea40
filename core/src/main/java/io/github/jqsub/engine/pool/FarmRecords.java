package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.spool.OutputFiles;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.transport.ClusterFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** All that a farm's workers have written: the tasks' traces and their output. */
final class FarmRecords {
    /** A task's output up to this size is copied to the lane's data when the task ends, and its own file is then deleted. */
    private static final int SMALL = 8192;

    private final ClusterFiles files;
    private final Locks locks;
    private final Batch batch;
    private final Map<String, FarmLog> logs = new LinkedHashMap<>();
    private final FarmLog.@Nullable Trace[] traces;
    private final AtomicLong roomForAnswers = new AtomicLong(16 << 20);
    private final BitSet changed = new BitSet();

    FarmRecords(ClusterFiles files, Locks locks, Batch batch) {
        this.locks = locks;
        this.files = files;
        this.batch = batch;
        traces = new FarmLog.Trace[batch.size()];
    }

    FarmLog log(String name) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            return logs.computeIfAbsent(name, key -> new FarmLog(Farm.directory(batch), name, roomForAnswers));
        }
    }

    Optional<FarmLog.Trace> trace(TrackedJob task) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            return Optional.ofNullable(traces[task.index()]);
        }
    }

    List<TrackedJob> unstarted(Collection<TrackedJob> tasks) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            List<TrackedJob> unstarted = new ArrayList<>(tasks);
            unstarted.removeIf(task -> traces[task.index()] != null);
            return unstarted;
        }
    }

    /** Hands over the answer of a call that has ended. Its trace no longer changes, so this waits for no reader of logs. */
    Optional<String> takeAnswer(TrackedJob task) {
        FarmLog.Trace trace = traces[task.index()];
        return trace == null ? Optional.empty() : trace.takeAnswer(files);
    }

    private void read(FarmLog log) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            log.read(files, traces, changed);
        }
    }

    void readGrown(List<FarmLog> some) {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            Iterator<Long> sizes =
                    files.sizes(Lists.transform(some, log -> log.file)).iterator();
            for (FarmLog log : some) {
                if (log.isShorterThan(sizes.next())) {
                    read(log);
                }
            }
        }
    }

    void readAll() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            readGrown(files.list(Farm.directory(batch) + "/logs").stream()
                    .map(this::log)
                    .toList());
        }
    }

    /** Returns the tasks whose traces have changed since they were last {@linkplain #settled settled}. */
    List<TrackedJob> changed() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            return batch.tasks(changed);
        }
    }

    void settled() {
        synchronized (locks.take(Locks.Name.WORKERS)) {
            changed.clear();
        }
    }

    /** Opens a task's output so far. */
    InputStream open(TrackedJob task, boolean error, long offset) {
        if (trace(task).filter(trace -> trace.code != null).isEmpty()) {
            readAll();
        }
        FarmLog.Trace trace = trace(task).orElse(null);
        if (trace == null && task.result().flatMap(JobResult::startTime).isPresent()) {
            throw OutputFiles.gone(task.id(), "the log in " + Farm.directory(batch));
        } else if (trace == null) {
            return InputStream.nullInputStream();
        }
        try {
            if (trace.code == null) {
                InputStream live = files.open(trace.liveFile(task.index(), error), offset);
                byte[] head = live.readNBytes(SMALL);
                read(trace.log);
                if (trace.code == null && head.length == SMALL) {
                    return new SequenceInputStream(new ByteArrayInputStream(head), live);
                }
                live.close();
                if (trace.code == null) {
                    return new ByteArrayInputStream(head);
                }
            }
            String place = error ? trace.err : trace.out;
            String file = place.equals("f") ? task.files().output(error) : trace.lane.scratch + ".data";
            return OutputFiles.unlessEmpty(kept(task, trace, error, offset), () -> {
                if (!place.equals("-") && files.sizes(List.of(file)).get(0) < 0) {
                    throw OutputFiles.gone(task.id(), file);
                }
            });
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + task.id() + ": " + e, e);
        }
    }

    private InputStream kept(TrackedJob task, FarmLog.Trace trace, boolean error, long offset) {
        String place = error ? trace.err : trace.out;
        int plus = place.indexOf('+');
        if (plus < 0) {
            return place.equals("f") ? files.open(task.files().output(error), offset) : InputStream.nullInputStream();
        }
        long length = Long.parseLong(place.substring(plus + 1)) - offset;
        return files.open(
                trace.lane.scratch + ".data", Long.parseLong(place.substring(0, plus)) + offset, Math.max(0, length));
    }

    /** Returns the end of a task's error output. */
    String tail(TrackedJob task, FarmLog.Trace trace, int bytes) {
        boolean error = !task.spec().joinsOutput();
        if (task.files().namesOutput(true) || (error ? trace.err : trace.out).equals("f")) {
            return files.tails(List.of(task.files().output(true)), bytes).get(0);
        } else if (trace.code == null) {
            return files.tails(List.of(trace.liveFile(task.index(), error)), bytes)
                    .get(0);
        }
        try (InputStream in = kept(task, trace, error, 0)) {
            String text = new String(in.readAllBytes(), UTF_8);
            return text.substring(Math.max(0, text.length() - bytes));
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + task.id() + ": " + e, e);
        }
    }
}
