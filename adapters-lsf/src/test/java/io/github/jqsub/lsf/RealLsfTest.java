package io.github.jqsub.lsf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the conformance suite leaves out. The cluster needs a queue {@code short} of at most an hour, and 8 slots on one host. */
@OnRealScheduler("lsf")
@Execution(ExecutionMode.CONCURRENT)
class RealLsfTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @TempDir
    Path directory;

    /** The scheduler writes a job's log after the job's end. Under another name, a spool gets no new file while it is being deleted. */
    @AfterEach
    void moveTheSpoolsAside() throws IOException {
        for (Path entry : MoreFiles.listFiles(directory)) {
            Files.move(entry, Path.of(entry + ".old"));
        }
    }

    private Scheduler connect() {
        return Schedulers.builder("lsf")
                .withDirectory(directory)
                .withPollInterval(Duration.ofSeconds(2))
                .connect();
    }

    private static JobResult end(Job job) {
        return job.await(PATIENCE).orElseThrow();
    }

    private static String run(Command command) {
        return Transport.local().run(command).checkedStdout();
    }

    private static void until(BooleanSupplier condition) throws InterruptedException {
        for (Instant limit = Instant.now().plus(PATIENCE); !condition.getAsBoolean(); Thread.sleep(200)) {
            assertThat(Instant.now()).isBefore(limit);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"exit 0", "exit 1"})
    void aJobThatSomeoneElseKillsIsCancelled(String answer) throws InterruptedException {
        try (Scheduler lsf = connect()) {
            Job job = lsf.submit(JobSpec.shell("trap '" + answer + "' INT; echo ready; while :; do sleep 1; done"));
            Job waiting = lsf.submit(JobSpec.command("true").withHold());
            until(() -> job.stdout().equals("ready\n"));
            run(Command.of(
                    "bkill", job.nativeId().orElseThrow(), waiting.nativeId().orElseThrow()));
            assertThat(end(job).outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(end(waiting).outcome()).isEqualTo(Outcome.CANCELLED);
        }
    }

    @Test
    void aChildThatIsSubmittedJustAfterItsParentWaitsForIt() {
        try (Scheduler lsf = connect()) {
            Job parent = lsf.submit(JobSpec.shell("sleep 8; touch ended"));
            Job child = lsf.submit(JobSpec.command("ls", "ended").afterEndOf(parent));
            assertThat(end(child).outcome()).isEqualTo(Outcome.SUCCEEDED);
        }
    }

    /** The cluster must enforce memory limits, and count them in a unit no larger than MB. */
    @Test
    void aJobThatAnswersItsKillForMemoryWithZeroIsNoSuccess() {
        try (Scheduler lsf = connect()) {
            Job job = lsf.submit(
                    JobSpec.shell("trap 'exit 0' INT; x=$(head -c 200000000 /dev/zero | tr '\\0' x); sleep 100")
                            .withResources(ResourceRequest.serial().withMemory(Memory.mib(50))));
            assertThat(end(job).outcome()).isIn(Outcome.OUT_OF_MEMORY, Outcome.FAILED);
        }
    }

    @Test
    void memoryArrivesInTheClustersUnit() {
        try (Scheduler lsf = connect()) {
            JobSpec spec = JobSpec.command("true")
                    .withResources(ResourceRequest.threads(2).withMemory(Memory.gib(1)));
            Job job = lsf.submit(spec.withHold());
            assertThat(run(Command.of("bjobs", "-UF", job.nativeId().orElseThrow())))
                    .containsPattern("MEMLIMIT\\s+(1048576 K|1024 M|1 G)");
            assertThat(lsf.plan(spec).notes()).anyMatch(note -> note.contains("read from the cluster"));
            job.release();
            assertThat(end(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        }
    }

    @Test
    void holdingAnArrayLeavesItsRunningTaskAlone() throws InterruptedException {
        try (Scheduler lsf = connect()) {
            Job array = lsf.submit(
                    JobSpec.shell("echo ready; sleep 100").asArray(1, 2).withThrottle(1));
            until(() -> array.stdout().equals("ready\n"));
            String id = Splitter.on('[')
                    .splitToList(array.tasks().jobs().get(0).nativeId().orElseThrow())
                    .get(0);
            SchedulerAdapter adapter = Lsf.adapter().connect(Transport.local());
            assertThat(adapter.control(Transport.local(), Action.HOLD, List.of(NativeId.of(id))))
                    .isEmpty();
            assertThat(adapter.query(Transport.local(), Set.of(id), false))
                    .extracting(Observation::nativeState)
                    .containsExactlyInAnyOrder("RUN", "PSUSP");
            array.cancel();
            assertThat(end(array).outcome()).isEqualTo(Outcome.CANCELLED);
        }
    }

    @Test
    void aSubmissionWhoseAnswerIsLostIsFoundAndNotSentAgain() {
        run(Command.of("sh", "-c", "cat >\"$0\"; chmod +x \"$0\"", directory + "/bsub")
                .withInput("#!/bin/sh\necho >>\"$0.calls\"\nPATH=${PATH#*:} bsub \"$@\" >/dev/null\n"));
        Map<String, String> variables = new HashMap<>(System.getenv());
        variables.put("PATH", directory + ":" + variables.get("PATH"));
        try (Scheduler lsf = Schedulers.builder("lsf")
                .withTransport(Transport.local(variables))
                .withDirectory(directory)
                .connect()) {
            Job job = lsf.submit(JobSpec.command("true").withHold());
            job.release();
            assertThat(end(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(directory.resolve("bsub.calls")).hasContent("\n");
        }
    }

    @Test
    void aSpoolOfAnyNameGetsTheLog() throws InterruptedException {
        Path spool = directory.resolve("it's $x \"100%J\"\n #BSUB -H");
        try (Scheduler lsf = Schedulers.builder("lsf")
                .withDirectory(directory)
                .withSpool(spool)
                .connect()) {
            Job job = lsf.submit(JobSpec.shell("pwd; echo $LS_SUBCWD ${LSB_NTRIES-unset}"));
            assertThat(end(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(job.stdout()).isEqualTo(directory + "\n" + directory + " unset\n");
            until(() ->
                    !run(Command.of("find", spool.toString(), "-name", "*.log")).isEmpty());
        }
    }

    @Test
    void theClusterRefusesAndVerifies() {
        try (Scheduler lsf = connect()) {
            JobSpec bad = JobSpec.command("true").withNativeOption("lsf", "-R select[nope]");
            assertThatThrownBy(() -> lsf.submit(bad))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("resource requirement");
            assertThat(lsf.verify(bad).accepted()).isFalse();
            assertThat(lsf.verify(JobSpec.command("true").withName("only-verified"))
                            .accepted())
                    .isTrue();
            assertThat(lsf.list()).noneMatch(job -> job.name().equals("only-verified"));
            assertThatThrownBy(() -> lsf.submit(JobSpec.command("true")
                            .withQueue("short")
                            .withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(2)))))
                    .hasMessageContaining("limit of 01:00:00");
        }
    }

    @Test
    void anInteractiveJobGetsItsWordsAndGivesItsExitCode() {
        try (Scheduler lsf = connect()) {
            List<String> words = lsf.interactiveCommand(
                    JobSpec.command("true")
                            .withResources(ResourceRequest.threads(2).withMemory(Memory.gib(1))),
                    "sh",
                    "-c",
                    "echo \"$PWD [$1]\"; exit 3",
                    "sh",
                    "it's $a \"b\"");
            CommandResult result = Transport.local().run(Command.of(words));
            assertThat(result.stdout()).contains(directory + " [it's $a \"b\"]");
            assertThat(result.exitCode()).hasValue(3);
        }
    }

    @Test
    void farmsAndJavaJobsKnowTheirSlots() {
        try (Scheduler lsf = connect()) {
            JobGroup farm = lsf.farm(
                    IntStream.range(0, 20)
                            .mapToObj(i -> JobSpec.command("echo", "task" + i))
                            .toList(),
                    ResourceRequest.threads(2),
                    2);
            Job java = lsf.submit(JobSpec.java(Describes.class).withResources(ResourceRequest.threads(2)));
            assertThat(farm.await()).hasSize(20).allMatch(JobResult::succeeded);
            assertThat(end(java).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(java.stdout()).isEqualTo(java.nativeId().orElseThrow() + " 2 1 false\n");
        }
    }

    /** Prints what its context says. */
    public static final class Describes {
        private Describes() {}

        public static void main(String[] args) {
            JobContext job = JobContext.current();
            System.out.println(job.nativeId().orElseThrow() + " " + job.cpus() + " "
                    + job.hosts().size() + " " + job.arrayIndex().isPresent());
        }
    }

    /** The error files are compared whole, and the output files from where LSF's report ends. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "-J plain -o out -e err",
                "-J \"two words\" -n 2 -R \"span[hosts=1] rusage[mem=10]\" -M 500 -W 5 -q short -P study -o out -e err",
                "-J sweep[2-8:3]%2 -o out.%I -e err.%I",
                "-Jjoined -n4 -R span[ptile=4] -Jd mine -o out.%I -i in",
                "-J twice -n 2\n# BSUB -n 1\n#BSUB -o first\n#BSUB -o out -q short\n#BSUB -q normal",
            })
    void aScriptDoesWhatItDoesUnderBsub(String directives) throws IOException, InterruptedException {
        String script = "#!/bin/sh\ncat; echo error >&2\n#BSUB " + directives + "\n"
                + "env | grep -E '^(LSB_(JOBINDEX|HOSTS|MCPU|QUEUE|NTRIES)|JQSUB_PROBE)' | sort\n"
                + "echo \"${LSB_JOBNAME%%[[]*}\"; [ \"$LS_SUBCWD\" = \"$PWD\" ] && echo here\n";
        Map<String, Map<String, String>> files = new HashMap<>();
        for (String way : List.of("bsub", "jqsub")) {
            Path twin = Files.createDirectory(directory.resolve(way));
            Files.writeString(twin.resolve("in"), "input\n");
            Files.writeString(twin.resolve("err"), "earlier\n");
            if (way.equals("bsub")) {
                String id = run(Command.of("bsub").withInput(script).in(twin.toString()))
                        .replaceAll("(?s)Job <(\\d+)>.*", "$1");
                until(() -> run(Command.of("bjobs", "-a", "-w", id))
                        .lines()
                        .skip(1)
                        .allMatch(row -> row.contains(" DONE ")));
            } else {
                try (Scheduler lsf = Schedulers.builder("lsf")
                        .withDirectory(twin)
                        .withSpool(directory.resolve("spool"))
                        .connect()) {
                    assertThat(end(lsf.submit(JobScripts.parse(script).spec())).outcome())
                            .isEqualTo(Outcome.SUCCEEDED);
                }
            }
            Map<String, String> texts = new TreeMap<>();
            try (Stream<Path> all = Files.list(twin)) {
                for (Path file : all.toList()) {
                    texts.put(
                            file.getFileName().toString(),
                            Files.readString(file)
                                    .replaceFirst("(?s)^Sender: .*?follows:\n\n", "")
                                    .replaceFirst("(?s)\n\nPS:.*", ""));
                }
            }
            files.put(way, texts);
        }
        assertThat(files.get("jqsub")).isEqualTo(files.get("bsub")).hasSizeGreaterThan(2);
    }
}
