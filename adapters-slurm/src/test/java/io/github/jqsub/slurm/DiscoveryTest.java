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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiscoveryTest {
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
            short|3|16|64000|8/40/0/48|n[1-3]|ib|(null)
            short|1|16|512000|0/16/0/16|n4|(null)|(null)
            long|3|16|64000|0/48/0/48|n[1-3]|ib|(null)
            gpu|2|32|1|0/64/0/64|g[1-2]|ib,nvlink|gpu:a100:4(S:0,1),gpu:2,shard:8,gpumem:no_consume:40G
            """;

    private final ScriptedTransport answers = new ScriptedTransport()
            .when("show partition", LIMITS)
            .when("sinfo", NODES)
            .when("show node", "")
            .when("show config", "");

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
    void memoryThatANodeKeepsForItselfIsNotForJobs() {
        answers.when("show node", "NodeName=n4 RealMemory=512000 Boards=1 MemSpecLimit=4000 State=IDLE\n");
        assertThat(Slurm.adapter()
                        .discover(answers)
                        .queue("short")
                        .orElseThrow()
                        .nodes())
                .containsExactly(NodeKind.of(3, 16, Memory.mib(64000)), NodeKind.of(1, 16, Memory.mib(508000)));
    }

    @Test
    void aLargeClusterIsAskedAboutAFewNodesOfEachKind() {
        answers.when("sinfo", "short|9000|16|64000|0/144000/0/144000|n[1-9000]|(null)|(null)");
        Slurm.adapter().discover(answers);
        assertThat(answers.lines()).hasSize(4).anyMatch(line -> line.matches(".* node n1(,n\\d+){6},n9000"));
    }

    @Test
    void aConstraintLeavesOnlyTheNodesThatMeetIt() {
        Site site = Slurm.adapter().discover(answers);
        JobSpec large = hours(1).withResources(ResourceRequest.serial().withMemory(Memory.gib(100)));
        assertThat(site.place(large).queueName()).contains("short");
        assertThatThrownBy(() -> site.place(large.withQueue("short").withNativeOption("slurm", "-C ib")))
                .hasMessageContainingAll("largest has 64000 MiB", "with the constraint ib");
        assertThatThrownBy(() -> site.place(hours(1).withQueue("long").withNativeOption("slurm", "-C ib&nvlink")))
                .hasMessageContaining("none of its nodes has ib&nvlink");
        for (String met : List.of("ib|nvlink", "[ib*1&nvlink*1]", "unknown")) {
            assertThat(site.place(hours(1).withNativeOption("slurm", "-C " + met))
                            .queueName())
                    .contains("short");
        }
    }

    @Test
    void privateNodesLeaveThePartitionsLimitsAndTotals() {
        String visible = """
                PartitionName=short Default=YES MaxTime=01:00:00 State=UP TotalNodes=2 TRES=cpu=32,mem=125G,node=2
                PartitionName=gpu MaxTime=03:00:00 State=UP TotalNodes=1 TRES=cpu=16,mem=62.50G,node=1,gres/gpu=4
                PartitionName=ours AllowGroups=staff MaxTime=04:00:00 State=UP TotalNodes=2 TRES=cpu=64,mem=1T,node=2
                """;
        answers.when("sinfo", 1, "", "slurm_load_node: Access/permission denied")
                .when("show partition", visible)
                .when("--all", visible + "PartitionName=theirs AllowGroups=physics MaxTime=02:00:00 State=UP\n");
        Site site = Slurm.adapter().discover(answers);
        assertThat(Stream.of(
                                hours(1),
                                hours(2),
                                hours(1).withResources(ResourceRequest.mpi(40)),
                                hours(1).withResources(ResourceRequest.serial().withMemory(Memory.gib(200))),
                                hours(1).withResources(ResourceRequest.serial().withGpus(1)))
                        .map(spec -> site.place(spec).queueName().orElseThrow()))
                .containsExactly("short", "ours", "ours", "ours", "gpu");
    }

    @ParameterizedTest
    @CsvSource({
        "OverSubscribe=EXCLUSIVE,cons_tres,true",
        "Exclusive=NODE,cons_tres,true",
        "Exclusive=NO,linear,true",
        "Exclusive=USER,cons_tres,false"
    })
    void knowsWhereJobsGetWholeNodes(String setting, String plugin, boolean whole) {
        answers.when("show partition", "PartitionName=short " + setting)
                .when("show config", "SelectType = select/" + plugin);
        assertThat(Slurm.adapter().discover(answers).queues().get(0).hasWholeNodes())
                .isEqualTo(whole);
    }

    @Test
    void aRawPartitionIsNotCheckedAgainstAnyLimit() {
        Placement placement =
                Slurm.adapter().discover(answers).place(hours(999).withNativeOption("slurm", "--part=long"));
        assertThat(placement.queueToName()).isEmpty();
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
