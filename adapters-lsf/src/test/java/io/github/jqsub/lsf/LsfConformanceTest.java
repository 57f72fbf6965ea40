package io.github.jqsub.lsf;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

@OnRealScheduler("lsf")
class LsfConformanceTest extends ConformanceSuite {
    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("lsf").withDirectory(directory).connect();
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofMinutes(1));
    }
}
