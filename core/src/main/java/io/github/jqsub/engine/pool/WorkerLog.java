package io.github.jqsub.engine.pool;

import com.google.common.primitives.Bytes;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.host.Log;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What one worker has written of one batch's tasks, read as it grows. */
final class WorkerLog {
    private static final int PIECE = 1 << 18;

    /** The worker's name. */
    final String name;

    final String file;

    /** How many more characters of answers the batch may hold in memory. Beyond that they are read when they are wanted. */
    final AtomicLong roomForAnswers;

    /** The worker's host, once its log has begun. */
    List<String> hosts = List.of();

    /** Whether its worker may be writing. On NFS, a part of a write that has yet to arrive then reads as zeros. */
    volatile boolean isGrowing;

    private final String scratch;
    private long offset;
    private boolean hasFilesPerTask;

    WorkerLog(String directory, String name, AtomicLong roomForAnswers) {
        this.roomForAnswers = roomForAnswers;
        this.name = name;
        file = directory + "/logs/" + name;
        scratch = directory + "/out/" + name + ".";
    }

    boolean isShorterThan(long size) {
        return offset < size;
    }

    /** Returns the file in which a slot keeps short outputs. */
    String data(int slot) {
        return scratch + slot + ".data";
    }

    /** Returns the file to which a task writes while it runs. A worker of spool format 1 has one pair for each slot. */
    String liveFile(int slot, int task, boolean error) {
        return scratch + slot + (hasFilesPerTask ? "." + task : "") + (error ? ".err" : ".out");
    }

    /** Reads the new lines that are whole into the latest traces, by task, and sets the bits of the tasks that have changed. */
    void read(ClusterFiles files, @Nullable Trace[] traces, BitSet changed) {
        try (InputStream in = files.open(file, offset)) {
            byte[] rest = new byte[0];
            // A line that is longer than a piece doubles the next one.
            for (byte[] piece = in.readNBytes(PIECE);
                    piece.length > 0;
                    piece = in.readNBytes(Math.max(PIECE, rest.length))) {
                int hole = isGrowing ? Bytes.indexOf(piece, (byte) 0) : -1;
                byte[] bytes = Bytes.concat(rest, hole < 0 ? piece : Arrays.copyOf(piece, hole));
                int whole = takeLines(new LogLine(bytes), traces, changed);
                offset += whole;
                if (hole >= 0) {
                    return;
                }
                rest = Arrays.copyOfRange(bytes, whole, bytes.length);
            }
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + file + ": " + e, e);
        }
    }

    private int takeLines(LogLine line, @Nullable Trace[] traces, BitSet changed) {
        while (line.next()) {
            try {
                take(line, traces, changed);
            } catch (IllegalArgumentException | IndexOutOfBoundsException torn) {
                Log.warn(WorkerLog.class, "A line of {} is damaged", file);
            }
        }
        return line.consumed();
    }

    private void take(LogLine line, @Nullable Trace[] traces, BitSet changed) {
        boolean isStart = line.take('s');
        boolean isEnd = !isStart && line.take('e');
        if (isStart || isEnd || line.take('w')) {
            int slot = line.number();
            int task = line.number();
            if (isStart) {
                long start = line.millis();
                Trace trace = new Trace(this, slot, line.remaining() > 0 ? line.number() : 1, start);
                trace.previous = traces[task];
                traces[task] = trace;
            } else {
                for (Trace trace = traces[task]; trace != null; trace = trace.previous) {
                    if (trace.log.equals(this) && trace.slot == slot && trace.code == null) {
                        if (isEnd) {
                            trace.takeEnd(line, offset);
                        } else {
                            traces[task] = without(traces[task], trace);
                        }
                        break;
                    }
                }
            }
            changed.set(task);
        } else if (line.take('h') && line.take('-')) {
            hasFilesPerTask = line.number() > 0;
            hosts = List.of(line.word());
        }
    }

    private static @Nullable Trace without(@Nullable Trace latest, Trace withdrawn) {
        if (latest == null || latest.equals(withdrawn)) {
            return withdrawn.previous;
        }
        latest.previous = without(latest.previous, withdrawn);
        return latest;
    }
}
