package io.github.jqsub.qcdoc;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import io.github.jqsub.qcdoc.machine.Processes;
import io.github.jqsub.qcdoc.machine.Qcsh;
import io.github.jqsub.qcdoc.support.TextFiles;
import io.github.jqsub.qcdoc.support.TextSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A QCDOC partition, driven through {@code qdaemon} and one {@code qcsh} per power cycle, both found on the path. It
 * kills only processes that it started, so the daemons of other partitions are safe.
 */
public final class QcdocMachine implements Machine {
    private static final List<String> BOOT_CHECKS = List.of("qreset_sys", "qreset_boot", "qdiscover");
    private static final Duration CHECKSUM_TIMEOUT = Duration.ofHours(2);
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

    /** The tree must live on when the daemon puts itself in the background. */
    private static final List<String> DAEMON = List.of("bash", "-c", "qdaemon; exec sleep 2147483647");

    private final TextSettings settings;
    private final Processes processes;
    private final ProcessBuilder.Redirect output;
    private final Function<String, Counters> parser;
    private final String partition;
    private final Duration timeout;
    private final Duration checksumTimeout;
    private @Nullable Qcsh shell;
    private CompletableFuture<Integer> script = CompletableFuture.completedFuture(0);

    /** Set from the script's start until it is killed. */
    private @Nullable Diagnostics running;

    QcdocMachine(
            Map<String, String> environment,
            Path directory,
            ProcessBuilder.Redirect output,
            Function<String, Counters> parser) {
        settings = new TextSettings(environment);
        processes = new Processes(environment, directory);
        this.output = output;
        this.parser = parser;
        partition = settings.text("QMACHINE").orElse("");
        Optional<Duration> given = settings.positiveSeconds("COMMAND_TIMEOUT");
        timeout = given.orElse(Processes.COMMAND_TIMEOUT);
        checksumTimeout =
                settings.positiveSeconds("CHECKSUM_TIMEOUT").or(() -> given).orElse(CHECKSUM_TIMEOUT);
    }

    /**
     * Returns the partition that the variables of {@link Qbatch} describe. They are also what its commands see.
     *
     * @param directory where commands run and relative names start
     */
    public static QcdocMachine of(Map<String, String> environment, Path directory) {
        return of(environment, directory, Counters::parse);
    }

    /** As {@link #of(Map, Path)}, with another reader for what {@code qhdwcheck} prints. */
    public static QcdocMachine of(Map<String, String> environment, Path directory, Function<String, Counters> parser) {
        return new QcdocMachine(environment, directory, ProcessBuilder.Redirect.INHERIT, parser);
    }

    @Override
    public Optional<Event.Refusal> precheck(Diagnostics diagnostics) {
        Optional<Failure> unallocated = allocationFault(diagnostics);
        if (unallocated.isPresent()) {
            return Optional.of(new Event.NotAllocated(unallocated.get()));
        }
        return settings.text("QCSH_SCRIPT").isEmpty()
                ? Optional.of(new Event.ScriptMissing("QCSH_SCRIPT is not set"))
                : Files.isRegularFile(script())
                        ? Optional.empty()
                        : Optional.of(new Event.ScriptMissing(script().toString()));
    }

    private Optional<Failure> allocationFault(Diagnostics diagnostics) {
        if (partition.isEmpty()) {
            return Optional.of(new Failure("QMACHINE is not set", ""));
        }
        for (String program : List.of("qdaemon", "qcsh")) {
            if (!processes.has(program)) {
                return Optional.of(new Failure(program + " is not on the PATH", ""));
            }
        }
        Optional<String> hook = settings.text("ALLOCATION_CHECK_COMMAND");
        return hook.isEmpty()
                ? Optional.empty()
                : processes.runHook(hook.get(), diagnostics.newFile("allocation_check"), timeout);
    }

    private Path script() {
        return processes.directory().resolve(settings.text("QCSH_SCRIPT").orElse(""));
    }

    @Override
    public void connect(Diagnostics diagnostics) {
        processes.start(processes.builder(DAEMON, diagnostics.newFile("qdaemon")));
        shell = Qcsh.start(processes, diagnostics.newFile("qcsh"));
        run(diagnostics, "qinit", List.of(partition));
        run(diagnostics, "qpartition_connect", List.of("-p", "0"));
        Optional<String> resetFile = settings.text("QRB_FILE");
        if (resetFile.isPresent()) {
            run(diagnostics, "qset_reset_boot", List.of("-R", resetFile.get()));
        }
    }

    @Override
    public Optional<Failure> boot(Diagnostics diagnostics) {
        for (String check : BOOT_CHECKS) {
            Optional<Failure> failure = run(diagnostics, check, List.of());
            if (failure.isPresent()) {
                return failure;
            }
        }
        List<String> topology = settings.words("TOPOLOGY");
        if (!topology.isEmpty()) {
            run(diagnostics, "qpartition_remap", topology);
        }
        return Optional.empty();
    }

    @Override
    public CompletableFuture<Integer> start(Diagnostics diagnostics) {
        script = shell().startScript(script(), diagnostics.newFile("source"), output);
        running = diagnostics;
        return script.copy();
    }

    @Override
    public void kill(Diagnostics diagnostics) {
        running = null;
        for (String command : List.of("qkill", "qhangupcheck", "qhdwcheck")) {
            run(diagnostics, command, List.of());
        }
    }

    @Override
    public Optional<Failure> testChecksums(Diagnostics diagnostics) {
        if (!settings.isOn("CHECKSUM")) {
            return Optional.empty();
        }
        Optional<Path> wrapper = findTool("csum_test.qcsh");
        Path test = wrapper.or(() -> findTool("csum_test.x"))
                .orElseThrow(() -> new MachineLostException(
                        "neither csum_test.qcsh nor csum_test.x is in QBATCH_HOME or on the PATH"));
        Path file = diagnostics.newFile("csum_test");
        int status = wrapper.isPresent()
                ? shell().source(test, file, checksumTimeout)
                : shell().run(List.of(test.toString()), file, checksumTimeout);
        return Processes.failure(String.valueOf(test.getFileName()), status, file);
    }

    private Optional<Path> findTool(String name) {
        return Stream.concat(
                        settings.text("QBATCH_HOME").stream(),
                        Splitter.on(':')
                                .omitEmptyStrings()
                                .splitToStream(settings.text("PATH").orElse("")))
                .map(directory -> processes.directory().resolve(directory).resolve(name))
                .filter(Files::isRegularFile)
                .findFirst();
    }

    @Override
    public Counters readCounters(Diagnostics diagnostics) {
        run(diagnostics, "qhangupcheck", List.of());
        Path file = diagnostics.newFile("qhdwcheck");
        int status = shell().run(List.of("qhdwcheck"), file, timeout);
        try {
            Counters counters = parser.apply(TextFiles.read(file));
            return status == 0 ? counters : counters.withUnknown("qhdwcheck exited with " + status);
        } catch (IOException e) {
            return Counters.unknown(TextFiles.cannotRead(file, e));
        }
    }

    @Override
    public void detach(Diagnostics diagnostics) {
        run(diagnostics, "qdetach", List.of());
    }

    @Override
    public void disconnect() {
        try {
            if (shell != null) {
                boolean ended = script.isDone();
                if (running != null && !ended) {
                    stopCancelledProgram(shell, running);
                }
                shell.close(running != null && ended);
            }
        } finally {
            shell = null;
            running = null;
            processes.killAll();
        }
    }

    /** No signal on the front end reaches the program on the partition's nodes. */
    private static void stopCancelledProgram(Qcsh shell, Diagnostics diagnostics) {
        boolean interrupted = Thread.interrupted();
        try {
            shell.run(List.of("qkill"), diagnostics.newFile("qkill"), LAST_WORDS);
        } catch (MachineLostException | UncheckedIOException | CancellationException e) {
            // The next job's qreset_sys stops it.
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public Optional<Failure> powerCycle(Diagnostics diagnostics) {
        Optional<String> hook = settings.text("POWER_CYCLE_COMMAND");
        return hook.isEmpty()
                ? Optional.of(new Failure("POWER_CYCLE_COMMAND is not set, so only qdaemon and qcsh start anew", ""))
                : processes.runHook(hook.get(), diagnostics.newFile("power_cycle"), timeout);
    }

    private Optional<Failure> run(Diagnostics diagnostics, String command, List<String> arguments) {
        Path file = diagnostics.newFile(command);
        List<String> words =
                ImmutableList.<String>builder().add(command).addAll(arguments).build();
        return Processes.failure(command, shell().run(words, file, timeout), file);
    }

    private Qcsh shell() {
        if (shell == null) {
            throw new MachineLostException("qcsh is not running");
        }
        return shell;
    }
}
