package io.github.jqsub.spi.script;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Submission;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** What a dialect is handed to write the directives of a script that stands alone, and tells of what it cannot write. */
public interface ScriptHeader {
    /** Returns the job. Its array and files are superseded by {@link #indices} and {@link #file}. */
    JobSpec spec();

    /** Returns the adapter's directives, then the site's, then the raw ones. */
    List<String> directives();

    /** Returns the job's name, if it has one, as {@link Submission#label} cleans it. */
    Optional<String> label(int maxLength);

    /** Returns the indices of the native array, if there is to be one. The dialect {@link ScriptDialect#takes} them. */
    Optional<Indices> indices();

    /** Returns the throttle as it ends a list of indices, such as {@code %4}; empty text if there is none. */
    String throttle();

    /** Returns the path of the script's interpreter, for a scheduler that ignores the {@code #!} line. */
    String shell();

    /** Returns whether the job must see the submitter's variables. */
    boolean passesEnvironment();

    /** Returns the job's directory if a directive can name it without quoting. Otherwise the script goes there itself. */
    Optional<String> directory();

    /** Tells that the directives start the job in the directory of submission, unless they name its own. */
    void startsWhereSubmitted();

    /** Returns how long before the end the job is warned, to a dialect that can write it. */
    Optional<Duration> warning();

    /** Returns whether the script adds to its output or error file, and does not replace it. */
    boolean appends(Part part);

    /** As {@link #file(Part, Map, Function)}, for a dialect that has no way to quote a file's name. */
    Optional<String> file(Part part, Map<String, String> placeholders);

    /**
     * Returns the input, output or error file in the dialect's spelling; empty if there is none, or it cannot be spelled.
     *
     * @param placeholders the dialect's spelling of the placeholders of {@link Draft#file}
     * @param literal spells the text between placeholders, if it can
     */
    Optional<String> file(Part part, Map<String, String> placeholders, Function<String, Optional<String>> literal);
}
