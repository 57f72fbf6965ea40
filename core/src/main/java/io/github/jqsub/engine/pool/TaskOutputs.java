package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.OutputFiles;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.Endings;
import io.github.jqsub.engine.track.LogFiles;
import io.github.jqsub.transport.ClusterFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the output of a batch's tasks, which moves as a task ends. */
final class TaskOutputs {
    /** A task's output up to this size is copied to its slot's data when the task ends, and its own file is then deleted. */
    private static final int SMALL = 8192;

    private final ClusterFiles files;
    private final Locks locks;
    private final BatchLogs logs;
    private final Settings settings;

    TaskOutputs(ClusterFiles files, Locks locks, BatchLogs logs, Settings settings) {
        this.files = files;
        this.locks = locks;
        this.logs = logs;
        this.settings = settings;
    }

    /** Returns whether a task writes to the files that it would have as a job, to which each of its attempts appends. */
    static boolean hasFilesOfItsOwn(JobSpec spec) {
        return spec.retry().isPresent();
    }

    /** Opens a task's output so far. */
    InputStream open(TrackedJob task, boolean error, long offset) {
        if (settings.isSimulated() || hasFilesOfItsOwn(task.spec())) {
            return files.open(task.files().output(error), offset);
        }
        Trace trace;
        boolean hasEnded;
        synchronized (locks.take(Locks.Name.WORKERS)) {
            if (logs.trace(task).filter(its -> its.code != null).isEmpty()) {
                logs.readAll();
            }
            trace = logs.trace(task).orElse(null);
            hasEnded = trace != null && trace.code != null;
        }
        if (trace == null && task.result().flatMap(JobResult::startTime).isPresent()) {
            throw OutputFiles.gone(task.id(), "the log in " + logs.directory);
        } else if (trace == null) {
            return InputStream.nullInputStream();
        }
        return (hasEnded ? Optional.<InputStream>empty() : live(task, trace, error, offset)).orElseGet(() -> {
            String place = error ? trace.err : trace.out;
            String file = place.equals("f") ? task.files().output(error) : trace.log.data(trace.slot);
            return OutputFiles.unlessEmpty(kept(task, trace, error, offset), () -> {
                if (!place.equals("-") && files.sizes(List.of(file)).get(0) < 0) {
                    throw OutputFiles.gone(task.id(), file);
                }
            });
        });
    }

    /** Returns the file of a running task, unless the task has ended by the time that its start is read. */
    private Optional<InputStream> live(TrackedJob task, Trace trace, boolean error, long offset) {
        try {
            InputStream live = files.open(trace.log.liveFile(trace.slot, task.index(), error), offset);
            byte[] head = live.readNBytes(SMALL);
            boolean isRunning;
            synchronized (locks.take(Locks.Name.WORKERS)) {
                logs.read(trace.log);
                isRunning = trace.code == null;
            }
            if (isRunning && head.length == SMALL) {
                return Optional.of(new SequenceInputStream(new ByteArrayInputStream(head), live));
            }
            live.close();
            return isRunning ? Optional.of(new ByteArrayInputStream(head)) : Optional.empty();
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + task.id() + ": " + e, e);
        }
    }

    private InputStream kept(TrackedJob task, Trace trace, boolean error, long offset) {
        String place = error ? trace.err : trace.out;
        int plus = place.indexOf('+');
        if (plus < 0) {
            return place.equals("f") ? files.open(task.files().output(error), offset) : InputStream.nullInputStream();
        }
        long length = Long.parseLong(place.substring(plus + 1)) - offset;
        return files.open(
                trace.log.data(trace.slot), Long.parseLong(place.substring(0, plus)) + offset, Math.max(0, length));
    }

    /** Under the lock of the workers: returns what the explanation of a task's failure says of its output. */
    String quote(TrackedJob task, Trace trace, Outcome outcome) {
        LogFiles.Log output = log(task, trace, false);
        return new LogFiles(output, task.spec().joinsOutput() ? output : log(task, trace, true)).words(task, outcome);
    }

    private LogFiles.Log log(TrackedJob task, Trace trace, boolean error) {
        boolean isOwnFile = settings.isSimulated()
                || hasFilesOfItsOwn(task.spec())
                || task.files().namesOutput(error)
                || (error ? trace.err : trace.out).equals("f");
        if (isOwnFile || trace.code == null) {
            String file = isOwnFile ? task.files().output(error) : trace.log.liveFile(trace.slot, task.index(), error);
            LogFiles.Log log = requireNonNull(
                    LogFiles.read(settings, files, Map.of(file, task.files())).get(file));
            // A worker that still lives moves the file of a task that it has stopped.
            return isOwnFile ? log : new LogFiles.Log(log.tail(), Optional.empty());
        }
        try (InputStream in = kept(task, trace, error, 0)) {
            String text = new String(in.readAllBytes(), UTF_8);
            return new LogFiles.Log(text.substring(Math.max(0, text.length() - Endings.TAIL_BYTES)), Optional.empty());
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + task.id() + ": " + e, e);
        }
    }
}
