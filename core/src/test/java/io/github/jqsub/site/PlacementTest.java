package io.github.jqsub.site;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PlacementTest {
    private static final JobSpec JOB = JobSpec.command("true");
    private static final Site SITE = Site.of("here", "loadleveler")
            .withQueue(QueueInfo.named("small").withMaxTasks(4).withMaxWallTime(Duration.ofHours(1)))
            .withQueue(QueueInfo.named("large"));

    @Test
    void aLimitOnTasksDoesNotCountThreads() {
        assertThat(SITE.place(JOB.withResources(ResourceRequest.hybrid(4, 8))).queueName())
                .contains("small");
        Placement five = SITE.place(JOB.withResources(ResourceRequest.mpi(5)));
        assertThat(five.queueName()).contains("large");
        assertThat(five.otherQueues()).containsEntry("small", "task count 5 is over its limit of 4");
    }

    @Test
    void aRuleCanLeaveTheQueueToTheScheduler() {
        Placement placement = SITE.withRules((site, spec, chosen) -> chosen.leftToScheduler("it knows best"))
                .place(JOB);
        assertThat(placement.queueName()).isEmpty();
        assertThat(placement.reason()).isEqualTo("it knows best");
    }
}
