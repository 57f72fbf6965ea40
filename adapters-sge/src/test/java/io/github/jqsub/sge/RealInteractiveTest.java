package io.github.jqsub.sge;

import static io.github.jqsub.api.ResourceRequest.threads;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** These run alone: qrsh gives up on a busy node, whose shepherd may then crash and put all queues in error. */
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class RealInteractiveTest extends RealGridEngine {
    /** Takes an address and a command, and exits as that does. */
    static final class Driver {
        public static void main(String[] args) {
            int code;
            try (Scheduler cluster = Schedulers.builder(args[0])
                    .withSshCommand("ssh", "-F", SshConformanceTest.CONFIG)
                    .connect()) {
                code = cluster.runInteractive(threads(2), Arrays.copyOfRange(args, 1, args.length));
            }
            System.exit(code);
        }
    }

    /** Runs the driver, expects an exit code, and returns what it said. */
    private String drive(int code, String... arguments) throws IOException {
        List<String> words = Lists.newArrayList(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                Driver.class.getName());
        words.addAll(List.of(arguments));
        ProcessBuilder builder =
                new ProcessBuilder(words).directory(directory.toFile()).redirectErrorStream(true);
        builder.environment().putAll(environment);
        // Like a terminal, the input stays open.
        Process driver = builder.start();
        try {
            String said = new String(driver.getInputStream().readAllBytes(), UTF_8);
            assertThat(driver.onExit().join().exitValue()).as(said).isEqualTo(code);
            return said;
        } finally {
            driver.destroy();
        }
    }

    @AfterEach
    void clearErrors() {
        shell("qmod -cq '*' || true");
    }

    @Test
    void aCommandRunsInTheInteractiveQueue() throws IOException {
        drive(7, "sge", "sh", "-c", "echo $QUEUE $NSLOTS >\"$0\"; exit 7", "it's $HOME");
        assertThat(directory.resolve("it's $HOME")).hasContent("qrsh.iq 2");
    }

    @Test
    @OnRealScheduler({"sge", "ssh"})
    void aCommandRunsOverSsh() throws IOException {
        drive(0, "sge+ssh://testbed", "sh", "-c", "[ \"$0 $NSLOTS\" = 'a $b 2' ]", "a $b");
    }

    @Test
    void aCommandThatQrshGaveUpOnRunsOnce() throws IOException {
        ahead("qrsh", "if mkdir " + Shell.quote(directory + "/once") + " 2>/dev/null; then exit 0; fi");
        Path file = directory.resolve("runs");
        drive(0, "sge", "sh", "-c", "echo ran >>\"$0\"", file.toString());
        assertThat(file).hasContent("ran");
        assertThat(directory.resolve(".jqsub/interactive")).isEmptyDirectory();
    }

    @Test
    void aCommandThatNeverStartsIsNoSuccess() throws IOException {
        ahead("qrsh", "exit 0");
        assertThat(drive(1, "sge", "true")).contains("SchedulerUnavailableException", "the command has not run");
        assertThat(calls()).filteredOn("qrsh"::equals).hasSize(3);
    }
}
