package io.github.jqsub.slurm;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Shell;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells what Slurm itself would make of a script's options. */
final class SbatchOrigin {
    private static final Pattern PLACEHOLDER = Pattern.compile("%(\\d{0,9})([%AabJjNnstux])");
    private static final String ARRAY = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}";

    private SbatchOrigin() {}

    static void read(List<Option> options, Draft draft) {
        Map<String, Option> last = new LinkedHashMap<>();
        options.forEach(option -> last.put(option.name(), option));
        List.of(Aspect.LAYOUT, Aspect.MEMORY, Aspect.TIME, Aspect.DIRECTIVES).forEach(draft::origin);
        last.forEach((name, option) -> {
            switch (name) {
                case "nodes",
                        "ntasks",
                        "ntasks-per-node",
                        "cpus-per-task",
                        "exclusive",
                        "gres",
                        "gpus",
                        "gpus-per-node",
                        "gpus-per-task" -> draft.origin(Aspect.LAYOUT, option.text());
                case "mem", "mem-per-cpu", "mem-per-gpu" -> draft.origin(Aspect.MEMORY, option.text());
                case "time" -> draft.origin(Aspect.TIME, option.text());
                case "export" -> draft.origin(Aspect.EXPORTS, option.text());
                case "array" -> draft.origin(Aspect.VARIABLES, "export SLURM_ARRAY_JOB_ID=" + ARRAY);
                case "input" -> draft.origin(Aspect.INPUT, word(option.value()));
                case "error" -> draft.origin(Aspect.ERROR, word(option.value()));
                default -> {}
            }
        });
        Stream.of("input", "output", "error")
                .map(last::get)
                .filter(file -> file != null && file.value().matches(".*%[\\db].*"))
                .forEach(file -> draft.note(
                        file,
                        JobScript.Kind.NATIVE_ONLY,
                        file.value().contains("%b")
                                ? "has its %b filled in on slurm only"
                                : "gets its zeros on slurm only"));
        draft.origin(Aspect.OUTPUT, word(value(last, "output").orElse(defaultLog(last.containsKey("array")))));
        draft.origin(Aspect.VARIABLES, "export SLURM_SUBMIT_DIR=\"$jq_submitted\"");
        options.forEach(option -> draft.origin(Aspect.OPTIONS, option.text()));
        if (value(last, "open-mode").map(SbatchOrigin::mode).equals(Optional.of("a"))) {
            List.of(Aspect.APPENDS_OUTPUT, Aspect.APPENDS_ERROR).forEach(draft::origin);
        }
        if (last.containsKey("export-file")
                || value(last, "export")
                        .filter(list -> !list.matches("(?i)(.*,)?ALL(,.*)?"))
                        .isPresent()) {
            draft.origin(Aspect.INHERITS_NOTHING);
        }
    }

    private static Optional<String> value(Map<String, Option> last, String name) {
        return Optional.ofNullable(last.get(name)).map(Option::value);
    }

    static String defaultLog(boolean isArray) {
        return isArray ? "slurm-%A_%a.out" : "slurm-%j.out";
    }

    /** Returns the letter of a value of {@code --open-mode}. */
    static String mode(String given) {
        return given.matches("[aA].*") ? "a" : "t";
    }

    /** Returns a file's pattern as a shell word. A backslash turns all placeholders off. */
    static String word(String name) {
        if (Ascii.equalsIgnoreCase(name, "none")) {
            return "/dev/null";
        }
        return name.contains("\\")
                ? Shell.quote(name.replace("\\", ""))
                : Draft.word(name, PLACEHOLDER, SbatchOrigin::filled);
    }

    private static String filled(MatchResult placeholder) {
        String width = placeholder.group(1);
        return switch (placeholder.group(2)) {
            case "A" -> padded(width, ARRAY);
            case "a" -> padded(width, "${JQSUB_INDEX:-4294967294}");
            case "b" -> padded(width, "$((${JQSUB_INDEX:-4294967294} % 10))");
            case "J", "j" -> padded(width, "$SLURM_JOB_ID");
            case "n", "t" -> padded(width, "0");
            case "N" -> "\"${JQSUB_HOST%%.*}\"";
            case "s" -> "batch";
            case "u" -> "\"$SLURM_JOB_USER\"";
            case "x" -> "\"$SLURM_JOB_NAME\"";
            default -> "%";
        };
    }

    private static String padded(String width, String number) {
        return '"'
                + (width.isEmpty() ? number : "$(jq_pad " + Math.min(10, Integer.parseInt(width)) + " " + number + ")")
                + '"';
    }
}
