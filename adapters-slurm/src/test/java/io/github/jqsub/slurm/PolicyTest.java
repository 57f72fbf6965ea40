package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
    private static final String CONFIG = """
            AccountingStorageEnforce = associations,limits,qos,safe
            ClusterName             = testbed
            JobSubmitPlugins        = (null)
            PreemptType             = preempt/qos
            """;

    private final ScriptedTransport answers = new ScriptedTransport()
            .when("show partition", """
                    PartitionName=short Default=YES DenyAccounts=guest MaxTime=01:00:00 QoS=N/A
                    PartitionName=debug AllowQos=debug MaxTime=02:00:00
                    PartitionName=ours AllowAccounts=proj MaxTime=03:00:00
                    PartitionName=wide QoS=wide MaxTime=04:00:00 GraceTime=20 PreemptMode=REQUEUE
                    PartitionName=long MaxTime=7-00:00:00 GraceTime=20 PreemptMode=OFF
                    """)
            .when("sinfo", "")
            .when("show config", CONFIG)
            .when("show qos", """
                    normal||00:00:00||||cpu=8,gres/gpu=2|
                    debug||00:00:00|||||
                    wide||00:00:00||||cpu=64|
                    small|OverPartQOS|00:00:30||mem=10G||cpu=2|
                    week|PartitionTimeLimit|00:00:00|7-00:00:00||||
                    """)
            .when("show user", """
                    proj|proj||debug,normal,small,week|normal|1-00:00:00||
                    proj|guest||normal||||
                    proj|visit|long|normal||||
                    """);

    private static JobSpec job(int hours, int cpus) {
        return JobSpec.command("true").withResources(ResourceRequest.mpi(cpus).withWallTime(Duration.ofHours(hours)));
    }

    private Site site() {
        return Slurm.adapter().discover(answers);
    }

    private String queueFor(JobSpec spec) {
        return site().place(spec).queueName().orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({
        "1,8,--nice,short",
        "2,1,--nice,ours",
        "2,1,--qos=debug,debug",
        "1,1,-A guest,wide",
        "1,1,--account=VISIT,long",
        "1,9,--nice,wide",
        "48,1,-q week,short",
        "1,99,--account=unknown,short"
    })
    void theAccountAndTheQosDecideWhichPartitionsFit(int hours, int cpus, String raw, String queue) {
        assertThat(queueFor(job(hours, cpus).withNativeOption("slurm", raw))).isEqualTo(queue);
    }

    @Test
    void variablesStandForOptions() {
        answers.withVariable("SBATCH_ACCOUNT", "guest");
        assertThat(queueFor(job(1, 1))).isEqualTo("wide");
        assertThat(queueFor(job(1, 1).withAccount("proj"))).isEqualTo("short");
    }

    @Test
    void aJobThatWouldWaitForEverIsRefusedWithTheCause() {
        assertThatThrownBy(() -> queueFor(job(48, 1)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("over its limit of 24:00:00 (with the account proj and the QOS normal)");
        JobSpec small = job(1, 3).withNativeOption("slurm", "--qos=small");
        assertThatThrownBy(() -> queueFor(small)).hasMessageContaining("wide: CPU count 3 is over its limit of 2");
        assertThatThrownBy(() ->
                        queueFor(small.withResources(ResourceRequest.serial().withMemory(Memory.gib(11)))))
                .hasMessageContaining("over its limit of 10 GiB");
        assertThatThrownBy(() -> queueFor(small.withNativeOption("slurm", "--qos=normal")
                        .withResources(ResourceRequest.serial().withGpus(3))))
                .hasMessageContaining("may have 2 GPUs");
    }

    @Test
    void whereAFilterMayChangeTheQosItsLimitsRefuseNothing() {
        answers.when("show config", CONFIG.replace("(null)", "lua"));
        assertThat(queueFor(job(1, 9))).isEqualTo("wide");
        assertThat(queueFor(job(48, 1))).isEqualTo("long");
    }

    @Test
    void whoMayUseANamedPartitionIsLeftToSlurm() {
        assertThat(queueFor(job(1, 1).withQueue("debug"))).isEqualTo("debug");
    }

    @Test
    void withoutTheDatabaseThePartitionsOwnLimitsApply() {
        answers.when("sacctmgr", ScriptedTransport.TIMES_OUT, "", "");
        assertThat(queueFor(job(48, 99))).isEqualTo("long");
        assertThat(answers.lines())
                .filteredOn(line -> line.startsWith("sacctmgr"))
                .hasSize(1);
    }

    @Test
    void theGraceTimeIsTheQosOrThePartitionsAsTheSitePreempts() {
        assertThat(site().property(NodeScript.GRACE_QOS)).contains("small");
        assertThat(site().property(NodeScript.GRACE_PARTITIONS)).isEmpty();
        answers.when("show config", CONFIG.replace("preempt/qos", "preempt/partition_prio"));
        assertThat(site().property(NodeScript.GRACE_QOS)).isEmpty();
        assertThat(site().property(NodeScript.GRACE_PARTITIONS)).contains("wide");
    }
}
