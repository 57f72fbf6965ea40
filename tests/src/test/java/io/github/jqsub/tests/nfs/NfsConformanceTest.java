package io.github.jqsub.tests.nfs;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

@OnRealScheduler("nfs")
class NfsConformanceTest extends ConformanceSuite {
    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("slurm").withDirectory(directory).connect();
    }

    @Override
    protected Duration patience() {
        return Duration.ofMinutes(5);
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofMinutes(1));
    }
}
