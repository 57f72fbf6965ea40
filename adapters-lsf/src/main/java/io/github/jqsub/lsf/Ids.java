package io.github.jqsub.lsf;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.Indices;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Command;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Ids such as {@code 12}, and {@code 12[3]} for a task. */
final class Ids {
    /** LSF reads the id 0 as all of a user's jobs, and a longer number could overflow into it. */
    private static final Pattern ID = Pattern.compile("([1-9]\\d{0,8})(?:\\[(\\d{1,9})])?");

    private Ids() {}

    /** The index 0 is that of a plain job. */
    static Optional<NativeId> parse(String text) {
        Matcher parts = ID.matcher(text.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        int task = (int) Option.group(parts, 2);
        return Optional.of(task == 0 ? NativeId.of(parts.group(1)) : NativeId.of(parts.group(1), task));
    }

    /** Every id on a command line comes from here, so none can stand for more jobs than it names. */
    static String format(NativeId id) {
        String text = id.job() + (id.task().isPresent() ? "[" + id.task().getAsInt() + "]" : "");
        checkArgument(parse(text).equals(Optional.of(id)), "not the id of an LSF job: %s", text);
        return text;
    }

    /** Returns the ids in as few runs as fit on a command line each. There is no run without an id. */
    static List<List<String>> batches(Stream<NativeId> ids) {
        return Command.batches(ids.map(Ids::format).toList());
    }

    static NativeId of(Observation row) {
        return row.tasks().map(tasks -> NativeId.of(row.job(), tasks.get(0))).orElse(NativeId.of(row.job()));
    }

    /** Starts the row of a job or task, whose name LSF lists with its index. */
    static Observation.Builder row(NativeId id, String state, String name, String user, String queue) {
        Observation.Builder row = Observation.of(id.job(), state);
        id.task().ifPresent(task -> row.tasks(Indices.of(task)));
        int index = id.task().isPresent() ? name.indexOf('[') : -1;
        return row.listedAs(index < 0 ? name : name.substring(0, index), user, queue);
    }
}
