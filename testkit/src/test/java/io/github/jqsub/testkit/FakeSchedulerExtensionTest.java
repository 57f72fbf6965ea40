package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.extension.RegisterExtension;

class FakeSchedulerExtensionTest {
    private static final List<FakeScheduler> USED = new ArrayList<>();

    @RegisterExtension
    static final FakeSchedulerExtension FAKES =
            FakeSchedulerExtension.of(FakeScheduler.builder().withStartTime(Instant.EPOCH));

    @BeforeEach
    void script(FakeScheduler fake) {
        USED.add(fake.when(spec -> true, FakeRun.exit(7)));
    }

    @RepeatedTest(2)
    void eachTestSharesANewFakeWithItsSetUp(Scheduler scheduler, FakeScheduler fake) {
        assertThat(fake.now()).isEqualTo(Instant.EPOCH);
        assertThat(scheduler.submit(JobSpec.command("x")).await().exitCode()).hasValue(7);
        assertThat(fake.submitted()).hasSize(1);
    }

    @AfterAll
    static void allAreClosed() {
        assertThat(USED)
                .isNotEmpty()
                .allSatisfy(fake -> assertThatThrownBy(() -> fake.submit(JobSpec.command("x")))
                        .hasMessageContaining("closed"));
    }
}
