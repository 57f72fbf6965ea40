package io.github.jqsub.engine.spool;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.stream.Stream;

/** The spool's lines: escaped fields, each followed by a tab, and then a semicolon that shows the line to be whole. */
final class Lines {
    private static final String END = "\t;";
    private static final Splitter FIELDS = Splitter.on('\t');

    private Lines() {}

    /** Appends one line. */
    static StringBuilder write(StringBuilder text, Iterable<?> fields) {
        for (Object each : fields) {
            text.append(
                            each instanceof Number
                                    ? each
                                    : each.toString()
                                            .replace("\\", "\\\\")
                                            .replace("\t", "\\t")
                                            .replace("\n", "\\n")
                                            .replace("\r", "\\r"))
                    .append('\t');
        }
        return text.append(";\n");
    }

    /** Returns the fields of each whole line. A torn one is left out. */
    static Stream<List<String>> read(String text) {
        return text.lines()
                .filter(line -> line.endsWith(END))
                .map(line -> FIELDS.splitToStream(line.substring(0, line.length() - END.length()))
                        .map(Lines::unescape)
                        .toList());
    }

    private static String unescape(String field) {
        if (field.indexOf('\\') < 0) {
            return field;
        }
        StringBuilder text = new StringBuilder(field.length());
        boolean escaped = false;
        for (int i = 0; i < field.length(); i++) {
            char c = field.charAt(i);
            if (escaped) {
                text.append(c == 't' ? '\t' : c == 'n' ? '\n' : c == 'r' ? '\r' : c);
            } else if (c != '\\') {
                text.append(c);
            }
            escaped = !escaped && c == '\\';
        }
        return text.toString();
    }
}
