package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An ascending set of array indices, from 0. It holds at most {@value #MAX_SIZE} of them. */
public final class Indices {
    /** The most indices that one set may hold. */
    public static final int MAX_SIZE = 4_000_000;

    private static final Pattern PART = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::(\\d{1,9}))?)?");

    private final int[] values;

    private Indices(int[] values) {
        checkArgument(values.length > 0, "array indices must not be empty");
        checkSize(values.length);
        checkArgument(values[0] >= 0, "an array index must not be negative, got %s", values[0]);
        this.values = values;
    }

    /** Returns the given indices, sorted and without repeats. */
    public static Indices of(int... indices) {
        int[] sorted = indices.clone();
        Arrays.sort(sorted);
        int size = 0;
        for (int index : sorted) {
            if (size == 0 || sorted[size - 1] != index) {
                sorted[size++] = index;
            }
        }
        return new Indices(Arrays.copyOf(sorted, size));
    }

    /** Returns every {@code step}th index from {@code first} up to and including {@code last}. */
    public static Indices range(int first, int last, int step) {
        checkArgument(first >= 0 && first <= last, "array range must have 0 <= first <= last, got %s-%s", first, last);
        long size = (last - (long) first) / Checks.positive("array step", step) + 1;
        checkSize(size);
        int[] values = new int[(int) size];
        Arrays.setAll(values, i -> first + i * step);
        return new Indices(values);
    }

    /** Reads a list of indices and ranges with optional steps, such as {@code 0-9:2,15}. */
    public static Indices parse(String text) {
        List<int[]> parts = new ArrayList<>();
        long size = 0;
        for (String part : Splitter.on(',').trimResults().split(text)) {
            Matcher range = PART.matcher(part);
            if (!range.matches()) {
                throw Checks.bad("array indices", "must look like 0-9:2,15", text);
            }
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            int[] values = range(first, last, range.group(3) == null ? 1 : Integer.parseInt(range.group(3))).values;
            size += values.length;
            checkSize(size);
            parts.add(values);
        }
        return of(Ints.concat(parts.toArray(int[][]::new)));
    }

    private static void checkSize(long size) {
        checkArgument(size <= MAX_SIZE, "an array may have at most %s tasks, got %s", MAX_SIZE, size);
    }

    /** Returns how many indices there are. */
    public int size() {
        return values.length;
    }

    /** Returns the index at a position, counted from 0. */
    public int get(int position) {
        return values[position];
    }

    /** Returns the indices in ascending order. */
    public IntStream stream() {
        return Arrays.stream(values);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Indices that && Arrays.equals(values, that.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    /** Returns the form that {@link #parse} reads, with runs written as ranges and no steps. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",");
        int start = 0;
        for (int i = 0; i < values.length; i++) {
            if (i + 1 == values.length || values[i + 1] != values[i] + 1) {
                text.add(start == i ? Integer.toString(values[i]) : values[start] + "-" + values[i]);
                start = i + 1;
            }
        }
        return text.toString();
    }

    /** Returns the distance from each index to the next if that is always the same; 1 for a single index. */
    public OptionalInt step() {
        int step = values.length == 1 ? 1 : values[1] - values[0];
        return IntStream.range(1, values.length).allMatch(i -> values[i] - values[i - 1] == step)
                ? OptionalInt.of(step)
                : OptionalInt.empty();
    }
}
