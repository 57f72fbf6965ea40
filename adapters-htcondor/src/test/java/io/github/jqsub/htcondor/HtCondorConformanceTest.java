package io.github.jqsub.htcondor;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

@OnRealScheduler("htcondor")
class HtCondorConformanceTest extends ConformanceSuite {
    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder("htcondor").withDirectory(directory).connect();
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.SIGNALS);
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofSeconds(4));
    }
}
