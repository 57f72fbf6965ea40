package io.github.jqsub.api;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * A job script and the job that it describes.
 *
 * @param source the file that it was read or translated from
 * @param dialect the address word of its dialect, such as {@code slurm}
 * @param text the script, with LF line ends and no byte-order mark
 * @param spec the job, which any scheduler takes as it is
 * @param notes what the job does not do as the source says it, in the order of the source's lines
 */
public record JobScript(String source, String dialect, String text, JobSpec spec, List<Note> notes) {
    /** Copies the notes. */
    public JobScript {
        notes = ImmutableList.copyOf(notes);
    }

    /** Returns a copy whose job gets these arguments, like the words after the script's name in a submit command. */
    public JobScript withArguments(String... arguments) {
        List<String> checked = Arrays.stream(arguments)
                .map(word -> Checks.argument("argument", word))
                .toList();
        Origin origin = spec.origin().orElseGet(() -> new Origin("", Map.of()));
        return new JobScript(
                source, dialect, text, spec.withOrigin(origin.with(Origin.Aspect.ARGUMENTS, checked)), notes);
    }

    /** What became of a part of a script. */
    public enum Kind {
        /** The script's own scheduler would ignore it, and so does jqsub. */
        IGNORED,
        /** It applies on the script's own scheduler only. */
        NATIVE_ONLY,
        /** It has no counterpart. A directive is left out; a command or a variable stays, and needs a change by hand. */
        NO_COUNTERPART,
        /** It was replaced by something close. */
        CHANGED
    }

    /**
     * A remark on a line of the source.
     *
     * @param line the line's number, from 1
     * @param kind what became of it
     * @param text what, and why
     */
    public record Note(int line, Kind kind, String text) {
        @Override
        public String toString() {
            return "line " + line + ": " + text;
        }
    }

    /** Returns the source, the dialect and the request, then a line for each note. */
    @Override
    public String toString() {
        return source + " (" + dialect + "): " + spec.resources()
                + notes.stream().map(note -> "\n  " + note).collect(joining());
    }
}
