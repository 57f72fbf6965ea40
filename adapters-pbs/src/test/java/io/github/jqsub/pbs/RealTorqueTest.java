package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobState;
import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

@OnRealScheduler("torque")
class RealTorqueTest extends OnCluster {
    RealTorqueTest() throws IOException {
        super("torque");
    }

    @Test
    void releasingAnArrayReachesTheTasksBehindOneThatIsNotHeld() {
        Job array = scheduler.submit(JOB.withName("jqsub-part")
                .asArray(1, 3)
                .withHold()
                .withStartTime(Instant.now().plus(Duration.ofHours(2))));
        try {
            array.tasks().jobs().get(0).release();
            array.release();
            assertThat(waiting("jqsub-part"))
                    .extracting(job -> job.status().state())
                    .containsExactly(JobState.PENDING, JobState.PENDING, JobState.PENDING);
        } finally {
            array.cancel();
        }
    }
}
