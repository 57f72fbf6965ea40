package io.github.jqsub.htcondor;

import static io.github.jqsub.htcondor.Statements.CLUSTER;
import static io.github.jqsub.htcondor.Statements.PROCESS;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells a draft what a submit file says, or a job's raw options. */
final class SubmitFileReader {
    /** HTCondor has no such variables. They stand for its macros in the command that a submit file becomes. */
    static final Map<String, Meaning> VARIABLES = ImmutableMap.of(
            "CONDOR_PROCESS", Meaning.INDEX, "CONDOR_CLUSTER", Meaning.ARRAY_ID, "CONDOR_JOB", Meaning.JOB_ID);

    private static final String OWN_CLUSTER = "\"${JQSUB_CONDOR_ID%.*}\"";
    private static final Pattern AT_RUN_TIME = Pattern.compile(PROCESS + "|" + CLUSTER);
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,18}(?:\\.\\d{1,9})?) ?(?:([kmgt])b?)?");
    private static final Pattern VARIABLE = Pattern.compile("(?s)([A-Za-z_]\\w*)=(.*)");
    private static final Map<String, Set<Mail.Event>> NOTIFICATIONS = Map.of(
            "never", Set.of(),
            "complete", Set.of(Mail.Event.END),
            "error", Set.of(Mail.Event.FAIL),
            "always", Set.of(Mail.Event.END, Mail.Event.FAIL));

    private final Statements file;
    private final Draft draft;
    private boolean isArray;

    SubmitFileReader(Statements file, Draft draft) {
        this.file = file;
        this.draft = draft;
    }

    void readRawOptions() {
        request();
        draft.origin(Aspect.DIRECTIVES);
    }

    /** Reads a whole file. What it lacks is reported at the given line. */
    void readFile(Line line) {
        request();
        queue(file.queue().orElseThrow(() -> line.refuse("the file has no queue statement")));
        command(file.take("executable").orElseThrow(() -> line.refuse("the file names no executable")));
        settings();
        transfers();
        for (Option option : file.rest()) {
            if (option.name().equals("log") || Keywords.isReserved(option.name())) {
                draft.note(
                        option, JobScript.Kind.NO_COUNTERPART, "is left out: jqsub starts and follows the job itself");
            } else {
                draft.keep(option);
            }
        }
    }

    private void request() {
        file.take("accounting_group")
                .ifPresent(group -> draft.set(Part.ACCOUNT, group, spec -> spec.withAccount(group.value())));
        amount("request_cpus", "\\d+", cpus -> {
            draft.cpus(cpus, ResourceRequest.threads(cpus.number(1)));
            draft.statesAllCpus();
        });
        amount("request_memory", SIZE.pattern(), memory -> {
            Matcher size = memory.matching(SIZE, "a size");
            Option.memory(size.group(1), Option.binaryUnit(Objects.requireNonNullElse(size.group(2), "m")))
                    .ifPresent(all -> draft.request(Part.MEMORY, memory, request -> request.withMemory(all)));
        });
        amount(
                "request_gpus",
                "\\d+",
                gpus -> draft.request(Part.GPUS, gpus, request -> request.withGpus(gpus.number(0))));
        for (String name : List.of("allowed_execute_duration", "allowed_job_duration")) {
            amount(
                    name,
                    "\\d+",
                    time -> draft.request(
                            Part.WALL_TIME, time, request -> request.withWallTime(Duration.ofSeconds(time.number(1)))));
        }
    }

    /** An amount that is an expression stays as it is. */
    private void amount(String name, String form, Consumer<Option> reader) {
        Draft.each(file.take(name, name.replace("_", "")).stream().toList(), option -> {
            if (option.value().matches(form)) {
                reader.accept(option);
            } else {
                draft.keep(option);
            }
        });
    }

    private void queue(Option queue) {
        int jobs = queue.number(1);
        isArray = jobs > 1;
        if (isArray) {
            draft.set(Part.ARRAY, queue, spec -> spec.asArray(0, jobs - 1));
            file.take("max_materialize")
                    .ifPresent(most -> draft.set(Part.THROTTLE, most, spec -> spec.withThrottle(most.number(1))));
        }
        draft.set(Part.RERUN, queue, JobSpec::asRerunnable);
    }

    /** The executable is found from the directory of submission, and the other files from {@code initialdir}. */
    private void command(Option executable) {
        Optional<Option> directory = file.take("initialdir", "initial_dir", "iwd");
        boolean isAbsolute = executable.value().startsWith("/");
        List<String> words =
                new ArrayList<>(List.of("set -- " + (isAbsolute ? "" : "\"$PWD\"/") + word(executable.value())));
        file.take("arguments", "args")
                .ifPresent(list -> (list.value().startsWith("\"")
                                ? Statements.quotedWords(list)
                                : Splitter.on(CharMatcher.anyOf(" \t"))
                                        .omitEmptyStrings()
                                        .split(list.value().replace("\\\"", "\"")))
                        .forEach(argument -> words.add(word(argument))));
        List<String> commands = new ArrayList<>(List.of(String.join(" ", words)));
        Optional<String> entered = directory
                .map(Option::value)
                .filter(path -> !isAbsolute || AT_RUN_TIME.matcher(path).find());
        if (entered.isPresent()) {
            commands.add("cd " + word((entered.get().startsWith("/") ? "" : "./") + entered.get()) + " || exit");
        } else {
            directory.ifPresent(
                    path -> draft.set(Part.DIRECTORY, path, spec -> spec.withDirectory(Path.of(path.value()))));
        }
        file.take("environment", "env").ifPresent(list -> environment(list, commands));
        draft.commands(executable, String.join("; ", commands) + "; exec \"$@\"");
        draft.origin(Aspect.VARIABLES, "export CONDOR_CLUSTER=" + OWN_CLUSTER + " CONDOR_JOB=" + OWN_CLUSTER);

        String folder = entered.map(path -> path + "/").orElse("");
        stream(Part.STDIN, Aspect.INPUT, folder, file.take("input", "stdin"));
        stream(Part.STDOUT, Aspect.OUTPUT, folder, file.take("output", "stdout"));
        stream(Part.STDERR, Aspect.ERROR, folder, file.take("error", "stderr"));
    }

    /** Returns a value as one shell word. */
    private String word(String value) {
        return fill(value, "\"${CONDOR_PROCESS}\"", isArray ? "\"${CONDOR_CLUSTER}\"" : "\"${CONDOR_JOB}\"");
    }

    private String fill(String value, String process, String cluster) {
        return Draft.word(
                value, AT_RUN_TIME, found -> found.group().equals(CLUSTER) ? cluster : isArray ? process : "0");
    }

    private void stream(Part part, Aspect aspect, String folder, Optional<Option> setting) {
        setting.ifPresent(option -> {
            String path = (option.value().startsWith("/") ? "" : folder) + option.value();
            draft.file(
                    part,
                    option,
                    path.replace(PROCESS, isArray ? "{index}" : "0").replace(CLUSTER, isArray ? "{array}" : "{id}"));
            draft.origin(aspect, fill(path, "\"$JQSUB_INDEX\"", OWN_CLUSTER));
        });
    }

    private void environment(Option list, List<String> commands) {
        for (String item : list.value().startsWith("\"")
                ? Statements.quotedWords(list)
                : Splitter.on(';').omitEmptyStrings().split(list.value())) {
            Matcher variable = list.part(item.stripLeading()).matching(VARIABLE, "variables of the form NAME=value");
            if (AT_RUN_TIME.matcher(item).find()) {
                commands.add("export " + variable.group(1) + "=" + word(variable.group(2)));
            } else {
                draft.variable(new Option(list.line(), variable.group(1), variable.group(2), item));
            }
        }
    }

    private void settings() {
        file.take("universe")
                .filter(universe -> !universe.value().equalsIgnoreCase("vanilla"))
                .ifPresent(universe -> {
                    throw universe.expected("vanilla, the only universe in which jqsub runs jobs");
                });
        file.take("batch_name", "jobbatchname")
                .ifPresent(name -> draft.set(
                        Part.NAME,
                        name,
                        spec -> spec.withName(AT_RUN_TIME
                                .matcher(CharMatcher.is('"').trimFrom(name.value()))
                                .replaceAll("_"))));
        file.take("hold")
                .filter(hold -> truth(hold).orElseThrow(() -> hold.expected("true or false")))
                .ifPresent(hold -> draft.set(Part.HOLD, hold, JobSpec::withHold));

        Optional<Option> getenv = file.take("getenv");
        boolean inherits = getenv.map(option -> truth(option).orElse(true)).orElse(false);
        draft.passEnvironment(inherits);
        getenv.filter(option -> truth(option).isEmpty())
                .ifPresent(list -> draft.note(list, JobScript.Kind.CHANGED, "passes on all variables, not only these"));

        Optional<Option> address = file.take("notify_user");
        Optional<Option> when = file.take("notification");
        Set<Mail.Event> events = NOTIFICATIONS.get(
                when.map(option -> Ascii.toLowerCase(option.value())).orElse(""));
        if (events == null) {
            Stream.concat(address.stream(), when.stream()).forEach(draft::keep);
        } else {
            draft.mail(address, events, when.stream().toList());
        }
    }

    private static Optional<Boolean> truth(Option option) {
        return Optional.ofNullable(Map.of("true", true, "t", true, "1", true, "false", false, "f", false, "0", false)
                .get(Ascii.toLowerCase(option.value())));
    }

    /** The job runs where its files are. That is the same to it unless a transfer would have moved one to another path. */
    private void transfers() {
        Stream.concat(
                        file
                                .take("transfer_input_files", "transferinputfiles")
                                .filter(list -> list.value().contains("/"))
                                .stream(),
                        Stream.of("transfer_output_remaps", "output_destination")
                                .flatMap(name -> file.take(name).stream()))
                .forEach(moving -> {
                    throw moving.line()
                            .refuse(
                                    moving.name()
                                            + " moves files, but jqsub runs a job in place on a shared file system; use the files where they are");
                });
        file.take("should_transfer_files")
                .filter(option -> option.value().equalsIgnoreCase("yes"))
                .ifPresent(option -> draft.note(
                        option,
                        JobScript.Kind.CHANGED,
                        "is left out: the job runs in place, on the shared file system"));
    }
}
