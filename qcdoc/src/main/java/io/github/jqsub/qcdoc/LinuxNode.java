package io.github.jqsub.qcdoc;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.Program;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.qcdoc.limits.NodeReading;
import io.github.jqsub.qcdoc.machine.GpuCounters;
import io.github.jqsub.qcdoc.machine.Processes;
import io.github.jqsub.qcdoc.machine.SysfsCounters;
import io.github.jqsub.qcdoc.support.Quantities;
import io.github.jqsub.qcdoc.support.Waiting;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This Linux node as a {@link Machine}, around any command. Health commands are its boot checks. Its power cycle is a
 * restart of the command, after an optional hook. Its counters are the difference from the command's first start to
 * its end, since a program that resumes from a checkpoint keeps the errors of its earlier starts.
 */
public final class LinuxNode implements Machine {
    /** Tolerates no uncorrected memory error, and no link that went down or overran. Corrected errors are not judged. */
    public static final ErrorLimits DEFAULT_LIMITS = ErrorLimits.parse("""
            DRAM_UNCORRECTED 0
            GPU_UNCORRECTED 0
            IB_LINK_DOWNED 0
            IB_LOCAL_LINK_INTEGRITY_ERRORS 0
            IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS 0
            """);

    private static final Duration GPU_TIMEOUT = Duration.ofMinutes(1);
    private static final Duration COUNTER_TIMEOUT = Duration.ofSeconds(10);
    private static final Pattern SHELL = Pattern.compile(".*/(ba|da|k|z|c|tc)?sh");
    private static final File INPUT = new File("/proc/self/fd/0");

    private final List<String> command;
    private final List<String> healthCommands;
    private final Optional<String> integrityTest;
    private final Optional<String> resetCommand;
    private final Path sysfs;
    private final Duration timeout;
    private final Duration grace;
    private final Optional<Path> output;
    private final Processes processes;
    private final JobContext job;
    private volatile @Nullable ProcessTree program;
    private @Nullable NodeReading baseline;

    private LinuxNode(Builder builder) {
        command = builder.command;
        healthCommands = List.copyOf(builder.healthCommands);
        integrityTest = builder.integrityTest;
        resetCommand = builder.resetCommand;
        sysfs = builder.sysfs;
        timeout = builder.timeout;
        grace = builder.grace;
        output = builder.output;
        processes = new Processes(builder.environment, builder.directory);
        job = JobContext.of(builder.environment);
    }

    /** Returns a builder for a node that runs this program with its arguments. No shell reads the words. */
    public static Builder running(List<String> command) {
        return new Builder(new Program.Exec(command).words());
    }

    /** Refuses nothing: a missing program fails with 127, as in any job. */
    @Override
    public Optional<Event.Refusal> precheck(Diagnostics diagnostics) {
        return Optional.empty();
    }

    @Override
    public void connect(Diagnostics diagnostics) {}

    @Override
    public Optional<Failure> boot(Diagnostics diagnostics) {
        for (int i = 0; i < healthCommands.size(); i++) {
            Optional<Failure> failure =
                    processes.runHook(healthCommands.get(i), diagnostics.newFile("health" + (i + 1)), timeout);
            if (failure.isPresent()) {
                return failure;
            }
        }
        return Optional.empty();
    }

    @Override
    public CompletableFuture<Integer> start(Diagnostics diagnostics) {
        if (baseline == null) {
            baseline = read(diagnostics, "nvidia-smi-before");
        }
        ProcessBuilder builder = processes.builder(command);
        if (output.isPresent()) {
            builder.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            processes.directory().resolve(output.get()).toFile()));
        } else if (INPUT.isFile()) {
            builder.inheritIO().redirectInput(INPUT); // Opened anew, the job's input is whole at every start.
        } else {
            builder.inheritIO();
        }
        ProcessTree started = processes.start(builder);
        program = started;
        return Processes.exitCode(started);
    }

    @Override
    public void kill(Diagnostics diagnostics) {
        stopProgram();
    }

    /** Passes the time warning on to the program; for a shell, also to the commands that it is running. */
    void warn() {
        ProcessTree tree = program;
        List<ProcessHandle> all = tree == null ? List.of() : tree.descendants();
        if (!all.isEmpty()) {
            ProcessHandle first = all.get(0);
            boolean shell = SHELL.matcher(first.info().command().orElse("")).matches();
            Transport.local()
                    .run(Command.of("/bin/sh", "-c", "kill -s \"${JQSUB_WARNING_SIGNAL:-USR1}\" \"$@\"", "kill")
                            .withArguments(Stream.concat(Stream.of(first), shell ? first.children() : Stream.empty())
                                    .map(process -> Long.toString(process.pid()))
                                    .toList()));
        }
    }

    /** Asks first, so that a launcher can end its ranks on other nodes. */
    private void stopProgram() {
        ProcessTree tree = program;
        program = null;
        if (tree != null) {
            if (!tree.onExit().isDone()) {
                tree.terminate();
                Waiting.stubbornly(tree.onExit(), grace);
            }
            processes.kill(tree);
        }
    }

    @Override
    public Optional<Failure> testChecksums(Diagnostics diagnostics) {
        if (integrityTest.isEmpty()) {
            return Optional.empty();
        }
        String test = integrityTest.get();
        Path file = diagnostics.newFile("integrity_test");
        return Processes.failure(
                test, processes.run(test, processes.builder(processes.hook(test), file), timeout), file);
    }

    @Override
    public Counters readCounters(Diagnostics diagnostics) {
        NodeReading before = baseline;
        baseline = null;
        return before == null
                ? Counters.unknown("the program has not run")
                : ofWholeJob(read(diagnostics, "nvidia-smi-after").since(before));
    }

    /** Notes that the same counters of the job's other nodes are out of reach, so that this node's do not vouch for those. */
    private Counters ofWholeJob(Counters own) {
        int nodes = job.hosts().size();
        if (nodes == 1 || own.counts().isEmpty()) {
            return own;
        }
        List<Counters.Gap> gaps = new ArrayList<>(own.gaps());
        gaps.add(new Counters.Gap(
                own.counts().keySet(),
                Counters.Gap.Kind.NO_COUNTER,
                "The job has " + nodes + " nodes, and only the counters of this one were read"));
        return new Counters(own.counts(), gaps, own.report());
    }

    private NodeReading read(Diagnostics diagnostics, String name) {
        NodeReading reading = new NodeReading();
        SysfsCounters.read(sysfs, Comparators.min(timeout, COUNTER_TIMEOUT), reading);
        GpuCounters.read(processes, () -> diagnostics.newFile(name), Comparators.min(timeout, GPU_TIMEOUT), reading);
        return reading;
    }

    @Override
    public void detach(Diagnostics diagnostics) {}

    @Override
    public void disconnect() {
        stopProgram();
        processes.killAll();
    }

    @Override
    public Optional<Failure> powerCycle(Diagnostics diagnostics) {
        return resetCommand.isEmpty()
                ? Optional.empty()
                : processes.runHook(resetCommand.get(), diagnostics.newFile("reset"), timeout);
    }

    /** Collects the settings of a node. Its hooks are programs, or text for {@code bash}. */
    public static final class Builder {
        private final List<String> command;
        private final List<String> healthCommands = new ArrayList<>();
        private Optional<String> integrityTest = Optional.empty();
        private Optional<String> resetCommand = Optional.empty();
        private Map<String, String> environment = System.getenv();
        private Path directory = Path.of("");
        private Optional<Path> output = Optional.empty();
        private Path sysfs = Path.of("/sys");
        private Duration timeout = Processes.COMMAND_TIMEOUT;
        private Duration grace = Duration.ofSeconds(10);

        private Builder(List<String> command) {
            this.command = command;
        }

        /** Adds a command that must exit with 0 before each start. */
        public Builder healthCommand(String hook) {
            healthCommands.add(checked(hook));
            return this;
        }

        /** Sets a command that runs after a success, and must exit with 0 for the results to be trusted. */
        public Builder integrityTest(String hook) {
            integrityTest = Optional.of(checked(hook));
            return this;
        }

        /** Sets a command that runs before each restart, in place of a power cycle. */
        public Builder resetCommand(String hook) {
            resetCommand = Optional.of(checked(hook));
            return this;
        }

        private static String checked(String hook) {
            return new Program.Bash(hook).text();
        }

        /** Replaces the variables that all commands see, which are this process's by default. */
        public Builder environment(Map<String, String> environment) {
            this.environment = ImmutableMap.copyOf(environment);
            return this;
        }

        /** Runs all commands in this directory. */
        public Builder directory(Path directory) {
            this.directory = requireNonNull(directory, "directory");
            return this;
        }

        /** Appends all the program's output to a file, and gives it no input. By default it has this process's streams. */
        public Builder output(Path file) {
            output = Optional.of(file);
            return this;
        }

        /** Reads the counters from here instead of {@code /sys}. */
        public Builder sysfs(Path root) {
            sysfs = requireNonNull(root, "root");
            return this;
        }

        /** Limits the time of each hook; 30 minutes by default. {@code nvidia-smi} gets at most a minute, and a counter 10 seconds. */
        public Builder commandTimeout(Duration timeout) {
            this.timeout = Quantities.positive("command timeout", timeout);
            return this;
        }

        /** Sets the time between {@code SIGTERM} and {@code SIGKILL} for the program; 10 seconds by default. */
        public Builder killGrace(Duration grace) {
            this.grace = Quantities.notNegative("kill grace", grace);
            return this;
        }

        /** Returns the node, for one controller. */
        public LinuxNode build() {
            return new LinuxNode(this);
        }
    }
}
