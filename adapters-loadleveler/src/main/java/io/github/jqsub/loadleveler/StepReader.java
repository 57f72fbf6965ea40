package io.github.jqsub.loadleveler;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the steps of a job command file. A job has one step, or else steps that are all alike and so form an array. */
final class StepReader {
    private static final Pattern KEYWORD = Pattern.compile("([A-Za-z_][\\w.]*+)\\s*+=\\s*+(.*)", Pattern.DOTALL);
    private static final Pattern VARIABLE = Pattern.compile("\\$\\(([\\w.]++)\\)");
    private static final Pattern NUMBERED = Pattern.compile("(\\w{0,64}\\D)(0|[1-9]\\d{0,8})");
    private static final Pattern FIRST_NAME = Pattern.compile("\\((\\w+) ");
    private static final Set<String> OWN_TO_A_STEP = Set.of("step_name", "dependency", LoadLevelerScripts.INDEX);
    private static final int MAX_EXPANSION = 16 << 20;

    private static final Map<String, String> BUILT_IN = Map.of(
            "jobid",
            "{id}",
            "cluster",
            "{id}",
            "user",
            "{user}",
            "home",
            "{home}",
            "host",
            "{host}",
            "hostname",
            "{host}",
            "schedd_host",
            "{host}",
            "schedd_hostname",
            "{host}",
            "job_name",
            "{name}",
            LoadLevelerScripts.INDEX,
            "{index}");

    private final Draft draft;
    private final Map<String, Option> first = new LinkedHashMap<>();
    private final Set<String> referenced = new HashSet<>();
    private final List<Map<String, Option>> steps = new ArrayList<>();
    private final boolean several;
    private long expanded;

    private StepReader(Draft draft, boolean several) {
        this.draft = draft;
        this.several = several;
    }

    /** Returns the keywords that every step has, by their names in lower case, without those that only define a variable. */
    static Map<String, Option> read(List<Line> directives, Draft draft) {
        int end = Lists.transform(directives, StepReader::isQueue).lastIndexOf(true) + 1;
        StepReader reader = new StepReader(
                draft, directives.stream().filter(StepReader::isQueue).count() > 1);
        Map<String, Option> own = new HashMap<>();
        for (Line line : directives.subList(0, end == 0 ? directives.size() : end)) {
            if (isQueue(line)) {
                own.put("queue", new Option(line, "queue", "", "queue"));
                reader.steps.add(own);
                own = new HashMap<>();
            } else if (!line.text().isEmpty()) {
                reader.add(reader.option(line), own);
            }
        }
        if (end == 0) {
            throw directives.get(directives.size() - 1).refuse("the keywords must end with \"# @ queue\"");
        }
        directives
                .subList(end, directives.size())
                .forEach(line -> draft.ignored(new Option(line, "", "", line.text()), "no queue follows it"));
        if (reader.several) {
            reader.array();
        } else {
            Optional.ofNullable(reader.steps.get(0).get("dependency")).ifPresent(option -> {
                throw option.line().refuse("a dependency needs an earlier step");
            });
        }
        reader.first.keySet().removeIf(name -> reader.referenced.contains(name) && !KeywordReader.isKeyword(name));
        return reader.first;
    }

    static String afterAnyEnd(String step) {
        return "(" + step + " == 0) || (" + step + " != 0)";
    }

    private static boolean isQueue(Line line) {
        return Ascii.equalsIgnoreCase(line.text(), "queue");
    }

    private Option option(Line line) {
        Matcher parts = KEYWORD.matcher(line.text());
        if (!parts.matches()) {
            throw line.refuse("expected \"keyword = value\" or \"queue\", got \"" + line.text() + "\"");
        }
        String name = Ascii.toLowerCase(parts.group(1));
        String value =
                VARIABLE.matcher(parts.group(2)).replaceAll(found -> Matcher.quoteReplacement(valueOf(found, line)));
        // A raw keyword leaves the scheduler's own variables to the scheduler.
        return new Option(line, name, value, parts.group(1) + " = " + (value.contains("{") ? parts.group(2) : value));
    }

    private String valueOf(MatchResult variable, Line line) {
        String name = Ascii.toLowerCase(variable.group(1));
        referenced.add(name);
        Option given = first.get(name);
        Option stepName = steps.isEmpty() ? null : steps.get(0).get("step_name");
        String value = switch (name) {
            case "stepid", "process" -> several ? "{index}" : "0";
            case "step_name" -> several || stepName != null || given == null ? "{index}" : given.value();
            default ->
                given == null || name.equals(LoadLevelerScripts.INDEX)
                        ? BUILT_IN.getOrDefault(name, variable.group())
                        : given.value();
        };
        expanded += value.length();
        if (expanded > MAX_EXPANSION) {
            throw line.refuse("the variables expand to over " + (MAX_EXPANSION >> 20) + " MiB");
        }
        return value;
    }

    private void add(Option option, Map<String, Option> own) {
        if (OWN_TO_A_STEP.contains(option.name())) {
            own.put(option.name(), option);
        }
        if (steps.isEmpty()) {
            draft.supersede(first.put(option.name(), option), option);
        } else if (!OWN_TO_A_STEP.contains(option.name())
                && !Optional.ofNullable(first.get(option.name()))
                        .map(Option::value)
                        .equals(Optional.of(option.value()))) {
            throw differs(option);
        }
    }

    private static MalformedScriptException differs(Option option) {
        return option.line()
                .refuse(
                        option.text()
                                + ": this step differs from the first, and a script is read as one job; give each step a file of its own");
    }

    /** Steps are numbered from 0, or named by one stem and rising numbers. Each may wait for the end of an earlier one. */
    private void array() {
        int[] indices = new int[steps.size()];
        Map<String, Integer> places = new HashMap<>();
        Set<String> stems = new HashSet<>();
        for (int i = 0; i < steps.size(); i++) {
            Option name = steps.get(i).get("step_name");
            Matcher numbered = NUMBERED.matcher(name == null ? "_" + i : name.value());
            indices[i] = numbered.matches() ? Integer.parseInt(numbered.group(2)) : -1;
            stems.add(indices[i] < 0 ? "" : numbered.group(1));
            if (indices[i] <= (i == 0 ? -1 : indices[i - 1]) || stems.size() > 1) {
                throw differs(name == null ? requireNonNull(steps.get(i).get("queue")) : name);
            }
            places.put(numbered.group(), i);
        }
        draft.set(Part.ARRAY, requireNonNull(steps.get(1).get("queue")), spec -> spec.asArray(Indices.of(indices)));
        int distance = 0;
        for (int i = 0; i < steps.size(); i++) {
            Option dependency = steps.get(i).get("dependency");
            if (dependency == null) {
                continue;
            }
            Matcher parent = FIRST_NAME.matcher(dependency.value());
            int gap = parent.lookingAt() && dependency.value().equals(afterAnyEnd(parent.group(1)))
                    ? i - places.getOrDefault(parent.group(1), i)
                    : 0;
            if (gap <= 0 || (distance != 0 && gap != distance)) {
                throw differs(dependency);
            }
            if (distance == 0) {
                draft.set(Part.THROTTLE, dependency, spec -> spec.withThrottle(gap));
            }
            distance = gap;
        }
    }
}
