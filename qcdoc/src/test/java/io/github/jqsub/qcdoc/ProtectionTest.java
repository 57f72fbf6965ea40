package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.base.Splitter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The controller's own JVM around a command, started as a job would start it. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
class ProtectionTest {
    private static final Protection PATIENT = Protection.restartingWhenIdleFor(Duration.ofMinutes(5));

    private Sandbox box;

    @BeforeEach
    void installNode(@TempDir Path directory) {
        box = new Sandbox(directory);
        box.program("nvidia-smi", "echo No devices were found");
    }

    @AfterEach
    void leavesNoProcess() {
        assertThat(box.processes()).isEmpty();
    }

    private Process start(Protection protection, String... command) throws IOException {
        List<String> words = new ArrayList<>(protection
                .withSysfs(Path.of("sys"))
                .wrap(JobSpec.command("unused"))
                .supervisor());
        words.addAll(List.of(command));
        return box.start(words);
    }

    @Test
    void everySettingReachesTheController() throws Exception {
        box.write("sys/devices/system/edac/mc/mc0/ce_count", "1\n");
        box.write("limits", "dram_corrected 2\n");
        box.environment.put("JQSUB_INDEX", "7");
        Protection protection = Protection.restartingWhenIdleFor(Duration.ofSeconds(2))
                .checkingEvery(Duration.ofMillis(100))
                .watching(Path.of("first.{index}"))
                .switchedBy(Path.of("names"))
                .withMaxRestarts(1)
                .withHealthCommand("echo health >> calls")
                .withResetCommand("echo reset >> calls")
                .withIntegrityTest("echo test >> calls")
                .withLimits(Path.of("limits"))
                .mailing("me");

        Process job = start(protection, "sh", "-c", """
                echo start >> calls
                [ -e names ] || { echo second >> names; sleep 600; }
                echo 4 > sys/devices/system/edac/mc/mc0/ce_count
                """);

        assertThat(job.waitFor()).as(box.read("main.log")).isEqualTo(75);
        assertThat(box.lines("calls")).containsExactly("health", "start", "reset", "health", "start", "test");
        assertThat(box.read("main.log")).contains("in second", "1 of 1", "DRAM_CORRECTED 3 is over its limit of 2");
        assertThat(box.read("mail")).contains("To: me", "X-Jqsub-Event: IDLE");
    }

    /** Returns what the controller printed, without its name and the time. */
    private List<String> said() {
        return box.lines("main.log").stream()
                .filter(line -> line.startsWith("jqsub: "))
                .map(line -> line.replaceFirst("jqsub: (\\d{4}-\\S+ )?", "").replaceFirst("for [\\d.]+ s", "for N s"))
                .toList();
    }

    private void assertMailSpeaksOfNoQcdoc() {
        // The header with the event's kind is for mail filters, and is the same on every machine.
        assertThat(box.lines("mail"))
                .isNotEmpty()
                .filteredOn(line -> !line.startsWith("X-Jqsub-Event: "))
                .noneMatch(line -> line.matches("(?i).*(power|pcount|checksum|startup|script).*"));
    }

    @Test
    void aQuietRunSaysLittle() throws Exception {
        assertThat(start(PATIENT, "true").waitFor()).isZero();

        assertThat(said())
                .containsExactly(
                        "Starting the program",
                        "The program has ended",
                        "UNCHECKED: The program succeeded, but not all hardware errors could be counted (restarts: 0)");
    }

    @Test
    void hangsAreToldAsRestarts() throws Exception {
        Protection protection = Protection.restartingWhenIdleFor(Duration.ofMillis(200))
                .watching(Path.of("log"))
                .withMaxRestarts(1)
                .withResetCommand("exit 4")
                .mailing("me");

        assertThat(start(protection, "sleep", "600").waitFor()).isEqualTo(69);
        String idle = "The job looks idle: no change for N s in log";
        assertThat(said())
                .containsExactly(
                        "Starting the program",
                        idle,
                        "Stopping the program and its processes",
                        "Restart 1 of 1 begins with the reset command",
                        "Warning: The reset command failed: exit 4 exited with 4",
                        "Starting the program",
                        idle,
                        "Stopping the program and its processes",
                        "Giving up, since no restart is left (the maximum is 1)",
                        "BROKEN: " + idle + " (restarts: 1)");
        assertMailSpeaksOfNoQcdoc();
    }

    @Test
    void failedHooksAreCalledWhatTheUserCalledThem() throws Exception {
        box.program("probe", "echo >> probes; [ $(wc -l < probes) -gt 2 ]");
        Protection protection =
                PATIENT.withHealthCommand("probe").withIntegrityTest("false").mailing("me");

        assertThat(start(protection, "true").waitFor()).isEqualTo(75);
        assertThat(said())
                .containsExactly(
                        "Running the health commands",
                        "A health command failed: probe exited with 1",
                        "Running the health commands again",
                        "A health command failed: probe exited with 1",
                        "Restart 1 of 3 begins",
                        "Running the health commands",
                        "Starting the program",
                        "The program has ended; if it succeeded, the integrity test runs now",
                        "The integrity test failed, so run the job again: false exited with 1",
                        "RERUN_ADVISED: The integrity test failed: false exited with 1 (restarts: 1)");
        assertMailSpeaksOfNoQcdoc();
    }

    @Test
    void eachTaskOfAnArrayWatchesItsOwnFile() throws Exception {
        box.environment.put("JQSUB_INDEX", "7");
        Protection protection = Protection.restartingWhenIdleFor(Duration.ofMillis(200))
                .watching(Path.of("log.{index}"))
                .withMaxRestarts(0);

        assertThat(start(protection, "sleep", "600").waitFor()).isEqualTo(69);
        assertThat(box.read("main.log")).contains("in log.7");
    }

    @Test
    void programGetsItsOwnArgumentsVariablesAndExitCode() throws Exception {
        box.environment.putAll(Map.of("LC_ALL", "C", "JAVA_TOOL_OPTIONS", "-Xmx900g -XX:+UseG1GC"));
        String script =
                "printf '%s\\n' \"$@\" \"$LC_ALL\" \"$JAVA_TOOL_OPTIONS\" \"${MALLOC_ARENA_MAX-unset}\" > seen; exit 3";

        assertThat(start(PATIENT, "sh", "-c", script, "sh", "--", "", "@file", "a 'b' $c *")
                        .waitFor())
                .isEqualTo(3);
        assertThat(box.lines("seen"))
                .containsExactly("--", "", "@file", "a 'b' $c *", "C", "-Xmx900g -XX:+UseG1GC", "unset");
    }

    @Test
    void signalToTheJobEndsTheProgramAndDoesNotRestartIt() throws Exception {
        Process job = start(PATIENT, "sh", "-c", "setsid sleep 600 & echo start >> started; sleep 600");
        box.awaitFile("started");

        job.toHandle().destroy();

        assertThat(job.waitFor()).isEqualTo(143);
        assertThat(box.lines("started")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -- true                                 | --max-idle is missing
            --max-idle 5                            | the command is missing
            --max-idle 5 --                         | the command is missing
            --max-idle soon -- true                 | soon
            --max-idle 0 -- true                    | --max-idle
            --max-idle 5 --wach log -- true         | --wach is no option
            """)
    void badCommandLineNamesTheCause(String line, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ProtectCommand(Splitter.on(' ').splitToList(line), Map.of()).controller())
                .withMessageContaining(cause);
    }
}
