package io.github.jqsub.testkit;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Signal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Conformance checks of what a program finds around it, and of what is said of its end. */
final class ProgramChecks {
    private static final List<String> AWKWARD = List.of(
            "",
            " two  words ",
            "it's \"quoted\" \\ \\n",
            "$HOME $(echo no) `echo no` ${x} %j * ~ ; & | > !",
            "a,b=c",
            "-n",
            "line\n#SBATCH --hold\n#$ -h\n#PBS -h\n#BSUB -H\n# @ hold = user\n",
            "tab\tcr\r\nend\r",
            "Grüße 漢字 🙂");

    private ProgramChecks() {}

    static Map<String, Consumer<Trial>> all() {
        return ImmutableMap.<String, Consumer<Trial>>builder()
                .put("a job reports its output, times and host", ProgramChecks::success)
                .put("exit codes mean the same everywhere", ProgramChecks::exitCodes)
                .put("text arrives byte for byte", ProgramChecks::text)
                .put("a job runs in its directory or not at all", ProgramChecks::directory)
                .put("the environment is inherited unless turned off", ProgramChecks::environment)
                .put("input and output go to the named files", ProgramChecks::files)
                .put("set-up lines run first", ProgramChecks::setup)
                .put("a program that ends after its time warning has timed out", ProgramChecks::warning)
                .put("a job that outruns its wall time has timed out", ProgramChecks::wallTime)
                .put("a signal reaches a running program", ProgramChecks::signal)
                .buildOrThrow();
    }

    private static void success(Trial t) {
        Job job = t.submit(t.shell("echo out; echo err >&2; cat").withName("plain"));
        assertTrue(job.nativeId().isPresent(), "an accepted job has a native id");
        t.prints("out\n", job);
        assertEquals("err\n", job.stderr());
        JobResult result = t.get(job.onEnd());
        assertEquals(job.id(), result.id());
        assertEquals(Optional.of("plain"), result.name());
        assertFalse(result.wallTime().orElseThrow().isNegative());
        assertFalse(result.hosts().isEmpty(), "a job that ran has a host");
        job.cancel();
        t.ends(Outcome.SUCCEEDED, job);
    }

    private static void exitCodes(Trial t) {
        List<Integer> codes = List.of(1, 99, 100, 255);
        List<Job> packed = t.submitAll(codes.stream()
                        .map(code -> t.shell("echo ran; echo cause " + code + " >&2; exit " + code))
                        .toArray(JobSpec[]::new))
                .jobs();
        Job alone = t.submit(t.shell("echo ran; exit 99"));
        List<Job> others = t.submitAll(t.command("jqsub-no-such-program"), t.shell("kill -KILL $$"))
                .jobs();
        for (int i = 0; i < codes.size(); i++) {
            JobResult result = t.ends(Outcome.FAILED, packed.get(i));
            assertEquals(OptionalInt.of(codes.get(i)), result.exitCode());
            assertTrue(result.toString().contains("cause " + codes.get(i)), () -> "no error output in: " + result);
            assertEquals("ran\n", packed.get(i).stdout());
        }
        assertEquals(OptionalInt.of(99), t.ends(Outcome.FAILED, alone).exitCode());
        assertEquals("ran\n", alone.stdout());
        assertEquals(OptionalInt.of(127), t.ends(Outcome.FAILED, others.get(0)).exitCode());
        assertEquals(OptionalInt.of(137), t.ends(Outcome.FAILED, others.get(1)).exitCode());
    }

    private static void text(Trial t) {
        String all = String.join("|", AWKWARD);
        List<String> arguments = new ArrayList<>(List.of("[%s]"));
        arguments.addAll(AWKWARD);
        Job named =
                t.submit(t.command("printf", arguments.toArray(String[]::new)).withName("9 " + all));
        List<Job> packed = t.submitAll(
                        t.command("printenv", "AWKWARD").withEnvironment("AWKWARD", all),
                        t.shell("cat <<'END'\n" + all + "\nEND\n"))
                .jobs();
        t.prints(AWKWARD.stream().map(word -> "[" + word + "]").collect(joining()), named);
        assertEquals(Optional.of("9 " + all), named.result().orElseThrow().name());
        packed.forEach(job -> t.prints(all + "\n", job));
    }

    private static void directory(Trial t) {
        String odd = "it's a $dir, 100%j #1";
        t.write(odd + "/here", "");
        JobSpec pwd = t.shell("pwd -P");
        List<Job> jobs = t.submitAll(
                        pwd,
                        pwd.withDirectory(t.directory.resolve(odd)),
                        pwd.withDirectory(t.directory.resolve("gone")))
                .jobs();
        t.prints(t.directory + "\n", jobs.get(0));
        t.prints(t.directory.resolve(odd) + "\n", jobs.get(1));
        t.neverRuns(Outcome.FAILED, jobs.get(2));
        JobResult result = jobs.get(2).result().orElseThrow();
        assertTrue(result.explanation().contains("gone"), () -> "the directory is not named in: " + result);
    }

    private static void environment(Trial t) {
        t.needs(ConformanceSuite.Feature.DRIVER_ENVIRONMENT);
        Optional<String> name = Stream.of("MAVEN_PROJECTBASEDIR", "MAVEN_CMD_LINE_ARGS", "JQSUB_PROBE")
                .filter(System.getenv()::containsKey)
                .findFirst();
        assumeTrue(name.isPresent(), "set JQSUB_PROBE to any value, to have a variable that no login sets");
        JobSpec spec =
                t.shell("echo \"${" + name.orElseThrow() + "-unset} $OWN\"").withEnvironment("OWN", "own");
        List<Job> jobs = t.submitAll(spec, spec.withoutInheritedEnvironment()).jobs();
        t.prints(System.getenv(name.orElseThrow()) + " own\n", jobs.get(0));
        t.prints("unset own\n", jobs.get(1));
    }

    private static void files(Trial t) {
        t.write("in put.txt", "first\nsecond");
        t.write("out %j.txt", "stale\n");
        JobSpec both = t.shell("cat; echo err >&2");
        List<Job> jobs = t.submitAll(
                        both.withStdin(Path.of("in put.txt"))
                                .withStdout(Path.of("out %j.txt"))
                                .withStderr(t.directory.resolve("new/folder/err.txt")),
                        t.shell("echo a; echo b >&2; echo c").withJoinedOutput())
                .jobs();
        t.prints("first\nsecond", jobs.get(0));
        assertEquals("first\nsecond", t.read("out %j.txt"));
        assertEquals("err\n", t.read("new/folder/err.txt"));
        t.prints("a\nb\nc\n", jobs.get(1));
        assertEquals("", jobs.get(1).stderr());
    }

    private static void setup(Trial t) {
        List<Job> jobs = t.submitAll(
                        t.command("printenv", "SET_UP").withSetup("words=(by bash)", "export SET_UP=\"${words[*]}\""),
                        t.command("echo", "ran").withSetup("false", "true"))
                .jobs();
        t.prints("by bash\n", jobs.get(0));
        t.neverRuns(Outcome.FAILED, jobs.get(1));
    }

    private static JobSpec waitingFor(Trial t, Signal signal) {
        return t.shell("trap 'echo caught; exit 0' " + signal + "; echo ready; while :; do sleep 1; done");
    }

    private static void warning(Trial t) {
        Duration limit = Duration.ofMinutes(2);
        // The program must have started by then, which is sooner on a back end that keeps short limits.
        Duration delay = Comparators.min(t.suite.shortWallTime().orElse(limit).plusSeconds(3), Duration.ofSeconds(15));
        JobSpec spec = waitingFor(t, Signal.USR1);
        Job job = t.submit(
                spec.withResources(spec.resources().withWallTime(limit)).withWarningBefore(limit.minus(delay)));
        t.ends(Outcome.TIMED_OUT, job);
        assertEquals("ready\ncaught\n", job.stdout());
    }

    private static void wallTime(Trial t) {
        Optional<Duration> limit = t.suite.shortWallTime();
        assumeTrue(limit.isPresent(), "no short wall time is given");
        JobSpec spec = waitingFor(t, Signal.TERM);
        t.ends(Outcome.TIMED_OUT, t.submit(spec.withResources(spec.resources().withWallTime(limit.orElseThrow()))));
    }

    private static void signal(Trial t) {
        t.needs(ConformanceSuite.Feature.SIGNALS);
        Job job = t.submit(waitingFor(t, Signal.USR2));
        t.starts(job);
        t.until("the job is known to run", () -> job.state() == JobState.RUNNING);
        job.signal(Signal.USR2);
        t.until("the program catches the signal", () -> job.stdout().equals("ready\ncaught\n"));
        t.until("the job ends", () -> job.state() == JobState.ENDED);
    }
}
