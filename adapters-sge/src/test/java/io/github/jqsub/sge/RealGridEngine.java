package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

/** A test on the cell of {@code scripts/testbed}, with scripts ahead of Grid Engine's commands on the path. */
@OnRealScheduler("sge")
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 4, unit = TimeUnit.MINUTES)
abstract class RealGridEngine {
    static final JobSpec ECHO = JobSpec.command("echo", "ran");

    /** A job that is being ended may still write here, so a failure to remove it fails no test. */
    @TempDir(cleanup = CleanupMode.NEVER)
    Path directory;

    final Map<String, String> environment = new HashMap<>(System.getenv());
    private final List<Scheduler> connections = new ArrayList<>();

    @BeforeEach
    void noteCommands() throws IOException {
        Files.createFile(directory.resolve("calls"));
        environment.put("PATH", Files.createDirectory(directory.resolve("bin")) + ":" + System.getenv("PATH"));
        for (String program : List.of("qsub", "qstat", "qacct", "qconf", "qdel", "qhold", "qrls")) {
            ahead(program, "");
        }
    }

    /** Runs shell text ahead of a command, which it finds in {@code $real}. */
    void ahead(String program, String text) {
        String script = String.join(
                "\n",
                "#!/bin/sh",
                "PATH=" + Shell.quote(System.getenv("PATH")),
                "real=$(command -v " + program + ")",
                "echo " + program + " >>" + Shell.quote(directory + "/calls"),
                text,
                "exec \"$real\" \"$@\"");
        // Another process writes it, since a file that this one has open while it starts a child cannot be run.
        shell(
                "printf '%s\\n' \"$1\" >\"$2.new\"; chmod +x \"$2.new\"; mv \"$2.new\" \"$2\"",
                script, directory + "/bin/" + program);
    }

    /** Returns the names of the commands that have run, in order. */
    List<String> calls() throws IOException {
        return Files.readAllLines(directory.resolve("calls"));
    }

    Scheduler connect() {
        return connect(builder -> builder);
    }

    Scheduler connect(UnaryOperator<Schedulers.Builder> change) {
        Scheduler scheduler = change.apply(Schedulers.builder("sge")
                        .withTransport(Transport.local(environment))
                        .withDirectory(directory)
                        .withPollInterval(Duration.ofSeconds(3)))
                .connect();
        connections.add(scheduler);
        return scheduler;
    }

    /** Runs shell text with the real commands, and returns its output. */
    static String shell(String text, String... arguments) {
        return Transport.local()
                .run(Command.of("sh", "-c", text, "sh").withArguments(arguments))
                .checkedStdout()
                .strip();
    }

    /** Submits a script behind jqsub's back, and returns its number. */
    String qsub(String options, String script) {
        return shell("cd \"$1\"; echo \"$2\" | qsub -terse -S /bin/sh -cwd " + options, directory.toString(), script);
    }

    static boolean isQueued(String id) {
        return Transport.local().run(Command.of("qstat", "-j", id)).succeeded();
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(400);
        }
    }

    static JobResult ends(Job job, Outcome outcome) {
        JobResult result = job.await();
        assertThat(result.outcome()).as("%s", result).isEqualTo(outcome);
        return result;
    }

    static String output(Job job) {
        ends(job, Outcome.SUCCEEDED);
        return job.stdout().strip();
    }

    /** Deletes the jobs that were submitted from this test's directory, or work in it. */
    @AfterEach
    void leaveNothing() {
        connections.forEach(Scheduler::close);
        shell(
                "qstat -j '*' 2>/dev/null | awk -v own=\"$1\" '/^job_number:/ { id = $2 } index($0, own) { print id }'"
                        + " | sort -ru | xargs -r qdel; rm -rf \"$1\" || true",
                directory.toString());
    }
}
