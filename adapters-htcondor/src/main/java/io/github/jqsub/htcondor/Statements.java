package io.github.jqsub.htcondor;

import com.google.common.base.Ascii;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The statements of a submit file. Each setting is also a macro, which other values may use as {@code $(name)}. */
final class Statements {
    /** These stand in an expanded value for what only the running job knows. No text file holds a NUL. */
    static final String PROCESS = "\0P";

    static final String CLUSTER = "\0C";

    private static final int MAX_LENGTH = 1 << 20;
    private static final int MAX_DEPTH = 50;
    private static final Pattern SETTING = Pattern.compile("(?s)([+\\w][\\w.]*+)\\s*+=\\s*+(.*)");
    private static final Pattern QUEUE = Pattern.compile("(?is)queue(?:\\s++(.*))?");
    private static final Pattern MACRO =
            Pattern.compile("\\$\\(([\\w.]++)(?::([^()$]*+))?\\)|\\$(?:\\$|[A-Z][A-Za-z_]*+)?\\(");
    private static final Map<String, String> BUILT_IN = Map.of(
            "dollar",
            "$",
            "process",
            PROCESS,
            "procid",
            PROCESS,
            "step",
            PROCESS,
            "cluster",
            CLUSTER,
            "clusterid",
            CLUSTER);

    private final Map<String, Option> settings = new LinkedHashMap<>();
    private final Map<String, String> expanded = new HashMap<>(BUILT_IN);
    private final Set<String> taken = new HashSet<>();
    private final Draft draft;
    private Optional<Option> queue = Optional.empty();

    Statements(List<Line> lines, Draft draft) {
        this.draft = draft;
        for (Iterator<Line> rest = lines.iterator(); rest.hasNext(); ) {
            Line first = rest.next();
            StringBuilder text = new StringBuilder(first.text());
            while (!text.isEmpty() && text.charAt(text.length() - 1) == '\\') {
                text.deleteCharAt(text.length() - 1)
                        .append(rest.hasNext() ? rest.next().text() : "");
            }
            add(new Line(first.source(), first.number(), text.toString().strip()));
        }
    }

    private void add(Line line) {
        Matcher setting = SETTING.matcher(line.text());
        Matcher count = QUEUE.matcher(line.text());
        if (setting.matches() && queue.isPresent()) {
            draft.ignored(new Option(line, "", "", line.text()), "it follows the queue statement");
        } else if (setting.matches()) {
            define(line, setting.group(1), setting.group(2));
        } else if (count.matches() && queue.isEmpty()) {
            queue = Optional.of(
                    new Option(line, "queue", Objects.requireNonNullElse(count.group(1), "1"), line.text()));
            if (Pattern.compile("(?i)\\b(?:in|from|matching)\\b")
                    .matcher(line.text())
                    .find()) {
                throw line.refuse("jqsub reads only \"queue\" and \"queue NUMBER\"; make a spec for each item instead");
            }
        } else if (!line.text().isEmpty()) {
            throw line.refuse(
                    count.matches() ? "jqsub reads only one queue statement" : "expected keyword = value, or queue");
        }
    }

    /** A macro that uses its own name means its earlier value. */
    private void define(Line line, String keyword, String text) {
        String name = Ascii.toLowerCase(keyword);
        Option earlier = settings.get(name);
        String value = replace(
                line,
                text,
                macro -> earlier != null && name.equalsIgnoreCase(macro.group(1)) ? earlier.value() : macro.group());
        Option option = new Option(line, name, value, keyword + " = " + value);
        draft.supersede(value.equals(text) ? earlier : null, option);
        settings.put(name, option);
    }

    private static String replace(Line line, String text, Function<MatchResult, String> replacement) {
        StringBuilder result = new StringBuilder();
        Matcher macro = MACRO.matcher(text);
        while (macro.find()) {
            macro.appendReplacement(result, "");
            if (result.append(replacement.apply(macro)).length() > MAX_LENGTH) {
                throw line.refuse("its macros expand to over " + MAX_LENGTH + " characters");
            }
        }
        return macro.appendTail(result).toString();
    }

    private String expand(Option option, int depth) {
        return replace(option.line(), option.value(), macro -> {
            if (macro.group(1) == null) {
                throw option.line()
                        .refuse("jqsub cannot expand " + macro.group() + "...); it reads only plain macros, $(name)");
            }
            String name = Ascii.toLowerCase(macro.group(1));
            Option definition = settings.get(name);
            if (depth > MAX_DEPTH) {
                throw option.line().refuse("the macro " + macro.group() + " is defined by itself");
            } else if (definition != null && !expanded.containsKey(name)) {
                expanded.put(name, expand(definition, depth + 1));
            }
            return Optional.ofNullable(expanded.getOrDefault(name, macro.group(2)))
                    .orElseThrow(
                            () -> option.line().refuse("the macro " + macro.group() + " is not defined in this file"));
        });
    }

    /** Returns the queue statement, whose value is the number of jobs. */
    Optional<Option> queue() {
        return queue.map(option -> option.part(expand(option, 0)));
    }

    /** Returns a setting by the first of its names that has a value, with its macros expanded. */
    Optional<Option> take(String... names) {
        Collections.addAll(taken, names);
        return Stream.of(names)
                .flatMap(name -> Stream.ofNullable(settings.get(name)))
                .map(option -> option.part(expand(option, 0).strip()))
                .filter(option -> !option.value().isEmpty())
                .findFirst();
    }

    /** Returns the settings that nobody took. */
    List<Option> rest() {
        return settings.values().stream()
                .filter(option -> !taken.contains(option.name()))
                .toList();
    }

    /** Splits a list in HTCondor's newer form: all in double quotes, with single quotes round a word, and each quote doubled to keep it. */
    static List<String> quotedWords(Option list) {
        String text = list.value();
        if (text.length() < 2
                || !text.endsWith("\"")
                || text.substring(1, text.length() - 1).replace("\"\"", "").contains("\"")) {
            throw list.expected("a list in double quotes, in which each double quote is doubled");
        }
        text = text.substring(1, text.length() - 1).replace("\"\"", "\"") + " ";
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean quoted = false;
        boolean inWord = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean blank = !quoted && (c == ' ' || c == '\t');
            if (blank && inWord) {
                words.add(word.toString());
                word.setLength(0);
            } else if (quoted && text.startsWith("''", i)) {
                word.append(text.charAt(++i));
            } else if (c == '\'') {
                quoted = !quoted;
            } else if (!blank) {
                word.append(c);
            }
            inWord = !blank;
        }
        if (quoted) {
            throw list.expected("every single quote to be closed");
        }
        return words;
    }
}
