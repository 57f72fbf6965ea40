package io.github.jqsub.script;

import io.github.jqsub.transport.Shell;
import java.util.List;

/** The languages in which a translation can put lines before a script's own. */
enum Language {
    SH,
    CSH,
    OTHER;

    /** Returns the name of the program that the words of a {@code #!} line start; empty text if there are none. */
    static String program(List<String> interpreter) {
        return interpreter.stream()
                .filter(word -> !word.startsWith("-") && !word.contains("="))
                .map(word -> word.substring(word.lastIndexOf('/') + 1))
                .filter(word -> !word.equals("env"))
                .findFirst()
                .orElse("");
    }

    static Language of(List<String> interpreter) {
        return switch (program(interpreter)) {
            case "sh", "bash", "dash", "ksh", "ksh93", "mksh", "zsh" -> SH;
            case "csh", "tcsh" -> CSH;
            default -> OTHER;
        };
    }

    /** Returns a command that exports a variable, whose value is a word of this language. */
    String export(String name, String word) {
        return this == CSH ? "setenv " + name + " " + word : "export " + name + "=" + word;
    }

    String quote(String text) {
        return this == CSH ? Shell.quote(text).replace("!", "\\!") : Shell.quote(text);
    }
}
