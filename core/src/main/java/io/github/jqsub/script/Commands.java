package io.github.jqsub.script;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.Run;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.Syntax;
import io.github.jqsub.transport.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes what follows the directives of a translation: lines that set the scene, then the script's own with the
 * scheduler's variables renamed. A script in a language other than a shell's goes unchanged under {@code sh}.
 */
final class Commands {
    private static final Pattern SHELL_OPTIONS = Pattern.compile("-[eux]+");

    private final Reading reading;
    private final ScriptDialect target;
    private final Request request;
    private final List<String> directives;
    private final Optional<Indices> indices;
    private final List<JobScript.Note> notes;
    private final boolean sameDialect;
    private final List<String> own;
    private final Language language;
    private final List<String> prelude = new ArrayList<>();
    private final Map<String, String> renamed = new HashMap<>();

    Commands(
            Reading reading,
            ScriptDialect target,
            Request request,
            List<String> directives,
            Optional<Indices> indices,
            List<JobScript.Note> notes) {
        this.reading = reading;
        this.target = target;
        this.request = request;
        this.directives = directives;
        this.indices = indices;
        this.notes = notes;
        sameDialect = reading.name().equals(request.site().dialect());
        own = reading.interpreter.isEmpty() ? List.of("/bin/bash") : reading.interpreter;
        language = Language.of(own);
    }

    List<String> interpreter() {
        return language == Language.OTHER ? List.of("/bin/sh") : own;
    }

    String shell() {
        String first = interpreter().get(0);
        return first.matches("/[\\w./+-]+") && !first.endsWith("/env")
                ? first
                : "/bin/" + Language.program(interpreter());
    }

    List<String> lines(HeaderWriter header, List<Syntax> allSyntaxes) {
        if (header.ignoresFirstLine()) {
            shellOptions();
        }
        directory(header);
        request.spec()
                .environment()
                .forEach((name, value) -> prelude.add(language.export(name, language.quote(value))));
        variables(header);
        List<String> body = reading.body.lines.stream()
                .map(line -> rewritten(line, allSyntaxes))
                .dropWhile(String::isBlank)
                .toList();
        List<String> lines = new ArrayList<>(List.of(""));
        lines.addAll(prelude);
        if (language == Language.OTHER) {
            String end = "END_"
                    + Hashing.sha256()
                            .hashUnencodedChars(reading.draft.source.text)
                            .toString()
                            .substring(0, 12);
            lines.add("exec " + Shell.join(own) + " /dev/fd/3 3<<'" + end + "'");
            lines.addAll(body);
            lines.add(end);
        } else {
            lines.addAll(prelude.isEmpty() ? List.of() : List.of(""));
            lines.addAll(body);
        }
        return lines;
    }

    private void shellOptions() {
        for (String word : interpreter()) {
            if (language == Language.SH && SHELL_OPTIONS.matcher(word).matches()) {
                prelude.add("set " + word);
            } else if (word.startsWith("-")) {
                note(
                        1,
                        JobScript.Kind.NO_COUNTERPART,
                        request.site().dialect() + " starts " + shell() + " without its option " + word);
            }
        }
    }

    private void directory(HeaderWriter header) {
        if (header.wrote(Part.DIRECTORY)) {
            return;
        }
        Optional<Path> directory = request.spec().directory();
        if (!header.isWhereSubmitted() && !directory.map(Path::isAbsolute).orElse(false)) {
            counterpart(Meaning.SUBMIT_DIRECTORY).ifPresent(name -> enter("\"$" + name + "\""));
        }
        directory.ifPresent(path -> enter(language.quote((path.isAbsolute() ? "" : "./") + path)));
    }

    private void enter(String word) {
        prelude.add("cd " + word + (language == Language.CSH ? "" : " || exit 1"));
    }

    private void variables(HeaderWriter header) {
        JobSpec spec = request.spec();
        Map<String, Meaning> meanings = reading.dialect.variables();
        Set<String> names = new LinkedHashSet<>(reading.body.uses.keySet());
        if (spec.array().isPresent() && names.stream().noneMatch(name -> meanings.get(name) == Meaning.INDEX)) {
            // A program that the script calls may read it.
            Maps.filterValues(meanings, Meaning.INDEX::equals).keySet().stream()
                    .limit(1)
                    .forEach(names::add);
        }
        boolean renumbered = !indices.equals(spec.array());
        if (renumbered) {
            header.changed(
                    Part.ARRAY,
                    "cannot be written for " + request.site().dialect()
                            + ", so each task works out its index from its number");
        }
        for (String name : names) {
            Meaning meaning = reading.draft.meaningIn(spec, meanings.get(name));
            if (sameDialect
                    && (meaning == null
                            || (target.sets(name, directives)
                                    && reading.draft.valueOf(meaning, spec).equals(Meanings.valueIn(meaning, spec))
                                    && !(renumbered && Meanings.isAboutArray(meaning))))) {
                continue;
            }
            Optional<String> other = Optional.ofNullable(meaning)
                    .filter(known -> !(renumbered && Meanings.isAboutArray(known)))
                    .filter(known -> known != Meaning.INDEX_STEP || spec.taskCount() > 1)
                    .filter(known -> reading.draft.valueOf(known, spec).equals(Meanings.valueIn(known, spec)))
                    .flatMap(this::counterpart);
            if (other.equals(Optional.of(name))) {
                continue;
            }
            if (other.isPresent() && indices.isPresent()) {
                if (meaning == Meaning.JOB_ID && target.arrayIsOneRange()) {
                    defineTaskId(name, other.get());
                    continue;
                } else if (meaning == Meaning.ARRAY_ID
                        && !target.arrayIsOneRange()
                        && target.variables().get(other.get()) == Meaning.JOB_ID) {
                    noteChange(name, "becomes $" + other.get() + ", which differs from task to task");
                }
            }
            if (other.isPresent()
                    && language != Language.OTHER
                    && reading.body.uses.containsKey(name)
                    && !reading.body.entangled.contains(name)) {
                renamed.put(name, other.get());
            } else if (meaning == null
                    || !Meanings.isAboutArray(meaning)
                    || spec.array().isPresent()) {
                other.map(variable -> "\"$" + variable + "\"")
                        .or(() -> Optional.ofNullable(meaning).flatMap(known -> valueOf(known, header)))
                        .ifPresentOrElse(
                                word -> prelude.add(language.export(name, word)),
                                () -> reading.body
                                        .linesOf(name)
                                        .forEach(line -> note(
                                                line,
                                                JobScript.Kind.NO_COUNTERPART,
                                                "$" + name + " has no counterpart in "
                                                        + request.site().dialect())));
            }
        }
    }

    /** Scripts name their scratch files after a task's id, so tasks that share the target's id must not get just that. */
    private void defineTaskId(String name, String shared) {
        String value = "${" + shared + "}_${" + counterpart(Meaning.INDEX).orElseThrow() + "}";
        prelude.add(language.export(name, '"' + value + '"'));
        noteChange(name, "becomes " + value + ", since the tasks of an array share $" + shared);
    }

    private void noteChange(String variable, String remark) {
        reading.body
                .linesOf(variable)
                .forEach(line -> note(line, JobScript.Kind.CHANGED, "$" + variable + " " + remark));
    }

    /** Returns the target's variable that holds the same. Counts are not taken from a request that the site rounded. */
    private Optional<String> counterpart(Meaning meaning) {
        ResourceRequest asked = request.spec().resources();
        Map<String, Meaning> variables = target.variables();
        return variables.keySet().stream()
                .filter(name -> Meanings.agree(requireNonNull(variables.get(name)), meaning, asked)
                        && target.sets(name, directives))
                .min(comparing(name -> variables.get(name) != meaning))
                .filter(unused -> meaning.compareTo(Meaning.CPUS) < 0
                        || asked.totalCpus().equals(request.resources().totalCpus()))
                .or(() -> meaning == Meaning.ARRAY_ID ? counterpart(Meaning.JOB_ID) : Optional.empty());
    }

    private Optional<String> valueOf(Meaning meaning, HeaderWriter header) {
        if (meaning == Meaning.INDEX) {
            return request.spec().array().map(this::index);
        }
        if (meaning == Meaning.SUBMIT_DIRECTORY && header.spec().directory().isEmpty()) {
            return Optional.of("\"`pwd`\"");
        }
        return reading.draft.valueOf(meaning, request.spec()).map(language::quote);
    }

    /** Returns a word, good in both families of shells, that looks up a task's index by its number. */
    private String index(Indices wanted) {
        if (indices.isEmpty()) {
            return Integer.toString(wanted.get(0));
        }
        String all = Run.of(wanted).stream()
                .map(run -> "seq " + run.first() + " " + run.step() + " " + run.last())
                .collect(joining("; "));
        return "`(" + all + ") | sed -n ${" + counterpart(Meaning.INDEX).orElseThrow() + "}p`";
    }

    private String rewritten(Line line, List<Syntax> allSyntaxes) {
        String text = line.text();
        Source source = reading.draft.source;
        if (allSyntaxes.stream()
                .anyMatch(syntax -> syntax.marker().matcher(line.text()).lookingAt())) {
            if (!source.inHereDocument(line)) {
                return "#" + text.stripLeading();
            }
            if (target.syntax().wholeFile()
                    && target.syntax().marker().matcher(text).lookingAt()) {
                note(
                        line.number(),
                        JobScript.Kind.NO_COUNTERPART,
                        request.site().dialect() + " takes this line of a here-document for a directive");
            }
        }
        if (language != Language.OTHER && (Source.isCommand(line) || source.inHereDocument(line))) {
            text = Body.NAME
                    .matcher(text)
                    .replaceAll(name -> Matcher.quoteReplacement(
                            Strings.nullToEmpty(name.group(1)) + renamed.getOrDefault(name.group(2), name.group(2))));
        }
        if (!sameDialect && Source.isCommand(line)) {
            text = language == Language.OTHER || source.inHereDocument(line) ? text : launched(line.number(), text);
            for (String command : reading.body.commandsIn(text)) {
                if (!target.syntax().prefix().equals(reading.dialect.syntax().prefix())) {
                    note(
                            line.number(),
                            JobScript.Kind.NO_COUNTERPART,
                            command + " is a command of " + reading.name() + "; change it by hand");
                }
            }
        }
        return text;
    }

    /** Replaces the scheduler's own launcher where it starts a line and has no options. */
    private String launched(int line, String text) {
        String launcher = reading.dialect.syntax().launcher();
        String command = text.stripLeading();
        if (launcher.isEmpty() || !command.startsWith(launcher + " ")) {
            return text;
        }
        String rest = command.substring(launcher.length()).stripLeading();
        ResourceRequest resources = request.spec().resources();
        if (rest.startsWith("-")
                || rest.startsWith("\\")
                || rest.startsWith("$")
                || resources.shape() == ResourceRequest.Shape.WHOLE_NODES) {
            return text;
        }
        String words = resources.tasks() == 1
                ? ""
                : Shell.join(Lists.transform(
                        request.site()
                                .launcher()
                                .orElse(target.adapter().traits().launcher()),
                        word -> word.replace("{tasks}", Integer.toString(resources.tasks()))
                                .replace("{threads}", Integer.toString(resources.threadsPerTask()))));
        note(
                line,
                JobScript.Kind.CHANGED,
                launcher + (words.isEmpty() ? " is left out, as the job has one task" : " becomes " + words));
        return text.substring(0, text.length() - command.length()) + (words + " " + rest).stripLeading();
    }

    private void note(int line, JobScript.Kind kind, String text) {
        notes.add(new JobScript.Note(line, kind, text));
    }
}
