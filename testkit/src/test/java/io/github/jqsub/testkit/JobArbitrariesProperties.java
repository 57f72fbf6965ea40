package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;

class JobArbitrariesProperties {
    @Provide
    Arbitrary<JobSpec> specs() {
        return JobArbitraries.specs();
    }

    @Property(seed = "1")
    void anyJobIsStoredAsItWasGiven(@ForAll("specs") JobSpec spec) {
        try (FakeScheduler first = FakeScheduler.create();
                FakeScheduler second = first.reconnect()) {
            Job job = first.submit(spec);
            assertThat(second.attach(job.id()).spec()).contains(spec);
        }
    }

    @Property(seed = "2", tries = 50)
    void anyJobsCanBeSubmittedTogether(@ForAll @Size(max = 10) List<@From("specs") JobSpec> specs) {
        try (FakeScheduler fake = FakeScheduler.create()) {
            assertThat(fake.submitAll(specs).await()).hasSameSizeAs(specs).allMatch(JobResult::succeeded);
            assertThat(fake.submitted()).containsExactlyInAnyOrderElementsOf(specs);
        }
    }

    @Example
    void requestsHaveEveryShape() {
        assertThat(JobArbitraries.requests().sampleStream().limit(1000).map(ResourceRequest::shape))
                .contains(ResourceRequest.Shape.values());
    }
}
