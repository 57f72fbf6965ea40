package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobRejectedException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One {@code name = value} of a job command file. */
record Keyword(String name, String value) {
    private static final Pattern FORM = Pattern.compile("(?:#\\s*@\\s*)?([A-Za-z_][\\w.]*)\\s*=(.*)");

    /**
     * Reads a directive.
     *
     * @throws JobRejectedException if it is no keyword with a value, or would run on into the next line
     */
    static Keyword parse(String directive) {
        String text = directive.strip();
        Matcher form = FORM.matcher(text);
        if (!form.matches() || text.endsWith("\\")) {
            throw new JobRejectedException(
                    "A LoadLeveler directive must be \"keyword = value\", with no backslash at its end, got: " + text);
        }
        return new Keyword(form.group(1), form.group(2).strip());
    }

    /** Returns the name in lower case, as LoadLeveler ignores case. */
    String key() {
        return Ascii.toLowerCase(name);
    }

    @Override
    public String toString() {
        return name + " = " + value;
    }
}
