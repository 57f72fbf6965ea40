package io.github.jqsub.sge;

import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells which files and variables Grid Engine itself would give a script. */
final class QsubOrigin {
    private static final Pattern PLACEHOLDER =
            Pattern.compile("^~(?=/)|\\$(?:HOME|USER|JOB_ID|JOB_NAME|HOSTNAME|TASK_ID)");

    private QsubOrigin() {}

    static void read(List<Option> options, Draft draft) {
        Map<String, Option> last = new HashMap<>();
        for (Option option : options) {
            last.put(option.name(), option);
            draft.origin(Aspect.OPTIONS, option.text());
            if (option.name().matches("[vV]")) {
                draft.origin(Aspect.EXPORTS, option.text());
            }
        }
        if (!last.containsKey("V")) {
            draft.origin(Aspect.INHERITS_NOTHING);
        }

        Optional.ofNullable(last.get("i")).ifPresent(option -> draft.origin(Aspect.INPUT, word(option)));
        Map.of("o", Aspect.OUTPUT, "e", Aspect.ERROR)
                .forEach((letter, stream) -> draft.origin(
                        stream,
                        Optional.ofNullable(last.get(letter))
                                .map(QsubOrigin::word)
                                .orElse("\"$jq_cwd\""),
                        "\"$JOB_NAME." + letter + "$JOB_ID${JQSUB_INDEX:+.$JQSUB_INDEX}\""));
        draft.origin(
                Aspect.VARIABLES,
                "export SGE_O_WORKDIR=\"$jq_submitted\" SGE_CWD_PATH=\"$PWD\" SGE_STDIN_PATH=\"$jq_in\" SGE_STDOUT_PATH=\"$jq_out\" SGE_STDERR_PATH=\"$jq_err\"");
        List.of(Aspect.APPENDS_OUTPUT, Aspect.APPENDS_ERROR).forEach(draft::origin);
    }

    private static String word(Option file) {
        return Draft.word(QsubReader.withoutHost(file.value()), PLACEHOLDER, found -> switch (found.group()) {
            case "~" -> "\"$HOME\"";
            case "$TASK_ID" -> "\"${JQSUB_INDEX:-undefined}\"";
            default -> '"' + found.group() + '"';
        });
    }
}
