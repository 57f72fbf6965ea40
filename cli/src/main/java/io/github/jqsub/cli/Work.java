package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.text.TextFile;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The arguments that describe a job: a script or a command, and the flags that add to it. */
final class Work {
    private static final int MAX_FARM_BYTES = 256 << 20;

    @Spec(Spec.Target.MIXEE)
    @Nullable
    CommandSpec command;

    @Parameters(
            paramLabel = "WORD",
            description = "A job script and its arguments. If -- comes first, a command and its arguments.")
    List<String> words = new ArrayList<>();

    @Option(
            names = "--dialect",
            paramLabel = "DIALECT",
            description = "The script's dialect. By default its directives tell.")
    @Nullable
    String dialect;

    @Option(
            names = "--key",
            paramLabel = "KEY",
            description = "The job's key. A key that the spool knows is not run again.")
    @Nullable
    String key;

    @Option(names = "--name", paramLabel = "NAME", description = "The job's name in the queue.")
    @Nullable
    String name;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPUs of the job, or of each MPI rank.")
    @Nullable
    Integer cpus;

    @Option(names = "--mpi", paramLabel = "N", description = "The number of MPI ranks.")
    @Nullable
    Integer tasks;

    @Option(
            names = "--nodes",
            paramLabel = "N",
            description = "The number of nodes. Without --cpus and --mpi, whole nodes.")
    @Nullable
    Integer nodes;

    @Option(names = "--gpus", paramLabel = "N", description = "The number of GPUs.")
    @Nullable
    Integer gpus;

    @Option(names = "--memory", paramLabel = "SIZE", description = "The memory of the whole job, such as 512M or 4G.")
    @Nullable
    Memory memory;

    @Option(names = "--time", paramLabel = "TIME", description = "The wall time, such as 30m, 4h or 01:30:00.")
    @Nullable
    Duration time;

    @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue. By default jqsub chooses one that fits.")
    @Nullable
    String queue;

    @Option(names = "--account", paramLabel = "ACCOUNT", description = "The account to charge.")
    @Nullable
    String account;

    @Option(names = "--array", paramLabel = "INDICES", description = "Run an array with these indices, such as 1-100.")
    @Nullable
    Indices array;

    @Option(
            names = "--attempts",
            paramLabel = "N",
            description = "Run up to N times if the job runs out of time or memory, or loses its node.")
    @Nullable
    Integer attempts;

    @Option(names = "--env", paramLabel = "NAME=VALUE", description = "Set a variable in the job.")
    List<String> variables = new ArrayList<>();

    private @Nullable JobScript read;

    /** Reads a job script. One without directives is a plain script, which any dialect reads alike. */
    static JobScript script(Path file, @Nullable String dialect) {
        checkArgument(Files.exists(file), "There is no script %s", file);
        checkArgument(!Files.isDirectory(file), "%s is a folder, and not a script", file);
        try {
            return dialect == null ? JobScripts.read(file) : JobScripts.read(file, dialect);
        } catch (JobRejectedException e) {
            if (dialect == null && String.valueOf(e.getMessage()).contains(" has no directive of ")) {
                return JobScripts.read(file, "slurm");
            }
            throw e;
        }
    }

    /** Remarks on what the job of {@link #spec} does not do as its script says, on a scheduler of this dialect. */
    void remarkOnScript(Screen screen, String target) {
        if (read != null) {
            for (JobScript.Note note : read.notes()) {
                if (note.kind() != JobScript.Kind.NATIVE_ONLY || !read.dialect().equals(target)) {
                    screen.remark(read.source() + ", " + note);
                }
            }
        }
    }

    JobSpec spec() {
        checkArgument(!words.isEmpty(), "Name a job script, or give a command after --.");
        List<String> line =
                requireNonNull(command).commandLine().getParseResult().originalArgs();
        int dashes = line.indexOf("--");
        JobSpec spec;
        if (dashes >= 0 && line.size() - dashes - 1 == words.size()) {
            spec = JobSpec.command(words);
        } else {
            Path file = Path.of(words.get(0));
            checkArgument(Files.exists(file), "There is no script %s. To run a command, put -- before it.", file);
            JobScript script;
            try {
                script = script(file, dialect);
            } catch (SchedulerException e) {
                if (e.getCause() instanceof CharacterCodingException) {
                    throw new IllegalArgumentException(e.getMessage() + ". To run a program, put -- before it.", e);
                }
                throw e;
            }
            if (words.size() > 1) {
                script = script.withArguments(words.subList(1, words.size()).toArray(String[]::new));
            }
            read = script;
            spec = script.spec();
        }
        return withFlags(key == null ? spec : spec.withKey(key));
    }

    /** Returns a task for each line of a file that is neither blank nor a comment. */
    List<JobSpec> tasks(Path file) {
        checkArgument(words.isEmpty(), "Give either --farm or a script or command, not both.");
        checkArgument(Files.exists(file), "There is no file %s", file);
        List<JobSpec> specs = new ArrayList<>();
        for (String line : TextFile.read(file, MAX_FARM_BYTES).lines().toList()) {
            if (!line.isBlank() && !line.strip().startsWith("#")) {
                JobSpec spec = withFlags(JobSpec.shell(line));
                specs.add(key == null ? spec : spec.withKey(key + "-" + (specs.size() + 1)));
            }
        }
        checkArgument(!specs.isEmpty(), "%s has no commands", file);
        return specs;
    }

    private JobSpec withFlags(JobSpec given) {
        ResourceRequest resources = resources(given.resources());
        JobSpec spec = resources.equals(given.resources()) ? given : given.withResources(resources);
        spec = name == null ? spec : spec.withName(name);
        spec = queue == null ? spec : spec.withQueue(queue);
        spec = account == null ? spec : spec.withAccount(account);
        spec = array == null ? spec : spec.asArray(array);
        spec = attempts == null ? spec : spec.withRetry(Retry.upTo(attempts));
        for (String variable : variables) {
            int equals = variable.indexOf('=');
            checkArgument(equals > 0, "--env needs NAME=VALUE, got %s", variable);
            spec = spec.withEnvironment(variable.substring(0, equals), variable.substring(equals + 1));
        }
        return spec;
    }

    private ResourceRequest resources(ResourceRequest given) {
        ResourceRequest request = cpus == null && tasks == null && nodes == null ? given : reshaped(given);
        request = gpus == null ? request : request.withGpus(gpus);
        request = memory == null ? request : request.withMemory(memory);
        return time == null ? request : request.withWallTime(time);
    }

    /** Returns the shape that the flags give, with what else the script asks for. */
    private ResourceRequest reshaped(ResourceRequest given) {
        int threads = cpus != null ? cpus : given.threadsPerTask();
        ResourceRequest request;
        if (tasks != null || given.isMpi()) {
            int count = tasks != null ? tasks : given.tasks();
            request = threads == 1 ? ResourceRequest.mpi(count) : ResourceRequest.hybrid(count, threads);
        } else if (cpus == null && nodes != null) {
            request = ResourceRequest.wholeNodes(nodes);
        } else {
            request = ResourceRequest.threads(threads);
        }
        request = nodes != null && (cpus != null || request.isMpi()) ? request.withNodes(nodes) : request;
        request = given.isExclusive() && !request.isExclusive() ? request.withExclusiveNodes() : request;
        request = given.memory().isPresent() ? request.withMemory(given.memory().get(), given.memoryScope()) : request;
        request = given.wallTime().map(request::withWallTime).orElse(request);
        request = given.cpuTime().map(request::withCpuTime).orElse(request);
        if (given.gpuType().isPresent()) {
            return request.withGpus(given.gpus(), given.gpuType().get());
        }
        return given.gpus() > 0 ? request.withGpus(given.gpus()) : request;
    }
}
