package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A test on the cluster of {@code scripts/testbed}, with scripts ahead of Slurm's commands on the path. */
@OnRealScheduler("slurm")
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 6, unit = TimeUnit.MINUTES)
abstract class RealSlurm {
    static final String UNREACHABLE = "echo 'error: Unable to contact slurm controller (connect failure)' >&2; exit 1";

    /** Makes squeue forget a job as soon as it has ended, as it does some minutes later. */
    static final String FORGETFUL = "exec \"$real\" \"$@\" --states=PENDING,RUNNING,COMPLETING";

    static final String NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1";

    /** Shell text that takes over 60 MB. */
    static final String HUNGRY = "x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 100; echo ${#x}";

    static final List<String> COMMANDS =
            List.of("sbatch", "squeue", "sacct", "scancel", "scontrol", "sinfo", "sacctmgr");

    /** A job that is being ended may still write here, so a failure to remove it fails no test. */
    @TempDir(cleanup = CleanupMode.NEVER)
    Path directory;

    final Map<String, String> environment = new HashMap<>(System.getenv());
    private final List<Scheduler> connections = new ArrayList<>();
    private final Set<String> nativeJobs = new HashSet<>();

    @BeforeEach
    void countCommands() throws IOException {
        Files.createDirectory(directory.resolve("bin"));
        environment.put("PATH", directory.resolve("bin") + ":" + System.getenv("PATH"));
        for (String program : COMMANDS) {
            standIn(program, "");
        }
    }

    /** Runs shell text ahead of a command. It finds the command in {@code $real}, and its own count of calls in {@code $n}. */
    void standIn(String program, String text) throws IOException {
        Path draft = Files.writeString(
                directory.resolve("draft"),
                String.join(
                        "\n",
                        "real=$(PATH=" + Shell.quote(System.getenv("PATH")) + "; command -v " + program + ")",
                        "calls="
                                + Shell.quote(
                                        directory.resolve(program + ".calls").toString()),
                        "echo >>\"$calls\"; n=$(wc -l <\"$calls\")",
                        text,
                        "exec \"$real\" \"$@\"\n"));
        Path script = directory.resolve(program + ".sh");
        Files.move(draft, script, StandardCopyOption.ATOMIC_MOVE);
        Path launcher = directory.resolve("bin").resolve(program);
        if (!Files.exists(launcher)) {
            writeProgram(launcher, ". " + Shell.quote(script.toString()));
        }
    }

    /** Another process writes it: a file that this one has open while it starts a child cannot be run. */
    static void writeProgram(Path file, String text) {
        shell("printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$2\"; chmod +x \"$2\"", text, file.toString());
    }

    long calls(String program) {
        return directory.resolve(program + ".calls").toFile().length();
    }

    Scheduler connect() {
        return connect(builder -> builder);
    }

    Scheduler connect(UnaryOperator<Schedulers.Builder> change) {
        Scheduler scheduler = change.apply(Schedulers.builder(Slurm.adapter())
                        .withTransport(Transport.local(environment))
                        .withDirectory(directory)
                        .withPollInterval(Duration.ofSeconds(5))
                        .withGracePeriod(Duration.ofSeconds(20)))
                .connect();
        connections.add(scheduler);
        return scheduler;
    }

    /** Submits a job that is cancelled when the test ends. */
    Job submit(Scheduler scheduler, JobSpec spec) {
        Job job = scheduler.submit(spec);
        own(job);
        return job;
    }

    void own(Job job) {
        job.nativeId().flatMap(Ids::parse).ifPresent(id -> nativeJobs.add(Ids.number(id.job())));
    }

    /** Submits a job behind jqsub's back, and returns its number. */
    String sbatch(String options) {
        String id = shell("sbatch --parsable --output=/dev/null " + options);
        nativeJobs.add(id);
        return id;
    }

    /** Runs shell text with the real commands, and returns its output. */
    static String shell(String text, String... arguments) {
        return Transport.local()
                .run(Command.of("sh", "-c", text, "sh").withArguments(arguments))
                .checkedStdout()
                .strip();
    }

    static String show(Job job) {
        return shell("scontrol --oneliner show job \"$1\"", job.nativeId().orElseThrow());
    }

    static void assumeAccounting() {
        assumeTrue(
                shell("scontrol show config").contains("accounting_storage/slurmdbd"), "the cluster keeps no accounts");
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(200);
        }
    }

    static JobResult ends(Job job, Outcome outcome) {
        JobResult result = job.await();
        assertThat(result.outcome()).as("%s", result).isEqualTo(outcome);
        return result;
    }

    static String output(Job job) {
        ends(job, Outcome.SUCCEEDED);
        return job.stdout();
    }

    @AfterEach
    void leaveNothing() {
        connections.forEach(Scheduler::close);
        if (!nativeJobs.isEmpty()) {
            shell("scancel \"$@\"", nativeJobs.toArray(String[]::new));
        }
        shell("rm -rf \"$1\" || true", directory.toString());
    }
}
