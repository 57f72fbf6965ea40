package io.github.jqsub.slurm;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.CommandResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/**
 * Splits the answer of {@code squeue} or {@code sacct}. Slurm escapes nothing in names and comments, so control
 * characters end the fields. The heading is asked for, since it tells an empty queue from a broken answer.
 */
final class Table {
    static final String FIELD_END = "\u001f";

    private static final Splitter FIELDS = Splitter.on(FIELD_END);

    private Table() {}

    /**
     * Returns the rows after the heading, each padded to {@code width} fields.
     *
     * @throws SchedulerException if the command failed, or its answer lacks the heading or ends within a row
     */
    static List<List<String>> rows(CommandResult result, String rowEnd, int width) {
        List<List<String>> rows = new ArrayList<>();
        boolean headed = false;
        Iterator<String> records =
                Splitter.on(rowEnd).split(result.checkedStdout()).iterator();
        String record = records.next();
        for (; records.hasNext(); record = records.next()) {
            List<String> fields = new ArrayList<>(FIELDS.splitToList(record));
            // What stands on earlier lines is a banner or the name of a cluster.
            String id =
                    fields.get(0).substring(fields.get(0).lastIndexOf('\n') + 1).strip();
            fields.set(0, id);
            if (Ascii.equalsIgnoreCase(id, "JOBID")) {
                headed = true;
            } else if (fields.size() > 1) {
                fields.addAll(Collections.nCopies(Math.max(0, width - fields.size()), ""));
                rows.add(fields);
            }
        }
        if (!headed || record.contains(FIELD_END)) {
            throw result.failure(words -> new SchedulerException("The answer is not a whole list of jobs: " + words));
        }
        return rows;
    }
}
