package io.github.jqsub.engine.spool;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a batch knows of the state of things when it was stored. Both maps go by the index in the batch.
 *
 * @param inputs for each keyed job or array, the hash of each declared input by its name
 * @param kept the tasks of arrays that do not run, since they have succeeded in an earlier batch
 */
public record Lineage(Map<Integer, Map<String, String>> inputs, Map<Integer, Kept> kept) {
    /** Stands for the hash of an input that does not exist. */
    public static final String MISSING = "missing";

    /** Stands for the hash of an input that a job of its graph writes. */
    public static final String WRITTEN = "written";

    /** A task's earlier success, with the task that had it and still has the output. */
    public record Kept(JobId run, JournalEntry.Ended end) {}

    /** Makes an empty one, which is filled before its batch is made. */
    public Lineage() {
        this(new HashMap<>(0), new HashMap<>(0));
    }

    public static boolean isHash(@Nullable String text) {
        return text != null && !text.equals(MISSING) && !text.equals(WRITTEN);
    }

    /** Adds the lines that concern a job or task. */
    void write(int index, StringBuilder text) {
        Map<String, String> hashes = inputs.get(index);
        if (hashes != null) {
            List<Object> fields = new ArrayList<>(List.of("inputs", index));
            hashes.forEach((name, hash) -> Collections.addAll(fields, name, hash));
            Lines.write(text, fields);
        }
        Kept task = kept.get(index);
        if (task != null) {
            Lines.write(text, Iterables.concat(List.of("kept", task.run), task.end.fields()));
        }
    }

    void readInputs(List<String> line) {
        ImmutableMap.Builder<String, String> hashes = ImmutableMap.builder();
        Lists.partition(line.subList(2, line.size()), 2).forEach(pair -> hashes.put(pair.get(0), pair.get(1)));
        inputs.put(Integer.valueOf(line.get(1)), hashes.buildKeepingLast());
    }

    void readKept(List<String> line) {
        if (JournalEntry.read(line.listIterator(2)).orElse(null) instanceof JournalEntry.Ended end) {
            kept.put(end.job(), new Kept(JobId.parse(line.get(1)), end));
        }
    }
}
