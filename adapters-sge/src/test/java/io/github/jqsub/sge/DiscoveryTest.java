package io.github.jqsub.sge;

import static io.github.jqsub.api.Memory.gib;
import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static io.github.jqsub.sge.Answers.recorded;
import static io.github.jqsub.sge.Jobs.SGE;
import static io.github.jqsub.sge.Jobs.assertOptions;
import static io.github.jqsub.sge.Jobs.assertRefused;
import static io.github.jqsub.sge.Jobs.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
    private final ScriptedTransport answers = Answers.cluster();

    @Test
    void threeCommandsGiveLimitsNodesGroupsAndCapacity() {
        Site site = SGE.discover(answers);
        assertThat(answers.commands()).hasSize(3);
        assertThat(site.queues()).hasSize(9);
        QueueInfo queue = site.queue("sThC.q").orElseThrow();
        assertThat(queue.isDefault()).isTrue();
        assertThat(queue.maxWallTime()).contains(Duration.ofHours(14));
        assertThat(queue.maxCpuTime()).contains(Duration.ofHours(7));
        assertThat(queue.maxMemoryPerCpu()).contains(gib(6));
        assertThat(queue.nodes()).containsExactly(NodeKind.of(1, 64, gib(512)));
        assertThat(queue.hostGroups()).containsExactly("@hicpu-hosts");
        assertThat(queue.freeCpus()).hasValue(64);
        assertThat(site.queue("qrsh.iq").orElseThrow().access()).isEqualTo(QueueInfo.Access.INTERACTIVE);
    }

    @Test
    void parallelJobsFindTheirEnvironment() {
        Site site = SGE.discover(answers);
        assertOptions(site, threads(4).withMemory(gib(8)), "-pe mthread 4 -l h_vmem=2G");
        assertOptions(site, mpi(4), "-pe openmpi-fillup 4");
        assertOptions(site, hybrid(2, 2), "-pe openmpi-4perhost 4");
        assertOptions(site, hybrid(3, 3), "-pe mthread 9");
        assertRefused(site, threads(65), "the largest has 64");
    }

    @Test
    void softLimitsAndFlagsDecideTheQueue() {
        Site site = SGE.discover(answers);
        assertOptions(site, serial().withWallTime(Duration.ofHours(10)), "-q mThC.q");
        assertOptions(site, serial().withMemory(gib(20)), "-q sThM.q -l h_vmem=20G,himem");
        JobSpec endless = job(serial().withWallTime(Duration.ofDays(100)));
        assertRefused(site, endless, "uThC.q: it is restricted");
        assertOptions(site, endless.withQueue("uThC.q"), "-q uThC.q -l lopri");
    }

    @Test
    void queuesThatAreDisabledOrNotTheUsersAreNotChosen() {
        String instances = recorded("qstat-f.xml")
                .replace("<name>sThC.q@localhost</name>", "<name>sThC.q@localhost</name><state>d</state>")
                .replace("mThC.q@", "other.q@");
        Site site = SGE.discover(answers.when("qstat", instances));
        assertThat(site.place(job(serial())).queueName()).contains("lThC.q");
        assertRefused(site, job(serial()).withQueue("mThC.q"), "you may not use it");
    }

    @Test
    void resourcesAndSettingsForSomeHostsAreRead() {
        answers.when("qconf -sc", """
                        h_vmem     h_vmem  MEMORY  <=    YES  JOB  0  0
                        gpu        gpu     INT     <=    YES  JOB  0  0
                        exclusive  excl    BOOL    EXCL  YES  YES  0  1000
                        qname      all.q
                        qtype      BATCH INTERACTIVE
                        pe_list    NONE,[@big=mthread orte]
                        h_rt       1:00:00,[@big=48:00:00],[n1=2:00:00]
                        h_vmem     4G,[@big=INFINITY]
                        """)
                .when("qconf -se n1", "hostname n1\ncomplex_values slots=8,gpu=2\n")
                .when(
                        "qstat",
                        Answers.listing(
                                "<Queue-List><name>all.q@n1</name><slots_total>8</slots_total><resource name='gpu'>0</resource></Queue-List>"));
        Site site = SGE.discover(answers);
        assertOptions(
                site,
                threads(4).withMemory(gib(80)).withGpus(2).withWallTime(Duration.ofDays(2)),
                "-pe mthread 4 -l h_vmem=80G,gpu=2");
        assertOptions(site, wholeNodes(1), "-l exclusive=true");
        assertRefused(site, serial().withGpus(3), "at most 2");
        assertRefused(site, serial().withWallTime(Duration.ofHours(49)), "48:00:00");
    }

    @Test
    void onlyModestSerialJobsGoWithoutDiscovery() {
        assertThat(SGE.needsDiscovery(job(serial().withMemory(gib(4)).withWallTime(Duration.ofHours(4)))))
                .isFalse();
        assertThat(List.of(
                        threads(2),
                        wholeNodes(1),
                        serial().withGpus(1),
                        serial().withMemory(gib(5)),
                        serial().withWallTime(Duration.ofHours(10))))
                .allMatch(request -> SGE.needsDiscovery(job(request)));
    }

    @Test
    void anArrayLimitOfZeroIsNone() {
        assertThat(SGE.arrayLimit(answers.when("-sconf", "#global:\nmax_jobs 0\nmax_aj_tasks 500\n")))
                .isEqualTo(500);
        assertThat(SGE.arrayLimit(answers.when("-sconf", "max_aj_tasks 0\n"))).isEqualTo(Indices.MAX_SIZE);
    }
}
