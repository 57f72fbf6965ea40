package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Origin.Aspect;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job, described once for every scheduler. Immutable, and checked when made: a bad value throws {@link
 * IllegalArgumentException}, which names the field and the value. Text reaches the job byte for byte, as UTF-8. Paths
 * are the cluster's; a relative one starts at the job's directory.
 */
public final class JobSpec {
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

    private final Fields f;

    /** Written only before it is handed to the constructor. */
    private static final class Fields implements Cloneable {
        Program program;

        @Nullable
        String name;

        @Nullable
        String key;

        ResourceRequest resources = ResourceRequest.serial();

        @Nullable
        String queue;

        @Nullable
        String account;

        @Nullable
        Path directory;

        ImmutableMap<String, String> environment = ImmutableMap.of();
        boolean inheritsEnvironment = true;
        ImmutableList<String> setup = ImmutableList.of();

        @Nullable
        Path stdin;

        @Nullable
        Path stdout;

        @Nullable
        Path stderr;

        boolean joined;

        @Nullable
        Mail mail;

        boolean held;

        @Nullable
        Instant startTime;

        boolean rerunnable;
        ImmutableMap<String, String> tags = ImmutableMap.of();

        @Nullable
        Indices array;

        int throttle;
        ImmutableList<Dependency> dependencies = ImmutableList.of();

        @Nullable
        Duration warning;

        Signal warningSignal = Signal.USR1;
        ImmutableList<Path> inputs = ImmutableList.of();
        ImmutableList<Path> outputs = ImmutableList.of();

        @Nullable
        Retry retry;

        @Nullable
        ImmutableList<String> launcher;

        ImmutableList<String> prefix = ImmutableList.of();
        ImmutableList<String> supervisor = ImmutableList.of();
        ImmutableList<NativeOption> options = ImmutableList.of();

        @Nullable
        Origin origin;

        Fields(Program program) {
            this.program = requireNonNull(program, "program");
        }

        void outdate(Set<Aspect> aspects) {
            origin = origin == null ? null : origin.without(aspects);
        }

        Fields copy() {
            try {
                return (Fields) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        List<@Nullable Object> values() {
            return Arrays.asList(
                    program,
                    name,
                    key,
                    resources,
                    queue,
                    account,
                    directory,
                    environment,
                    inheritsEnvironment,
                    setup,
                    stdin,
                    stdout,
                    stderr,
                    joined,
                    mail,
                    held,
                    startTime,
                    rerunnable,
                    tags,
                    array,
                    throttle,
                    dependencies,
                    warning,
                    warningSignal,
                    inputs,
                    outputs,
                    retry,
                    launcher,
                    prefix,
                    supervisor,
                    options,
                    origin);
        }
    }

    private JobSpec(Fields fields) {
        f = fields;
    }

    private JobSpec with(Consumer<Fields> change) {
        Fields copy = f.copy();
        change.accept(copy);
        return new JobSpec(copy);
    }

    /** Returns a job that runs a program. No shell reads the words. A program that the node lacks fails with 127. */
    public static JobSpec command(String program, String... arguments) {
        return command(Lists.asList(program, arguments));
    }

    /** Returns a job that runs the first word with the others as its arguments. */
    public static JobSpec command(List<String> words) {
        return of(new Program.Exec(words));
    }

    /** Returns a job whose text {@code bash} runs, with {@code module} usable where the site has it. */
    public static JobSpec shell(String text) {
        return of(new Program.Bash(text));
    }

    /**
     * Returns a job that runs a class's {@code main} in a new JVM, with this program's class or module path. The JVM
     * gets the processor count and a heap that fit the job's request. It is this program's own {@code java} if the node
     * has that, else the one in {@code JAVA_HOME} or on the path; the variable {@code JQSUB_JAVA} names another. An
     * {@link OutOfMemoryError} that ends the job gives {@link Outcome#OUT_OF_MEMORY}.
     */
    public static JobSpec java(Class<?> main, String... arguments) {
        return of(Program.Java.of(main, Arrays.asList(arguments), JavaPath.of(main)));
    }

    /** Returns a copy of this Java job with more options for its JVM, such as {@code -Dkey=value}. */
    public JobSpec withJvmOptions(String... options) {
        checkArgument(f.program instanceof Program.Java, "JVM options need a job from JobSpec.java, got %s", this);
        Program.Java java = (Program.Java) f.program;
        return withProgram(new Program.Java(
                java.main(), java.arguments(), joined(java.options(), Arrays.asList(options)), java.path()));
    }

    /** Returns a job that runs any kind of program. */
    public static JobSpec of(Program program) {
        return new JobSpec(new Fields(program));
    }

    /** Returns a copy that runs something else. */
    public JobSpec withProgram(Program program) {
        return with(f -> f.program = requireNonNull(program, "program"));
    }

    /** Returns a copy with a name. jqsub keeps it whole; the scheduler gets a label cleaned for its rules. */
    public JobSpec withName(String name) {
        return with(f -> f.name = Checks.nonEmpty("name", name));
    }

    /**
     * Returns a copy that runs once for this key in its spool, however often it is submitted, by this program or a
     * later one.
     */
    public JobSpec withKey(String key) {
        return with(f -> f.key = Checks.nonEmpty("key", key));
    }

    /** Returns a copy with these needs. */
    public JobSpec withResources(ResourceRequest resources) {
        requireNonNull(resources, "resources");
        return with(f -> {
            if (f.origin != null) {
                f.outdate(Origin.outdated(f.resources, resources));
            }
            f.resources = resources;
        });
    }

    /** Returns a copy for this queue, partition or class. It is checked against the request, never replaced. */
    public JobSpec withQueue(String queue) {
        return with(f -> f.queue = Checks.word("queue", queue));
    }

    /** Returns a copy that is charged to this account. */
    public JobSpec withAccount(String account) {
        return with(f -> f.account = Checks.word("account", account));
    }

    /** Returns a copy that runs in this directory. If the node cannot enter it, the job fails without running. */
    public JobSpec withDirectory(Path directory) {
        return with(f -> f.directory = Checks.path("directory", directory));
    }

    /** Returns a copy with one more environment variable. */
    public JobSpec withEnvironment(String name, String value) {
        return withEnvironment(Collections.singletonMap(name, value));
    }

    /** Returns a copy with more environment variables. */
    public JobSpec withEnvironment(Map<String, String> variables) {
        variables.forEach((name, value) -> {
            Checks.matching(
                    "environment variable name",
                    name,
                    VARIABLE,
                    "must be letters, digits and _, and not start with a digit");
            Checks.argument("environment variable " + name, value);
        });
        return with(f -> f.environment = merged(f.environment, variables));
    }

    /** Returns a copy that sees none of the driver's variables: only the scheduler's, and those of this spec. */
    public JobSpec withoutInheritedEnvironment() {
        return with(f -> {
            f.inheritsEnvironment = false;
            f.outdate(Set.of(Aspect.EXPORTS));
        });
    }

    /** Returns a copy that first has {@code bash} run these lines, such as {@code module load gcc}. One that fails ends the job. */
    public JobSpec withSetup(String... lines) {
        List<String> checked = Arrays.stream(lines)
                .map(line -> Checks.nonEmpty("set-up line", line))
                .toList();
        return with(f -> f.setup = joined(f.setup, checked));
    }

    /** Returns a copy that reads this file. Without one, input is empty. In an array, {@code {index}} stands for the task's. */
    public JobSpec withStdin(Path file) {
        return with(f -> {
            f.stdin = Checks.path("stdin", file);
            f.outdate(Set.of(Aspect.INPUT));
        });
    }

    /**
     * Returns a copy whose output replaces this file, instead of going to the spool. Missing folders are made. In an
     * array, {@code {index}} stands for the task's index; without it, a dot and the index are appended. {@code {id}} stands for
     * the {@link JobId} of the job or task, and so also tells tasks apart, and {@code {name}} for the job's name.
     */
    public JobSpec withStdout(Path file) {
        return with(f -> {
            f.stdout = Checks.path("stdout", file);
            f.outdate(Set.of(Aspect.OUTPUT, Aspect.APPENDS_OUTPUT));
        });
    }

    /** Returns a copy whose error output replaces this file, under the rules of {@link #withStdout}. */
    public JobSpec withStderr(Path file) {
        return with(f -> {
            f.stderr = Checks.path("stderr", file);
            f.joined = false;
            f.outdate(Set.of(Aspect.ERROR, Aspect.APPENDS_ERROR));
        });
    }

    /** Returns a copy whose error output goes wherever its output goes. */
    public JobSpec withJoinedOutput() {
        return with(f -> {
            f.stderr = null;
            f.joined = true;
            f.outdate(Set.of(Aspect.ERROR, Aspect.APPENDS_ERROR));
        });
    }

    /**
     * Returns a copy that also reads these files or folders. If their content has changed since the job with this key was submitted, {@link
     * Scheduler#resubmitAll} runs it again and {@link Scheduler#submitAll} refuses it. A job has failed, even at exit code 0, if an input was missing at its
     * submission, its start and its end. In an array, {@code {index}} stands for the task's.
     */
    public JobSpec withInputs(Path... files) {
        return with(f -> f.inputs = declared("input", f.inputs, files));
    }

    /**
     * Returns a copy that also writes these files or folders. If it exits with 0 and one is missing, it has {@link Outcome#FAILED}. If one is
     * lost later, {@link Scheduler#resubmitAll} runs it again. In an array, {@code {index}} stands for the task's.
     */
    public JobSpec withOutputs(Path... files) {
        return with(f -> f.outputs = declared("output", f.outputs, files));
    }

    private static ImmutableList<Path> declared(String field, List<Path> earlier, Path[] files) {
        for (Path file : files) {
            Checks.nonEmpty(field, requireNonNull(file, field).toString());
        }
        return ImmutableSet.<Path>builder().addAll(earlier).add(files).build().asList();
    }

    /** Returns a copy about which the scheduler sends mail: on these events, or without any on its end or failure. */
    public JobSpec withMail(String address, Mail.Event... events) {
        Set<Mail.Event> chosen =
                events.length == 0 ? EnumSet.of(Mail.Event.END, Mail.Event.FAIL) : ImmutableSet.copyOf(events);
        return with(f -> f.mail = new Mail(address, chosen));
    }

    /** Returns a copy that waits for {@link Job#release}. */
    public JobSpec withHold() {
        return with(f -> f.held = true);
    }

    /** Returns a copy that does not start before this time. */
    public JobSpec withStartTime(Instant time) {
        checkArgument(
                time.getEpochSecond() >= 0 && time.getEpochSecond() < 253_402_300_800L,
                "start time must be in the years 1970 to 9999, got %s",
                time);
        return with(f -> f.startTime = time);
    }

    /** Returns a copy that the scheduler may start again from the top, after preemption or the loss of a node. */
    public JobSpec asRerunnable() {
        return with(f -> f.rerunnable = true);
    }

    /** Returns a copy with a note of the caller's own. It is stored with the job and never shown to the scheduler. */
    public JobSpec withTag(String name, String value) {
        Map<String, String> tag = Map.of(Checks.nonEmpty("tag name", name), Checks.text("tag " + name, value));
        return with(f -> f.tags = merged(f.tags, tag));
    }

    /** Returns an array with a task for each index, both ends included. A task reads its index in {@code JQSUB_INDEX}. */
    public JobSpec asArray(int first, int last) {
        return asArray(first, last, 1);
    }

    /** Returns an array with a task for every {@code step}th index. */
    public JobSpec asArray(int first, int last, int step) {
        return asArray(Indices.range(first, last, step));
    }

    /** Returns an array with a task for each of these indices. */
    public JobSpec asArray(Indices indices) {
        return with(f -> f.array = requireNonNull(indices, "indices"));
    }

    /** Returns a copy of this array of which at most this many tasks run at once. */
    public JobSpec withThrottle(int tasks) {
        checkArgument(f.array != null, "throttle (%s) needs an array: call asArray first", tasks);
        return with(f -> f.throttle = Checks.positive("throttle", tasks));
    }

    /** Returns a copy that runs once these jobs have succeeded, and otherwise ends as {@link Outcome#DEPENDENCY_FAILED}. */
    public JobSpec afterSuccessOf(Job... parents) {
        return after(parents, job -> Dependency.on(job.id(), true));
    }

    /** As {@link #afterSuccessOf(Job...)}, for jobs known by their ids. */
    public JobSpec afterSuccessOf(JobId... parents) {
        return after(parents, id -> Dependency.on(id, true));
    }

    /**
     * As {@link #afterSuccessOf(Job...)}, for these very objects in the same {@link Scheduler#submitAll}. A spec that has a key also
     * stands for that key, so it may have been copied or submitted earlier.
     */
    public JobSpec afterSuccessOf(JobSpec... parents) {
        return after(parents, spec -> Dependency.on(spec, true));
    }

    /** As {@link #afterSuccessOf(JobSpec...)}, for a list. */
    public JobSpec afterSuccessOf(List<JobSpec> parents) {
        return afterSuccessOf(parents.toArray(JobSpec[]::new));
    }

    /** As {@link #afterSuccessOf(Job...)}, for all the jobs of a group. */
    public JobSpec afterSuccessOf(JobGroup parents) {
        return afterSuccessOf(parents.jobs().toArray(Job[]::new));
    }

    /** As {@link #afterSuccessOf(Job...)}, for the jobs with these keys: those of the same call, or else those in the spool. */
    public JobSpec afterSuccessOf(String... keys) {
        return after(keys, key -> Dependency.on(key, true));
    }

    /** Returns a copy that runs once these jobs have ended, however they did. */
    public JobSpec afterEndOf(Job... parents) {
        return after(parents, job -> Dependency.on(job.id(), false));
    }

    /** As {@link #afterEndOf(Job...)}, for jobs known by their ids. */
    public JobSpec afterEndOf(JobId... parents) {
        return after(parents, id -> Dependency.on(id, false));
    }

    /** As {@link #afterEndOf(Job...)}, for specs under the rules of {@link #afterSuccessOf(JobSpec...)}. */
    public JobSpec afterEndOf(JobSpec... parents) {
        return after(parents, spec -> Dependency.on(spec, false));
    }

    /** As {@link #afterEndOf(JobSpec...)}, for a list. */
    public JobSpec afterEndOf(List<JobSpec> parents) {
        return afterEndOf(parents.toArray(JobSpec[]::new));
    }

    /** As {@link #afterEndOf(Job...)}, for all the jobs of a group. */
    public JobSpec afterEndOf(JobGroup parents) {
        return afterEndOf(parents.jobs().toArray(Job[]::new));
    }

    /** As {@link #afterEndOf(Job...)}, for the jobs with these keys: those of the same call, or else those in the spool. */
    public JobSpec afterEndOf(String... keys) {
        return after(keys, key -> Dependency.on(key, false));
    }

    /** Returns a copy that waits for no other job, so that a stored spec can be given new parents. */
    public JobSpec withoutDependencies() {
        return with(f -> f.dependencies = ImmutableList.of());
    }

    private <T> JobSpec after(T[] parents, Function<T, Dependency> dependency) {
        return with(f -> f.dependencies =
                joined(f.dependencies, Arrays.stream(parents).map(dependency).toList()));
    }

    /**
     * Returns a copy whose program gets {@code SIGUSR1} this long before its wall time runs out, so that it can save
     * its state. A program that ends after the warning has {@link Outcome#TIMED_OUT}, whatever its exit code. For
     * shell text, the signal goes to the shell and to the commands that it is running.
     */
    public JobSpec withWarningBefore(Duration time) {
        return withWarningBefore(time, Signal.USR1);
    }

    /**
     * As {@link #withWarningBefore(Duration)}, with the signal that the program answers. After {@code USR1} or {@code USR2}, shell text
     * goes on to its next command. After any other signal it exits once the command that it is running has.
     */
    public JobSpec withWarningBefore(Duration time, Signal signal) {
        return with(f -> {
            f.warningSignal = requireNonNull(signal, "signal");
            f.warning = Checks.positive("warning time", time);
            f.outdate(Set.of(Aspect.WARNING));
        });
    }

    /** Returns a copy that is run again as the {@link Retry} says. */
    public JobSpec withRetry(Retry retry) {
        return with(f -> f.retry = requireNonNull(retry, "retry"));
    }

    /**
     * Returns a copy whose MPI ranks are started by these words; with none, the command starts its own.
     *
     * <p>The command of an MPI job runs as <em>launcher, prefix, command</em>. The launcher is this one, else the
     * site's, else the dialect's: {@code srun} on Slurm, {@code mpiexec -n {tasks}} elsewhere. {@code {tasks}} and
     * {@code {threads}} stand for the request's numbers. Shell text runs once, and finds the launcher in {@code
     * $JQSUB_LAUNCHER}.
     */
    public JobSpec withLauncher(String... words) {
        return with(f -> f.launcher = words("launcher", words));
    }

    /** Returns a copy whose program is started through these words, such as {@code apptainer exec image.sif}. */
    public JobSpec withPrefix(String... words) {
        return with(f -> f.prefix = words("prefix", words));
    }

    /**
     * Returns a copy that runs these words once, with all else as further arguments: launcher, prefix and program.
     * Set-up lines run before it. The supervisor alone gets the warning of {@link #withWarningBefore}. It gets {@code SIGUSR1}, and should pass on the signal that {@code JQSUB_WARNING_SIGNAL} names, if that is set.
     * If it is {@code java} with {@code -cp}, its class path is treated as that of a {@link #java} job: it is copied to the spool,
     * and may differ under a key.
     */
    public JobSpec withSupervisor(List<String> words) {
        return with(f -> f.supervisor = words("supervisor", words.toArray(String[]::new)));
    }

    /**
     * Returns a copy with a raw directive for one dialect, such as {@code ("slurm", "--constraint=ib")}. It takes the place of what
     * jqsub would write by default, and the job is refused if it contradicts what this spec states. Blank text is no option.
     */
    public JobSpec withNativeOption(String dialect, String directive) {
        return directive.isBlank() ? this : withOptions(NativeOption.raw(dialect, directive));
    }

    /** Returns a copy with more options of single dialects. */
    public JobSpec withOptions(NativeOption... options) {
        return with(f -> f.options = joined(f.options, Arrays.asList(options)));
    }

    /** Returns a copy that came from a script. {@code JobScripts} calls this. */
    public JobSpec withOrigin(Origin origin) {
        return with(f -> f.origin = requireNonNull(origin, "origin"));
    }

    private static ImmutableList<String> words(String field, String[] words) {
        return Arrays.stream(words).map(word -> Checks.argument(field, word)).collect(toImmutableList());
    }

    private static <T> ImmutableList<T> joined(List<T> first, List<T> second) {
        return ImmutableList.<T>builder().addAll(first).addAll(second).build();
    }

    private static ImmutableMap<String, String> merged(Map<String, String> first, Map<String, String> second) {
        return first.isEmpty()
                ? ImmutableMap.copyOf(second)
                : ImmutableMap.<String, String>builder()
                        .putAll(first)
                        .putAll(second)
                        .buildKeepingLast();
    }

    /** Returns what the job runs. */
    public Program program() {
        return f.program;
    }

    /** Returns the name, if any. */
    public Optional<String> name() {
        return Optional.ofNullable(f.name);
    }

    /** Returns the key, if any. */
    public Optional<String> key() {
        return Optional.ofNullable(f.key);
    }

    /** Returns the needs; one CPU unless stated. */
    public ResourceRequest resources() {
        return f.resources;
    }

    /** Returns the queue that the caller named, if any. */
    public Optional<String> queue() {
        return Optional.ofNullable(f.queue);
    }

    /** Returns the account, if any. */
    public Optional<String> account() {
        return Optional.ofNullable(f.account);
    }

    /** Returns the directory, if it is not the scheduler's default. */
    public Optional<Path> directory() {
        return Optional.ofNullable(f.directory);
    }

    /** Returns the variables that this spec sets. */
    public Map<String, String> environment() {
        return f.environment;
    }

    /** Returns whether the job sees the driver's variables. */
    public boolean inheritsEnvironment() {
        return f.inheritsEnvironment;
    }

    /** Returns the set-up lines. */
    public List<String> setup() {
        return f.setup;
    }

    /** Returns the input file, if any. */
    public Optional<Path> stdin() {
        return Optional.ofNullable(f.stdin);
    }

    /** Returns the output file, if it is not in the spool. */
    public Optional<Path> stdout() {
        return Optional.ofNullable(f.stdout);
    }

    /** Returns the error file, if it is not in the spool. */
    public Optional<Path> stderr() {
        return Optional.ofNullable(f.stderr);
    }

    /** Returns whether error output joins the output. */
    public boolean joinsOutput() {
        return f.joined;
    }

    /** Returns the files and folders that the job declares as read. */
    public List<Path> inputs() {
        return f.inputs;
    }

    /** Returns the files and folders that the job declares as written. */
    public List<Path> outputs() {
        return f.outputs;
    }

    /** Returns the mail to send, if any. */
    public Optional<Mail> mail() {
        return Optional.ofNullable(f.mail);
    }

    /** Returns whether the job is submitted held. */
    public boolean isHeld() {
        return f.held;
    }

    /** Returns the earliest start, if any. */
    public Optional<Instant> startTime() {
        return Optional.ofNullable(f.startTime);
    }

    /** Returns whether the scheduler may start the job again. */
    public boolean isRerunnable() {
        return f.rerunnable;
    }

    /** Returns the caller's tags. */
    public Map<String, String> tags() {
        return f.tags;
    }

    /** Returns the indices, if this is an array. */
    public Optional<Indices> array() {
        return Optional.ofNullable(f.array);
    }

    /** Returns the number of tasks: 1 unless this is an array. */
    public int taskCount() {
        return f.array == null ? 1 : f.array.size();
    }

    /** Returns how many tasks may run at once, if limited. */
    public OptionalInt throttle() {
        return f.throttle == 0 ? OptionalInt.empty() : OptionalInt.of(f.throttle);
    }

    /** Returns the jobs that this one waits for. */
    public List<Dependency> dependencies() {
        return f.dependencies;
    }

    /** Returns how long before the end of its time the job is warned, if at all. */
    public Optional<Duration> warningBefore() {
        return Optional.ofNullable(f.warning);
    }

    /** Returns the signal of that warning. */
    public Signal warningSignal() {
        return f.warningSignal;
    }

    /** Returns when the job is run again, if ever. */
    public Optional<Retry> retry() {
        return Optional.ofNullable(f.retry);
    }

    /** Returns the caller's MPI launcher, if any. */
    public Optional<List<String>> launcher() {
        return Optional.ofNullable(f.launcher);
    }

    /** Returns the words that stand before the program. */
    public List<String> prefix() {
        return f.prefix;
    }

    /** Returns the words that stand before the launcher. */
    public List<String> supervisor() {
        return f.supervisor;
    }

    /** Returns the options of single dialects. */
    public List<NativeOption> options() {
        return f.options;
    }

    /** Returns what the job's script says beyond these settings, if it came from one. */
    public Optional<Origin> origin() {
        return Optional.ofNullable(f.origin);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof JobSpec that && f.values().equals(that.f.values()));
    }

    @Override
    public int hashCode() {
        return f.values().hashCode();
    }

    /** Returns a short description. It leaves out the environment, which may hold secrets. */
    @Override
    public String toString() {
        return name().map(name -> name + ": ").orElse("")
                + Ascii.truncate(f.program.toString(), 200, "...")
                + " (" + f.resources
                + array().map(a -> ", " + a.size() + " tasks").orElse("") + ")";
    }
}
