package io.github.jqsub.spi.script;

import io.github.jqsub.api.Indices;
import java.util.ArrayList;
import java.util.List;

/**
 * Array indices at equal distances.
 *
 * @param first the lowest
 * @param last the highest
 * @param step the distance
 */
public record Run(int first, int last, int step) {
    /** Returns the indices as runs, each as long as it can be. */
    public static List<Run> of(Indices indices) {
        List<Run> runs = new ArrayList<>();
        int start = 0;
        while (start < indices.size()) {
            int step = start + 1 < indices.size() ? indices.get(start + 1) - indices.get(start) : 1;
            int end = start;
            while (end + 1 < indices.size() && indices.get(end + 1) - indices.get(end) == step) {
                end++;
            }
            runs.add(new Run(indices.get(start), indices.get(end), step));
            start = end + 1;
        }
        return runs;
    }

    /** Returns {@code first-last}, with {@code :step} unless that is 1. */
    @Override
    public String toString() {
        return first + "-" + last + (step == 1 ? "" : ":" + step);
    }
}
