package io.github.jqsub.slurm;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the text of directives as {@code sbatch} does. */
final class Options {
    private static final Map<Character, String> LONG_NAMES = ImmutableMap.<Character, String>builder()
            .put('A', "account")
            .put('a', "array")
            .put('C', "constraint")
            .put('d', "dependency")
            .put('e', "error")
            .put('G', "gpus")
            .put('i', "input")
            .put('J', "job-name")
            .put('k', "no-kill")
            .put('M', "clusters")
            .put('m', "distribution")
            .put('O', "overcommit")
            .put('o', "output")
            .put('p', "partition")
            .put('q', "qos")
            .put('S', "core-spec")
            .put('t', "time")
            .put('W', "wait")
            .buildOrThrow();

    private Options() {}

    /** Splits a directive at blanks. Quotes group, a backslash protects one character, and {@code #} starts a comment. */
    static List<String> words(String directive) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        char quote = 0;
        for (int i = 0; i < directive.length(); i++) {
            char c = directive.charAt(i);
            if (c == '\\' && i + 1 < directive.length()) {
                word.append(directive.charAt(++i));
            } else if (quote != 0 && c == quote) {
                quote = 0;
            } else if (quote != 0) {
                word.append(c);
            } else if (c == '"' || c == '\'') {
                quote = c;
            } else if (c == '#') {
                break;
            } else if (c != ' ' && c != '\t') {
                word.append(c);
            } else if (!word.isEmpty()) {
                words.add(word.toString());
                word.setLength(0);
            }
        }
        if (!word.isEmpty()) {
            words.add(word.toString());
        }
        return words;
    }

    /** Returns one line of text as one word of a directive. */
    static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    /** Returns the options by long name, each with its last value. Short ones that matter to nobody here are left out. */
    static Map<String, String> read(List<String> directives) {
        Map<String, String> options = new HashMap<>();
        for (String directive : directives) {
            String open = null;
            for (String word : words(directive)) {
                if (word.startsWith("--")) {
                    int equals = word.indexOf('=');
                    String name = word.substring(2, equals < 0 ? word.length() : equals);
                    options.put(name, equals < 0 ? "" : word.substring(equals + 1));
                    open = equals < 0 ? name : null;
                } else if (word.startsWith("-") && word.length() > 1) {
                    open = LONG_NAMES.get(word.charAt(1));
                    if (open != null) {
                        options.put(open, word.substring(2));
                    }
                } else if (open != null) {
                    options.put(open, word);
                    open = null;
                }
            }
        }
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
