package io.github.jqsub.spi.script;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.github.jqsub.api.MalformedScriptException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * A line of a script, or a directive on it.
 *
 * @param source the script's file
 * @param number the line's number, from 1
 * @param text its text
 */
public record Line(String source, int number, String text) {
    private static final CharMatcher SPECIAL = CharMatcher.anyOf(" \t#\"'\\").precomputed();
    private static final CharMatcher PASTED =
            CharMatcher.anyOf("\u00a0\u2010\u2011\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d");

    /** Returns the refusal of this line. It points out a character that a word processor put there. */
    public MalformedScriptException refuse(String problem) {
        int pasted = PASTED.indexIn(text);
        String hint = pasted < 0
                ? ""
                : "; the line holds U+" + HexFormat.of().withUpperCase().toHexDigits(text.charAt(pasted)) + " "
                        + Character.getName(text.charAt(pasted)) + ", so type it again in plain ASCII";
        return new MalformedScriptException(source, number, Ascii.truncate(problem, 400, "...") + hint);
    }

    /** Runs something that checks this line's values, and turns its complaint into a refusal of the line. */
    public void check(Runnable action) {
        try {
            action.run();
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw refuse(String.valueOf(e.getMessage()));
        }
    }

    /** Splits the text as a submit command does: at blanks outside quotes, and up to a {@code #} outside quotes. */
    public List<String> words() {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean inWord = false;
        char quote = 0;
        for (int i = 0; i < text.length() && (quote != 0 || text.charAt(i) != '#'); i++) {
            char c = text.charAt(i);
            boolean blank = quote == 0 && (c == ' ' || c == '\t');
            if (blank && inWord) {
                words.add(word.toString());
                word.setLength(0);
            } else if (c == '\\' && i + 1 < text.length()) {
                word.append(text.charAt(++i));
            } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
                quote = quote == 0 ? c : 0;
            } else if (!blank) {
                word.append(c);
            }
            inWord = !blank;
        }
        if (quote != 0) {
            throw refuse("the quote " + quote + " is not closed");
        }
        if (inWord) {
            words.add(word.toString());
        }
        return words;
    }

    /**
     * Reads one word of single-letter options, such as {@code -Hk} or {@code -n4}, as {@code getopt} does.
     *
     * @param rest the words after it, of which an option may take one as its value
     * @param letters the options, each followed by a colon if it takes a value
     */
    public List<Option> shortOptions(String word, Iterator<String> rest, String letters) {
        if (word.length() < 2 || !word.startsWith("-")) {
            throw refuse("expected an option, got \"" + word + "\"");
        }
        List<Option> options = new ArrayList<>();
        for (int i = 1; i < word.length(); i++) {
            String name = word.substring(i, i + 1);
            if (name.equals(":") || !letters.contains(name)) {
                throw refuse("unknown option " + word);
            }
            if (letters.contains(name + ":")) {
                options.add(
                        Option.dashed(this, name, i + 1 < word.length() ? word.substring(i + 1) : valueOf(word, rest)));
                break;
            }
            options.add(new Option(this, name, "", "-" + name));
        }
        return options;
    }

    /**
     * Reads directives that are no script's, such as raw options. What cannot be read is passed over, and so left to the submit command.
     *
     * @param reader reads the options that start with the next of a line's words
     */
    public static List<Option> readable(
            List<String> directives, BiFunction<Line, Iterator<String>, List<Option>> reader) {
        List<Option> options = new ArrayList<>();
        for (String directive : directives) {
            Line line = new Line("", 1, directive);
            Iterator<String> words = orNone(line::words).iterator();
            while (words.hasNext()) {
                options.addAll(orNone(() -> reader.apply(line, words)));
            }
        }
        return options;
    }

    private static <T> List<T> orNone(Supplier<List<T>> reading) {
        try {
            return reading.get();
        } catch (MalformedScriptException e) {
            return List.of();
        }
    }

    /** Returns the next word as the value of an option, and refuses the line if there is none. */
    public String valueOf(String option, Iterator<String> rest) {
        if (!rest.hasNext()) {
            throw refuse(option + " needs a value");
        }
        return rest.next();
    }

    /** Returns a value as one of a directive's {@link #words}. */
    public static String quote(String value) {
        return value.isEmpty() || SPECIAL.matchesAnyOf(value)
                ? '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"'
                : value;
    }

    /** Returns the same place with another text. */
    public Line with(String text) {
        return new Line(source, number, text);
    }
}
