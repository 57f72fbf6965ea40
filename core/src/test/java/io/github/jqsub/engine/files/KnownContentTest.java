package io.github.jqsub.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class KnownContentTest {
    @TempDir
    Path directory;

    private JobSpec reader() {
        return JobSpec.command("true").withKey("k").withInputs(Path.of("input"));
    }

    private Rerun plan() {
        try (Scheduler scheduler =
                Schedulers.builder("local").withDirectory(directory).connect()) {
            return scheduler.planAll(List.of(reader())).get(0);
        }
    }

    /** The stored hash is spoilt, so the input seems changed for just as long as it is not read. */
    @Test
    @Timeout(60)
    void aFileIsReadAgainOnlyOnceItHasBeenTouched() throws IOException {
        Path input = Files.writeString(directory.resolve("input"), "content");
        Path known = directory.resolve(".jqsub/keys/hashes");
        while (!Files.exists(known) || !Files.readString(known).contains("+")) {
            try (Scheduler scheduler =
                    Schedulers.builder("local").withDirectory(directory).connect()) {
                scheduler.resubmitAll(List.of(reader())).await();
            }
        }
        Files.writeString(known, Files.readString(known).replaceAll("[0-9a-f]{64}", "0".repeat(64)));
        assertThat(plan().action()).isEqualTo(Rerun.Action.RUN);
        Files.writeString(input, "content");
        assertThat(plan().action()).isEqualTo(Rerun.Action.KEEP);
    }
}
