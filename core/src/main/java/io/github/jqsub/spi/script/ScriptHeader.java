package io.github.jqsub.spi.script;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;

/** What a dialect is handed to write the directives of a script that stands alone, and tells of what it cannot write. */
public final class ScriptHeader {
    private static final CharMatcher PLAIN =
            CharMatcher.anyOf("_./+=@-").or(CharMatcher.forPredicate(Character::isLetterOrDigit));

    private final Reading reading;
    private final Submission submission;
    private final Optional<Indices> indices;
    private final String shell;
    private final List<JobScript.Note> notes;
    private final Set<Part> written = EnumSet.noneOf(Part.class);
    private boolean ignoresFirstLine;
    private boolean whereSubmitted;

    ScriptHeader(
            Reading reading,
            Submission submission,
            Optional<Indices> indices,
            String shell,
            List<JobScript.Note> notes) {
        this.reading = reading;
        this.submission = submission;
        this.indices = indices;
        this.shell = shell;
        this.notes = notes;
    }

    /** Returns the job. Its array and files are superseded by {@link #indices} and {@link #file}. */
    public JobSpec spec() {
        return submission.request().spec();
    }

    /** Returns the adapter's directives, then the site's, then the raw ones. */
    public List<String> directives() {
        return submission.directives();
    }

    /** Returns the job's name, if it has one, as {@link Submission#label} cleans it. */
    public Optional<String> label(int maxLength) {
        String label = submission.label(maxLength);
        if (spec().name().filter(name -> !name.equals(label)).isPresent()) {
            changed(Part.NAME, "becomes " + label);
        }
        return spec().name().map(unused -> label);
    }

    /** Returns the indices of the native array, if there is to be one. The dialect {@link ScriptDialect#takes} them. */
    public Optional<Indices> indices() {
        return indices;
    }

    /** Returns the throttle as it ends a list of indices, such as {@code %4}; empty text if there is none. */
    public String throttle() {
        return spec().throttle().isPresent() ? "%" + spec().throttle().getAsInt() : "";
    }

    /** Returns the path of the script's interpreter, for a scheduler that ignores the {@code #!} line. */
    public String shell() {
        ignoresFirstLine = true;
        return shell;
    }

    /** Returns whether the job must see the submitter's variables. */
    public boolean passesEnvironment() {
        return reading.draft.passesEnvironment.orElse(false);
    }

    /** Returns the job's directory if a directive can name it without quoting. Otherwise the script goes there itself. */
    public Optional<String> directory() {
        Optional<String> directory =
                spec().directory().map(Path::toString).filter(path -> path.startsWith("/") && PLAIN.matchesAllOf(path));
        directory.ifPresent(unused -> written.add(Part.DIRECTORY));
        return directory;
    }

    /** Tells that the directives start the job in the directory of submission, unless they name its own. */
    public void startsWhereSubmitted() {
        whereSubmitted = true;
    }

    /** Returns how long before the end the job is warned, to a dialect that can write it. */
    public Optional<Duration> warning() {
        written.add(Part.WARNING);
        return spec().warningBefore();
    }

    /** As {@link #file(Part, Map, Function)}, for a dialect that has no way to quote a file's name. */
    public Optional<String> file(Part part, Map<String, String> placeholders) {
        return file(part, placeholders, text -> Optional.of(text).filter(PLAIN::matchesAllOf));
    }

    /**
     * Returns the input, output or error file in the dialect's spelling; empty if there is none, or it cannot be spelled.
     *
     * @param placeholders the dialect's spelling of the placeholders of {@link Draft#file}
     * @param literal spells the text between placeholders, if it can
     */
    public Optional<String> file(
            Part part, Map<String, String> placeholders, Function<String, Optional<String>> literal) {
        FileName file = reading.draft.files.get(part);
        if (file == null || (part == Part.STDERR && spec().joinsOutput())) {
            written.add(part);
            return Optional.empty();
        }
        String pattern = placeholders.containsKey("{name}")
                ? file.pattern()
                : file.at(spec().withName(submission.label(200)), "");
        if (indices.isEmpty()) {
            pattern = pattern.replace("{array}", "{id}");
        }
        if (spec().directory().isPresent()
                && !written.contains(Part.DIRECTORY)
                && !pattern.startsWith("/")
                && !pattern.startsWith("{home}")) {
            pattern = spec().directory().get() + "/" + pattern;
        }
        List<Optional<String>> pieces = new ArrayList<>();
        Matcher placeholder = FileName.PLACEHOLDER.matcher(pattern);
        int end = 0;
        while (placeholder.find()) {
            pieces.add(literal.apply(pattern.substring(end, placeholder.start())));
            pieces.add(Optional.ofNullable(placeholders.get(placeholder.group())));
            end = placeholder.end();
        }
        pieces.add(literal.apply(pattern.substring(end)));
        if (pieces.stream().anyMatch(Optional::isEmpty)
                || CharMatcher.javaIsoControl().matchesAnyOf(pattern)) {
            return Optional.empty();
        }
        if (pattern.contains("{index}") && !indices.equals(spec().array())) {
            notes.add(Draft.noteOn(
                    file.option(), JobScript.Kind.CHANGED, "gets the task's number, from 1, in place of its index"));
        }
        written.add(part);
        return Optional.of(pieces.stream().map(Optional::orElseThrow).collect(joining()));
    }

    void changed(Part part, String remark) {
        Draft.Step step = reading.draft.steps.get(part);
        if (step != null) {
            notes.add(Draft.noteOn(step.option(), JobScript.Kind.CHANGED, remark));
        }
    }

    boolean ignoresFirstLine() {
        return ignoresFirstLine;
    }

    boolean isWhereSubmitted() {
        return whereSubmitted;
    }

    boolean wrote(Part part) {
        return written.contains(part);
    }
}
