package io.github.jqsub.script;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Signal;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptHeader;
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

/** Hands a dialect the parts of a translation, and notes which of them it has written. */
final class HeaderWriter implements ScriptHeader {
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

    HeaderWriter(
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

    @Override
    public JobSpec spec() {
        return submission.request().spec();
    }

    @Override
    public List<String> directives() {
        return submission.directives();
    }

    @Override
    public Optional<String> label(int maxLength) {
        String label = submission.label(maxLength);
        if (spec().name().filter(name -> !name.equals(label)).isPresent()) {
            changed(Part.NAME, "becomes " + label);
        }
        return spec().name().map(unused -> label);
    }

    @Override
    public Optional<Indices> indices() {
        return indices;
    }

    @Override
    public String throttle() {
        return spec().throttle().isPresent() ? "%" + spec().throttle().getAsInt() : "";
    }

    @Override
    public String shell() {
        ignoresFirstLine = true;
        return shell;
    }

    @Override
    public boolean passesEnvironment() {
        return reading.draft.passesEnvironment.orElse(false);
    }

    @Override
    public boolean appends(Part part) {
        return reading.draft.aspects.containsKey(
                part == Part.STDOUT ? Origin.Aspect.APPENDS_OUTPUT : Origin.Aspect.APPENDS_ERROR);
    }

    @Override
    public Optional<String> directory() {
        Optional<String> directory =
                spec().directory().map(Path::toString).filter(path -> path.startsWith("/") && PLAIN.matchesAllOf(path));
        directory.ifPresent(unused -> written.add(Part.DIRECTORY));
        return directory;
    }

    @Override
    public void startsWhereSubmitted() {
        whereSubmitted = true;
    }

    @Override
    public Optional<Duration> warning() {
        if (spec().warningSignal() != Signal.USR1) {
            return Optional.empty();
        }
        written.add(Part.WARNING);
        return spec().warningBefore();
    }

    @Override
    public Optional<String> file(Part part, Map<String, String> placeholders) {
        return file(part, placeholders, text -> Optional.of(text).filter(PLAIN::matchesAllOf));
    }

    @Override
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
            notes.add(Settings.noteOn(
                    file.option(), JobScript.Kind.CHANGED, "gets the task's number, from 1, in place of its index"));
        }
        written.add(part);
        return Optional.of(pieces.stream().map(Optional::orElseThrow).collect(joining()));
    }

    void changed(Part part, String remark) {
        Settings.Step step = reading.draft.steps.get(part);
        if (step != null) {
            notes.add(Settings.noteOn(step.option(), JobScript.Kind.CHANGED, remark));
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
