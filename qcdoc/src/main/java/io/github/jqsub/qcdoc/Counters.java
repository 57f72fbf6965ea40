package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.math.LongMath;
import io.github.jqsub.qcdoc.limits.CountLines;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The hardware errors of one run. Types are in upper case.
 *
 * @param counts the number of errors of each type
 * @param gaps what could not be counted
 * @param report the text for people
 */
public record Counters(Map<String, Long> counts, List<Gap> gaps, String report) {
    /**
     * Something that could not be counted.
     *
     * @param types the types that it concerns; empty for all
     * @param kind how much it matters
     * @param reason what happened, for people
     */
    public record Gap(Set<String> types, Kind kind, String reason) {
        /** Copies the types. */
        public Gap {
            types = ImmutableSet.copyOf(types);
        }

        /** How much a gap matters. */
        public enum Kind {
            /** The machine has no such device, so there is nothing to count. */
            NO_DEVICE,
            /** The device is there, and keeps no such counter. */
            NO_COUNTER,
            /** There is a counter, but it was reset, is stuck, went missing or could not be read. */
            UNKNOWN
        }
    }

    /** Copies the parts; counts whose types differ only in case add up. */
    public Counters {
        Map<String, Long> sums = new TreeMap<>();
        counts.forEach((type, count) -> {
            checkArgument(count >= 0, "the count of %s must be 0 or more, got %s", type, count);
            sums.merge(Ascii.toUpperCase(type), count, LongMath::saturatedAdd);
        });
        counts = ImmutableMap.copyOf(sums);
        gaps = List.copyOf(gaps);
    }

    /** Returns counters with these counts and no gaps. */
    public static Counters of(Map<String, Long> counts) {
        return new Counters(counts, List.of(), CountLines.format(counts));
    }

    /** Returns counters of which nothing is known. */
    public static Counters unknown(String reason) {
        return new Counters(Map.of(), List.of(), "").withUnknown(reason);
    }

    /** Reads {@code TYPE COUNT} lines. Repeated types add up. A line of another form is a gap. */
    public static Counters parse(String report) {
        Map<String, Long> counts = new HashMap<>();
        Optional<String> fault =
                CountLines.parse(report, (type, count) -> counts.merge(type, count, LongMath::saturatedAdd));
        return fault.map(reason -> new Counters(Map.of(), List.of(), report).withUnknown("the counters, " + reason))
                .orElseGet(() -> new Counters(counts, List.of(), report));
    }

    /** Returns a copy with one more reason to doubt every count. */
    Counters withUnknown(String reason) {
        List<Gap> more = new ArrayList<>(gaps);
        more.add(new Gap(Set.of(), Gap.Kind.UNKNOWN, reason));
        return new Counters(counts, more, report);
    }
}
