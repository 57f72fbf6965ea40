package io.github.jqsub.transport;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import java.util.List;

/** Quotes text for a POSIX shell. Every script that jqsub writes quotes through this class. */
public final class Shell {
    private static final CharMatcher PLAIN = CharMatcher.inRange('a', 'z')
            .or(CharMatcher.inRange('A', 'Z'))
            .or(CharMatcher.inRange('0', '9'))
            .or(CharMatcher.anyOf("_-./:,+@"))
            .precomputed();

    private Shell() {}

    /**
     * Returns one shell word that stands for exactly this text. It holds no raw carriage return, and each of its later
     * lines starts with a quote, since submit commands read directives even inside quotes.
     */
    public static String quote(String text) {
        if (!text.isEmpty() && PLAIN.matchesAllOf(text)) {
            return text;
        }
        StringBuilder word = new StringBuilder(text.length() + 8).append('\'');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\'' -> word.append("'\\''");
                case '\n' -> word.append("\n''");
                case '\r' -> word.append("'\"$(printf '\\r')\"'");
                case '\0' -> throw new IllegalArgumentException("A shell word cannot hold a NUL character");
                default -> word.append(c);
            }
        }
        return word.append('\'').toString();
    }

    /** Returns the words, each quoted, with blanks between. */
    public static String join(List<String> words) {
        return String.join(" ", Lists.transform(words, Shell::quote));
    }
}
