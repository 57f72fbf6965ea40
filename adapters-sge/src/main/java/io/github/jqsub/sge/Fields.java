package io.github.jqsub.sge;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One job, queue or other object as a command describes it: values by name. A missing value is empty. */
record Fields(Map<String, String> values) {
    String get(String name) {
        return values.getOrDefault(name, "");
    }

    /** Reads lines of a name, blanks and a value. A line with the name {@code first} starts an object. */
    static List<Fields> read(String text, String first) {
        List<Fields> objects = new ArrayList<>();
        Map<String, String> values = new HashMap<>();
        for (String line : Splitter.on('\n').trimResults().split(text)) {
            int blank = CharMatcher.whitespace().indexIn(line);
            if (blank > 0) {
                String name = line.substring(0, blank);
                if (name.equals(first)) {
                    values = new HashMap<>();
                    objects.add(new Fields(values));
                }
                values.putIfAbsent(name, line.substring(blank).strip());
            }
        }
        return objects;
    }
}
