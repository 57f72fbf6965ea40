package io.github.jqsub.slurm;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.spi.script.Line;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the text of directives as {@code sbatch} does. */
final class Options {
    private Options() {}

    /** Splits a directive as {@code sbatch} does. */
    static List<String> words(String directive) {
        return line(directive).words();
    }

    private static Line line(String directive) {
        return new Line("the Slurm option " + directive, 1, directive);
    }

    /** Returns one line of text as one word of a directive. */
    static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    /** Returns the options by full long name, each with its last value. */
    static Map<String, String> read(List<String> directives) {
        Map<String, String> options = new HashMap<>();
        directives.forEach(directive ->
                SbatchOptions.of(line(directive)).forEach(option -> options.put(option.name(), option.value())));
        return options;
    }

    /** Returns the caller's raw options for Slurm. */
    static Map<String, String> raw(JobSpec spec) {
        return spec.options().isEmpty()
                ? Map.of()
                : read(spec.options().stream()
                        .filter(option -> option.isRaw() && option.dialect().equals(Slurm.DIALECT))
                        .map(NativeOption::value)
                        .toList());
    }
}
