package io.github.jqsub.pbs;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.ConformanceSuite;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** The conformance suite, as both dialects meet it. */
abstract class PbsConformance extends ConformanceSuite {
    private final String address;

    PbsConformance(String address) {
        this.address = address;
    }

    @Override
    protected Scheduler connect(Path directory) {
        return Schedulers.builder(address).withDirectory(directory).connect();
    }

    @Override
    protected Set<Feature> unsupported() {
        return Set.of(Feature.SIGNALS);
    }

    /** A node may check its limits only every two minutes. */
    @Override
    protected Duration patience() {
        return Duration.ofMinutes(4);
    }

    @Override
    protected Optional<Duration> shortWallTime() {
        return Optional.of(Duration.ofSeconds(5));
    }
}
