package io.github.jqsub.engine.spool;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalInt;

/** Something that a driver did to jobs of a batch, or learnt of them. Jobs are named by their indices in the batch. */
public sealed interface JournalEntry {
    /** Returns the fields of its line, after the time. */
    List<Object> fields();

    /** The driver follows the batch. */
    record Joined() implements JournalEntry {
        @Override
        public List<Object> fields() {
            return List.of("join");
        }
    }

    /**
     * A submit command is about to run.
     *
     * @param token the submission's token
     * @param attempt the attempt that all its jobs are at
     * @param jobs the jobs, which are in this order in the submission
     * @param gated whether the driver, and not the scheduler, makes them wait for their parents
     * @param name the name under which the scheduler will list it, or empty
     * @param ownIndices the indices that the scheduler gives the jobs, unless it counts them from 1
     */
    record Submitting(String token, int attempt, Indices jobs, boolean gated, String name, Optional<Indices> ownIndices)
            implements JournalEntry {
        @Override
        public List<Object> fields() {
            return List.of(
                    "submit",
                    token,
                    attempt,
                    jobs,
                    gated ? "gated" : "free",
                    name,
                    ownIndices.map(Indices::toString).orElse(""));
        }
    }

    /** The scheduler has taken a submission, under this id and with this warning. */
    record Accepted(String token, String nativeId, String warning) implements JournalEntry {
        @Override
        public List<Object> fields() {
            return List.of("accept", token, nativeId, warning);
        }
    }

    /** A submission certainly did not arrive. */
    record Refused(String token) implements JournalEntry {
        @Override
        public List<Object> fields() {
            return List.of("refuse", token);
        }
    }

    /** What a caller can want of jobs. {@code KEEP} takes back a cancel that the scheduler refused. */
    enum Wish {
        CANCEL,
        KEEP,
        HOLD,
        RELEASE
    }

    /** The caller wants something of jobs. */
    record Wished(Wish wish, Indices jobs) implements JournalEntry {
        @Override
        public List<Object> fields() {
            return List.of(Ascii.toLowerCase(wish.name()), jobs);
        }
    }

    /** What follows the end of an attempt. */
    enum Sequel {
        /** Nothing: the job has ended. */
        FINAL,
        /** Another attempt. */
        RETRY,
        /** Nothing, and the job's key is free, since it never reached the scheduler. */
        DROPPED
    }

    /** An attempt of a job has ended, with these parts of a {@link JobResult}. */
    record Ended(
            int job,
            int attempt,
            Sequel sequel,
            Outcome outcome,
            OptionalInt exitCode,
            OptionalInt signal,
            Usage usage,
            String explanation)
            implements JournalEntry {
        /** Returns the entry for a result. */
        public static Ended of(int job, Sequel sequel, JobResult result) {
            return new Ended(
                    job,
                    result.attempt(),
                    sequel,
                    result.outcome(),
                    result.exitCode(),
                    result.signal(),
                    result.usage(),
                    result.explanation());
        }

        @Override
        public List<Object> fields() {
            return List.of(
                    "end",
                    job,
                    attempt,
                    Ascii.toLowerCase(sequel.name()),
                    outcome,
                    text(exitCode),
                    text(signal),
                    text(usage.submitTime().map(Instant::toEpochMilli)),
                    text(usage.startTime().map(Instant::toEpochMilli)),
                    text(usage.endTime().map(Instant::toEpochMilli)),
                    String.join(",", usage.hosts()),
                    text(usage.cpuTime().map(Duration::toMillis)),
                    text(usage.peakMemory().map(Memory::toMib)),
                    explanation);
        }
    }

    /**
     * Reads the fields of a line, after the time. Returns empty for a kind of line that this release does not know.
     *
     * @throws IllegalArgumentException if a field is malformed
     * @throws NoSuchElementException if one is missing
     */
    static Optional<JournalEntry> read(Iterator<String> fields) {
        String kind = fields.next();
        return Optional.ofNullable(
                switch (kind) {
                    case "join" -> new Joined();
                    case "submit" ->
                        new Submitting(
                                fields.next(),
                                Integer.parseInt(fields.next()),
                                Indices.parse(fields.next()),
                                fields.next().equals("gated"),
                                ifAny(fields),
                                given(ifAny(fields)).map(Indices::parse));
                    case "accept" -> new Accepted(fields.next(), fields.next(), fields.next());
                    case "refuse" -> new Refused(fields.next());
                    case "cancel", "keep", "hold", "release" ->
                        new Wished(Wish.valueOf(Ascii.toUpperCase(kind)), Indices.parse(fields.next()));
                    case "end" ->
                        new Ended(
                                Integer.parseInt(fields.next()),
                                Integer.parseInt(fields.next()),
                                Sequel.valueOf(Ascii.toUpperCase(fields.next())),
                                Outcome.valueOf(fields.next()),
                                small(fields.next()),
                                small(fields.next()),
                                usage(fields),
                                fields.next());
                    default -> null;
                });
    }

    /** Returns a field that earlier formats lack. */
    private static String ifAny(Iterator<String> fields) {
        return fields.hasNext() ? fields.next() : "";
    }

    private static Usage usage(Iterator<String> fields) {
        return new Usage(
                number(fields.next()).map(Instant::ofEpochMilli),
                number(fields.next()).map(Instant::ofEpochMilli),
                number(fields.next()).map(Instant::ofEpochMilli),
                Splitter.on(',').omitEmptyStrings().splitToList(fields.next()),
                number(fields.next()).map(Duration::ofMillis),
                number(fields.next()).map(Memory::mib));
    }

    private static Optional<String> given(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(text);
    }

    private static Optional<Long> number(String text) {
        return given(text).map(Long::valueOf);
    }

    private static OptionalInt small(String text) {
        return text.isEmpty() ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(text));
    }

    private static String text(OptionalInt value) {
        return value.isPresent() ? Integer.toString(value.getAsInt()) : "";
    }

    private static String text(Optional<Long> value) {
        return value.map(Object::toString).orElse("");
    }
}
