package io.github.jqsub.loadleveler;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.ScriptHeader;
import io.github.jqsub.spi.script.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads and writes job command files. It is found as a service; programs use {@code JobScripts}. */
public final class LoadLevelerScripts implements ScriptDialect {
    /** A variable of the file's own, which holds the index in each step of an array. */
    static final String INDEX = "jqsub_index";

    private static final int MAX_STEPS = 10_000;

    private static final Syntax SYNTAX = new Syntax(
            "# @",
            Pattern.compile("#[ \\t]*+@"),
            true,
            true,
            Pattern.compile("LOADL_\\w+"),
            "poe",
            Set.of("llsubmit", "llq", "llcancel", "llhold", "runjob"));

    private static final Map<String, Meaning> VARIABLES = ImmutableMap.of(
            "LOADL_STEP_ID", Meaning.JOB_ID,
            "LOADL_JOB_NAME", Meaning.ARRAY_ID,
            "LOADL_STEP_CLASS", Meaning.QUEUE,
            "LOADL_STEP_INITDIR", Meaning.SUBMIT_DIRECTORY,
            "LOADL_HOSTFILE", Meaning.HOST_FILE,
            "LOADL_TOTAL_TASKS", Meaning.TASKS,
            "JQSUB_INDEX", Meaning.INDEX);

    private static final Map<String, String> PLACEHOLDERS = Map.of(
            "{index}",
            "$(" + INDEX + ")",
            "{id}",
            "$(jobid)",
            "{array}",
            "$(jobid)",
            "{user}",
            "$(user)",
            "{home}",
            "$(home)",
            "{host}",
            "$(host)");

    /** Makes one. */
    public LoadLevelerScripts() {}

    @Override
    public SchedulerAdapter adapter() {
        return LoadLeveler.adapter();
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        if (!directives.isEmpty()) {
            new KeywordReader(draft, StepReader.read(directives, draft)).read();
        }
    }

    @Override
    public Map<String, Meaning> variables() {
        return VARIABLES;
    }

    @Override
    public boolean sets(String variable, List<String> directives) {
        return !variable.matches("LOADL_(TOTAL_TASKS|HOSTFILE)") || directives.contains("job_type = parallel");
    }

    @Override
    public boolean takes(Indices indices) {
        return indices.size() <= MAX_STEPS;
    }

    /** An array becomes a step for each task. Not every keyword is inherited, so each step has them all. */
    @Override
    public List<String> write(ScriptHeader header) {
        List<String> lines = new ArrayList<>();
        header.label(200).ifPresent(name -> lines.add("job_name = " + name));
        List<String> step = step(header);
        if (header.indices().isEmpty()) {
            lines.addAll(step);
            return lines;
        }
        Indices indices = header.indices().get();
        int throttle = header.spec().throttle().orElse(indices.size());
        for (int i = 0; i < indices.size(); i++) {
            Collections.addAll(lines, "step_name = task_" + indices.get(i), INDEX + " = " + indices.get(i));
            if (i >= throttle) {
                lines.add("dependency = " + StepReader.afterAnyEnd("task_" + indices.get(i - throttle)));
            }
            lines.addAll(step);
        }
        return lines;
    }

    private static List<String> step(ScriptHeader header) {
        // A raw keyword replaces jqsub's own, but for the partition, of which jqsub's is the checked and rounded form.
        Map<String, String> keywords = new LinkedHashMap<>();
        header.directives()
                .forEach(directive -> keywords.merge(
                        Keyword.parse(directive).key(),
                        directive,
                        (first, later) -> first.startsWith("bg_") ? first : later));
        List<String> lines = new ArrayList<>(keywords.values());
        if (header.spec().isHeld()) {
            lines.add("hold = user");
        }
        List<String> environment = new ArrayList<>(header.passesEnvironment() ? List.of("COPY_ALL") : List.of());
        header.indices().ifPresent(unused -> environment.add("JQSUB_INDEX=$(" + INDEX + ")"));
        if (!environment.isEmpty()) {
            lines.add("environment = " + String.join("; ", environment));
        }
        header.startsWhereSubmitted();
        header.directory().ifPresent(directory -> lines.add("initialdir = " + directory));
        header.file(Part.STDIN, PLACEHOLDERS).ifPresent(name -> lines.add("input = " + name));
        // Output that names no file would be thrown away.
        String stem = "$(job_name).$(jobid).$(stepid)";
        String output = header.file(Part.STDOUT, PLACEHOLDERS).orElse(stem + ".out");
        String error =
                header.file(Part.STDERR, PLACEHOLDERS).orElse(header.spec().joinsOutput() ? output : stem + ".err");
        Collections.addAll(lines, "output = " + output, "error = " + error, "queue");
        return lines;
    }
}
