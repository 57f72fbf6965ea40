package io.github.jqsub.pbs;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.github.jqsub.pbs.Fixtures.JOB;
import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DiscoveryTest {
    private static final String OPEN = "    queue_type = Execution\n    enabled = True\n    started = True\n";

    private static Site cluster(String server, String nodes, String queues) {
        return PRO.discover(Replay.printing("Server: s\n" + server)
                .then(0, nodes, "")
                .then(0, queues, "")
                .then(0, "staff\n", ""));
    }

    private static Map<String, QueueInfo.Access> access(Site site) {
        return site.queues().stream().collect(toImmutableMap(QueueInfo::name, QueueInfo::access));
    }

    @Test
    void readsOpenPbs() {
        Site site = PRO.discover(
                Replay.of("openpbs/server-status", "openpbs/nodes-three-cpus-busy", "openpbs/queues-restricted")
                        .then(0, "tester\n", ""));
        assertThat(Maps.filterValues(access(site), QueueInfo.Access.CLOSED::equals))
                .containsOnlyKeys("closed", "staff", "inner");
        assertThat(Maps.filterValues(access(site), QueueInfo.Access.OPEN::equals))
                .containsOnlyKeys("workq", "short", "lab", "feed");
        QueueInfo workq = site.queue("workq").orElseThrow();
        assertThat(workq.isDefault()).isTrue();
        assertThat(workq.nodes()).containsExactly(NodeKind.of(1, 8, Memory.mib(24102)));
        assertThat(workq.freeCpus()).hasValue(5);
        assertThat(site.queue("short").orElseThrow().maxWallTime()).hasValue(Duration.ofMinutes(10));
        assertThat(site.queue("inner").orElseThrow().maxCpus()).hasValue(4);
        assertThat(site.queue("inner").orElseThrow().maxMemory()).hasValue(Memory.gib(2));
        assertThat(site.place(JOB).queueToName()).isEmpty();
        assertThatThrownBy(() -> site.place(JOB.withResources(ResourceRequest.threads(512))))
                .hasMessageContaining("the largest has 8");
    }

    @Test
    void readsTorque() {
        Site site = TORQUE.discover(Replay.of("torque/server-status", "torque/nodes-full", "torque/queues-full"));
        assertThat(access(site))
                .containsEntry("closed", QueueInfo.Access.CLOSED)
                .containsEntry("stopped", QueueInfo.Access.ON_REQUEST);
        QueueInfo batch = site.queue("batch").orElseThrow();
        assertThat(batch.defaultWallTime()).hasValue(Duration.ofHours(1));
        assertThat(batch.nodes()).containsExactly(NodeKind.of(1, 8, Memory.mib(24149)));
        Site busy = TORQUE.discover(
                Replay.of("torque/server-status", "torque/nodes-three-cpus-busy", "torque/queues-full"));
        assertThat(busy.queue("batch").orElseThrow().freeCpus()).hasValue(2);
    }

    @Test
    void aJobOverTheServersLimitGoesToTheQueueThatRaisesIt() {
        Site site = cluster(
                "    default_queue = day\n    resources_max.walltime = 24:00:00\n",
                "",
                "Queue: day\n" + OPEN + "\nQueue: week\n" + OPEN + "    resources_max.walltime = 168:00:00\n");
        assertThat(site.place(JOB.withResources(ResourceRequest.serial().withWallTime(Duration.ofDays(3))))
                        .queueToName())
                .hasValue("week");
    }

    private static JobSpec job(int cpus, int hours) {
        return JOB.withResources(ResourceRequest.threads(cpus).withWallTime(Duration.ofHours(hours)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"openpbs", "torque"})
    void aRoutingQueueTakesWhatOneOfItsDestinationsTakes(String folder) {
        Site site = Fixtures.adapterOf(folder)
                .discover(Replay.printing("Server: s\n    default_queue = feed\n")
                        .then(Replay.of(folder + "/nodes-full", folder + "/queues-routing-and-quotas")));
        assertThat(site.place(job(8, 1)).queueName()).hasValue("feed");
        assertThat(site.place(job(2, 10)).queueName()).hasValue("feed");
        assertThat(site.place(job(1, 400)).queueToName()).isPresent().get().isNotEqualTo("feed");
        assertThatThrownBy(() -> site.place(job(1, 400).withQueue("feed")))
                .hasMessageContaining("over its limit of 10:00:00");
        assertThat(site.place(job(8, 10)).queueToName()).isPresent().get().isNotEqualTo("feed");
        assertThatThrownBy(() -> site.place(job(8, 10).withQueue("feed")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("none of its destinations", "hour: wall time", "tenhours: CPU count");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "day | 24",
                "day@s,week | 168",
                "day,private | 24",
                "onward | 24",
                "day,away@elsewhere | ",
                "day,endless | "
            })
    void routesAreFollowedAsFarAsTheyAreKnown(String destinations, @Nullable Integer hours) {
        String route = OPEN.replace("Execution", "Route") + "    route_destinations = ";
        Site site = cluster(
                "",
                "",
                "Queue: feed\n" + route + destinations + "\n\nQueue: onward\n" + route + "feed,day\n"
                        + "\nQueue: day\n" + OPEN + "    resources_max.walltime = 24:00:00\n"
                        + "\nQueue: week\n" + OPEN + "    resources_max.walltime = 168:00:00\n"
                        + "\nQueue: private\n" + OPEN + "    acl_user_enable = True\n    acl_users = other\n"
                        + "\nQueue: endless\n" + OPEN);
        assertThat(site.queue("feed").orElseThrow().maxWallTime())
                .isEqualTo(Optional.ofNullable(hours).map(Duration::ofHours));
    }

    @Test
    void vnodesAddUpByHostAndBelongToTheirQueue() {
        String vnode =
                "     state = free\n     resources_available.host = big\n     resources_available.ncpus = 4\n     resources_available.mem = 8gb\n\n";
        Site site = cluster(
                "",
                "big[0]\n" + vnode + "big[1]\n" + vnode
                        + "g\n     state = offline\n     queue = gpu\n     resources_available.ncpus = 2\n     resources_available.ngpus = 4\n",
                "Queue: plain\n" + OPEN + "\nQueue: gpu\n" + OPEN);
        assertThat(site.queue("plain").orElseThrow().nodes()).containsExactly(NodeKind.of(1, 8, Memory.gib(16)));
        assertThat(site.queue("gpu").orElseThrow().freeCpus()).hasValue(0);
        assertThat(site.place(JOB.withResources(ResourceRequest.serial().withGpus(2)))
                        .queueToName())
                .hasValue("gpu");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "q | acl_user_enable = True;acl_users = a,pbsuser@login | OPEN",
                "q | acl_user_enable = True;acl_users = -pbsuser,+* | CLOSED",
                "q | acl_user_enable = False;acl_users = a | OPEN",
                "q | acl_user_enable = True | ON_REQUEST",
                "q | acl_group_enable = True;acl_groups = staff | OPEN",
                "q | acl_group_enable = True;acl_groups = other | ON_REQUEST",
                "q | acl_user_enable = True;acl_users = a;acl_group_enable = True;acl_groups = staff;acl_logic_or = True | OPEN",
                "q | resources_min.ncpus = 64 | ON_REQUEST",
                "q | resources_min.ncpus = 1 | OPEN",
                "q | disallowed_types = batch | INTERACTIVE",
                "R123 | priority = 1 | ON_REQUEST"
            })
    void aQueueThatMayTurnTheUserAwayIsNotChosen(String name, String settings, QueueInfo.Access expected) {
        Site site = cluster("", "", "Queue: " + name + "\n" + OPEN + "    " + settings.replace(";", "\n    ") + "\n");
        assertThat(access(site)).containsEntry(name, expected);
    }

    @Test
    void nodesMayBeHiddenButQueuesMayNot() {
        Site site = TORQUE.discover(Replay.of("torque/server-status")
                .then(1, "", "pbsnodes: Unauthorized Request\n")
                .then(Replay.of("torque/queues-full")));
        assertThat(site.queues())
                .isNotEmpty()
                .allSatisfy(queue -> assertThat(queue.nodes()).isEmpty());
        assertThatThrownBy(() -> TORQUE.discover(Replay.of("torque/server-down-status")))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThatThrownBy(() -> cluster("", "", "Queue  Max  Tot\n"))
                .isInstanceOf(SchedulerUnavailableException.class);
    }
}
