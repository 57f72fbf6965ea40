package io.github.jqsub.htcondor;

import com.google.common.collect.Sets;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.util.Set;

@OnRealScheduler({"htcondor", "ssh"})
class SshConformanceTest extends HtCondorConformanceTest {
    private static final String CONFIG =
            System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");

    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("htcondor+ssh://testbed")
                .withSshCommand("ssh", "-F", CONFIG)
                .withDirectory(directory)
                .connect();
    }

    @Override
    protected Set<Feature> unsupported() {
        return Sets.union(super.unsupported(), Set.of(Feature.DRIVER_ENVIRONMENT));
    }
}
