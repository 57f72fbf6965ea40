package io.github.jqsub.loadleveler;

import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class StandInConformanceTest extends ConformanceSuite {
    private StandIns cluster;

    @BeforeAll
    void install() throws IOException {
        cluster = new StandIns();
    }

    @Override
    protected Path newDirectory() {
        return cluster.work();
    }

    @Override
    protected void removeDirectory(Path directory) {
        cluster.remove();
    }

    @Override
    protected Scheduler connect(Path directory) {
        return cluster.builder(directory)
                .withPollInterval(Duration.ofSeconds(3))
                .connect();
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.SIGNALS);
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofSeconds(5));
    }
}
