package io.github.jqsub.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.engine.base.SystemTimeline;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class LocalSchedulerTest {
    @TempDir
    Path directory;

    private Scheduler connect(int cpus) {
        return Schedulers.localBuilder(cpus).withDirectory(directory).connect();
    }

    private static List<ProcessHandle> printedProcesses(Job job, int count) throws IOException {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(job.followStdout(), UTF_8))) {
            return lines.lines()
                    .limit(count)
                    .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                    .toList();
        }
    }

    /** A process that nobody has reaped yet has no command line. */
    private static void assertDies(ProcessHandle process) throws InterruptedException {
        while (process.isAlive() && process.info().command().isPresent()) {
            Thread.sleep(20);
        }
    }

    @Test
    void jobsNeverHoldMoreCpusThanThereAre() throws IOException {
        try (Scheduler scheduler = connect(3)) {
            scheduler.submitAll(IntStream.range(0, 9)
                    .map(i -> 1 + i % 3)
                    .mapToObj(cpus -> JobSpec.shell("echo $JQSUB_CPUS >>use; sleep 0.1; echo -$JQSUB_CPUS >>use")
                            .withResources(ResourceRequest.threads(cpus)))
                    .toList());
        }
        int[] inUse = Files.readAllLines(directory.resolve("use")).stream()
                .mapToInt(Integer::parseInt)
                .toArray();
        Arrays.parallelPrefix(inUse, Integer::sum);
        assertThat(inUse).hasSize(18);
        assertThat(IntStream.of(inUse).max()).hasValue(3);
    }

    @Test
    @org.junit.jupiter.api.condition.EnabledOnOs(org.junit.jupiter.api.condition.OS.LINUX)
    void cancelEndsEvenProcessesThatLeftAndIgnoreTerm() throws Exception {
        try (Scheduler scheduler = connect(1)) {
            Job job = scheduler.submit(JobSpec.shell(
                    "trap '' TERM; (setsid sh -c 'echo $$; exec sleep 600' &); sleep 600 & echo $!; wait"));
            List<ProcessHandle> processes = printedProcesses(job, 2);
            job.cancel();
            assertThat(job.await().outcome()).isEqualTo(Outcome.CANCELLED);
            for (ProcessHandle process : processes) {
                assertDies(process);
            }
        }
    }

    @Test
    @org.junit.jupiter.api.condition.EnabledOnOs(org.junit.jupiter.api.condition.OS.LINUX)
    void limitsAreEnforced() {
        try (Scheduler scheduler = connect(3)) {
            List<JobResult> results = scheduler
                    .submitAll(List.of(
                            JobSpec.shell("trap 'exit 0' TERM; sleep 600 & wait")
                                    .withResources(ResourceRequest.serial().withWallTime(Duration.ofSeconds(2))),
                            JobSpec.shell("while :; do :; done")
                                    .withResources(ResourceRequest.serial().withCpuTime(Duration.ofMillis(300))),
                            JobSpec.shell("x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 600; echo ${#x}")
                                    .withResources(ResourceRequest.serial().withMemory(Memory.mib(30)))))
                    .await();
            assertThat(results)
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.TIMED_OUT, Outcome.TIMED_OUT, Outcome.OUT_OF_MEMORY);
        }
    }

    @Test
    void outputCanBeFollowedHoweverSoonTheStartIsTold() throws IOException {
        try (Scheduler scheduler = connect(1)) {
            for (int i = 0; i < 10; i++) {
                Job job = scheduler.submit(JobSpec.shell("echo $$; exec sleep 600"));
                assertThat(printedProcesses(job, 1)).hasSize(1);
                job.cancel();
            }
        }
    }

    @Test
    void closingWaitsForJobsAndCancelsHeldOnes() {
        JobSpec parent = JobSpec.shell("sleep 0.3");
        JobSpec held = JobSpec.command("true").withHold();
        JobGroup jobs;
        try (Scheduler scheduler = connect(1)) {
            jobs = scheduler.submitAll(List.of(
                    parent,
                    JobSpec.command("echo", "child").afterSuccessOf(parent),
                    held,
                    JobSpec.command("true").afterSuccessOf(held)));
        }
        assertThat(jobs.jobs())
                .extracting(job -> job.result().orElseThrow().outcome())
                .containsExactly(Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.CANCELLED, Outcome.DEPENDENCY_FAILED);
        assertThat(jobs.jobs().get(1).stdout()).isEqualTo("child\n");
    }

    @Test
    void whatThisMachineLacksIsRefusedByName() {
        JobSpec spec = JobSpec.command("true");
        try (Scheduler scheduler = connect(2)) {
            Map.of(
                            "3",
                            spec.withResources(ResourceRequest.threads(3)),
                            "GPU",
                            spec.withResources(ResourceRequest.serial().withGpus(1)),
                            "long",
                            spec.withQueue("long"),
                            "account",
                            spec.withAccount("a"),
                            "mail",
                            spec.withMail("a@example.org"))
                    .forEach((word, refused) -> assertThatThrownBy(() -> scheduler.submit(refused))
                            .isInstanceOf(JobRejectedException.class)
                            .hasMessageContaining(word));
        }
    }

    /** A driver that submits two keyed jobs to one CPU, and waits. */
    public static final class Driver {
        static final List<JobSpec> SPECS = Stream.of("a", "b")
                .map(key -> JobSpec.shell("echo " + key + " >>marks; until [ -e go ]; do sleep 0.1; done")
                        .withKey(key))
                .toList();

        public static void main(String[] arguments) {
            Schedulers.Builder builder = Schedulers.localBuilder(1).withDirectory(Path.of(arguments[0]));
            (arguments.length > 1 ? builder.withCancelOnShutdown() : builder)
                    .connect()
                    .submitAll(SPECS)
                    .await();
        }

        private Driver() {}
    }

    private Process startDriver(String... more) throws Exception {
        return startDriver(List.of(), Driver.class, more);
    }

    private Process startDriver(List<String> prefix, Class<?> main, String... more) throws Exception {
        List<String> command = new ArrayList<>(prefix);
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                main.getName(),
                directory.toString()));
        command.addAll(List.of(more));
        Process driver = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        while (!Files.exists(directory.resolve("marks"))) {
            assertThat(driver.isAlive()).isTrue();
            Thread.sleep(20);
        }
        return driver;
    }

    @Test
    void aKilledDriversJobsAreResumed() throws Exception {
        startDriver().destroyForcibly().waitFor();
        try (Scheduler scheduler = connect(2)) {
            JobGroup jobs = scheduler.submitAll(Driver.SPECS);
            assertThat(jobs.await(Duration.ofSeconds(1))).isEmpty();
            Files.createFile(directory.resolve("go"));
            assertThat(jobs.await()).allMatch(JobResult::succeeded);
        }
        assertThat(directory.resolve("marks")).hasContent("a\nb");
    }

    /** A driver whose jobs pass their limits only once it is dead. */
    public static final class LimitedDriver {
        private static final String WAIT = "until [ -e go ]; do sleep 0.1; done; ";
        private static final ResourceRequest ONE = ResourceRequest.serial();

        static final List<JobSpec> SPECS = List.of(
                spec("wall", "trap 'exit 0' TERM; sleep 600 & wait", ONE.withWallTime(Duration.ofSeconds(5))),
                spec("cpu", "trap '' TERM; while :; do :; done", ONE.withCpuTime(Duration.ofSeconds(2))),
                spec(
                        "memory",
                        "x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 600; echo ${#x}",
                        ONE.withMemory(Memory.mib(30))),
                spec("fits", "sleep 2", ONE.withWallTime(Duration.ofHours(1)).withMemory(Memory.mib(500))));

        private static JobSpec spec(String key, String text, ResourceRequest resources) {
            return JobSpec.shell("echo $$ >" + key + "; " + WAIT + text)
                    .withKey(key)
                    .withResources(resources);
        }

        public static void main(String[] arguments) throws Exception {
            Path directory = Path.of(arguments[0]);
            JobGroup jobs = Schedulers.localBuilder(4)
                    .withDirectory(directory)
                    .connect()
                    .submitAll(SPECS);
            while (!SPECS.stream()
                    .allMatch(spec ->
                            directory.resolve(spec.key().orElseThrow()).toFile().length() > 0)) {
                Thread.sleep(20);
            }
            Files.createFile(directory.resolve("marks"));
            jobs.await();
        }

        private LimitedDriver() {}
    }

    @Test
    @org.junit.jupiter.api.condition.EnabledOnOs(org.junit.jupiter.api.condition.OS.LINUX)
    void limitsOutliveTheDriverAndTheNextOneReportsThem() throws Exception {
        Process driver = startDriver(List.of(), LimitedDriver.class);
        driver.destroyForcibly().waitFor();
        Files.createFile(directory.resolve("go"));
        for (JobSpec spec : LimitedDriver.SPECS) {
            String pid = Files.readString(directory.resolve(spec.key().orElseThrow()));
            for (ProcessHandle process :
                    ProcessHandle.of(Long.parseLong(pid.strip())).stream().toList()) {
                assertDies(process);
            }
        }
        assertLimitsAreReported();
    }

    @Test
    @org.junit.jupiter.api.condition.EnabledOnOs(org.junit.jupiter.api.condition.OS.LINUX)
    void limitsOutliveTheDriversWholeGroupWhileTheNextOneFollows() throws Exception {
        Process driver = startDriver(List.of("setsid"), LimitedDriver.class);
        new ProcessBuilder("bash", "-c", "kill -9 -- -" + driver.pid()).start().waitFor();
        driver.waitFor();
        Files.createFile(directory.resolve("go"));
        assertLimitsAreReported();
    }

    private void assertLimitsAreReported() {
        try (Scheduler scheduler = connect(4)) {
            assertThat(scheduler.submitAll(LimitedDriver.SPECS).await())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.TIMED_OUT, Outcome.TIMED_OUT, Outcome.OUT_OF_MEMORY, Outcome.SUCCEEDED);
        }
    }

    @Test
    @org.junit.jupiter.api.condition.EnabledOnOs(org.junit.jupiter.api.condition.OS.LINUX)
    void whatAJobLeavesInOtherGroupsEndsWithIt() throws Exception {
        try (Scheduler scheduler = connect(2)) {
            // A short job's processes are looked for in another way than a long one's.
            List<Job> jobs = Stream.of("0", "3.5")
                    .map(pause -> scheduler.submit(JobSpec.shell("set -m; sleep 600 & echo $!; "
                            + "(setsid sh -c 'echo $$; exec sleep 600' &); sleep " + pause
                            + "; until [ -e go ]; do sleep 0.1; done")))
                    .toList();
            List<ProcessHandle> processes = new ArrayList<>();
            for (Job job : jobs) {
                processes.addAll(printedProcesses(job, 2));
            }
            Files.createFile(directory.resolve("go"));
            assertThat(jobs).allMatch(job -> job.await().succeeded());
            for (ProcessHandle process : processes) {
                assertDies(process);
            }
        }
    }

    @Test
    void oneBuilderMakesSeparateConnections() {
        Schedulers.Builder builder = Schedulers.builder("local").withDirectory(directory);
        try (Scheduler first = builder.connect();
                Scheduler second = builder.connect()) {
            assertThat(List.of(first, second))
                    .allMatch(
                            each -> each.submit(JobSpec.command("true")).await().succeeded());
        }
    }

    @Test
    void aTimelineServesOneConnection() {
        Schedulers.Builder builder =
                Schedulers.builder("local").withDirectory(directory).withTimeline(new SystemTimeline());
        builder.connect().close();
        assertThatThrownBy(builder::connect)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("withTimeline");
        builder.withTimeline(new SystemTimeline()).connect().close();
    }

    @Test
    void anExitingDriverCancelsItsJobsIfAskedTo() throws Exception {
        Process driver = startDriver("cancel");
        List<ProcessHandle> processes = driver.descendants().toList();
        driver.destroy();
        driver.waitFor();
        for (ProcessHandle process : processes) {
            assertDies(process);
        }
        try (Scheduler scheduler = connect(2)) {
            assertThat(scheduler.submitAll(Driver.SPECS).await())
                    .extracting(JobResult::outcome)
                    .containsOnly(Outcome.CANCELLED);
        }
        assertThat(directory.resolve("marks")).hasContent("a");
    }
}
