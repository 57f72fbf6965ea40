package io.github.jqsub.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.regex.Pattern;

/** Where a command writes. Text goes out as UTF-8, without any character that could steer a terminal. */
final class Screen {
    private static final Pattern COLOUR_CODE = Pattern.compile("\\e\\[[0-9;]*+[mK]");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

    private final OutputStream out;
    private final PrintStream err;
    private final boolean isTerminal;

    /** The colours of a job's state, with the numbers that terminals know them by. */
    enum Colour {
        PLAIN(0),
        RED(31),
        GREEN(32),
        YELLOW(33),
        CYAN(36);

        private final int code;

        Colour(int code) {
            this.code = code;
        }
    }

    /** The output takes no more, as when it goes to {@code head}. */
    static final class Closed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Closed(IOException cause) {
            super(cause);
        }
    }

    Screen(OutputStream out, OutputStream err, boolean isTerminal) {
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.err = new PrintStream(err, true, UTF_8);
        this.isTerminal = isTerminal;
    }

    /** Returns a text as one line that steers no terminal. */
    static String line(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                return UNPRINTABLE
                        .matcher(COLOUR_CODE.matcher(text).replaceAll(""))
                        .replaceAll(" ");
            }
        }
        return text;
    }

    boolean isTerminal() {
        return isTerminal;
    }

    /** Prints a text of any number of lines. */
    void print(String text) {
        text.lines().forEach(each -> verbatim(line(each) + "\n"));
    }

    /** Prints text that the caller has made safe, or that must stay exactly as it is, such as a script. */
    void verbatim(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        write(bytes, bytes.length);
    }

    /** Passes on a stream as it is and closes it. Returns how many bytes it had. */
    long copy(InputStream in) throws IOException {
        try (in) {
            byte[] buffer = new byte[1 << 16];
            long total = 0;
            for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                write(buffer, count);
                total += count;
            }
            flush();
            return total;
        }
    }

    private void write(byte[] bytes, int count) {
        try {
            out.write(bytes, 0, count);
        } catch (IOException e) {
            throw new Closed(e);
        }
    }

    void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw new Closed(e);
        }
    }

    PrintWriter writer() {
        return new PrintWriter(out, true, UTF_8);
    }

    /** Returns a safe text in a colour, if the output is a terminal. */
    String paint(Colour colour, String text) {
        return isTerminal && colour != Colour.PLAIN ? "\033[" + colour.code + "m" + text + "\033[0m" : text;
    }

    /** Empties a terminal. */
    void wipe() {
        if (isTerminal) {
            verbatim("\033[H\033[2J");
        }
    }

    /** Writes a remark to the error output, after all that has been printed. */
    void remark(String text) {
        flush();
        text.lines().forEach(each -> err.println(line(each)));
    }

    /** Writes a failure to the error output, as one line. */
    void complain(String text) {
        String lines = text.lines()
                .map(each -> line(each).strip())
                .filter(each -> !each.isEmpty())
                .collect(joining("\n"));
        err.println("jqsub: " + lines.replaceAll("(?<![.:;,])\n", "; ").replace('\n', ' '));
    }
}
