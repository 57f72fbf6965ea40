package io.github.jqsub.slurm;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the text of directives as {@code sbatch} does. */
final class Options {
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

    /** Returns the options by full long name, each with its last value. */
    static Map<String, String> read(List<String> directives) {
        Map<String, String> options = new HashMap<>();
        for (String directive : directives) {
            String open = null;
            for (String word : words(directive)) {
                if (open != null && (SbatchOptions.takesValue(open) || !word.startsWith("-"))) {
                    options.put(open, word);
                    open = null;
                } else if (word.startsWith("--")) {
                    int equals = word.indexOf('=');
                    String name = SbatchOptions.completed(word.substring(2, equals < 0 ? word.length() : equals));
                    options.put(name, equals < 0 ? "" : word.substring(equals + 1));
                    open = equals < 0 ? name : null;
                } else if (word.startsWith("-")) {
                    open = readLetters(word, options);
                }
            }
        }
        return options;
    }

    /** Reads a word such as {@code -HJname}, and returns the option that the next word is the value of, if any. */
    private static @Nullable String readLetters(String word, Map<String, String> options) {
        for (int i = 1; i < word.length(); i++) {
            String name = SbatchOptions.ofLetter(word.charAt(i));
            if (name == null) {
                return null;
            } else if (SbatchOptions.takesValue(name)) {
                options.put(name, word.substring(i + 1));
                return i + 1 == word.length() ? name : null;
            }
            options.put(name, "");
        }
        return null;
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
