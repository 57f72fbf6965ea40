package io.github.jqsub.slurm;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a cluster with four commands, and two more where accounts or QOS have a say. */
final class Discovery {
    private Discovery() {}

    static Site site(Transport transport) {
        List<Partition> bare = Partition.read(transport, true);
        Optional<Map<String, List<Nodes>>> shown = Nodes.read(transport);
        Map<String, List<Nodes>> nodes = shown.orElse(Map.of());
        Collection<String> visible =
                shown.isPresent() ? nodes.keySet() : Lists.transform(Partition.read(transport, false), Partition::name);
        List<Partition> partitions = bare.stream()
                .map(partition -> new Partition(partition.settings(), nodes.getOrDefault(partition.name(), List.of())))
                .toList();
        Config config = Config.read(transport);
        Accounts accounts = config.enforces("associations") || config.preemptsBy("qos")
                ? Accounts.read(transport, config.get("ClusterName"))
                : Accounts.UNKNOWN;
        Site site = Site.discovered(Slurm.DIALECT, queues(transport, partitions, visible, config))
                .withPolicy(new Policy(partitions, config, accounts, transport.environment()));
        if (config.preemptsBy("partition_prio")) {
            return site.withProperty(
                    NodeScript.GRACE_PARTITIONS,
                    partitions.stream()
                            .filter(Partition::hasGraceTime)
                            .map(Partition::name)
                            .collect(joining(",")));
        }
        return !config.preemptsBy("qos")
                ? site
                : site.withProperty(
                        NodeScript.GRACE_QOS,
                        accounts.qualities().entrySet().stream()
                                .filter(qos -> qos.getValue().hasGraceTime())
                                .map(Map.Entry::getKey)
                                .collect(joining(",")));
    }

    private static List<QueueInfo> queues(
            Transport transport, List<Partition> partitions, Collection<String> visible, Config config) {
        // sbatch sends a job that names no partition to this one.
        Optional<String> usersDefault = Optional.ofNullable(
                        transport.environment().get("SBATCH_PARTITION"))
                .map(names -> names.replaceFirst(",.*", ""))
                .filter(Lists.transform(partitions, Partition::name)::contains);
        boolean anyUp =
                partitions.stream().anyMatch(partition -> partition.get("State").equals("UP"));
        boolean sharesNoNode = config.get("SelectType").equals("select/linear");
        List<QueueInfo> queues = new ArrayList<>();
        for (Partition partition : partitions) {
            boolean isDefault = usersDefault
                    .map(partition.name()::equals)
                    .orElse(partition.get("Default").equals("YES"));
            QueueInfo queue = partition.queue();
            queues.add(queue.withDefault(isDefault)
                    .withWholeNodes(sharesNoNode || queue.hasWholeNodes())
                    .withAccess(
                            partition.isClosed(
                                            visible.contains(partition.name()),
                                            transport.user().equals("root"))
                                    ? QueueInfo.Access.CLOSED
                                    : !isDefault && partition.isRestricted(anyUp)
                                            ? QueueInfo.Access.ON_REQUEST
                                            : QueueInfo.Access.OPEN));
        }
        return queues;
    }
}
