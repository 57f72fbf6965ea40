package io.github.jqsub.view;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.Outcome;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Draws when a group's jobs waited and ran, as an SVG picture with no script, link or outside resource. Up to 60 jobs
 * get a named row each. More share a picture of fixed height, with failures on top so that none is hidden.
 */
public final class TimelineSvg {
    private static final int WIDTH = 960;
    private static final int MARGIN = 16;
    private static final int RIGHT = WIDTH - 40;
    private static final int MOST_NAMED = 60;
    private static final int LABEL_LENGTH = 28;
    private static final int CHARACTER_WIDTH = 7;
    private static final int DENSE_HEIGHT = 480;
    private static final int LOAD_HEIGHT = 56;
    private static final String WAITING = "#d5dae0";
    private static final String GRID = "#eceef1";
    private static final String LEFT_OF = "text-anchor=\"end\"";

    /** Steps of the time axis in milliseconds, up to a day. */
    private static final long[] STEPS = {
        10,
        20,
        50,
        100,
        200,
        500,
        1000,
        2000,
        5000,
        10_000,
        15_000,
        30_000,
        60_000,
        120_000,
        300_000,
        600_000,
        900_000,
        1_800_000,
        3_600_000,
        7_200_000,
        10_800_000,
        21_600_000,
        43_200_000
    };

    private record Row(Job job, List<Span> attempts) {
        Outcome outcome() {
            return attempts.get(attempts.size() - 1).outcome();
        }
    }

    private final Svg svg = new Svg();
    private final Multiset<Outcome> outcomes = EnumMultiset.create(Outcome.class);
    private final int total;
    private final List<Row> rows;
    private final List<Span> spans;
    private final long origin;
    private final long length;
    private final int left;

    private TimelineSvg(List<Seen> jobs) {
        total = jobs.size();
        rows = jobs.stream()
                .map(seen -> new Row(
                        seen.job(),
                        seen.job().attempts().stream()
                                .flatMap(result -> Span.of(result).stream())
                                .toList()))
                .filter(row -> !row.attempts.isEmpty())
                .sorted(comparingLong(row -> row.attempts.get(0).started()))
                .toList();
        spans = rows.stream().flatMap(row -> row.attempts.stream()).toList();
        spans.forEach(span -> outcomes.add(span.outcome()));
        origin = spans.stream().mapToLong(Span::submitted).min().orElse(0);
        length = Math.max(1, spans.stream().mapToLong(Span::ended).max().orElse(0) - origin);
        int label = isDense()
                ? 0
                : rows.stream()
                        .mapToInt(row -> columns(Words.label(row.job, LABEL_LENGTH)))
                        .max()
                        .orElse(0);
        left = MARGIN + 8 + CHARACTER_WIDTH * Math.max(label, "running".length() + 1);
    }

    /** Returns the picture of the attempts that have ended, without waiting. An array counts as its tasks. */
    public static String render(JobGroup group, String title) {
        return new TimelineSvg(Seen.in(group)).draw(Words.line(title, 90));
    }

    /**
     * Writes the picture that {@link #render} gives, in place of any file that is there.
     *
     * @throws UncheckedIOException if the file cannot be written
     */
    public static void write(JobGroup group, String title, Path file) {
        try {
            Files.writeString(file, render(group, title));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the timeline to " + file + ": " + e, e);
        }
    }

    private boolean isDense() {
        return rows.size() > MOST_NAMED;
    }

    /** From the East Asian scripts on, a character is about twice as wide. */
    private static int columns(String label) {
        return label.codePoints().map(character -> character < 0x2E80 ? 1 : 2).sum();
    }

    private String draw(String title) {
        svg.text(MARGIN, 26, "font-size=\"15\" font-weight=\"bold\"", title);
        if (rows.isEmpty()) {
            svg.text(MARGIN, 44, "", "No job has ended with known times.");
            return svg.document(WIDTH, 60, title);
        }
        svg.text(MARGIN, 44, "fill=\"#666\"", caption());
        int top = legend(66) + 16;
        int pitch = rows.size() <= 20 ? 20 : 13;
        int loadTop = top + (isDense() ? DENSE_HEIGHT : pitch * rows.size()) + 20;
        int bottom = loadTop + LOAD_HEIGHT;
        axis(top, bottom);
        if (isDense()) {
            denseRows(top);
        } else {
            for (int i = 0; i < rows.size(); i++) {
                namedRow(rows.get(i), top + i * pitch, pitch);
            }
        }
        load(loadTop);
        return svg.document(WIDTH, bottom + 30, title);
    }

    private String caption() {
        Instant start = Instant.ofEpochMilli(origin).truncatedTo(ChronoUnit.SECONDS);
        return Words.jobs(rows.size()) + " in order of start, over " + Words.of(Duration.ofMillis(length)) + " from "
                + start.toString().replace("T", " ").replace("Z", " UTC")
                + (rows.size() < total
                        ? "; " + Words.number(total - rows.size()) + " more not ended, or without known times"
                        : "");
    }

    /** Returns the baseline of the legend's last line. */
    private int legend(int firstLine) {
        int y = firstLine;
        int x = MARGIN + key(MARGIN, y, WAITING, "waiting");
        for (Outcome outcome : outcomes.elementSet()) {
            if (x > RIGHT - 160) {
                x = MARGIN;
                y += 18;
            }
            x += key(x, y, colour(outcome), Words.number(outcomes.count(outcome)) + " " + Words.of(outcome));
        }
        return y;
    }

    private int key(int x, int y, String colour, String words) {
        svg.fill(colour, Svg.box(x, y - 9, 10, 10));
        svg.text(x + 14, y, "", words);
        return 28 + CHARACTER_WIDTH * words.length();
    }

    private void axis(int top, int bottom) {
        long step = LongStream.concat(
                        Arrays.stream(STEPS),
                        roundNumbers().map(days -> days * Duration.ofDays(1).toMillis()))
                .filter(candidate -> length / candidate < 9)
                .findFirst()
                .orElseThrow();
        for (long time = 0; time <= length; time += step) {
            svg.fill(GRID, Svg.box(x(origin + time), top, 1, bottom - top + 4));
            svg.text(x(origin + time), bottom + 17, "text-anchor=\"middle\"", Words.of(Duration.ofMillis(time)));
        }
    }

    /** Returns 1, 2, 5, 10, 20 and so on. */
    private static LongStream roundNumbers() {
        return LongStream.iterate(1, ten -> ten * 10).limit(10).flatMap(ten -> LongStream.of(ten, 2 * ten, 5 * ten));
    }

    private void namedRow(Row row, int y, int pitch) {
        String tip =
                Words.label(row.job, 200) + ": " + String.join("; ", Iterables.transform(row.attempts, Span::toString));
        svg.withTip(tip, () -> {
            String style = LEFT_OF + (row.outcome() == Outcome.SUCCEEDED ? "" : " font-weight=\"bold\"");
            svg.text(left - 8, y + pitch / 2 + 3, style, Words.label(row.job, LABEL_LENGTH));
            for (Span span : row.attempts) {
                svg.fill(
                        WAITING,
                        Svg.box(x(span.submitted()), y + 1, x(span.started()) - x(span.submitted()), pitch - 4));
            }
            for (Span span : row.attempts) {
                svg.fill(
                        colour(span.outcome()),
                        Svg.box(x(span.started()), y + 1, runEnd(span) - x(span.started()), pitch - 4));
            }
        });
    }

    private void denseRows(int top) {
        long step = roundNumbers()
                .filter(candidate -> rows.size() / candidate < 11)
                .findFirst()
                .orElseThrow();
        svg.text(left - 8, top + 8, LEFT_OF, "job 1");
        for (long job = step; job <= rows.size(); job += step) {
            svg.text(left - 8, top + lineOf(job) + 3, LEFT_OF, Words.number(job));
        }
        layer(top, WAITING, 1, span -> new Pixels(x(span.submitted()), x(span.started())));
        layer(top, colour(Outcome.SUCCEEDED), 1, runsOf(Outcome.SUCCEEDED));
        // The rarer an outcome, the later it is drawn, so that a common one does not cover it.
        for (Outcome outcome : Multisets.copyHighestCountFirst(outcomes).elementSet()) {
            if (outcome != Outcome.SUCCEEDED) {
                layer(top, colour(outcome), 2, runsOf(outcome));
            }
        }
    }

    private Function<Span, Pixels> runsOf(Outcome outcome) {
        return span -> span.outcome() == outcome ? new Pixels(x(span.started()), runEnd(span)) : new Pixels(0, 0);
    }

    private record Pixels(int from, int to) {}

    /** Merges the bars that fall on one line of pixels, so that the file's size follows the picture's, not the group's. */
    private void layer(int top, String colour, int leastHeight, Function<Span, Pixels> bar) {
        BitSet lit = new BitSet();
        for (int i = 0; i < rows.size(); i++) {
            for (Span span : rows.get(i).attempts) {
                Pixels pixels = bar.apply(span);
                for (int line = lineOf(i); line < Math.max(lineOf(i) + leastHeight, lineOf(i + 1L)); line++) {
                    lit.set(line * WIDTH + pixels.from, line * WIDTH + pixels.to);
                }
            }
        }
        StringBuilder outline = new StringBuilder();
        for (int from = lit.nextSetBit(0); from >= 0; from = lit.nextSetBit(lit.nextClearBit(from))) {
            outline.append(Svg.box(from % WIDTH, top + from / WIDTH, lit.nextClearBit(from) - from, 1));
        }
        if (!outline.isEmpty()) {
            svg.fill(colour, outline);
        }
    }

    private int lineOf(long row) {
        return (int) (row * DENSE_HEIGHT / rows.size());
    }

    /** Draws, for each column of pixels, the most jobs that ran at once in its time. */
    private void load(int top) {
        // An event is its time with one more bit, which puts an end before a start at the same time.
        long[] events = spans.stream()
                .filter(Span::ran)
                .flatMapToLong(span ->
                        LongStream.of(2 * span.started() + 1, 2 * Math.max(span.ended(), span.started() + 1)))
                .sorted()
                .toArray();
        int[] most = new int[RIGHT + 1];
        int running = 0;
        int next = 0;
        for (int x = left; x <= RIGHT; x++) {
            most[x] = running;
            for (; next < events.length && x(events[next] >> 1) <= x; next++) {
                running += (events[next] & 1) == 1 ? 1 : -1;
                most[x] = Math.max(most[x], running);
            }
        }
        int peak = Math.max(1, Arrays.stream(most).max().orElseThrow());
        int bottom = top + LOAD_HEIGHT;
        StringBuilder outline = new StringBuilder("M" + left + " " + bottom);
        for (int x = left; x <= RIGHT; x++) {
            if (most[x] != most[x - 1]) {
                outline.append("H" + x + "V" + (bottom - (most[x] * LOAD_HEIGHT + peak - 1) / peak));
            }
        }
        svg.fill("#8fa3b8", outline.append("H" + (RIGHT + 1) + "V" + bottom + "z"));
        svg.text(left - 8, top + 8, LEFT_OF, Words.number(peak));
        svg.text(left - 8, top + LOAD_HEIGHT / 2 + 4, LEFT_OF + " fill=\"#666\"", "running");
        svg.text(left - 8, bottom, LEFT_OF, "0");
    }

    private int x(long time) {
        return Math.min(RIGHT, left + (int) ((time - origin) * (RIGHT - left) / length));
    }

    /** Even the shortest run shows, and one that went wrong stands out. */
    private int runEnd(Span span) {
        return Math.max(x(span.ended()), x(span.started()) + (span.outcome() == Outcome.SUCCEEDED ? 2 : 8));
    }

    /** The hues stay apart for readers with the common kinds of colour blindness. */
    private static String colour(Outcome outcome) {
        return switch (outcome) {
            case SUCCEEDED -> "#3d8bc4";
            case FAILED -> "#d03a1e";
            case CANCELLED -> "#6b6b6b";
            case TIMED_OUT -> "#f0a500";
            case OUT_OF_MEMORY -> "#d672b0";
            case NODE_FAILED -> "#5b2a86";
            case PREEMPTED -> "#009e73";
            case DEPENDENCY_FAILED -> "#8c6d31";
            case LOST -> "#000000";
        };
    }
}
