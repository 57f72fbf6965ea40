package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RetryDefaultsTest extends InSpool {
    @Test
    void aRetryHasTheDefaultsOfTheProgramThatSubmittedTheJob() throws IOException {
        try (Scheduler cluster = Schedulers.localBuilder(2)
                .withDirectory(directory)
                .withEnvironment("A", "a")
                .withSetup("B=b")
                .connect()) {
            cluster.submit(JobSpec.shell("test -e fixed && echo $A$B").withKey("k"))
                    .await();
        }
        file("fixed", "");
        jqsub("retry", "k", "--wait").succeeded();
        assertThat(jqsub("log", "k").succeeded()).isEqualTo("ab\n");
    }
}
