package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The policies of the testbed's part {@code slurm-site}. */
class RealPolicyTest extends RealSlurm {
    private static final JobSpec JOB = JobSpec.command("true");

    @Test
    void anAccountThatMaySubmitNothingIsRefusedInSlurmsWords() {
        assertThatThrownBy(() -> connect().submit(JOB.withAccount("locked")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("AssocMaxSubmitJobLimit", "limit is 0");
    }

    @Test
    void anyOtherLimitOnSubmittedJobsIsAFullQueue() {
        JobSpec eleven = JOB.asArray(1, 11).withHold().withNativeOption("slurm", "--qos=ten");
        assertThatThrownBy(() -> Slurm.adapter()
                        .submit(
                                Transport.local(),
                                Submissions.of(eleven, directory.toString(), List.of(), List.of()),
                                "#!/bin/sh\n#SBATCH --hold --array=1-11 --qos=ten\n"))
                .isInstanceOf(QueueFullException.class);
    }

    @Test
    void aJobWithTheWrongQosIsStuck() {
        Job job = submit(connect(), JOB.withQueue("debug"));
        assertThatThrownBy(job::await).isInstanceOf(JobStuckException.class).hasMessageContaining("QOS not permitted");
    }

    @Test
    void anAdministratorsHoldIsStuckAndTheOwnersIsNot() throws InterruptedException {
        Job job = submit(connect(), JOB.withStartTime(Instant.now().plus(Duration.ofHours(1))));
        job.hold();
        until(() -> job.status().reason().filter("JobHeldUser"::equals).isPresent());
        assertThat(job.status().stuck()).isFalse();
        shell("scontrol hold \"$1\"", job.nativeId().orElseThrow());
        assertThatThrownBy(job::await).isInstanceOf(JobStuckException.class).hasMessageContaining("JobHeldAdmin");
    }

    /** The jobs are only tried, since whole nodes do not come free while other tests run. */
    @Test
    void onWholeNodesRanksGetTheMemoryThatTheyAskFor() throws InterruptedException {
        Scheduler slurm = connect();
        for (int ranks : List.of(1, 4, 20)) {
            JobSpec spec = JOB.withQueue("whole")
                    .withResources(ResourceRequest.mpi(ranks).withMemoryPerCpu(Memory.mib(8000)));
            // A dry run also says no while another test's job is suspended or ending on a node that it needs.
            until(() -> slurm.verify(spec).accepted());
        }
        assertThat(slurm.plan(JOB.withQueue("whole")).notes()).anyMatch(note -> note.contains("takes a whole node"));
    }

    @Test
    void aGpuTypeIsWrittenAsTheSiteSpellsIt() {
        Job job = submit(
                connect(),
                JobSpec.command("printenv", "SLURM_JOB_PARTITION")
                        .withResources(ResourceRequest.serial().withGpus(1, "A100")));
        assertThat(output(job)).isEqualTo("gpu\n");
    }

    @Test
    void aConstraintChoosesAmongThePartitions() {
        JobSpec spec = JOB.withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(2)))
                .withNativeOption("slurm", "--constraint=bigmem");
        assertThat(show(submit(connect(), spec.withHold()))).contains("Partition=bigmem");
    }
}
