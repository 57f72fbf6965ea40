package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PartitionsTest {
    private static final String LIMITS = """
            PartitionName=short AllowGroups=ALL Default=YES DefaultTime=00:10:00 MaxTime=01:00:00 MaxNodes=UNLIMITED MinNodes=0 State=UP DefMemPerCPU=1000
            PartitionName=long AllowGroups=ALL AllowQos=normal,high Default=NO MaxTime=7-00:00:00 MaxNodes=2 MaxCPUsPerNode=12 MaxMemPerNode=32000 State=UP
            PartitionName=gpu AllowGroups=staff MaxTime=UNLIMITED State=UP
            PartitionName=theirs AllowGroups=physics MaxTime=02:00:00 State=UP
            PartitionName=project AllowAccounts=p1,p2 MaxTime=02:00:00 State=UP
            PartitionName=hidden Hidden=YES MaxTime=02:00:00 State=UP
            PartitionName=paid AllowQos=gold MaxTime=02:00:00 State=UP
            PartitionName=booked ReqResv=YES MaxTime=02:00:00 State=UP
            PartitionName=down MaxTime=02:00:00 State=DOWN
            PartitionName=draining MaxTime=02:00:00 State=DRAIN
            PartitionName=admin RootOnly=YES MaxTime=02:00:00 State=UP
            """;
    private static final String NODES = """
            short|3|16|64000|8/40/0/48|(null)
            short|1|16|512000|0/16/0/16|(null)
            long|3|16|64000|0/48/0/48|(null)
            gpu|2|32|1|0/64/0/64|gpu:a100:4(S:0,1),gpu:2,shard:8,gpumem:no_consume:40G
            """;

    private final ScriptedTransport answers = ScriptedTransport.printing(LIMITS, NODES);

    private static JobSpec hours(int hours) {
        return JobSpec.command("true").withResources(ResourceRequest.serial().withWallTime(Duration.ofHours(hours)));
    }

    @Test
    void readsLimitsAndNodes() {
        Site site = Slurm.adapter().discover(answers);
        QueueInfo first = site.queue("short").orElseThrow();
        assertThat(first.isDefault()).isTrue();
        assertThat(first.defaultWallTime()).contains(Duration.ofMinutes(10));
        assertThat(first.defaultMemoryPerCpu()).contains(Memory.mib(1000));
        assertThat(first.freeCpus()).hasValue(56);
        assertThat(first.nodes())
                .containsExactly(NodeKind.of(3, 16, Memory.mib(64000)), NodeKind.of(1, 16, Memory.mib(512000)));
        QueueInfo second = site.queue("long").orElseThrow();
        assertThat(second.maxWallTime()).contains(Duration.ofDays(7));
        assertThat(second.maxNodes()).hasValue(2);
        assertThat(second.nodes()).containsExactly(NodeKind.of(3, 12, Memory.mib(32000)));
        assertThat(site.queue("gpu").orElseThrow().nodes())
                .containsExactly(new NodeKind(2, 32, Optional.empty(), Map.of("a100", 4, "", 2)));
    }

    @Test
    void aTighterQueueThatTheUserMayNotUseIsNotChosen() {
        Site site = Slurm.adapter().discover(answers);
        assertThat(site.place(hours(2)).queueToName()).contains("long");
        assertThat(site.place(hours(2).withAccount("p2")).queueToName()).contains("project");
        assertThat(site.place(hours(2).withQueue("hidden")).queueToName()).contains("hidden");
        assertThatThrownBy(() -> site.place(hours(2).withQueue("theirs"))).hasMessageContaining("may not use");
    }

    @Test
    void thePartitionInTheEnvironmentIsTheDefault() {
        answers.withVariable("SBATCH_PARTITION", "long");
        Placement placement = Slurm.adapter().discover(answers).place(hours(1));
        assertThat(placement.queueName()).contains("long");
        assertThat(placement.queueToName()).isEmpty();
    }

    @Test
    void anAnswerWithoutPartitionsIsAFailure() {
        assertThatThrownBy(() -> Slurm.adapter().discover(ScriptedTransport.printing("Try again later\n")))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContaining("Try again later");
    }

    @Test
    void aRawPartitionOrClusterNeedsNoDiscovery() {
        assertThat(Slurm.adapter().needsDiscovery(hours(1).withNativeOption("slurm", "-M east")))
                .isFalse();
        assertThat(Slurm.adapter().needsDiscovery(hours(1).withNativeOption("slurm", "-C ib")))
                .isTrue();
    }
}
