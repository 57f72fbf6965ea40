package io.github.jqsub.engine.launch;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Signal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.format.Times;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The shell text that runs one job: its directory, variables, streams, set-up lines, launcher and program. */
public final class JobCommands {
    private static final String INDEX = "{index}";

    /** Matches what stands for a task's index, id or name in the path of a stream. */
    public static final Pattern PLACEHOLDER = Pattern.compile("\\{(?:index|id|name)}");

    private final SchedulerAdapter adapter;
    private final Request request;
    private final JobSpec spec;

    private final Function<JavaPath, Jvm.Start> jvms;

    /** The origin of a script that runs as written, and the directory from which it was submitted. */
    private final Optional<Origin> own;

    private final String submitted;

    public JobCommands(SchedulerAdapter adapter, Request request, Function<JavaPath, Jvm.Start> jvms) {
        this(adapter, request, jvms, Optional.empty(), request.directory());
    }

    public JobCommands(
            SchedulerAdapter adapter,
            Request request,
            Function<JavaPath, Jvm.Start> jvms,
            Optional<Origin> own,
            String submitted) {
        this.own = own;
        this.submitted = submitted;
        this.jvms = jvms;
        this.adapter = adapter;
        this.request = request;
        this.spec = request.spec();
    }

    /** Returns the job's name, or else its program's. */
    public static String name(JobSpec spec) {
        if (spec.name().isPresent()) {
            return spec.name().get();
        }
        return spec.origin()
                .flatMap(origin -> origin.get(Aspect.NAME).stream().findFirst())
                .orElseGet(() -> spec.program() instanceof Program.Exec exec
                        ? exec.words().get(0).substring(exec.words().get(0).lastIndexOf('/') + 1)
                        : spec.program() instanceof Program.Java java
                                ? java.main().substring(java.main().lastIndexOf('.') + 1)
                                : "jqsub");
    }

    /** Returns the absolute path of a caller's file for a task; in an array, an output file always holds the index or the id. */
    static String path(
            JobSpec spec,
            String directory,
            Path file,
            boolean isOutput,
            UnaryOperator<String> text,
            String index,
            String id) {
        String name = Spool.resolve("", file);
        boolean isArray = spec.array().isPresent();
        if (isArray && isOutput && !name.contains(INDEX) && !name.contains("{id}") && !name.startsWith("/dev/")) {
            name += "." + INDEX;
        }
        StringBuilder path = new StringBuilder();
        String literal = file.toString().startsWith("/") ? "" : directory;
        int end = 0;
        for (Matcher found = PLACEHOLDER.matcher(name); found.find(); end = found.end()) {
            literal += name.substring(end, found.start());
            if (found.group().equals(INDEX) ? !isArray : !isOutput) {
                literal += found.group();
            } else if (found.group().equals("{name}")) {
                literal += name(spec).replaceAll("/|^\\.(?=\\.?$)", "_");
            } else {
                path.append(text.apply(literal)).append(found.group().equals(INDEX) ? index : id);
                literal = "";
            }
        }
        return path.append(text.apply(literal + name.substring(end))).toString();
    }

    private String word(Path file, boolean isOutput) {
        return path(
                spec,
                request.directory(),
                file,
                isOutput,
                Shell::quote,
                "\"$JQSUB_INDEX\"",
                "\"${jq_self:-${JQSUB_JOB_ID:-$$}}\"");
    }

    /** Returns the text that the program reads from a file of its own, if any. */
    public Optional<String> scriptText() {
        return isAsWritten() ? programText().map(text -> OwnScript.wholeText(own.orElseThrow(), text)) : programText();
    }

    private boolean isAsWritten() {
        return own.isPresent() && own.get().isAsWritten();
    }

    private Optional<String> programText() {
        if (spec.program() instanceof Program.Script script) {
            return Optional.of(script.text());
        }
        return spec.program() instanceof Program.Bash bash
                        && (isSupervised()
                                || !prefix().isEmpty()
                                || !arguments().isEmpty()
                                || isAsWritten())
                ? Optional.of((isAsWritten() ? "" : Warnings.traps(spec)) + bash.text())
                : Optional.empty();
    }

    private boolean has(Aspect aspect) {
        return spec.origin().isPresent() && spec.origin().get().has(aspect);
    }

    private boolean ownHas(Aspect aspect) {
        return own.isPresent() && has(aspect);
    }

    private List<String> arguments() {
        return spec.origin().map(origin -> origin.get(Aspect.ARGUMENTS)).orElse(List.of());
    }

    /** A script of two dialects may still use variables of only one, so in the other it keeps the lines that supply those. */
    private List<String> ownSetup() {
        if (own.isEmpty()) {
            return spec.setup();
        }
        Origin origin = own.get();
        return spec.setup().stream()
                .filter(line -> !origin.get(Aspect.STAND_INS).contains(line)
                        || (!origin.dialect().equals(adapter.dialect()) && !line.startsWith("export ")))
                .toList();
    }

    /** A worker that starts programs goes without the site's defaults, since each of its tasks gets them. */
    private boolean takesDefaults() {
        return spec.program() instanceof Program.Java
                || WorkerKeys.employer(spec).isEmpty();
    }

    private List<String> setup() {
        List<String> first = request.site().setup();
        return first.isEmpty() || !takesDefaults()
                ? ownSetup()
                : ImmutableList.copyOf(Iterables.concat(first, ownSetup()));
    }

    /** Returns the site's variables that the job does not get otherwise. */
    private Map<String, String> defaults(Map<String, String> others) {
        return takesDefaults()
                ? Maps.filterKeys(request.site().environment(), name -> !others.containsKey(name))
                : Map.of();
    }

    private boolean inherits() {
        return spec.inheritsEnvironment() && !ownHas(Aspect.INHERITS_NOTHING);
    }

    private boolean isSupervised() {
        return !spec.supervisor().isEmpty();
    }

    private String supervised(List<String> words) {
        return isSupervised() ? Shell.join(spec.supervisor()) + " " + Shell.join(words) : Shell.join(words);
    }

    /** Supervised text runs in a bash of its own, which must get what the set-up lines define. */
    private boolean handsOverShell() {
        return isSupervised() && spec.program() instanceof Program.Bash;
    }

    private List<String> prefix() {
        return spec.prefix().isEmpty() ? request.site().prefix() : spec.prefix();
    }

    private List<String> launcher() {
        ResourceRequest resources = request.resources();
        return spec
                .launcher()
                .or(request.site()::launcher)
                .orElse(adapter.traits().launcher())
                .stream()
                .map(word -> word.replace("{tasks}", Integer.toString(resources.tasks()))
                        .replace("{threads}", Integer.toString(resources.threadsPerTask())))
                .toList();
    }

    /** Returns whether the program is words to run, rather than text to read. */
    private boolean isCommand() {
        return spec.program() instanceof Program.Exec || spec.program() instanceof Program.Java;
    }

    private boolean isLaunched() {
        return request.resources().isMpi();
    }

    /** Returns the command line, given the shell word for the file with {@link #scriptText}; empty for text that bash evaluates. */
    private Optional<String> commandLine(String scriptFile) {
        List<String> words = new ArrayList<>(prefix());
        if (isCommand()) {
            words.addAll(
                    spec.program() instanceof Program.Java java
                            ? Jvm.command(java, request, jvms.apply(java.path()))
                            : ((Program.Exec) spec.program()).words());
            return Optional.of(supervised(isLaunched() ? adapter.launch(request, launcher(), words) : words));
        }
        String interpreter =
                Shell.join(spec.program() instanceof Program.Script script ? script.interpreter() : List.of("bash"));
        return programText()
                .map(text -> (supervised(words) + " "
                                        + (isAsWritten() ? "${JQSUB_SHELL:-" + interpreter + "}" : interpreter))
                                .strip()
                        + " " + scriptFile + (arguments().isEmpty() ? "" : " " + Shell.join(arguments())));
    }

    private Map<String, String> variables() {
        return withVariables(new LinkedHashMap<>());
    }

    /** Adds the variables that the job is given, after those that it inherits. */
    private Map<String, String> withVariables(Map<String, String> variables) {
        if (!adapter.traits().submitDirectoryVariable().isEmpty() && !isAsWritten()) {
            variables.put(adapter.traits().submitDirectoryVariable(), request.directory());
        }
        if (has(Aspect.THREADS) && !isAsWritten()) {
            variables.put(
                    "OMP_NUM_THREADS",
                    spec.origin().orElseThrow().get(Aspect.THREADS).get(0));
        } else if (spec.resources().threadsPerTask() > 1 && spec.origin().isEmpty()) {
            variables.put("OMP_NUM_THREADS", Integer.toString(spec.resources().threadsPerTask()));
        }
        if (isLaunched() && !isCommand()) {
            variables.put("JQSUB_LAUNCHER", String.join(" ", adapter.launch(request, launcher(), List.of())));
        }
        if (spec.warningSignal() != Signal.USR1) {
            variables.put("JQSUB_WARNING_SIGNAL", spec.warningSignal().name());
        }
        variables.putAll(spec.environment());
        return variables;
    }

    private static String exports(Map<String, String> variables) {
        StringBuilder text = new StringBuilder();
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            text.append("export ")
                    .append(variable.getKey())
                    .append('=')
                    .append(Shell.quote(variable.getValue()))
                    .append('\n');
        }
        return text.toString();
    }

    /** Returns the assignments and the function {@code jq_run} through which the wrapper runs the job. */
    String forWrapper(String scriptFile) {
        StringBuilder text = new StringBuilder(256)
                .append("jq_cwd=")
                .append(
                        ownHas(Aspect.STARTS_AT_HOME) && spec.directory().isEmpty()
                                ? "$HOME"
                                : Shell.quote(request.directory()));
        assignFile(text, " jq_in=", spec.stdin(), false);
        assignFile(text, " jq_out=", spec.stdout(), true);
        assignFile(text, " jq_err=", spec.stderr(), true);
        appendIf(text, " jq_join=1", spec.joinsOutput() && !ownHas(Aspect.ERROR));
        appendIf(text, " jq_rerun=1", spec.isRerunnable() || (isAsWritten() && has(Aspect.RERUN_OPEN)));
        appendIf(text, " jq_child=1", !spec.dependencies().isEmpty());
        appendIf(text, " jq_env=/dev/null", !inherits());
        appendIf(text, " jq_keeps_out=1", has(Aspect.APPENDS_OUTPUT));
        appendIf(text, " jq_keeps_err=1", has(Aspect.APPENDS_ERROR));
        appendIf(
                text,
                " jq_array=1",
                spec.array().isPresent() && WorkerKeys.employer(spec).isEmpty());
        appendIf(text, " jq_java=1", spec.program() instanceof Program.Java);
        appendIf(text, " jq_shell=1", runsCommands());
        Optional<Duration> limit = request.placement().wallTime();
        if (limit.isPresent()) {
            text.append(" jq_limit=").append(Times.seconds(limit.get()));
        }
        if (spec.warningBefore().isPresent()) {
            text.append(
                    ownHas(Aspect.WARNING)
                            ? " jq_scheduler_warns=1"
                            : Warnings.timer(spec, spec.warningBefore().get()));
        }
        String run = run(scriptFile, limit, text);
        text.append("\njq_run() {\n").append(run).append("\n}\n");
        if (spec.retry().isPresent()) {
            appendContinuation(text, spec.retry().get(), limit);
        }
        if (own.isPresent()) {
            text.append(OwnScript.files(own.get(), adapter.dialect(), name(spec), submitted, scriptFile));
        }
        return text.toString();
    }

    private void assignFile(StringBuilder text, String assignment, Optional<Path> file, boolean isOutput) {
        if (file.isPresent()) {
            text.append(assignment).append(word(file.get(), isOutput));
        }
    }

    private static void appendIf(StringBuilder text, String assignment, boolean applies) {
        if (applies) {
            text.append(assignment);
        }
    }

    /** Adds how a continued job tells that it needs more time. */
    private void appendContinuation(StringBuilder text, Retry retry, Optional<Duration> limit) {
        retry.exitCode()
                .ifPresent(code -> text.append("jq_more_code=").append(code).append('\n'));
        retry.test()
                .ifPresent(test -> text.append("jq_until=" + Shell.quote(setupText() + test) + "\njq_test() {\n"
                        + exports(allVariables(limit)) + "jq_bash\n}\n"));
    }

    /** Returns the commands with which a worker runs the job, in a shell of its own that has the default streams. A retry appends to its files. */
    public String forWorker(String scriptFile, boolean isRetry) {

        StringBuilder text = new StringBuilder(
                        "export OMP_NUM_THREADS=" + spec.resources().threadsPerTask() + "\n")
                .append(surroundings(isRetry));
        String run = run(scriptFile, spec.resources().wallTime(), text);
        return text.append('\n').append(run).toString();
    }

    /** Returns the job as a command that leaves a shell's variables and streams as they were, if it is just a program's path and words. */
    public Optional<String> asSimpleCommand() {
        if (!(spec.program() instanceof Program.Exec exec && exec.words().get(0).contains("/"))
                || needsBash()
                || isSupervised()
                || !prefix().isEmpty()
                || spec.array().isPresent()
                || spec.resources().wallTime().isPresent()
                || spec.stdin().isPresent()
                || spec.stdout().isPresent()
                || spec.stderr().isPresent()
                || spec.joinsOutput()) {
            return Optional.empty();
        }
        StringBuilder text = new StringBuilder("cd ")
                .append(Shell.quote(request.directory()))
                .append(" && OMP_NUM_THREADS=1 ");
        allVariables(Optional.empty())
                .forEach((name, value) ->
                        text.append(name).append('=').append(Shell.quote(value)).append(' '));
        return Optional.of(text.append(Shell.join(exec.words())).toString());
    }

    /** Returns the commands that become the program, and adds to {@code text} the assignment that they need, if any. */
    private String run(String scriptFile, Optional<Duration> limit, StringBuilder text) {
        Optional<String> command = commandLine(isCommand() ? "" : Shell.quote(scriptFile));
        boolean needsBash = needsBash();
        if (needsBash) {
            String bash = Warnings.traps(spec)
                    + (handsOverShell() ? "export -f module 2>/dev/null; set -a; " : "")
                    + setupText();
            text.append(" jq_text=")
                    .append(Shell.quote(bash
                            + command.map(line -> "exec " + line)
                                    .orElseGet(() -> ((Program.Bash) spec.program()).text())));
        }
        return exports(allVariables(limit)) + (needsBash ? "jq_bash" : "jq_exec " + command.orElseThrow());
    }

    private String setupText() {
        return setup().stream()
                .map(line -> "jq_line=" + Shell.quote(line) + "; eval \"$jq_line\" || jq_failed; ")
                .collect(joining());
    }

    /** Returns the variables that tell the job of its allocation, and then its own. */
    private Map<String, String> allVariables(Optional<Duration> limit) {
        Map<String, String> allocation = new LinkedHashMap<>();
        ResourceRequest resources = spec.resources();
        OptionalInt cpus = resources.totalCpus();
        if (cpus.isPresent()) {
            allocation.put("JQSUB_CPUS", Integer.toString(cpus.getAsInt()));
        }
        Optional<Memory> memory = resources.totalMemory();
        if (memory.isPresent()) {
            allocation.put("JQSUB_MEMORY_MIB", Long.toString(memory.get().toMib()));
        }
        if (limit.isPresent()) {
            allocation.put("JQSUB_WALL_SECONDS", Long.toString(Times.seconds(limit.get())));
        }
        if (resources.isExclusive()) {
            allocation.put("JQSUB_EXCLUSIVE", "1");
        }
        withVariables(allocation);
        if (!request.site().environment().isEmpty() && takesDefaults()) {
            request.site().environment().forEach(allocation::putIfAbsent);
        }
        return allocation;
    }

    /** Returns the commands that enter the job's directory and open the files that it names. */
    private String surroundings(boolean appends) {
        StringBuilder text = new StringBuilder("cd ")
                .append(Shell.quote(request.directory()))
                .append(" || exit\n");
        spec.stdin()
                .ifPresent(
                        file -> text.append("exec <").append(word(file, false)).append(" || exit\n"));
        spec.stdout()
                .ifPresent(file -> text.append(appends || has(Aspect.APPENDS_OUTPUT) ? "exec >>" : "exec >")
                        .append(word(file, true))
                        .append(" || exit\n"));
        boolean isOneFile = spec.stderr().isPresent() && spec.stderr().equals(spec.stdout());
        spec.stderr()
                .filter(file -> !isOneFile)
                .ifPresent(file -> text.append(appends || has(Aspect.APPENDS_ERROR) ? "exec 2>>" : "exec 2>")
                        .append(word(file, true))
                        .append(" || exit\n"));
        return text.append(spec.joinsOutput() || isOneFile ? "exec 2>&1\n" : "").toString();
    }

    /** Only bash can hand exported functions on to a script. */
    private boolean needsBash() {
        return (!isCommand() && (programText().isEmpty() || (inherits() && isShell())))
                || !setup().isEmpty()
                || handsOverShell();
    }

    /** Returns whether the time warning must also go to the commands that the program is running. */
    public boolean runsCommands() {
        return !isCommand() && !isSupervised() && isShell();
    }

    private boolean isShell() {
        return !(spec.program() instanceof Program.Script script)
                || script.interpreter().stream().anyMatch(word -> word.matches("(.*/)?(ba|da|k|z|c|tc)?sh"));
    }

    /** Returns commands that run the job without the wrapper. */
    public String standalone() {
        StringBuilder text = new StringBuilder();
        spec.array()
                .ifPresent(indices -> text.append("export JQSUB_INDEX=")
                        .append(index(indices))
                        .append('\n'));
        text.append(surroundings(false)).append(exports(variables()));
        defaults(variables())
                .keySet()
                .forEach(
                        name -> text.append("export ").append(name).append(" # a default, whose value is not shown\n"));
        scriptText()
                .ifPresent(script -> text.append(
                                "export jq_script=\"$(mktemp)\"\ntrap 'rm -f \"$jq_script\"' EXIT\nprintf %s ")
                        .append(Shell.quote(script))
                        .append(" >\"$jq_script\"\n"));
        Optional<String> command = commandLine("\"$jq_script\"");
        if (command.isPresent() && setup().isEmpty()) {
            return text.append(command.get()).append('\n').toString();
        }
        StringBuilder bash = new StringBuilder(handsOverShell() ? "set -a\n" : "");
        setup().forEach(line -> bash.append("{ ").append(line).append("\n} || exit\n"));
        bash.append(command.orElseGet(() -> ((Program.Bash) spec.program()).text()));
        return text.append("bash -c ")
                .append(Shell.quote(bash.toString()))
                .append('\n')
                .toString();
    }

    /** Returns shell text for the caller's index of the native task, which counts from 1. */
    private String index(Indices indices) {
        if (indices.size() == 1) {
            return Integer.toString(indices.get(0));
        }
        String task = adapter.traits().taskExpression();
        int step = indices.get(1) - indices.get(0);
        return indices.equals(Indices.range(indices.get(0), indices.get(indices.size() - 1), step))
                ? "$((" + indices.get(0) + " + (" + task + " - 1) * " + step + "))"
                : "$(set -- " + indices.stream().mapToObj(Integer::toString).collect(joining(" ")) + "; shift $(("
                        + task + " - 1)); echo $1)";
    }
}
