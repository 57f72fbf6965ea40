package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.Locale;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class RealLocaleTest extends RealSlurm {
    @ParameterizedTest
    @ValueSource(strings = {"de-DE", "tr-TR", "ar-EG"})
    void theDefaultLocaleChangesNothing(String tag) {
        ResourceRequest request =
                ResourceRequest.serial().withMemory(Memory.parse("1.5GiB")).withWallTime(Duration.ofMinutes(12));
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.forLanguageTag(tag));
        try {
            Job array = submit(
                    connect(),
                    JobSpec.command("printenv", "JQSUB_INDEX")
                            .withResources(request)
                            .asArray(1000, 1001));
            assertThat(output(array)).isEqualTo("1000\n1001\n");
            assertThat(show(array)).contains("TimeLimit=00:12:00", "MinMemoryNode=1.50G");
            assertThat(connect().attach(array.id()).await()).isEqualTo(array.await());
        } finally {
            Locale.setDefault(before);
        }
    }
}
