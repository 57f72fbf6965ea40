package io.github.jqsub.pbs;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Job ids, such as {@code 7.server}, {@code 8[].server} for an array, and {@code 8[2].server} for one of its tasks. */
final class Ids {
    private static final Pattern ID = Pattern.compile("(\\d{1,18})(?:\\[(\\d{0,9})])?([.@][\\w.@:-]{1,255})?");

    private Ids() {}

    static Optional<NativeId> parse(String text) {
        Matcher id = ID.matcher(text);
        if (!id.matches()) {
            return Optional.empty();
        }
        String task = id.group(2);
        if (task == null || task.isEmpty()) {
            return Optional.of(NativeId.of(text));
        }
        return Optional.of(NativeId.of(id.group(1) + "[]" + Strings.nullToEmpty(id.group(3)), Integer.parseInt(task)));
    }

    /** Returns the id of the job or single task that a row is about. */
    static NativeId of(Observation row) {
        return row.tasks()
                .map(task -> NativeId.of(row.job(), task.stream().findFirst().orElseThrow()))
                .orElse(NativeId.of(row.job()));
    }

    static String format(NativeId id) {
        return id.task().isEmpty()
                ? id.job()
                : tasks(id.job(), id.task().getAsInt(), id.task().getAsInt());
    }

    /** Returns the id of a run of an array's tasks. */
    static String tasks(String job, int first, int last) {
        return job.replace("[]", "[" + first + (last == first ? "" : "-" + last) + "]");
    }

    static boolean isArray(String job) {
        return job.contains("[]");
    }

    /** Returns an id without its server, which has a short and a long spelling and may be left out. */
    static String local(String id) {
        int end = CharMatcher.anyOf(".@").indexIn(id);
        return end < 0 ? id : id.substring(0, end);
    }
}
