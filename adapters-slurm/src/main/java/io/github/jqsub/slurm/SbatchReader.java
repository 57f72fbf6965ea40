package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.math.IntMath;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the options of one {@code sbatch} script. */
final class SbatchReader {
    private static final Pattern DAYS = Pattern.compile("(\\d{1,9})-(\\d{1,9})(?::(\\d{1,9})(?::(\\d{1,9}))?)?");
    private static final Pattern TIME = Pattern.compile("\\d{1,9}(?::\\d{1,9}){0,2}|" + DAYS);
    private static final Pattern SIZE = Pattern.compile("(\\d{1,15})(?:([kmgt])b?)?", Pattern.CASE_INSENSITIVE);
    private static final Pattern NODES =
            Pattern.compile("([1-9]\\d{0,8})(?:(?:,[1-9]\\d{0,8}(?=,))*+[-,]([1-9]\\d{0,8})(?::[1-9]\\d{0,8})?)?");
    private static final Pattern GPUS = Pattern.compile("(?:([A-Za-z0-9][\\w.+-]*):)?(\\d{1,9})");
    private static final Pattern GRES =
            Pattern.compile("(?:gres[:/])?gpu(?::(?!\\d+$)([A-Za-z0-9][\\w.+-]*))?(?::(\\d{1,9}))?");
    private static final Pattern BEGIN = Pattern.compile("\\d{4}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d(:\\d\\d)?)?");
    private static final Pattern WARNING = Pattern.compile("B:(?:SIG)?USR1(?:@([1-9]\\d{0,4}))?");
    private static final Set<String> OTHER_MAIL = Set.of(
            "REQUEUE",
            "STAGE_OUT",
            "INVALID_DEPEND",
            "ARRAY_TASKS",
            "TIME_LIMIT",
            "TIME_LIMIT_90",
            "TIME_LIMIT_80",
            "TIME_LIMIT_50");

    private final Draft draft;

    /** The last of each option that has a meaning only together with others. */
    private final Map<String, Option> last = new HashMap<>();

    private final Set<Mail.Event> events = EnumSet.noneOf(Mail.Event.class);
    private final List<Option> mailTypes = new ArrayList<>();

    SbatchReader(Draft draft) {
        this.draft = draft;
    }

    void read(List<Option> options) {
        draft.passEnvironment(true);
        draft.joinOutput(true);
        Draft.each(options, this::read);
        Draft.each(
                first("ntasks", "nodes", "ntasks-per-node", "cpus-per-task", "exclusive", "ntasks-per-gpu").stream()
                        .toList(),
                this::cpus);
        gpus();
        Draft.each(first("mem", "mem-per-cpu", "mem-per-gpu").stream().toList(), this::memory);
        Draft.each(first("time").stream().toList(), this::time);
        first("signal").ifPresent(this::signal);
        draft.mail(first("mail-user"), events, mailTypes);
        SbatchOrigin.read(options, draft);
    }

    private Optional<Option> first(String... names) {
        return Arrays.stream(names).map(last::get).filter(Objects::nonNull).findFirst();
    }

    private void read(Option option) {
        String value = option.value();
        switch (option.name()) {
            case "job-name" -> draft.set(Part.NAME, option, spec -> spec.withName(value));
            case "partition" -> draft.set(Part.QUEUE, option, spec -> spec.withQueue(value));
            case "account" -> draft.set(Part.ACCOUNT, option, spec -> spec.withAccount(value));
            case "chdir" -> draft.set(Part.DIRECTORY, option, spec -> spec.withDirectory(Path.of(value)));
            case "hold" -> draft.set(Part.HOLD, option, JobSpec::withHold);
            case "requeue" -> draft.set(Part.RERUN, option, JobSpec::asRerunnable);
            case "no-requeue" -> draft.set(Part.RERUN, option, spec -> spec);
            case "array" -> draft.array(option.part(value.replaceFirst("^\\[([^\\]]*+)]", "$1")));
            case "dependency" -> draft.dependency(option);
            case "input" -> draft.file(Part.STDIN, option, SlurmScripts.pattern(value));
            case "output" -> draft.file(Part.STDOUT, option, SlurmScripts.pattern(value));
            case "error" -> {
                draft.file(Part.STDERR, option, SlurmScripts.pattern(value));
                draft.joinOutput(false);
            }
            case "begin" -> begin(option);
            case "export" -> export(option);
            case "mail-type" -> mailType(option);
            case "ntasks",
                    "ntasks-per-node",
                    "cpus-per-task",
                    "nodes",
                    "time",
                    "mem",
                    "mem-per-cpu",
                    "mem-per-gpu",
                    "gres",
                    "gpus",
                    "gpus-per-node",
                    "gpus-per-task",
                    "mail-user",
                    "signal" -> remember(option);
            case "ntasks-per-gpu" -> {
                remember(option);
                draft.keep(option);
            }
            case "exclusive" -> {
                if (value.isEmpty()) {
                    remember(option);
                } else {
                    draft.keep(option);
                }
            }
            case "wait",
                    "wrap",
                    "test-only",
                    "parsable",
                    "quiet",
                    "verbose",
                    "help",
                    "usage",
                    "version",
                    "ignore-pbs" -> draft.leaveOut(option);
            default -> draft.keep(option);
        }
    }

    /** A value is checked even if a later one replaces it. */
    private void remember(Option option) {
        switch (option.name()) {
            case "ntasks", "ntasks-per-node", "cpus-per-task" -> option.number(1);
            case "nodes" -> nodes(option);
            case "time" -> duration(option);
            case "mem", "mem-per-cpu", "mem-per-gpu" -> size(option);
            default -> {}
        }
        draft.supersede(last.put(option.name(), option), option);
    }

    private static Matcher nodes(Option option) {
        return option.matching(NODES, "a number of nodes, or min-max");
    }

    private void cpus(Option option) {
        int threads = count("cpus-per-task").orElse(1);
        Optional<Integer> perNode = count("ntasks-per-node");
        Optional<Matcher> range = first("nodes").map(SbatchReader::nodes);
        int min = range.map(parts -> (int) Option.group(parts, 1)).orElse(1);
        int max = range.filter(parts -> parts.group(2) != null)
                .map(parts -> (int) Option.group(parts, 2))
                .orElse(min);
        int tasks = count("ntasks").or(this::tasksForGpus).orElseGet(() -> Math.multiplyExact(min, perNode.orElse(1)));
        Optional<Option> exclusive = first("exclusive");
        ResourceRequest request;
        if (exclusive.isPresent()
                && min == max
                && first("ntasks", "ntasks-per-node", "cpus-per-task").isEmpty()) {
            request = ResourceRequest.wholeNodes(min);
        } else if (tasks == 1) {
            request = ResourceRequest.threads(threads);
        } else {
            request = ResourceRequest.hybrid(tasks, threads);
            request = perNode.map(request::withTasksPerNode).orElse(request);
            request = range.isPresent() ? request.withNodes(Math.min(min, tasks), Math.min(max, tasks)) : request;
        }
        if (min > tasks) {
            draft.note(
                    first("nodes").orElseThrow(),
                    JobScript.Kind.CHANGED,
                    "is lowered to the " + tasks + " tasks, as sbatch does");
        }
        draft.cpus(option, request);
        exclusive.ifPresent(flag -> draft.request(Part.EXCLUSIVE, flag, ResourceRequest::withExclusiveNodes));
    }

    private Optional<Integer> tasksForGpus() {
        return count("ntasks-per-gpu")
                .flatMap(each -> first("gpus")
                        .map(option -> GPUS.matcher(option.value()))
                        .filter(Matcher::matches)
                        .map(gpus -> Math.max(1, Math.multiplyExact(each, (int) Option.group(gpus, 2)))));
    }

    private Optional<Integer> count(String name) {
        return first(name).map(option -> option.number(1));
    }

    private void gpus() {
        Optional<Option> counted = first("gpus", "gpus-per-node", "gpus-per-task");
        for (String name : List.of("gpus", "gpus-per-node", "gpus-per-task")) {
            first(name).ifPresent(option -> {
                if (counted.equals(Optional.of(option)) && !option.value().contains(",")) {
                    gpus(option, option.matching(GPUS, "a number of GPUs, or type:number"));
                } else {
                    draft.keep(option);
                }
            });
        }
        first("gres").ifPresent(option -> {
            List<Matcher> gpus = Splitter.on(',')
                    .splitToStream(option.value())
                    .map(GRES::matcher)
                    .filter(Matcher::matches)
                    .toList();
            if (gpus.size() != 1 || counted.isPresent()) {
                draft.keep(option);
                return;
            }
            gpus(option, gpus.get(0));
            if (option.value().contains(",")) {
                draft.keepSpelling(option);
            }
        });
    }

    private void gpus(Option option, Matcher parts) {
        int each = parts.group(2) == null ? 1 : (int) Option.group(parts, 2);
        String type = parts.group(1);
        ResourceRequest cpus = draft.resources();
        int times = switch (option.name()) {
            case "gpus" -> 1;
            case "gpus-per-task" -> cpus.tasks();
            default -> cpus.nodes().orElse(cpus.minNodes().orElse(1));
        };
        if (option.name().matches("gres|gpus-per-node") && cpus.nodes().isEmpty()) {
            draft.note(
                    option,
                    JobScript.Kind.CHANGED,
                    "is counted for " + times + " node(s), as the script leaves their number open");
        }
        int gpus = IntMath.saturatedMultiply(each, times);
        draft.request(
                Part.GPUS,
                option,
                request -> type == null || gpus == 0 ? request.withGpus(gpus) : request.withGpus(gpus, type));
        if (option.name().equals("gpus-per-task")) {
            draft.note(
                    option,
                    JobScript.Kind.CHANGED,
                    "becomes " + gpus + " GPUs for the job, which are not bound to tasks");
        }
    }

    private void memory(Option option) {
        first("mem-per-gpu", "mem-per-cpu")
                .filter(other -> !other.equals(option))
                .ifPresent(other -> {
                    throw (other.line().number() > option.line().number() ? other : option)
                            .line()
                            .refuse("--mem, --mem-per-cpu and --mem-per-gpu exclude each other");
                });
        Optional<Memory> size = size(option);
        int gpus = draft.resources().gpus();
        if (size.isEmpty() || (option.name().equals("mem-per-gpu") && gpus == 0)) {
            draft.keep(option);
            return;
        }
        Memory memory = size.get();
        draft.request(Part.MEMORY, option, request -> switch (option.name()) {
            case "mem-per-cpu" -> request.withMemoryPerCpu(memory);
            case "mem-per-gpu" -> request.withMemory(memory.times(gpus));
            default ->
                request.shape() == ResourceRequest.Shape.SINGLE
                        ? request.withMemory(memory)
                        : request.withMemoryPerNode(memory);
        });
    }

    private static Optional<Memory> size(Option option) {
        Matcher parts = option.matching(SIZE, "a whole number of megabytes, or one with K, M, G or T");
        return Option.memory(parts.group(1), Option.binaryUnit(requireNonNullElse(parts.group(2), "M")));
    }

    private void time(Option option) {
        Duration time = duration(option);
        if (time.isZero()) {
            draft.keep(option);
        } else {
            draft.request(Part.WALL_TIME, option, request -> request.withWallTime(time));
        }
    }

    /** Returns zero for no limit. */
    private static Duration duration(Option option) {
        if (Set.of("-1", "infinite", "unlimited").contains(Ascii.toLowerCase(option.value()))) {
            return Duration.ZERO;
        }
        Matcher parts = option.matching(
                TIME, "minutes, minutes:seconds, hours:minutes:seconds or days-hours[:minutes[:seconds]]");
        if (parts.group(1) == null) {
            return option.value().contains(":") ? option.clock() : Duration.ofMinutes(option.number(0));
        }
        return Duration.ofDays(Option.group(parts, 1))
                .plusHours(Option.group(parts, 2))
                .plusMinutes(Option.group(parts, 3))
                .plusSeconds(Option.group(parts, 4));
    }

    private void signal(Option option) {
        Matcher parts = WARNING.matcher(option.value());
        if (parts.matches()) {
            draft.warning(option, Duration.ofSeconds(parts.group(1) == null ? 60 : Option.group(parts, 1)));
        } else {
            draft.keep(option);
        }
    }

    private void begin(Option option) {
        Matcher parts = BEGIN.matcher(option.value());
        if (parts.matches()) {
            draft.startTime(option, LocalDateTime.parse(option.value() + (parts.group(1) == null ? "T00:00" : "")));
        } else {
            draft.keep(option);
        }
    }

    private void export(Option option) {
        draft.passEnvironment(false);
        for (Option item : option.items()) {
            switch (item.assigns() ? "" : Ascii.toUpperCase(item.name())) {
                case "ALL" -> draft.passEnvironment(true);
                case "NONE", "NIL" -> {}
                default -> draft.variable(item);
            }
        }
    }

    private void mailType(Option option) {
        for (String type : Splitter.on(',').omitEmptyStrings().split(Ascii.toUpperCase(option.value()))) {
            Option one = new Option(option.line(), option.name(), type, "--mail-type=" + type);
            switch (type) {
                case "NONE" -> {}
                case "ALL", "BEGIN", "END", "FAIL" -> {
                    events.addAll(
                            type.equals("ALL") ? EnumSet.allOf(Mail.Event.class) : Set.of(Mail.Event.valueOf(type)));
                    mailTypes.add(one);
                }
                default -> {
                    if (!OTHER_MAIL.contains(type)) {
                        throw option.expected("mail types such as BEGIN, END, FAIL, ALL or NONE");
                    }
                    draft.keep(one);
                }
            }
        }
    }
}
