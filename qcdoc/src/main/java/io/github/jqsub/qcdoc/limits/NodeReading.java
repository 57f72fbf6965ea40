package io.github.jqsub.qcdoc.limits;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.math.LongMath;
import io.github.jqsub.qcdoc.Counters;
import io.github.jqsub.qcdoc.Counters.Gap;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The error counters of a Linux node at one moment. Users cannot clear them, so a run is judged by two readings. */
public final class NodeReading {
    /** One counter of one device, which sticks when it reaches its maximum. */
    private record Value(String type, long count, long maximum, OptionalLong age) {}

    /** The kernel's and this JVM's clocks may differ by this many seconds, and by a hundredth. */
    private static final long CLOCK_SLACK = 5;

    private final Map<String, Value> values = new TreeMap<>();
    private final Set<Gap> gaps = new LinkedHashSet<>();
    private final long nanos = System.nanoTime();

    /**
     * Adds a counter.
     *
     * @param source names the counter and its device, the same in every reading
     * @param age the seconds since it was last reset, if the device tells
     */
    public void add(String source, String type, long count, long maximum, OptionalLong age) {
        values.put(source, new Value(type, count, maximum, age));
    }

    public void addGap(Collection<String> types, Gap.Kind kind, String reason) {
        gaps.add(new Gap(ImmutableSet.copyOf(types), kind, reason));
    }

    /** Returns the errors between an earlier reading and this one. */
    public Counters since(NodeReading before) {
        Map<String, Long> counts = new TreeMap<>();
        Set<Gap> found = new LinkedHashSet<>(Sets.union(before.gaps, gaps));
        long elapsed = TimeUnit.NANOSECONDS.toSeconds(nanos - before.nanos);
        for (String source : Sets.union(before.values.keySet(), values.keySet())) {
            Value first = before.values.get(source);
            Value last = values.get(source);
            String type = Objects.requireNonNullElse(first, last).type();
            String doubt = "";
            if (first == null || last == null) {
                doubt = "was missing " + (first == null ? "before" : "after") + " the run";
            } else {
                // Even across a reset or up to the maximum, there were at least this many.
                counts.merge(type, Math.max(0, last.count() - first.count()), LongMath::saturatedAdd);
                if (last.count() < first.count() || isTooYoung(first, last, elapsed)) {
                    doubt = "was reset during the run";
                } else if (last.count() == last.maximum()) {
                    doubt = "is stuck at its maximum, " + last.maximum();
                }
            }
            if (!doubt.isEmpty()) {
                found.add(new Gap(Set.of(type), Gap.Kind.UNKNOWN, source + " " + doubt));
            }
        }
        return new Counters(counts, List.copyOf(found), CountLines.format(counts));
    }

    private static boolean isTooYoung(Value first, Value last, long elapsed) {
        return first.age().isPresent()
                && last.age().isPresent()
                && last.age().getAsLong() - first.age().getAsLong()
                        < Math.max(0, elapsed - elapsed / 100 - CLOCK_SLACK);
    }
}
