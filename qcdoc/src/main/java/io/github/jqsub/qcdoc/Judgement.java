package io.github.jqsub.qcdoc;

import java.util.List;
import java.util.StringJoiner;

/**
 * What a run's counters say about its results.
 *
 * @param trust the conclusion
 * @param exceeded each counter that passed its limit
 * @param unknown why the counters or limits, or some of them, could not be relied on
 * @param unchecked what was not judged, for want of a device, a counter or a limit
 */
public record Judgement(Trust trust, List<Excess> exceeded, List<String> unknown, List<String> unchecked) {
    /** Whether results can be trusted. */
    public enum Trust {
        /** Every counter that has a limit is within it. */
        TRUSTED,
        /** A counter passed its limit: run the job again. */
        RERUN,
        /** No counter is known to have passed its limit, but data is missing. */
        UNKNOWN
    }

    /**
     * A counter that passed its limit.
     *
     * @param type the counter's type
     * @param count its value
     * @param limit the greatest value that passes
     */
    public record Excess(String type, long count, long limit) {
        @Override
        public String toString() {
            return type + " " + count + " is over its limit of " + limit;
        }
    }

    /** Copies the lists. */
    public Judgement {
        exceeded = List.copyOf(exceeded);
        unknown = List.copyOf(unknown);
        unchecked = List.copyOf(unchecked);
    }

    /** Returns the conclusion, then a line for each finding. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("\n  ");
        text.add(
                switch (trust) {
                    case TRUSTED -> "trusted: every counter is within its limit";
                    case RERUN -> "re-run: run the job again";
                    case UNKNOWN -> "unknown: the counters cannot vouch for the results";
                });
        exceeded.forEach(excess -> text.add(excess.toString()));
        unknown.forEach(text::add);
        unchecked.forEach(note -> text.add("unchecked: " + note));
        return text.toString();
    }
}
