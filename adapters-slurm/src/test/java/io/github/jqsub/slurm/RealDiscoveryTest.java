package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.Verification;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RealDiscoveryTest extends RealSlurm {
    private static final ResourceRequest THREE_DAYS = ResourceRequest.serial().withWallTime(Duration.ofDays(3));

    private static JobSpec job(ResourceRequest request) {
        return JobSpec.command("true").withResources(request).withHold();
    }

    @Test
    void eachJobGoesToThePartitionThatFits() {
        Scheduler slurm = connect();
        assertThat(slurm.queues()).extracting(QueueInfo::name).startsWith("short", "long", "bigmem");
        ResourceRequest large = ResourceRequest.serial().withMemory(Memory.gib(300));
        assertThat(show(submit(slurm, job(THREE_DAYS)))).contains("Partition=long");
        assertThat(show(submit(slurm, job(large.withWallTime(Duration.ofHours(2))))))
                .contains("Partition=bigmem");
        assertThat(show(submit(slurm, job(ResourceRequest.threads(16))))).contains("Partition=short");
        assertThatThrownBy(() -> slurm.submit(job(THREE_DAYS.withMemory(Memory.gib(300)))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("over its limit of 48:00:00");
        assertThat(List.of(calls("sinfo"), calls("scontrol"), calls("sbatch"))).containsExactly(1L, 3L, 3L);
    }

    @Test
    void whenDiscoveryFailsSlurmsDefaultAppliesAndThePlanSaysSo() throws IOException {
        standIn("sinfo", UNREACHABLE);
        Scheduler slurm = connect();
        Plan plan = slurm.plan(JobSpec.command("true"));
        assertThat(plan.queue()).isEmpty();
        assertThat(plan.reason()).contains("could not be read", "Unable to contact");
        ends(submit(slurm, JobSpec.command("true")), Outcome.SUCCEEDED);
    }

    @Test
    void verifyingAsksSlurmAndSubmitsNothing() {
        Scheduler slurm = connect();
        String name = directory.getFileName().toString();
        Verification good = slurm.verify(job(THREE_DAYS).withName(name));
        assertThat(good.accepted()).as(good.answer()).isTrue();
        assertThat(good.answer()).contains("partition long");
        assertThat(slurm.verify(job(THREE_DAYS).withNativeOption("slurm", "--constraint=nope"))
                        .accepted())
                .isFalse();
        assertThat(slurm.list()).extracting(ListedJob::name).doesNotContain(name);
    }

    @Test
    void slurmIdentifiesItselfAndStatesItsArrayLimit() {
        assertThat(Slurm.adapter().identify(Transport.local()).arrayLimit(Transport.local()))
                .isEqualTo(100_000);
    }

    @Test
    void theCommandLineOfAnInteractiveJobRuns() {
        Scheduler slurm = connect();
        List<String> ranks = slurm.interactiveCommand(ResourceRequest.mpi(2), "printenv", "SLURM_NTASKS");
        assertThat(run(ranks)).isEqualTo("2\n2\n");
        List<String> lasting =
                slurm.interactiveCommand(THREE_DAYS, "sh", "-c", "[ -t 0 ] && echo $SLURM_JOB_PARTITION");
        assertThat(run(List.of("script", "--quiet", "--return", "--command", Shell.join(lasting), "/dev/null")))
                .contains("long");
    }

    private static String run(List<String> words) {
        return Transport.local()
                .run(Command.of(words).withTimeout(Duration.ofMinutes(5)))
                .checkedStdout();
    }
}
