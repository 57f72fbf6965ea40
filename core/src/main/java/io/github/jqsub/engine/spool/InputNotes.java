package io.github.jqsub.engine.spool;

import com.google.common.primitives.Ints;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What has been learnt about one job's inputs since they were hashed.
 *
 * @param touched the positions of those that had changed again by the time that the job started, or that held something else when it ended
 * @param gone the positions of those that were missing when it had ended
 * @param hashes by name, what an input has since been found to have held for the job
 */
public record InputNotes(Set<Integer> touched, Set<Integer> gone, Map<String, String> hashes) {
    public static String folder(BatchHeader batch) {
        return batch.directory() + "/inputs";
    }

    public static String file(BatchHeader batch, int index) {
        return folder(batch) + "/" + index;
    }

    /** Reads a file of notes. A damaged line is left out, which at worst runs the job again. */
    public static InputNotes parse(String text) {
        InputNotes notes = new InputNotes(new HashSet<>(0), new HashSet<>(0), new HashMap<>(0));
        Lines.read(text).forEach(line -> {
            if (line.size() == 3 && line.get(0).equals("hash")) {
                notes.hashes.putIfAbsent(line.get(1), line.get(2));
            } else if (line.size() == 2) {
                Optional.ofNullable(Ints.tryParse(line.get(1)))
                        .ifPresent((line.get(0).equals("gone") ? notes.gone : notes.touched)::add);
            }
        });
        return notes;
    }

    public static String hashLine(String name, String hash) {
        return Lines.write(new StringBuilder("\n"), List.of("hash", name, hash)).toString();
    }
}
