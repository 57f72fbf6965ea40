package io.github.jqsub.tests.nfs;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.qcdoc.Protection;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class NfsRecoveryTest extends OnNfs {
    @Test
    void aProgramWhoseWatchedFileIsWrittenOnAnotherNodeIsNotIdle() {
        ends(
                connect()
                        .submit(Protection.restartingWhenIdleFor(Duration.ofSeconds(10))
                                .watching(Path.of("beat"))
                                .withMaxRestarts(0)
                                .wrap(on(
                                        "n1",
                                        JobSpec.shell("sleep 2; for i in {1..20}; do echo $i >>" + on("n2", "beat")
                                                + "; sleep 1; done")))),
                Outcome.SUCCEEDED);
    }
}
