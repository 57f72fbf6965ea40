package io.github.jqsub.transport;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** Quotes text for a POSIX shell. Every script that jqsub writes quotes through this class. */
public final class Shell {
    private Shell() {}

    /**
     * Returns one shell word that stands for exactly this text. It holds no raw carriage return, and each of its later
     * lines starts with a quote, since submit commands read directives even inside quotes.
     */
    public static String quote(String text) {
        if (!text.isEmpty() && isPlain(text)) {
            return text;
        }
        checkArgument(text.indexOf('\0') < 0, "A shell word cannot hold a NUL character");
        String word =
                "'" + text.replace("'", "'\\''").replace("\n", "\n''").replace("\r", "'\"$(printf '\\r')\"'") + "'";
        return text.chars().anyMatch(RawText::isByte) ? withBytes(word) : word;
    }

    /** Scripts are written as UTF-8, so the bytes of a name or variable that are none are left to printf. */
    private static String withBytes(String word) {
        StringBuilder text = new StringBuilder();
        word.codePoints()
                .forEach(point -> text.append(
                        RawText.isByte(point)
                                ? "'\"$(printf '\\" + Integer.toOctalString(point & 0xFF) + "')\"'"
                                : Character.toString(point)));
        return text.toString();
    }

    private static boolean isPlain(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            // From + to : come , - . / and the digits.
            if (!((c >= 'a' && c <= 'z') || (c >= '+' && c <= ':') || (c >= '@' && c <= 'Z') || c == '_')) {
                return false;
            }
        }
        return true;
    }

    /** Returns the words, each quoted, with blanks between. */
    public static String join(List<String> words) {
        StringBuilder text = new StringBuilder();
        for (String word : words) {
            text.append(text.isEmpty() ? "" : " ").append(quote(word));
        }
        return text.toString();
    }
}
