package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import com.google.common.reflect.Reflection;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Farms whose surroundings are against them. */
@Execution(ExecutionMode.CONCURRENT)
class FarmTroubleTest extends OnEachBackEnd {
    private static final ResourceRequest ONE = ResourceRequest.serial();

    FarmTroubleTest() {
        super("local");
    }

    private Scheduler connect(Transport transport) {
        return Schedulers.localBuilder(4)
                .withTransport(transport)
                .withDirectory(directory)
                .connect();
    }

    /** Returns a transport that shows the first round's logs only up to the start of the second task. */
    private static Transport shortSighted() {
        Transport real = Transport.local();
        ClusterFiles files = Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
            if (method.getName().equals("open") && arguments[0].toString().contains("/logs/0.")) {
                String seen =
                        real.files().read((String) arguments[0]).orElse("").replaceFirst("(?s)(e 0 [^\n]*\n).*", "$1");
                return new ByteArrayInputStream(
                        seen.substring(Math.min(seen.length(), Ints.checkedCast((long) arguments[1])))
                                .getBytes(UTF_8));
            }
            return method.invoke(real.files(), arguments);
        });
        return withFiles(real, files);
    }

    private static int mark(String directory, int number) throws IOException {
        Files.createTempFile(Path.of(directory), "ran" + number + "-", "");
        if (number == 3) {
            Runtime.getRuntime().halt(9);
        }
        return number;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDriverThatMissesPartOfADeadWorkersLogRunsNothingTwice(boolean calls) {
        String here = directory.toString();
        List<Integer> numbers = IntStream.range(0, 8).boxed().toList();
        try (Scheduler misled = connect(shortSighted())) {
            if (calls) {
                misled.executor(ONE)
                        .inFarm(ONE, 1)
                        .map(number -> mark(here, number), numbers)
                        .forEach(future -> future.exceptionally(failure -> -1).join());
            } else {
                misled.farm(
                                Lists.transform(
                                        numbers,
                                        n -> JobSpec.shell("mktemp ran" + n + "-XXXX; [ " + n + " != 3 ] || "
                                                + FarmTest.KILL_WORKER)),
                                ONE,
                                1)
                        .await();
            }
        }
        assertThat(Stream.of(directory.toFile().list())
                        .filter(name -> name.startsWith("ran"))
                        .map(name -> name.charAt(3) - '0'))
                .containsExactlyInAnyOrderElementsOf(numbers);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TMOUT=1",
                "POSIXLY_CORRECT=1",
                "FUNCNEST=1",
                "BASH_COMPAT=3.1",
                "EXECIGNORE=*/mkfifo",
                "GLOBIGNORE=*",
                "BASH_XTRACEFD=3",
                "CDPATH=/",
                "BASH_ENV=./strict"
            })
    void aVariableThatChangesBashReachesTheTasksAndLeavesTheWorkerAlone(String assignment) throws IOException {
        Files.writeString(
                directory.resolve("strict"),
                "set -euC -o pipefail; shopt -s failglob; readonly TMOUT=1; read() { return 1; }");
        String name = assignment.substring(0, assignment.indexOf('='));
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put(name, assignment.substring(name.length() + 1));
        String show = "env | grep ^" + name + "=";
        try (Scheduler hardened = connect(Transport.local(environment))) {
            JobGroup farm = hardened.farm(
                    List.of(
                            JobSpec.command("/bin/sh", "-c", "sleep 1.5; " + show),
                            JobSpec.shell(show),
                            JobSpec.command("false")),
                    ONE,
                    1);
            Job job = hardened.submit(JobSpec.shell(show));
            assertThat(farm.await())
                    .extracting(result -> result.exitCode().orElse(-1))
                    .containsExactly(0, 0, 1);
            assertThat(job.await().succeeded()).as("%s", job.await()).isTrue();
            assertThat(Stream.of(farm.jobs().get(0), farm.jobs().get(1), job).map(Job::stdout))
                    .containsOnly(assignment + "\n");
        }
    }

    @Test
    void anExportedFunctionReachesTheTasksAndLeavesTheWorkerAlone() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("BASH_FUNC_mkfifo%%", "() { echo mine; }");
        try (Scheduler custom = connect(Transport.local(environment))) {
            Job task =
                    custom.farm(List.of(JobSpec.shell("mkfifo")), ONE, 1).jobs().get(0);
            assertThat(task.await().succeeded()).isTrue();
            assertThat(task.stdout()).isEqualTo("mine\n");
        }
    }

    /** A program that runs out of heap. */
    public static final class Glutton {
        public static void main(String[] arguments) {
            System.out.println(new long[1 << 28].length);
        }

        private Glutton() {}
    }

    @Test
    void aJvmIsOutOfMemoryWhereverItsErrorsGo() {
        JobSpec glutton = JobSpec.java(Glutton.class).withJvmOptions("-Xmx16m");
        List<JobSpec> tasks = List.of(
                glutton,
                glutton.withJoinedOutput(),
                glutton.withStderr(Path.of("e")),
                glutton.withJoinedOutput().withStdout(Path.of("o")));
        assertThat(scheduler.farm(tasks, ONE, 1).await())
                .extracting(JobResult::outcome)
                .containsOnly(Outcome.OUT_OF_MEMORY);
    }

    @Test
    void whatAStrayProcessPrintsOrSignalsReachesNoLaterTask() {
        JobSpec stray = JobSpec.command("/bin/sh", "-c", "(exec 8>&-; sleep 0.02; echo STRAY) 8>&- & exit 0");
        JobSpec watchdog = JobSpec.command("/bin/sh", "-c", "(sleep 0.02; kill 0) & exit 0");
        List<JobSpec> tasks = IntStream.range(0, 300)
                .mapToObj(i -> i % 10 > 0 ? JobSpec.command("/bin/echo", "own") : i % 20 == 0 ? stray : watchdog)
                .toList();
        JobGroup farm = scheduler.farm(tasks, ONE, 1);
        assertThat(farm.await()).allMatch(JobResult::succeeded);
        IntStream.range(0, 300)
                .filter(i -> i % 10 > 0)
                .forEach(i -> assertThat(farm.jobs().get(i).stdout()).isEqualTo("own\n"));
    }

    private static String state(String pid) {
        return Transport.local()
                .run(Command.of("ps", "-o", "stat=", "-p", pid))
                .stdout()
                .strip();
    }

    /** Grid Engine and LoadLeveler signal only the job's process group. */
    @Test
    void whatIsDoneToTheWorkersGroupReachesItsTasks() {
        Job task = scheduler
                .farm(
                        List.of(JobSpec.shell(
                                "trap '' TERM; echo $$ $(ps -o pgid= -p $(ps -o ppid= -p $PPID)); exec sleep 600")),
                        ONE,
                        1)
                .jobs()
                .get(0);
        until(() -> task.stdout().endsWith("\n"));
        List<String> ids = Splitter.on(' ').splitToList(task.stdout().strip());
        Consumer<String> signal = name -> Transport.local()
                .run(Command.of("bash", "-c", "kill -" + name + " -- -" + ids.get(1)))
                .checkedStdout();
        signal.accept("STOP");
        until(() -> state(ids.get(0)).startsWith("T"));
        signal.accept("CONT");
        until(() -> state(ids.get(0)).startsWith("S"));
        signal.accept("KILL");
        until(() -> state(ids.get(0)).matches("(Z.*)?"));
        assertThat(task.await().succeeded()).isFalse();
    }

    private static final String WAIT = "touch started; until [ -e go ]; do sleep 0.1; done";

    private void awaitFile(String name) {
        until(() -> Files.exists(directory.resolve(name)));
    }

    @Test
    void twoDriversAgreeOnATaskThatOneHasCancelled() throws IOException {
        List<JobSpec> tasks = List.of(
                JobSpec.shell(WAIT).withKey("a"),
                JobSpec.command("true").withKey("b"),
                JobSpec.command("true").withKey("c"));
        JobGroup farm = scheduler.farm(tasks, ONE, 1);
        awaitFile("started");
        try (Scheduler other = connect()) {
            other.farm(tasks, ONE, 1).jobs().get(2).cancel();
            Files.createFile(directory.resolve("go"));
            assertThat(farm.await())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.SUCCEEDED, Outcome.SUCCEEDED, Outcome.CANCELLED);
        }
    }

    @Test
    void aTornLineSpoilsNoOther() {
        JobSpec tear = JobSpec.shell("printf 'e 2 85 1 17989' >>$(ls .jqsub/jobs/*/farm/logs/*)");
        assertThat(scheduler.farm(List.of(tear, tear), ONE, 1).await()).allMatch(JobResult::succeeded);
    }

    @Test
    void aCancelledTasksOrphansEndWhileTheFarmGoesOn() throws IOException {
        JobGroup farm = scheduler.farm(
                List.of(
                        JobSpec.shell("(sh -c 'echo $$ >draft; mv draft pid; exec sleep 600' &); sleep 600"),
                        JobSpec.shell(WAIT)),
                ONE,
                1);
        awaitFile("pid");
        String pid = Files.readString(directory.resolve("pid")).strip();
        farm.jobs().get(0).cancel();
        until(() -> !Transport.local()
                .run(Command.of("ps", "-o", "args=", "-p", pid))
                .stdout()
                .contains("sleep 600"));
        Files.createFile(directory.resolve("go"));
        assertThat(farm.jobs().get(1).await().succeeded()).isTrue();
    }

    @Test
    void whatATaskDoesToItsTemporaryDirectoryHarmsNoLaterOne() {
        List<JobSpec> tasks = Stream.of(
                        "rm -r $TMPDIR; touch $TMPDIR",
                        "mktemp",
                        "(until [ -e written ]; do sleep 0.1; done; rm -rf $TMPDIR/*; touch emptied) &",
                        "touch $TMPDIR/own written; until [ -e emptied ]; do sleep 0.1; done; cat $TMPDIR/own")
                .map(JobSpec::shell)
                .toList();
        assertThat(scheduler.farm(tasks, ONE, 1).await()).allMatch(JobResult::succeeded);
    }

    /** A node that loses power takes with it what its client of Lustre or GPFS has not written, and the task would run again. */
    @Test
    void onAParallelFileSystemATasksStartIsOnDiskBeforeItRuns() throws IOException {
        Path bin = Files.createDirectory(directory.resolve("bin"));
        Map<String, String> programs = Map.of(
                "stat",
                "echo lustre",
                "dd",
                "for word; do case $word in of=*/logs/*) cp \"${word#of=}\" " + directory + "/on-disk;; esac; done");
        for (Map.Entry<String, String> program : programs.entrySet()) {
            Files.writeString(bin.resolve(program.getKey()), "#!/bin/sh\n" + program.getValue() + "\n")
                    .toFile()
                    .setExecutable(true);
        }
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.merge("PATH", bin.toString(), (rest, first) -> first + ":" + rest);
        try (Scheduler onLustre = connect(Transport.local(environment))) {
            JobGroup farm = onLustre.farm(Collections.nCopies(3, JobSpec.shell("grep -c '^s ' on-disk")), ONE, 1);
            assertThat(farm.await()).allMatch(JobResult::succeeded);
            assertThat(farm.jobs()).extracting(Job::stdout).containsExactlyInAnyOrder("1\n", "2\n", "3\n");
        }
    }
}
