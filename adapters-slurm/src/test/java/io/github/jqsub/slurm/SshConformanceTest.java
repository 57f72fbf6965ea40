package io.github.jqsub.slurm;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The suite from another machine, as the testbed's ordinary user. */
@OnRealScheduler({"slurm", "ssh"})
@Execution(ExecutionMode.CONCURRENT)
class SshConformanceTest extends ConformanceSuite {
    private static final String CONFIG =
            System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");

    static Schedulers.Builder asTester() {
        return Schedulers.builder("slurm+ssh://testbed").withSshCommand("ssh", "-F", CONFIG);
    }

    private static String remotely(String... words) {
        try (Transport ssh = Transport.ssh(List.of("ssh", "-F", CONFIG), "testbed", Duration.ZERO)) {
            return ssh.run(Command.of(List.of(words))).checkedStdout().strip();
        }
    }

    @Override
    protected Scheduler connect(Path directory) {
        return asTester().withDirectory(directory).connect();
    }

    @Override
    protected Path newDirectory() {
        return Path.of(remotely("mktemp", "-d"));
    }

    @Override
    protected void removeDirectory(Path directory) {
        remotely("rm", "-rf", directory.toString());
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.DRIVER_ENVIRONMENT);
    }
}
