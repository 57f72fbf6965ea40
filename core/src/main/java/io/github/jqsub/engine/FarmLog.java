package io.github.jqsub.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What one worker has written of its tasks, read as it grows. */
final class FarmLog {
    private static final CharMatcher LETTERS = CharMatcher.anyOf("ctm");

    final String file;
    /** The tasks that have started and not ended. */
    final Set<Integer> unfinished = new LinkedHashSet<>();

    List<String> hosts = List.of();

    private final String scratch;
    private final Map<String, Lane> lanes = new HashMap<>();
    private long offset;

    /** One of a worker's loops, which runs the tasks of its block in order. */
    static final class Lane {
        /** Its output files are this with {@code .out}, {@code .err} and {@code .data}. */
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
        final Instant start;

        /** The exit code, after {@code c} if it was cancelled, {@code t} if it timed out, or {@code m} if it lacked memory. */
        @Nullable
        String code;

        @Nullable
        Instant end;

        /** Where the outputs are: {@code -} nowhere, {@code f} in a file each, or at {@code offset+length} of the lane's data. */
        String out = "-";

        String err = "-";

        /** What a call gave, until it has been handed on. */
        @Nullable
        String answer;

        Trace(FarmLog log, Lane lane, Instant start) {
            this.log = log;
            this.lane = lane;
            this.start = start;
        }

        Optional<String> takeAnswer() {
            Optional<String> taken = Optional.ofNullable(answer);
            answer = null;
            return taken;
        }

        Verdict.End verdict() {
            String text = requireNonNull(code);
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

    FarmLog(String farm, String name) {
        file = farm + "/logs/" + name;
        scratch = farm + "/out/" + name + ".";
    }

    boolean isShorterThan(long size) {
        return offset < size;
    }

    Collection<Lane> lanes() {
        return lanes.values();
    }

    /** Reads the new lines that are whole into the traces, by task, and tells which have changed. */
    void read(ClusterFiles files, @Nullable Trace[] traces, IntConsumer changed) {
        String text;
        try (InputStream in = files.open(file, offset)) {
            text = new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + file + ": " + e, e);
        }
        String whole = text.substring(0, text.lastIndexOf('\n') + 1);
        offset += whole.length();
        whole.lines().filter(line -> line.endsWith(";")).forEach(line -> {
            try {
                take(Arrays.asList(line.substring(0, line.length() - 1).split(" ", -1)), traces, changed);
            } catch (IllegalArgumentException | IndexOutOfBoundsException torn) {
                LoggerFactory.getLogger(FarmLog.class).warn("A line of {} is damaged", file);
            }
        });
    }

    private void take(List<String> words, @Nullable Trace[] traces, IntConsumer changed) {
        Lane lane = lanes.computeIfAbsent(words.get(1), name -> new Lane(scratch + name));
        int number = Integer.parseInt(words.get(2));
        Trace trace = words.get(0).equals("e") ? traces[number] : null;
        if (words.get(0).equals("h")) {
            hosts = List.of(words.get(3));
        } else if (words.get(0).equals("b")) {
            lane.block = number;
            lane.lastTask = -1;
        } else if (words.get(0).equals("s")) {
            traces[number] = new Trace(this, lane, ExitRecord.time(words.get(3)));
            lane.lastTask = Math.max(lane.lastTask, number);
            lane.hasStartedAny = true;
            unfinished.add(number);
            changed.accept(number);
        } else if (trace != null) {
            trace.end = ExitRecord.time(words.get(4));
            trace.out = place(words.get(5));
            trace.err = place(words.get(6));
            trace.answer = words.size() > 7 ? words.get(7) : null;
            trace.code = words.get(3).equals("0") ? "0" : words.get(3);
            unfinished.remove(number);
            changed.accept(number);
        }
    }

    /** Most tasks print nothing, and then share one string. */
    private static String place(String word) {
        return word.equals("-") ? "-" : word;
    }
}
