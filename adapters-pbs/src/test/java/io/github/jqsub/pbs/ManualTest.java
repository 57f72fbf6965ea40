package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import org.junit.jupiter.api.Test;

/** The examples of the manual's page on PBS. */
class ManualTest {
    @Test
    void typedOptions() {
        JobSpec spec = JobSpec.command("./solve");
        JobSpec onPbsPro = spec.withOptions(PbsPro.chunkResource("gpu_model", "a100"));
        JobSpec onTorque = spec.withOptions(Torque.nodeProperty("a100"));
        assertThat(Schedulers.plan(Site.of("a", "pbspro"), onPbsPro).script())
                .contains("#PBS -l select=1:ncpus=1:gpu_model=a100\n");
        assertThat(Schedulers.plan(Site.of("b", "torque"), onTorque).script()).contains("#PBS -l nodes=1:ppn=1:a100\n");
    }

    @Test
    void mach() {
        Plan plan = Schedulers.plan("mach", JobSpec.command("./solve").withResources(ResourceRequest.threads(9)));
        assertThat(plan.toString()).contains("#PBS -l select=1:ncpus=9\n", "holds 2 vnodes");
    }
}
