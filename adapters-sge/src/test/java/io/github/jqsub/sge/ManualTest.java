package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import org.junit.jupiter.api.Test;

/** The code of {@code docs/schedulers/grid-engine.md}. */
class ManualTest {
    @Test
    void typedOptions() {
        JobSpec spec = JobSpec.command("./solve")
                .withResources(ResourceRequest.threads(8))
                .withOptions(GridEngine.parallelEnvironment("smp"), GridEngine.stack(Memory.mib(256)));
        assertThat(Schedulers.plan("leo3", spec).script()).contains("#$ -pe smp 8\n", "#$ -l h_stack=256M\n");
    }
}
