package io.github.jqsub.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A caller that holds the keys, as one in {@code resubmit} does, may go on to a farm's records. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FarmLockTest {
    @Test
    void aNewRoundWaitsForTheKeysWithoutHoldingTheRecords(@TempDir Path directory) throws IOException {
        try (Engine engine = (Engine) io.github.jqsub.Schedulers.localBuilder(1)
                .withDirectory(directory)
                .connect()) {
            List<Job> tasks = engine.farm(
                            List.of(
                                    JobSpec.shell("echo last words; until [ -e go ]; do sleep 0.1; done; kill -9 0"),
                                    JobSpec.command("true")),
                            ResourceRequest.serial(),
                            1)
                    .jobs();
            synchronized (engine.keys) {
                Files.createFile(directory.resolve("go"));
                assertThat(tasks.get(0).await().succeeded()).isFalse();
                assertThat(tasks.get(0).stdout()).isEqualTo("last words\n");
            }
            assertThat(tasks.get(1).await().succeeded()).isTrue();
        }
    }
}
