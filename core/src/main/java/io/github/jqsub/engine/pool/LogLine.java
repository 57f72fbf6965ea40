package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Goes through the words of a worker's log, line by line. A driver reads two lines for each task, so nothing is copied
 * that need not be. A word that is not as asked for throws {@link IllegalArgumentException}.
 */
final class LogLine {
    /** Numbers stay below this, so that neither they nor their milliseconds overflow. */
    private static final long TOO_LARGE = 1L << 40;

    private final byte[] bytes;
    private int at;
    /** Where the current line has its {@code ;}. */
    private int end;

    private int nextLine;

    LogLine(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Goes to the next line that is whole, if there is one. */
    boolean next() {
        for (int i = nextLine; i < bytes.length; i++) {
            if (bytes[i] == '\n') {
                at = nextLine;
                end = i - 1;
                nextLine = i + 1;
                if (end >= at && bytes[end] == ';') {
                    return true;
                }
            }
        }
        return false;
    }

    /** Returns how many bytes the lines so far take. */
    int consumed() {
        return nextLine;
    }

    /** Returns where the next word starts. */
    int position() {
        return at;
    }

    /** Returns the length of the rest of the line. */
    int remaining() {
        return Math.max(0, end - at);
    }

    /** Takes the next word if it is this character alone. */
    boolean take(char word) {
        boolean matches = at < end && bytes[at] == word && (at + 1 == end || bytes[at + 1] == ' ');
        at += matches ? 2 : 0;
        return matches;
    }

    String word() {
        int from = at;
        while (at < end && bytes[at] != ' ') {
            at++;
        }
        expect(at > from);
        return new String(bytes, from, at++ - from, ISO_8859_1);
    }

    int number() {
        long number = digits();
        expect(number <= Integer.MAX_VALUE && (at == end || bytes[at] == ' '));
        at++;
        return (int) number;
    }

    /** Takes seconds with any fraction, whose sign the shell's locale chooses, and returns milliseconds. */
    long millis() {
        long millis = digits() * 1000;
        at += bytes[at] == '.' || bytes[at] == ',' ? 1 : 0;
        for (int unit = 100; isDigit(); unit /= 10) {
            millis += (bytes[at++] - '0') * (long) unit;
        }
        expect(at == end || bytes[at] == ' ');
        at++;
        return millis;
    }

    private long digits() {
        expect(isDigit());
        long number = 0;
        while (isDigit()) {
            number = number * 10 + bytes[at++] - '0';
            expect(number < TOO_LARGE);
        }
        return number;
    }

    private boolean isDigit() {
        return at < end && bytes[at] >= '0' && bytes[at] <= '9';
    }

    private static void expect(boolean holds) {
        if (!holds) {
            throw new IllegalArgumentException("a word is missing or malformed");
        }
    }
}
