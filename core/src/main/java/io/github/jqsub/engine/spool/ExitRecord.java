package io.github.jqsub.engine.spool;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the wrapper wrote about one attempt. The file is also the claim: only the copy that made it runs.
 *
 * @param start the latest start, if the attempt has one
 * @param exit how that run ended, if it has
 * @param skipped whether the job found that a parent had failed
 * @param sealed the outcome that a driver gave the attempt when it took the claim, so that no copy runs
 * @param next the next attempt, if that run has submitted it
 * @param isLast whether that run has told the job's children that no attempt follows
 */
public record ExitRecord(
        @Nullable Start start,
        @Nullable Exit exit,
        boolean skipped,
        @Nullable Outcome sealed,
        @Nullable Next next,
        boolean isLast) {
    public static final ExitRecord NONE = new ExitRecord(null, null, false, null, null, false);
    public static final String SKIP = "skipped;\n";

    private static final Splitter WORDS = Splitter.on(' ').omitEmptyStrings();
    private static final Pattern CPU = Pattern.compile("(\\d+)m ?([\\d.,]+)s +(\\d+)m ?([\\d.,]+)s");

    /** Who holds the claim, since when and where. */
    public record Start(String token, String nativeId, Instant time, String host) {}

    /** A submission from a node: its token, the index that it has if it is an array, and the lines that its command printed. */
    public record Next(String token, Optional<Indices> index, List<String> answer) {}

    /** The end of a run. Sizes are those of the output files, or 0. */
    public record Exit(
            int code,
            Set<String> notes,
            Instant time,
            long outSize,
            long errSize,
            long peakBytes,
            Optional<Duration> cpuTime) {
        /** Noted when the kernel killed a process of the job for memory. */
        public static final String OOM = "OOM";
        /** Noted when the program had its time warning. */
        public static final String WARNED = "WARNED";

        /** Noted when the program's exit code or test asked for more time. */
        public static final String MORE = "MORE";

        /** Noted when the scheduler was preempting the job as its program ended. */
        public static final String PREEMPTED = "PREEMPTED";

        /** Noted when the program exited with 0, and a declared output did not exist. */
        public static final String MISSING = "MISSING";
    }

    /** Reads a record. A line that lacks its closing semicolon is not there yet. */
    public static ExitRecord parse(String text) {
        Start start = null;
        Exit exit = null;
        Optional<Duration> cpu = Optional.empty();
        boolean skipped = false;
        Next next = null;
        boolean isLast = false;
        Outcome sealed = null;
        Outcome sealedAs = Outcome.LOST;
        for (String line : text.lines().toList()) {
            if (!line.endsWith(";")) {
                cpu = cpuTime(line); // Of the two lines of "times", the second is the program's.
                continue;
            }
            List<String> words = WORDS.splitToList(line.substring(0, line.length() - 1));
            try {
                switch (words.get(0)) {
                    case "start" -> {
                        start = new Start(words.get(1), words.get(2), time(words.get(3)), words.get(4));
                        exit = null;
                        next = null;
                        isLast = false;
                    }
                    case "end" ->
                        exit = new Exit(
                                Integer.parseInt(words.get(1)),
                                ImmutableSet.copyOf(Splitter.on(CharMatcher.anyOf("-,"))
                                        .omitEmptyStrings()
                                        .split(words.get(2))),
                                time(words.get(3)),
                                Long.parseLong(words.get(4)),
                                Long.parseLong(words.get(5)),
                                Long.parseLong(words.get(6)),
                                cpu);
                    case "next" ->
                        next = new Next(
                                words.get(1),
                                Optional.of(words.get(2))
                                        .filter(index -> !index.equals("-"))
                                        .map(Indices::parse),
                                Splitter.on('\t')
                                        .trimResults()
                                        .splitToList(String.join(" ", words.subList(3, words.size()))));
                    case "last" -> isLast = true;
                    case "skipped" -> skipped = true;
                    case "as" -> sealedAs = Outcome.valueOf(words.get(1));
                    case "sealed" -> sealed = sealedAs;
                    default -> {}
                }
            } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
                exit = null; // It proves nothing, so the scheduler's word decides.
            }
        }
        return new ExitRecord(start, exit, skipped, sealed, exit == null ? null : next, exit != null && isLast);
    }

    /** Reads seconds since 1970 as a shell prints them, to the millisecond. */
    private static Instant time(String text) {
        int point = Math.max(text.indexOf('.'), text.indexOf(','));
        long seconds = Long.parseLong(text, 0, point < 0 ? text.length() : point, 10);
        checkArgument(seconds >= 0 && seconds < Integer.MAX_VALUE * 100L, "not a time: %s", text);
        // A "date" that knows no fractions prints a letter.
        Integer millis =
                point < 0 || text.length() < point + 4 ? null : Ints.tryParse(text.substring(point + 1, point + 4));
        return Instant.ofEpochMilli(seconds * 1000 + requireNonNullElse(millis, 0));
    }

    private static Optional<Duration> cpuTime(String line) {
        Matcher times = CPU.matcher(line);
        if (!times.matches()) {
            return Optional.empty();
        }
        double seconds = 0;
        for (int group = 1; group <= 4; group++) {
            seconds += requireNonNullElse(Doubles.tryParse(times.group(group).replace(',', '.')), 0.0)
                    * (group % 2 == 1 ? 60 : 1);
        }
        return Optional.of(Duration.ofMillis(Math.round(seconds * 1000)));
    }

    /**
     * Returns whether a record shows a child's wrapper that the parent succeeded; empty if it does not say. This is the rule of
     * {@code verdict.sh}, and a test holds the two to one table.
     */
    public static Optional<Boolean> showsSuccess(String text) {
        if (text.endsWith(verdictLine(true)) || text.endsWith(verdictLine(false))) {
            return Optional.of(text.endsWith(verdictLine(true)));
        }
        ExitRecord record = parse(text);
        Exit exit = record.exit;
        if (record.skipped
                || record.sealed != null
                || (exit != null
                        && (exit.code != 0
                                || !Collections.disjoint(
                                        exit.notes,
                                        Set.of(Exit.OOM, Exit.WARNED, Exit.MORE, Exit.PREEMPTED, Exit.MISSING))))) {
            return Optional.of(false);
        }
        // After a signal, only the scheduler knows whether an exit with 0 was a success.
        return exit != null && exit.notes.isEmpty() ? Optional.of(true) : Optional.empty();
    }

    /** Returns the line with which the wrapper claims an attempt. */
    public static String startLine(String token, String nativeId, Instant time, String host) {
        return "start " + token + " " + nativeId + " " + text(time) + " " + host + ";\n";
    }

    /** Returns the line with which the wrapper ends a run in which it noted nothing. */
    public static String endLine(int code, Instant time) {
        return "end " + code + " - " + text(time) + " 0 0 0;\n";
    }

    /** Returns the record with which a driver takes an attempt's claim, and tells other drivers how it ended the attempt. */
    public static String seal(Outcome outcome) {
        return "as " + outcome + ";\nsealed;\n";
    }

    /** Returns the line that tells children how a parent ended, where its own lines leave that open. */
    public static String verdictLine(boolean succeeded) {
        return succeeded ? "succeeded;\n" : "failed;\n";
    }

    private static String text(Instant time) {
        return BigDecimal.valueOf(time.toEpochMilli(), 3).toPlainString();
    }

    /** Returns whether the claim was taken without the program being run. */
    public boolean hasNeverRun() {
        return skipped || sealed != null;
    }

    /** Returns the times, host and consumption that the record shows. */
    public Usage usage() {
        Optional<Exit> end = Optional.ofNullable(exit);
        return new Usage(
                Optional.empty(),
                Optional.ofNullable(start).map(Start::time),
                end.map(Exit::time),
                start == null ? List.of() : List.of(start.host),
                end.flatMap(Exit::cpuTime),
                end.filter(it -> it.peakBytes > 0).map(it -> Memory.mib(((it.peakBytes - 1) >> 20) + 1)));
    }
}
