package io.github.jqsub.tests;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The conformance suite on whatever address {@code scripts/conformance} is given. */
@EnabledIfSystemProperty(named = "jqsub.address", matches = ".+")
class AddressConformanceTest extends ConformanceSuite {
    private final String address = System.getProperty("jqsub.address");
    private final boolean remote = address.contains("+ssh://");
    private volatile String dialect = "";

    private static Optional<String> setting(String name) {
        return Optional.ofNullable(System.getProperty("jqsub." + name));
    }

    @Override
    protected Scheduler connect(Path directory) {
        Schedulers.Builder builder = Schedulers.builder(address).withDirectory(directory);
        setting("sshConfig").ifPresent(file -> builder.withSshCommand("ssh", "-F", file));
        Scheduler scheduler = builder.connect();
        dialect = scheduler.dialect();
        return scheduler;
    }

    @Override
    protected Path newDirectory() throws IOException {
        return remote
                ? Path.of(setting("directory").orElseThrow(), "jqsub-conformance-" + UUID.randomUUID())
                : super.newDirectory();
    }

    @Override
    protected void removeDirectory(Path directory) throws IOException {
        if (remote) {
            System.out.println("The suite's files stay on the cluster, in " + directory);
        } else {
            super.removeDirectory(directory);
        }
    }

    @Override
    protected Set<Feature> unsupported() {
        Set<Feature> lacking = EnumSet.noneOf(Feature.class);
        if (remote) {
            lacking.add(Feature.DRIVER_ENVIRONMENT);
        }
        if (dialect.equals("local")) {
            lacking.add(Feature.OUTLIVING_THE_DRIVER);
        } else if (!dialect.equals("slurm")) {
            lacking.add(Feature.SIGNALS);
        }
        return lacking;
    }

    @Override
    protected Duration patience() {
        return setting("patience").map(Duration::parse).orElse(Duration.ofMinutes(4));
    }

    /** Slurm counts a limit in whole minutes. */
    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(setting("wallTime")
                .map(Duration::parse)
                .orElse(dialect.equals("slurm") ? Duration.ofMinutes(1) : Duration.ofSeconds(10)));
    }

    @Override
    protected JobSpec adapt(JobSpec spec) {
        JobSpec queued = setting("queue").map(spec::withQueue).orElse(spec);
        return setting("account").map(queued::withAccount).orElse(queued);
    }
}
