package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Signal;
import io.github.jqsub.sge.GridEngine;
import io.github.jqsub.slurm.Slurm;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The fake refuses what the real dialect does, and nothing more. */
class FakeRefusalsTest {
    private static final JobSpec WORK = JobSpec.command("work");

    private static FakeScheduler fake(SchedulerAdapter dialect) {
        return FakeScheduler.builder()
                .withDialect(dialect)
                .build()
                .when(spec -> true, FakeRun.success().taking(Duration.ofHours(1)));
    }

    @Test
    void aSignalNeedsADialectThatSendsIt() {
        FakeScheduler sge = fake(GridEngine.adapter());
        FakeScheduler slurm = fake(Slurm.adapter());
        List<Job> jobs = List.of(sge.submit(WORK), slurm.submit(WORK));
        sge.advance(Duration.ofMinutes(1));
        slurm.advance(Duration.ofMinutes(1));

        assertThatThrownBy(() -> jobs.get(0).signal(Signal.USR1)).isInstanceOf(JobRejectedException.class);
        jobs.get(1).signal(Signal.USR1);
        assertThat(slurm.tasks().get(0).signals()).containsExactly(Signal.USR1);
    }

    @Test
    void anInteractiveCommandIsTheDialectsButIsNotRun() {
        FakeScheduler fake = fake(Slurm.adapter());
        assertThat(fake.interactiveCommand(ResourceRequest.serial())).startsWith("srun");
        assertThatThrownBy(() -> fake.runInteractive(WORK, "true")).hasMessageContaining("starts no process");
    }
}
