package io.github.jqsub.lsf;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** The suite through a login whose commands include LSF's. */
@OnRealScheduler({"lsf", "ssh"})
class SshConformanceTest extends LsfConformanceTest {
    private static final String CONFIG =
            System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");

    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("lsf+ssh://testbed")
                .withSshCommand("ssh", "-F", CONFIG)
                .withDirectory(directory)
                .connect();
    }

    @Override
    protected Path newDirectory() {
        return Path.of(remotely("mktemp", "-d", "/tmp/jqsub-conformanceXXXXXX"));
    }

    @Override
    protected void removeDirectory(Path directory) {
        remotely("rm", "-rf", directory.toString());
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.DRIVER_ENVIRONMENT);
    }

    private static String remotely(String... words) {
        try (Transport ssh = Transport.ssh(List.of("ssh", "-F", CONFIG), "testbed", Duration.ZERO)) {
            return ssh.run(Command.of(words)).checkedStdout().strip();
        }
    }
}
