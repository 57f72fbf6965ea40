package io.github.jqsub.testkit;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

class LocalConformanceTest extends ConformanceSuite {
    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("local").withDirectory(directory).connect();
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.OUTLIVING_THE_DRIVER);
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofSeconds(2));
    }
}
