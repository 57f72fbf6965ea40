package io.github.jqsub.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class InheritedBytesTest {
    private static final String DUMP = "printf %s \"$DATA\" | od -An -tx1 | tr -d ' \\n'; echo";

    /** Prints what a local job gets of a variable and a function, and what a host's exports hold of the variable. */
    public static final class Driver {
        public static void main(String[] arguments) throws Exception {
            Path directory = Files.createDirectories(Path.of(arguments[0]));
            try (Scheduler local =
                    Schedulers.localBuilder(1).withDirectory(directory).connect()) {
                Job job = local.submit(JobSpec.shell(DUMP + "; DATA=$(tool); " + DUMP));
                job.await();
                System.out.print(job.stdout());
            }
            try (StandInSsh ssh = new StandInSsh(directory);
                    Transport far = ssh.connect(Duration.ZERO, SshSession.Timing.USUAL)) {
                String script = "unset DATA\n" + far.exports(name -> false) + DUMP;
                System.out.print(far.run(Command.of("sh").withInput(script)).stdout());
            }
        }

        private Driver() {}
    }

    @Test
    void variablesAndFunctionsKeepTheirBytesInAnyLocale(@TempDir Path directory) {
        for (String locale : new String[] {"C", "C.UTF-8"}) {
            CommandResult result = Transport.local()
                    .run(Command.of(
                                    "bash",
                                    "-c",
                                    "export DATA=$'\\xe9 \\xc3\\xa4'; eval \"tool() { printf %s '$DATA'; }\"; export -f tool; exec \"$@\"",
                                    "bash",
                                    System.getProperty("java.home") + "/bin/java",
                                    "-cp",
                                    System.getProperty("java.class.path"),
                                    Driver.class.getName(),
                                    directory + "/" + locale)
                            .withVariable("LC_ALL", locale));
            assertThat(result.stdout()).as(result.stderr()).isEqualTo("e920c3a4\n".repeat(3));
        }
    }
}
