package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills for memory by the kernel, which only this testbed has. */
class CgroupTest extends OnNfs {
    private static final ResourceRequest LITTLE = ResourceRequest.serial().withMemory(Memory.mib(40));

    @Test
    void aKillCountsWhereverInTheJobItHappens() {
        ResourceRequest ranks = ResourceRequest.mpi(2).withMemoryPerCpu(Memory.mib(30));
        JobGroup jobs = connect()
                .submitAll(List.of(
                        JobSpec.shell("tail /dev/zero; true").withResources(LITTLE),
                        JobSpec.shell("srun tail /dev/zero; true").withResources(LITTLE),
                        JobSpec.command("tail", "/dev/zero").withResources(ranks.withNodes(1)),
                        JobSpec.command("tail", "/dev/zero").withResources(ranks.withNodes(2))));
        jobs.jobs().forEach(job -> ends(job, Outcome.OUT_OF_MEMORY));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aFarmsTaskIsOutOfMemoryAndItsNeighboursAreNot(int lanes) {
        List<JobSpec> tasks = Stream.of(
                        "exec tail /dev/zero", "sleep 1; exit 3", "sleep 1", "tail /dev/zero; true", "true")
                .map(JobSpec::shell)
                .toList();
        List<JobResult> results = connect()
                .farm(tasks, ResourceRequest.threads(lanes).withMemory(Memory.mib(60)), 1)
                .await();
        assertThat(results)
                .extracting(JobResult::outcome)
                .containsExactly(
                        Outcome.OUT_OF_MEMORY,
                        Outcome.FAILED,
                        Outcome.SUCCEEDED,
                        Outcome.OUT_OF_MEMORY,
                        Outcome.SUCCEEDED);
    }
}
