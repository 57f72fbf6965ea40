package io.github.jqsub.script;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.Program;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.transport.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A script as one dialect reads it: the draft of its directives, its interpreter and its other lines. */
final class Reading {
    final ScriptDialect dialect;
    final Settings draft;
    final Body body;

    /** The interpreter and its options; empty if the script names none. */
    final List<String> interpreter;

    /** The lines that the body lacks, as {@link Aspect#LINES} has them. */
    private final List<String> header = new ArrayList<>();

    Reading(Source source, ScriptDialect dialect, Source.Scan scan) {
        this.dialect = dialect;
        draft = new Settings(source);
        draft.isOneRange = dialect.arrayIsOneRange();
        dialect.read(scan.directives(), draft);
        scan.late()
                .forEach(line -> ignored(line, "directives end at the first command, on line " + scan.firstCommand()));
        scan.misplaced()
                .forEach(line -> ignored(
                        line, "a directive starts with " + dialect.syntax().prefix() + " in the first column"));
        interpreter = interpreter(source);
        int shebang = source.interpreter().map(Line::number).orElse(0);
        List<Line> lines = new ArrayList<>();
        for (Line line : source.lines) {
            if (line.number() > shebang && (!scan.lines().get(line.number()) || source.inHereDocument(line))) {
                lines.add(line);
            } else {
                header.add(line.number() + ":" + line.text());
            }
        }
        body = new Body(draft.commands.map(List::of).orElse(lines), dialect);
    }

    void ignored(Line line, String why) {
        draft.ignored(new Option(line, "", "", line.text().strip()), why);
    }

    private List<String> interpreter(Source source) {
        if (draft.commands.isPresent()) {
            return List.of("/bin/sh");
        }
        List<String> named = source.interpreter()
                .map(line -> Splitter.on(CharMatcher.whitespace())
                        .omitEmptyStrings()
                        .splitToList(line.text().strip().substring(2)))
                .orElse(List.of());
        if (draft.shell.isEmpty()
                || Language.program(named)
                        .equals(Language.program(List.of(draft.shell.get().value())))) {
            return named;
        }
        if (!named.isEmpty()) {
            ignored(source.interpreter().orElseThrow(), draft.shell.get().text() + " names the interpreter");
        }
        return List.of(draft.shell.get().value());
    }

    String name() {
        return dialect.adapter().dialect();
    }

    /** Returns the name that a scheduler gives a job that has none. */
    String defaultName() {
        return draft.source.name.substring(draft.source.name.lastIndexOf('/') + 1);
    }

    /** Returns the job with its program and variables, before any directive applies. */
    JobSpec bare() {
        String text = body.lines.stream().map(Line::text).collect(joining("\n"));
        if (text.isBlank()) {
            text = "# The script has no commands.\n";
        }
        JobSpec spec = JobSpec.of(
                        interpreter.isEmpty() ? new Program.Bash(text) : new Program.Script(interpreter, text))
                .withEnvironment(draft.environment);
        spec = draft.isJoined() ? spec.withJoinedOutput() : spec;
        return draft.passesEnvironment.orElse(true) ? spec : spec.withoutInheritedEnvironment();
    }

    static JobSpec withKept(JobSpec spec, List<Settings.Kept> kept, String dialect) {
        List<NativeOption> options = new ArrayList<>();
        Draft.each(
                Lists.transform(kept, Settings.Kept::option),
                option -> options.add(NativeOption.raw(dialect, option.text())));
        return spec.withOptions(options.toArray(NativeOption[]::new));
    }

    JobSpec applied(Collection<Settings.Step> steps) {
        JobSpec spec = bare();
        for (Settings.Step step : steps) {
            spec = step.apply(spec);
        }
        return spec;
    }

    /** Completes a job with its files and with the variables that its commands expect. */
    JobSpec runnable(JobSpec spec, List<JobScript.Note> notes) {
        for (Map.Entry<Part, FileName> file : draft.files.entrySet()) {
            spec = new Settings.Step(
                            file.getValue().option(), job -> withFile(job, file.getKey(), file.getValue(), notes))
                    .apply(spec);
        }
        return withVariables(spec, notes);
    }

    private JobSpec withFile(JobSpec spec, Part part, FileName file, List<JobScript.Note> notes) {
        if (part == Part.STDERR && spec.joinsOutput()) {
            return spec;
        }
        Optional<Path> path = file.inSpec(spec, defaultName());
        if (path.isEmpty()) {
            notes.add(Settings.noteOn(
                    file.option(),
                    JobScript.Kind.NATIVE_ONLY,
                    "needs what only its own scheduler knows, so elsewhere "
                            + (part == Part.STDIN ? "the input is empty" : "that output goes to the spool")));
            return spec;
        }
        if (part != Part.STDIN
                && spec.array().isPresent()
                && !file.pattern().contains("{index}")
                && !file.pattern().startsWith("/dev/")) {
            notes.add(Settings.noteOn(
                    file.option(),
                    JobScript.Kind.NATIVE_ONLY,
                    "is shared by the tasks on " + name() + " only; elsewhere each adds its index to the name"));
        }
        return switch (part) {
            case STDIN -> spec.withStdin(path.get());
            case STDOUT -> spec.withStdout(path.get());
            default -> spec.withStderr(path.get());
        };
    }

    private Origin origin(JobSpec spec) {
        Map<Aspect, List<String>> aspects = new EnumMap<>(draft.aspects);
        aspects.put(Aspect.NAME, List.of(defaultName()));
        aspects.put(Aspect.KEPT, Lists.transform(spec.options(), NativeOption::value));
        if (draft.commands.isEmpty()) {
            aspects.put(Aspect.LINES, header);
        }
        if (!draft.steps.containsKey(Part.RERUN)) {
            aspects.put(Aspect.RERUN_OPEN, List.of());
        }
        if (draft.joinsOutput || (spec.joinsOutput() && texts(Aspect.ERROR).size() < 2)) {
            aspects.remove(Aspect.ERROR);
        }
        // The variables of an array's tasks stay, since a retry has only some of the indices.
        Set<String> kept =
                Maps.filterValues(dialect.variables(), Meanings::isAboutArray).keySet();
        aspects.put(
                Aspect.STAND_INS,
                spec.setup().stream()
                        .filter(line -> kept.stream().noneMatch(name -> line.startsWith("export " + name + "=")))
                        .toList());
        return new Origin(name(), aspects);
    }

    /** Returns what still holds of the script in a translation, whose dependencies apply in the target's dialect alone. */
    Origin translatedOrigin(String target) {
        Map<Aspect, List<String>> aspects = new EnumMap<>(draft.aspects);
        aspects.keySet().retainAll(Set.of(Aspect.APPENDS_OUTPUT, Aspect.APPENDS_ERROR, Aspect.DEPENDENCIES));
        if (aspects.containsKey(Aspect.DEPENDENCIES)) {
            aspects.put(
                    Aspect.SHARED,
                    Stream.concat(Stream.of(target), texts(Aspect.DEPENDENCIES).stream())
                            .toList());
        }
        return new Origin("", aspects);
    }

    List<String> texts(Aspect aspect) {
        return draft.aspects.getOrDefault(aspect, List.of());
    }

    JobScript script() {
        List<JobScript.Note> notes = new ArrayList<>(draft.notes);
        JobSpec spec = withKept(runnable(applied(draft.steps.values()), notes), draft.kept, name());
        spec = spec.withOrigin(origin(spec));
        for (Settings.Kept kept : draft.kept) {
            notes.add(Settings.noteOn(
                    kept.option(), JobScript.Kind.NATIVE_ONLY, "is kept as it is, for " + name() + " only"));
        }
        for (Line line : Iterables.filter(body.lines, Source::isCommand)) {
            body.commandsIn(line.text())
                    .forEach(command -> notes.add(new JobScript.Note(
                            line.number(), JobScript.Kind.NATIVE_ONLY, command + " is a command of " + name())));
        }
        return new JobScript(draft.source.name, name(), draft.source.text, spec, sorted(notes));
    }

    /**
     * Adds set-up lines that give the scheduler's variables their values on any scheduler. Those of an array are set
     * even on its own, since a retry may number native tasks from 1, and also if only the programs that it calls read them.
     */
    private JobSpec withVariables(JobSpec spec, List<JobScript.Note> notes) {
        Set<String> names = new LinkedHashSet<>(body.uses.keySet());
        if (spec.array().isPresent()) {
            names.addAll(Maps.filterValues(dialect.variables(), Meanings::isAboutArray)
                    .keySet());
        }
        List<String> setup = new ArrayList<>();
        for (String name : names) {
            Meaning meaning = draft.meaningIn(spec, dialect.variables().get(name));
            if (meaning != null
                    && Meanings.isAboutArray(meaning)
                    && spec.array().isEmpty()) {
                continue;
            }
            Optional<String> value = Optional.ofNullable(meaning).flatMap(known -> switch (known) {
                case INDEX -> Optional.of("\"$JQSUB_INDEX\"");
                case JOB_ID -> Optional.of("\"$JQSUB_JOB_ID\"");
                case ARRAY_ID -> Optional.of("\"${JQSUB_JOB_ID%-*}\"");
                case SUBMIT_DIRECTORY -> Optional.of("\"$PWD\"");
                case JOB_NAME -> Optional.of(Shell.quote(spec.name().orElse(defaultName())));
                default -> draft.valueOf(known, spec).map(Shell::quote);
            });
            if (meaning == null || value.isEmpty()) {
                body.linesOf(name)
                        .forEach(line -> notes.add(new JobScript.Note(
                                line, JobScript.Kind.NATIVE_ONLY, "$" + name + " is set by " + name() + " only")));
            } else if (!name.startsWith("JQSUB_")) {
                boolean always = Meanings.isAboutArray(meaning) || meaning == Meaning.SUBMIT_DIRECTORY;
                setup.add((always ? "" : "[ -n \"${" + name + "-}\" ] || ") + "export " + name + "=" + value.get());
            }
        }
        return spec.withSetup(setup.toArray(String[]::new));
    }

    static List<JobScript.Note> sorted(List<JobScript.Note> notes) {
        return notes.stream()
                .distinct()
                .sorted(comparingInt(JobScript.Note::line))
                .toList();
    }
}
