package io.github.jqsub.engine.spool;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The spool's lines: escaped fields, each followed by a tab, and then a semicolon that shows the line to be whole. */
final class Lines {
    private static final String END = "\t;";

    private Lines() {}

    /** Appends one line. */
    static StringBuilder write(StringBuilder text, Iterable<?> fields) {
        for (Object field : fields) {
            appendField(text, field.toString());
        }
        return text.append(";\n");
    }

    private static void appendField(StringBuilder text, String field) {
        int from = 0;
        for (int i = 0; i < field.length(); i++) {
            char c = field.charAt(i);
            if (c == '\\' || c == '\t' || c == '\n' || c == '\r') {
                text.append(field, from, i)
                        .append('\\')
                        .append(c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c);
                from = i + 1;
            }
        }
        text.append(field.substring(from)).append('\t');
    }

    /** Returns the fields of each whole line. A torn one is left out. */
    static Stream<List<String>> read(String text) {
        return text.lines().filter(line -> line.endsWith(END)).map(Lines::fields);
    }

    private static List<String> fields(String line) {
        List<String> fields = new ArrayList<>();
        for (int from = 0, tab = line.indexOf('\t'); tab >= 0; from = tab + 1, tab = line.indexOf('\t', from)) {
            fields.add(unescape(line.substring(from, tab)));
        }
        return fields;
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
