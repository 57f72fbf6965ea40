package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Enums;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a worker's log says of one start of a task. */
final class Trace {
    private static final Verdict.End SUCCESS = Verdict.End.exited(0);
    private static final CharMatcher LETTERS = CharMatcher.anyOf("ctmo");

    final WorkerLog log;
    final int slot;
    final int attempt;

    /** In milliseconds since 1970, as is the end once there is a code. */
    final long start;

    long end;

    /** The exit code, after {@code c} if it was cancelled, {@code t} if it timed out, {@code m} if it lacked memory, or {@code o} if it lacks an output. */
    @Nullable
    String code;

    /** Where the outputs are: {@code -} nowhere, {@code f} in a file each, or at {@code offset+length} of the slot's data. */
    String out = "-";

    String err = "-";

    /** The task's start before this one, as of an earlier attempt. */
    @Nullable
    Trace previous;

    /** What a call gave, if there was room for it, until it has been handed on. */
    private @Nullable String answer;

    private long answerOffset;
    private int answerLength;

    Trace(WorkerLog log, int slot, int attempt, long start) {
        this.log = log;
        this.slot = slot;
        this.attempt = attempt;
        this.start = start;
    }

    /** Takes the rest of a line of its end, in a piece of the log that begins at an offset. Most tasks succeed and print nothing, and then share their strings. */
    void takeEnd(LogLine line, long offset) {
        String exit = line.take('0') ? "0" : line.word();
        end = line.millis();
        out = line.take('-') ? "-" : line.word();
        err = line.take('-') ? "-" : line.word();
        answerOffset = offset + line.position();
        answerLength = line.remaining();
        if (answerLength > 0 && answerLength <= log.roomForAnswers.get()) {
            answer = line.word();
            log.roomForAnswers.addAndGet(-answer.length());
        }
        code = exit;
    }

    Optional<String> takeAnswer(ClusterFiles files) {
        String held = answer;
        if (held != null) {
            answer = null;
            log.roomForAnswers.addAndGet(held.length());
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

    /** Returns how it ended, once it has a code. The code may also be the name of an outcome. */
    Verdict.End verdict() {
        String text = requireNonNull(code);
        if (text.equals("0")) {
            return SUCCESS;
        }
        Integer exit = Ints.tryParse(LETTERS.trimLeadingFrom(text));
        Verdict.End own = exit != null
                ? Verdict.End.exited(exit)
                : Verdict.End.of(Enums.getIfPresent(Outcome.class, text).or(Outcome.FAILED));
        return switch (text.charAt(0)) {
            case 'c' -> own.as(Outcome.CANCELLED);
            case 't' -> own.as(Outcome.TIMED_OUT);
            case 'm' -> own.as(Outcome.OUT_OF_MEMORY);
            case 'o' -> own.lackingOutput();
            default -> own;
        };
    }
}
