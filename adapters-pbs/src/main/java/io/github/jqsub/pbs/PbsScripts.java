package io.github.jqsub.pbs;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Mail;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.ScriptHeader;
import io.github.jqsub.spi.script.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What the scripts of PBS Pro and Torque have in common. */
abstract class PbsScripts implements ScriptDialect {
    private static final Syntax SYNTAX = new Syntax(
            "#PBS",
            Pattern.compile("[ \\t]*+#PBS(?!\\w)"),
            false,
            true,
            Pattern.compile("PBS_\\w+"),
            "",
            Set.of("qsub", "qdel", "qstat", "qalter", "pbsdsh", "pbsnodes"));

    private final Map<String, Meaning> variables;

    PbsScripts(Map<String, Meaning> ownVariables) {
        variables = ImmutableMap.<String, Meaning>builder()
                .put("PBS_JOBID", Meaning.JOB_ID)
                .put("PBS_JOBNAME", Meaning.JOB_NAME)
                .put("PBS_QUEUE", Meaning.QUEUE)
                .put("PBS_O_WORKDIR", Meaning.SUBMIT_DIRECTORY)
                .put("PBS_O_HOST", Meaning.SUBMIT_HOST)
                .put("PBS_NODEFILE", Meaning.HOST_FILE)
                .putAll(ownVariables)
                .buildOrThrow();
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    @Override
    public Optional<String> mailToSubmitter(Set<Mail.Event> events) {
        return Optional.of(Option.mailOption(events));
    }

    @Override
    public Map<String, Meaning> variables() {
        return variables;
    }

    /** Counts the directives in which a pattern is found. */
    static int count(List<Line> directives, Pattern pattern) {
        return (int) directives.stream()
                .filter(line -> pattern.matcher(
                                Splitter.on('#').split(line.text()).iterator().next())
                        .find())
                .count();
    }

    /** Returns the directives that both dialects write alike. */
    static List<String> common(ScriptHeader header) {
        List<String> lines = new ArrayList<>();
        header.label(230).ifPresent(name -> lines.add("-N " + name));
        lines.addAll(header.directives());
        if (header.spec().isHeld()) {
            lines.add("-h");
        }
        if (header.passesEnvironment()) {
            lines.add("-V");
        }
        if (header.spec().joinsOutput()) {
            lines.add("-j oe");
        }
        return lines;
    }
}
