package io.github.jqsub.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class QueueChooserTest {
    private static final List<NodeKind> SMALL = List.of(NodeKind.of(4, 16, Memory.gib(64)));

    static final Site SITE = Site.of("lab", "slurm")
            .withQueue(QueueInfo.named("long")
                    .withMaxWallTime(Duration.ofDays(7))
                    .withNodes(SMALL)
                    .withMaxNodes(2))
            .withQueue(
                    QueueInfo.named("day").withMaxWallTime(Duration.ofDays(1)).withNodes(SMALL))
            .withQueue(QueueInfo.named("short")
                    .withDefault(true)
                    .withMaxWallTime(Duration.ofHours(1))
                    .withNodes(SMALL))
            .withQueue(QueueInfo.named("bigmem")
                    .withMaxWallTime(Duration.ofDays(1))
                    .withNodes(List.of(NodeKind.of(1, 32, Memory.gib(512)))))
            .withQueue(QueueInfo.named("gpu")
                    .withMaxWallTime(Duration.ofDays(30))
                    .withNodes(List.of(NodeKind.of(2, 16, Memory.gib(64)).withGpus(4, "a100"))))
            .withQueue(QueueInfo.named("project").withAccess(QueueInfo.Access.ON_REQUEST))
            .withQueue(QueueInfo.named("old").withAccess(QueueInfo.Access.CLOSED));

    static JobSpec job(ResourceRequest request) {
        return JobSpec.command("true").withResources(request);
    }

    private static ResourceRequest hours(int hours) {
        return ResourceRequest.serial().withWallTime(Duration.ofHours(hours));
    }

    private static String queueFor(Site site, ResourceRequest request) {
        return site.place(job(request)).queueName().orElseThrow();
    }

    @Test
    void aGpuTypeGetsTheSitesSpelling() {
        assertThat(SITE.place(job(ResourceRequest.serial().withGpus(2, "A100"))).resources())
                .isEqualTo(ResourceRequest.serial().withGpus(2, "a100"));
    }

    @Test
    void aQueueOfWholeNodesComesSecondAndThePlanSaysWhatItCosts() {
        Site site = SITE.withQueue("day", queue -> queue.withWholeNodes(true));
        assertThat(queueFor(site, hours(2))).isEqualTo("long");
        assertThat(site.place(job(hours(2)).withQueue("day")).notes())
                .singleElement()
                .asString()
                .contains("takes a whole node: at least 16 CPUs, of which it asks for 1");
    }

    @Test
    void termsThatAreNotCertainSteerAJobButRefuseNone() {
        Function<Boolean, Site> site = certain -> SITE.withPolicy((spec, queue) -> new QueuePolicy.Terms(
                queue.withMaxCpus(queue.name().equals("long") ? 4 : 2), "as a guest", Optional.empty(), certain));
        assertThat(queueFor(site.apply(false), ResourceRequest.mpi(4))).isEqualTo("long");
        assertThat(queueFor(site.apply(false), ResourceRequest.mpi(5))).isEqualTo("short");
        assertThatThrownBy(() -> queueFor(site.apply(true), ResourceRequest.mpi(5)))
                .hasMessageContainingAll("over its limit of 4 (as a guest)", "would fit: 4 MPI tasks");
    }

    @Test
    void takesTheDefaultAndOtherwiseTheTightestWithInclusiveLimits() {
        assertThat(queueFor(SITE, hours(1))).isEqualTo("short");
        assertThat(queueFor(SITE, hours(24))).isEqualTo("day");
        assertThat(queueFor(SITE, hours(25))).isEqualTo("long");
        assertThat(queueFor(SITE, hours(1).withMemory(Memory.gib(65)))).isEqualTo("bigmem");
        assertThat(queueFor(SITE, ResourceRequest.threads(17))).isEqualTo("bigmem");
        assertThat(queueFor(SITE, hours(1).withGpus(4, "A100"))).isEqualTo("gpu");
    }

    @Test
    void saysWhyNotEachOtherQueue() {
        assertThat(SITE.place(job(hours(2))).otherQueues())
                .containsOnlyKeys("short", "long", "bigmem", "gpu", "project", "old")
                .containsEntry("short", "wall time 02:00:00 is over its limit of 01:00:00")
                .containsEntry("long", "it would fit, but day is tighter");
    }

    @Test
    void neverTakesAScarceOrRestrictedQueueUnasked() {
        JobSpec weeks = job(hours(200));
        assertThatThrownBy(() -> SITE.place(weeks))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("gpu: it is kept for jobs that use GPUs")
                .hasMessageContaining("project: it is restricted");
        assertThat(SITE.place(weeks.withQueue("gpu")).queueName()).hasValue("gpu");
        assertThat(SITE.place(weeks.withQueue("project")).queueName()).hasValue("project");
    }

    @Test
    void keepsQueuesForTheirAccountsAndForLargeMemory() {
        Site site = SITE.withQueue("day", queue -> queue.withAccounts(List.of("chem")))
                .withQueue("long", queue -> queue.reservedAbove(Memory.gib(4)));
        assertThat(site.place(job(hours(2)).withAccount("chem")).queueName()).hasValue("day");
        assertThat(queueFor(site, hours(2).withMemory(Memory.gib(5)))).isEqualTo("long");
        assertThat(queueFor(site, hours(2).withMemory(Memory.gib(4)))).isEqualTo("bigmem");
    }

    @Test
    void checksANamedQueueAndNeverReplacesIt() {
        assertThat(SITE.place(job(hours(2)).withQueue("sh*,l?ng@@fast")).queueToName())
                .hasValue("sh*,l?ng@@fast");
        assertThatThrownBy(() -> SITE.place(job(hours(2)).withQueue("short")))
                .hasMessageStartingWith("Queue short at lab cannot run");
        assertThatThrownBy(() -> SITE.place(job(hours(1)).withQueue("old"))).hasMessageContaining("disabled");
        assertThatThrownBy(() -> SITE.place(job(hours(1)).withQueue("lnog")))
                .hasMessageContaining("no queue \"lnog\"")
                .hasMessageContaining("long");
    }

    @Test
    void interactiveQueuesTakeInteractiveJobsOnly() {
        Site site = SITE.withQueue(QueueInfo.named("login").withAccess(QueueInfo.Access.INTERACTIVE));
        assertThat(site.placeInteractive(job(hours(1))).queueName()).hasValue("login");
        assertThatThrownBy(() -> site.place(job(hours(1)).withQueue("login")))
                .hasMessageContaining("interactive jobs only");
    }

    @Test
    void aDiscoveredDefaultIsNotNamedAndAnUnreadClusterSaysSo() {
        assertThat(Site.discovered("slurm", SITE.queues()).place(job(hours(1))).queueToName())
                .isEmpty();
        assertThat(Site.undiscovered("slurm", "sinfo timed out")
                        .place(job(hours(1)))
                        .reason())
                .contains("default applies", "sinfo timed out");
    }

    @Test
    void aRefusalNamesTheFitThatGivesUpTheLeast() {
        assertThatThrownBy(() -> SITE.place(job(hours(72).withMemory(Memory.gib(300)))))
                .hasMessageEndingWith("The nearest request that would fit: 1 CPU, 300 GiB, wall time 24:00:00.");
        assertThatThrownBy(() -> SITE.place(job(hours(72).withMemory(Memory.gib(70)))))
                .hasMessageEndingWith("The nearest request that would fit: 1 CPU, 64 GiB, wall time 72:00:00.");
        assertThatThrownBy(() -> SITE.place(job(ResourceRequest.mpi(65))))
                .hasMessageEndingWith("The nearest request that would fit: 64 MPI tasks.");
    }

    @Test
    void aRefusalFindsAFitEvenIfSeveralThingsMustShrink() {
        assertThatThrownBy(() -> SITE.place(job(ResourceRequest.threads(99).withWallTime(Duration.ofDays(99)))))
                .hasMessageEndingWith("The nearest request that would fit: 32 threads, wall time 24:00:00.");
    }

    @Test
    void theNearestFitKeepsAStatedNumberOfNodes() {
        assertThatThrownBy(() -> SITE.place(job(ResourceRequest.mpi(40).withNodes(2))))
                .hasMessageEndingWith("The nearest request that would fit: 32 MPI tasks, 2 nodes.");
    }

    @Test
    void saysWhatStandsIdleInAUnit() {
        assertThat(SITE.withAllocationUnit(16, Optional.empty())
                        .place(job(ResourceRequest.mpi(17)))
                        .notes())
                .singleElement()
                .asString()
                .contains("15 of 32 CPUs stand idle");
    }
}
