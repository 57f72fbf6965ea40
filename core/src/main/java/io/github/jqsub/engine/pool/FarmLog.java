package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What one worker has written of its tasks, read as it grows. */
final class FarmLog {
    private static final int PIECE = 1 << 18;
    private static final Verdict.End SUCCESS = Verdict.End.exited(0);
    private static final CharMatcher LETTERS = CharMatcher.anyOf("ctm");

    final String name;
    final String file;

    List<String> hosts = List.of();

    /** Whether its worker may be writing. On NFS, a part of a write that has yet to arrive then reads as zeros. */
    volatile boolean isGrowing;

    private final String scratch;
    /** How many more characters of answers the farm may hold in memory. Beyond that they are read when they are wanted. */
    private final AtomicLong room;

    private final Map<Integer, Lane> lanes = new HashMap<>();
    private long offset;
    private boolean hasFilesPerTask;

    /** One of a worker's loops, which runs the tasks of its block in order. */
    static final class Lane {
        /** How the names of its output files start. */
        final String scratch;

        int block = -1;
        int lastTask = -1;
        boolean hasStartedAny;

        Lane(String scratch) {
            this.scratch = scratch;
        }
    }

    /** The run of one task. */
    static final class Trace {
        final FarmLog log;
        final Lane lane;
        /** In milliseconds since 1970, as is the end once there is a code. */
        final long start;

        long end;

        /** The exit code, after {@code c} if it was cancelled, {@code t} if it timed out, or {@code m} if it lacked memory. */
        @Nullable
        String code;

        /** Where the outputs are: {@code -} nowhere, {@code f} in a file each, or at {@code offset+length} of the lane's data. */
        String out = "-";

        String err = "-";

        /** What a call gave, if there was room for it, until it has been handed on. */
        private @Nullable String answer;

        private long answerOffset;
        private int answerLength;

        Trace(FarmLog log, Lane lane, long start) {
            this.log = log;
            this.lane = lane;
            this.start = start;
        }

        /** Most tasks succeed and print nothing, and then share their strings. */
        private void takeEnd(FarmLine line) {
            String exit = line.take('0') ? "0" : line.word();
            end = line.millis();
            out = line.take('-') ? "-" : line.word();
            err = line.take('-') ? "-" : line.word();
            answerOffset = log.offset + line.position();
            answerLength = line.remaining();
            if (answerLength > 0 && answerLength <= log.room.get()) {
                answer = line.word();
                log.room.addAndGet(-answer.length());
            }
            code = exit;
        }

        /** Returns the file to which the task writes while it runs. A worker of spool format 1 has one pair for each lane. */
        String liveFile(int task, boolean error) {
            return lane.scratch + (log.hasFilesPerTask ? "." + task : "") + (error ? ".err" : ".out");
        }

        Optional<String> takeAnswer(ClusterFiles files) {
            String held = answer;
            if (held != null) {
                answer = null;
                log.room.addAndGet(held.length());
                return Optional.of(held);
            } else if (answerLength == 0) {
                return Optional.empty();
            }
            try (InputStream in = files.open(log.file, answerOffset, answerLength)) {
                byte[] bytes = new byte[answerLength];
                ByteStreams.readFully(in, bytes);
                return Optional.of(new String(bytes, ISO_8859_1));
            } catch (IOException e) {
                throw new SchedulerException("Cannot read " + log.file + ": " + e, e);
            }
        }

        Verdict.End verdict() {
            String text = requireNonNull(code);
            if (text.equals("0")) {
                return SUCCESS;
            }
            Integer exit = Ints.tryParse(LETTERS.trimLeadingFrom(text));
            Verdict.End own = exit == null ? Verdict.End.of(Outcome.FAILED, "") : Verdict.End.exited(exit);
            return switch (text.charAt(0)) {
                case 'c' -> own.as(Outcome.CANCELLED);
                case 't' -> own.as(Outcome.TIMED_OUT);
                case 'm' -> own.as(Outcome.OUT_OF_MEMORY);
                default -> own;
            };
        }
    }

    FarmLog(String farm, String name, AtomicLong room) {
        this.room = room;
        this.name = name;
        file = farm + "/logs/" + name;
        scratch = farm + "/out/" + name + ".";
    }

    boolean isShorterThan(long size) {
        return offset < size;
    }

    Collection<Lane> lanes() {
        return lanes.values();
    }

    /** Reads the new lines that are whole into the traces, by task, and sets the bits of those that have changed. */
    void read(ClusterFiles files, @Nullable Trace[] traces, BitSet changed) {
        try (InputStream in = files.open(file, offset)) {
            byte[] rest = new byte[0];
            // A line that is longer than a piece doubles the next one.
            for (byte[] piece = in.readNBytes(PIECE);
                    piece.length > 0;
                    piece = in.readNBytes(Math.max(PIECE, rest.length))) {
                int hole = isGrowing ? Bytes.indexOf(piece, (byte) 0) : -1;
                byte[] bytes = Bytes.concat(rest, hole < 0 ? piece : Arrays.copyOf(piece, hole));
                int whole = takeLines(new FarmLine(bytes), traces, changed);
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

    private int takeLines(FarmLine line, @Nullable Trace[] traces, BitSet changed) {
        while (line.next()) {
            try {
                take(line, traces, changed);
            } catch (IllegalArgumentException | IndexOutOfBoundsException torn) {
                LoggerFactory.getLogger(FarmLog.class).warn("A line of {} is damaged", file);
            }
        }
        return line.consumed();
    }

    private void take(FarmLine line, @Nullable Trace[] traces, BitSet changed) {
        if (line.take('s')) {
            Lane lane = lane(line.number());
            int task = line.number();
            Trace earlier = traces[task];
            // A worker that was given up may have logged a start that it then did not make.
            if (earlier == null || earlier.code == null) {
                traces[task] = new Trace(this, lane, line.millis());
            }
            lane.lastTask = Math.max(lane.lastTask, task);
            lane.hasStartedAny = true;
            changed.set(task);
        } else if (line.take('e')) {
            line.number();
            int task = line.number();
            Trace trace = traces[task];
            if (trace != null && trace.log.equals(this)) {
                trace.takeEnd(line);
                changed.set(task);
            }
        } else if (line.take('b')) {
            Lane lane = lane(line.number());
            lane.block = line.number();
            lane.lastTask = -1;
        } else if (line.take('h') && line.take('-')) {
            hasFilesPerTask = line.number() > 0;
            hosts = List.of(line.word());
        }
    }

    private Lane lane(int number) {
        Lane lane = lanes.get(number);
        if (lane == null) {
            lane = new Lane(scratch + number);
            lanes.put(number, lane);
        }
        return lane;
    }
}
