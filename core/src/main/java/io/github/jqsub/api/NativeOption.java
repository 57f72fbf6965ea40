package io.github.jqsub.api;

import java.util.regex.Pattern;

/**
 * A setting of one dialect alone.
 *
 * <p>A <em>raw</em> option is the text of a directive. It follows jqsub's own directives, and applies only on its
 * dialect, so one spec can carry options for several. A <em>typed</em> option comes from a factory in an adapter's
 * module and is part of what the job needs, so other dialects refuse it.
 *
 * @param dialect the address word of the dialect, such as {@code slurm}
 * @param name what a typed option sets; empty for a raw one
 * @param value the typed option's value, or the raw directive without its prefix
 */
public record NativeOption(String dialect, String name, String value) {
    private static final Pattern DIALECT = Pattern.compile("[a-z][a-z0-9]*");

    /** Checks that the option is one line of text. */
    public NativeOption {
        Checks.matching("dialect", dialect, DIALECT, "must be an address word, such as slurm");
        Checks.text("native option name", name);
        Checks.line("native option", value);
    }

    /** Returns a raw option, such as {@code raw("slurm", "--constraint=ib")}. */
    public static NativeOption raw(String dialect, String directive) {
        return new NativeOption(dialect, "", directive);
    }

    /** Returns whether this is the text of a directive. */
    public boolean isRaw() {
        return name.isEmpty();
    }

    @Override
    public String toString() {
        return dialect + ": " + (isRaw() ? value : name + "=" + value);
    }
}
