package io.github.jqsub.api;

/** A job script cannot be read as a job. The message starts with {@code FILE:LINE:}. */
public class MalformedScriptException extends JobRejectedException {
    private static final long serialVersionUID = 1;

    /** The line at fault. */
    private final int line;

    /** Makes one for a line of a file. */
    public MalformedScriptException(String source, int line, String problem) {
        super(source + ":" + line + ": " + problem + " (line " + line + ")");
        this.line = line;
    }

    /** Returns the number of the line at fault, from 1. */
    public int line() {
        return line;
    }
}
