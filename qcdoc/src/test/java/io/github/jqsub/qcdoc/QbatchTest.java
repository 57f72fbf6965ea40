package io.github.jqsub.qcdoc;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.qcdoc.controller.PbsHoldTest;
import io.github.jqsub.qcdoc.support.Sandbox;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** QBATCH on a real tcsh, with stand-ins for the machine's commands. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class QbatchTest {
    private static final String STARTUP = "qinit qpartition_connect qreset_sys qreset_boot qdiscover";
    private static final String CLOSING = "qhangupcheck qhdwcheck qdetach";

    private Sandbox box;

    @BeforeEach
    void installPartition(@TempDir Path temporary) {
        assumeTrue(Transport.local().has("tcsh")
                || Strings.nullToEmpty(System.getenv("JQSUB_REAL")).contains("tcsh"));
        box = new Sandbox(temporary.resolve("it's a $dir!"));
        box.program("qcsh", "exec tcsh -f");
        box.program("qdaemon", "setsid sleep 600 &");
        Splitter.on(' ')
                .split(STARTUP + " qset_reset_boot qpartition_remap qkill qhangupcheck qdetach cycle csum_test.x")
                .forEach(name -> command(name, ""));
        command("qhdwcheck", "echo SCU 10");
        command("work", "");
        PbsHoldTest.install(box, "pbs_version = 23.06.06", "1112.server R rack9", "1113.server Q rack9");
        box.write("user.qcsh", "work\n");
        box.write("limits", "SCU 10\n");
        box.environment.putAll(Map.of(
                "QMACHINE", "rack9",
                "QCSH_SCRIPT", "user.qcsh",
                "ERRORLIMITSFILE", "limits",
                "POWER_CYCLE_COMMAND", "cycle",
                "PBS_JOBID", "1112.server",
                "PBS_JOBNAME", "my.job",
                "QBATCH_USER_MAIL", "user",
                "QBATCH_ADMIN_MAIL", "admin",
                "IDLEFILE", "progress"));
    }

    @AfterEach
    void leavesNoProcess() {
        if (box != null) {
            assertThat(box.processes()).isEmpty();
        }
    }

    /** Installs a command that logs its call, and finds in {@code $n} which call this is. */
    private void command(String name, String text) {
        box.program(
                name,
                "echo \"" + name + " $*\" >> \"$SANDBOX/calls\"; n=$(grep -c '^" + name + " ' \"$SANDBOX/calls\")\n"
                        + text);
    }

    private RecoveryController.Builder controller() {
        return Qbatch.controller(
                        box.environment,
                        box.directory,
                        ProcessBuilder.Redirect.appendTo(
                                box.directory.resolve("output").toFile()))
                .onStep(step -> {});
    }

    /** Runs the job, and checks its status and the numbers of the notifications that were mailed. */
    @CanIgnoreReturnValue
    private Verdict run(Verdict.Status status, String notifications) {
        Verdict verdict = controller().build().run();
        assertThat(verdict.status()).as("%s%n%s", verdict, box.read("output")).isEqualTo(status);
        assertThat(box.lines("mail").stream()
                        .filter(line -> line.startsWith("X-Jqsub-Event: "))
                        .map(line -> Event.Kind.valueOf(line.substring("X-Jqsub-Event: ".length())))
                        .map(kind -> kind == Event.Kind.HARDWARE_REPORT
                                ? "report"
                                : "N" + (List.of(Event.Kind.values()).indexOf(kind) + 1))
                        .collect(joining(" ")))
                .isEqualTo(notifications);
        assertThat(box.read("held")).isEqualTo(status == Verdict.Status.BROKEN ? "1113.server\n" : "");
        return verdict;
    }

    private String calls() {
        return box.lines("calls").stream()
                .map(line -> line.replaceAll(" .*", ""))
                .collect(joining(" "));
    }

    /** Returns the P.R of each of a command's files. */
    private List<String> files(String command) {
        return Stream.of(box.directory.resolve("1112").toFile().list())
                .flatMap(name -> DiagnosticFile.parse(name).stream())
                .filter(file -> file.command().equals(command))
                .map(file -> file.powerCycles() + "." + file.bootAttempt())
                .sorted()
                .toList();
    }

    @Test
    void allWell() {
        command("qdiscover", "echo found; echo 64 nodes >&2");
        command("work", "echo result");

        assertThat(run(Verdict.Status.OK, "report").powerCycles()).isZero();
        assertThat(calls()).isEqualTo(STARTUP + " work " + CLOSING);
        assertThat(box.lines("calls")).contains("qinit rack9", "qpartition_connect -p 0");
        assertThat(box.read("1112/qdiscover.my.job.1112.out.0.1")).isEqualTo("found\n64 nodes\n");
        assertThat(box.read("1112/source.my.job.1112.out.0.1")).isEqualTo("result\n");
        assertThat(box.lines("output")).containsExactly("result");
        assertThat(box.read("mail")).contains("SCU 10").doesNotContain("admin");
    }

    @Test
    void discoverFailsOnce() {
        command("qdiscover", "echo no answer; [ $n -gt 1 ]");

        run(Verdict.Status.OK, "N3 report");
        assertThat(files("qinit")).containsExactly("0.0");
        assertThat(files("qreset_sys")).containsExactly("0.1", "0.2");
        assertThat(files("qdetach")).containsExactly("0.2");
        assertThat(box.read("mail")).contains("qdiscover exited with 1", "no answer");
    }

    @Test
    void resetBootFailsTwice() {
        command("qreset_boot", "[ $n -gt 2 ]");

        run(Verdict.Status.OK, "N3 N3 N5 report");
        assertThat(files("qinit")).containsExactly("0.0", "1.0");
        assertThat(files("qreset_boot")).containsExactly("0.1", "0.2", "1.1");
        assertThat(files("qdiscover")).containsExactly("1.1");
    }

    @Test
    void resetSysAlwaysFails() {
        command("qreset_sys", "exit 1");
        box.environment.put("QBATCH_TELL_ADMINS", "1");

        run(Verdict.Status.BROKEN, "N3 N3 N5 ".repeat(3) + "N3 N3 N6 N7");
        String startup = "qinit qpartition_connect qreset_sys qreset_sys";
        assertThat(calls()).isEqualTo((startup + " cycle ").repeat(3) + startup);
        assertThat(box.read("mail")).contains("Held: 1113.server");
        assertThat(box.lines("mail")).filteredOn("To: user, admin"::equals).hasSize(2);
    }

    @Test
    void uncheckedCommandsMayFail() {
        List.of("qinit", "qpartition_connect", "qset_reset_boot").forEach(name -> command(name, "exit 1"));
        command("qpartition_remap", "printf '%s\\n' \"$@\" > words; exit 1");
        box.environment.put("TOPOLOGY", " -T0  -X12 * !! `id` $HOME ;a'b\\ \"~");
        box.environment.put("QRB_FILE", "my file");

        run(Verdict.Status.OK, "report");
        assertThat(box.lines("words")).containsExactly("-T0", "-X12", "*", "!!", "`id`", "$HOME", ";a'b\\", "\"~");
        assertThat(box.lines("calls")).contains("qset_reset_boot -R my file");
    }

    @Test
    void oneHang() {
        command("work", "[ $n -gt 1 ] || { setsid sleep 600 & sleep 600; }");
        command("cycle", "exit 1");
        box.environment.putAll(Map.of("MAX_IDLE_TIME", "2", "CHECK_IDLE_TIME", "0.2"));

        run(Verdict.Status.OK, "N4 N5 report");
        assertThat(calls())
                .isEqualTo(STARTUP + " work qkill qhangupcheck qhdwcheck cycle " + STARTUP + " work " + CLOSING);
    }

    @Test
    void counterOverItsLimit() {
        command("qhdwcheck", "echo SCU 11");

        assertThat(run(Verdict.Status.RERUN_ADVISED, "report").reason()).isEqualTo("SCU 11 is over its limit of 10");
    }

    @Test
    void rerunKeepsTheFirstDiagnostics() {
        command("qhdwcheck", "echo SCU $((12 - n))");
        box.environment.put("MAX_RERUNS", "3");

        run(Verdict.Status.OK, "report report");
        assertThat(box.read("1112/qhdwcheck.my.job.1112.out.0.1")).isEqualTo("SCU 11\n");
        assertThat(box.read("1112/rerun-1/qhdwcheck.my.job.1112.out.0.1")).isEqualTo("SCU 10\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo SCU 0; exit 1", "true", "echo garbled"})
    void doubtfulCountersAreNotTrusted(String qhdwcheck) {
        command("qhdwcheck", qhdwcheck);

        assertThat(run(Verdict.Status.UNKNOWN, "report").exitCode()).isEqualTo(76);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void checksumFails(boolean throughScript) {
        command("csum_test.x", "echo wire 5 differs; exit 1");
        box.environment.put("CHECKSUM", "yes");
        if (throughScript) {
            box.write("home/csum_test.qcsh", "csum_test.x\nexit $status\n");
            box.environment.put("QBATCH_HOME", "home");
        }

        run(Verdict.Status.RERUN_ADVISED, "N8 report");
        assertThat(calls()).endsWith("work csum_test.x " + CLOSING);
        assertThat(box.read("mail"))
                .containsOnlyOnce("Envelope: -oi user admin")
                .contains("wire 5 differs");
    }

    @ParameterizedTest
    @CsvSource({"exit 7, 7", "false, 1", "echo $unset_variable, 1"})
    void failedScriptIsNotRecovered(String script, int exitCode) {
        box.write("user.qcsh", script + "\n");
        box.environment.put("CHECKSUM", "1");

        assertThat(run(Verdict.Status.SCRIPT_FAILED, "report").exitCode()).isEqualTo(exitCode);
        assertThat(calls()).isEqualTo(STARTUP + " " + CLOSING);
    }

    @Test
    void scriptSeesTheShellThatBootedAndCannotEatItsCommands() {
        box.write("home/.tcshrc", "alias qinit 'set connection = \\!*'\n");
        box.environment.put("HOME", box.directory.resolve("home").toString());
        box.program("qcsh", "exec tcsh");
        box.write("user.qcsh", "cat\nwork $connection\n");

        run(Verdict.Status.OK, "report");
        assertThat(box.lines("calls")).contains("work rack9");
    }

    @ParameterizedTest
    @ValueSource(strings = {"kill -KILL $PPID", "sleep 600"})
    void deadOrStuckShellIsPowerCycledAtOnce(String fault) {
        command("qreset_boot", "[ $n -gt 1 ] || " + fault);
        box.environment.put("COMMAND_TIMEOUT", "6");

        run(Verdict.Status.OK, "N3 N5 report");
        assertThat(files("qreset_sys")).containsExactly("0.1", "1.1");
    }

    @Test
    void unallocatedPartitionIsRefused() {
        box.environment.put("ALLOCATION_CHECK_COMMAND", "echo $QMACHINE is taken; false");

        run(Verdict.Status.REFUSED, "N1");
        assertThat(box.read("mail")).contains("rack9 is taken");
        assertThat(calls()).isEmpty();
    }

    @Test
    void missingScriptIsRefused() {
        box.environment.put("QCSH_SCRIPT", "absent.qcsh");

        run(Verdict.Status.REFUSED, "N2");
        assertThat(calls()).isEmpty();
    }

    @Test
    void anotherPartitionsDaemonSurvives(@TempDir Path elsewhere) throws IOException {
        Sandbox neighbour = new Sandbox(elsewhere);
        neighbour.program("qdaemon", "read line");
        Process daemon = new ProcessBuilder(elsewhere.resolve("bin/qdaemon").toString()).start();
        try {
            command("qreset_sys", "[ $n -gt 2 ]");

            run(Verdict.Status.OK, "N3 N3 N5 report");
            assertThat(daemon.isAlive()).isTrue();
        } finally {
            daemon.destroyForcibly();
        }
    }

    @Test
    void cancelStopsTheProgramOnThePartition() {
        command("work", "touch started; sleep 600");
        RecoveryController controller = controller().build();
        CompletableFuture<Verdict> verdict = CompletableFuture.supplyAsync(controller::run);
        box.awaitFile("started");

        controller.cancel();

        assertThat(verdict.join().status()).isEqualTo(Verdict.Status.CANCELLED);
        assertThat(calls()).endsWith("work qkill");
    }

    @ParameterizedTest
    @CsvSource({"MAX_PCOUNT, 3, 0, OK", "ERRORLIMITSFILE, absent, 76, no such file", "MAX_PCOUNT, three, 78, MAX_PCOUNT"
    })
    void mainExitsWithZeroOnlyWhenTrusted(String name, String value, int exitCode, String words) throws Exception {
        box.environment.put(name, value);

        assertThat(box.startJava(Qbatch.class).waitFor()).isEqualTo(exitCode);
        assertThat(box.read("main.log")).contains(words);
    }

    @Test
    void builtJobRunsUnderASchedulerAndHoldsTheQueueWhenBroken() {
        command("qreset_sys", "exit 1");
        JobSpec spec = QbatchJob.on("rack7", Path.of("user.qcsh"))
                .maxPowerCycles(1)
                .powerCycleCommand("cycle now")
                .resetBootFile(Path.of("boot"))
                .build();
        Map<String, String> node =
                Maps.filterKeys(box.environment, Set.of("PATH", "SANDBOX", "PBS_QUEUE", "PBS_JOBID")::contains);

        try (Scheduler scheduler =
                Schedulers.localBuilder(2).withDirectory(box.directory).connect()) {
            Job job = scheduler.submit(spec.withEnvironment(node));

            assertThat(job.await().exitCode()).as(job.stderr()).hasValue(69);
        }
        assertThat(box.lines("calls"))
                .contains("qinit rack7", "qset_reset_boot -R boot")
                .containsOnlyOnce("cycle now");
        assertThat(box.lines("held")).containsExactly("1113.server");
    }

    @ParameterizedTest
    @CsvSource({"false, 143", "true, 137"})
    void signalToTheJobLeavesNoProcess(boolean kill, int exitCode) throws Exception {
        command("work", "setsid sleep 600 & touch started; sleep 600");
        Process job = box.startJava(Qbatch.class);
        box.awaitFile("started");

        if (kill) {
            job.toHandle().destroyForcibly();
        } else {
            job.toHandle().destroy();
        }

        assertThat(job.waitFor()).isEqualTo(exitCode);
        Sandbox.await(() -> box.processes().isEmpty());
        assertThat(box.read("mail")).isEmpty();
    }
}
