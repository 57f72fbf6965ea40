package io.github.jqsub.slurm;

import com.google.common.primitives.Ints;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One partition.
 *
 * @param settings what {@code scontrol} prints of it
 * @param nodes its nodes; empty if the user cannot see them
 */
record Partition(Map<String, String> settings, List<Nodes> nodes) {
    /** Reads the partitions without their nodes: all of them, or those that are neither hidden nor closed to the user's groups. */
    static List<Partition> read(Transport transport, boolean all) {
        CommandResult result = transport.run(Commands.of("scontrol")
                .withArguments(all ? List.of("--all") : List.of())
                .withArguments("--oneliner", "show", "partition"));
        List<Partition> partitions = result.checkedStdout()
                .lines()
                .filter(line -> line.startsWith("PartitionName="))
                .map(line -> new Partition(Fields.settings(line), List.of()))
                .toList();
        if (all && partitions.isEmpty()) {
            throw result.failure(words -> new SchedulerException("The answer holds no partition: " + words));
        }
        return partitions;
    }

    String name() {
        return get("PartitionName");
    }

    String get(String setting) {
        return settings.getOrDefault(setting, "");
    }

    boolean isClosed(boolean visible, boolean root) {
        return Set.of("INACTIVE", "DRAIN").contains(get("State"))
                || get("MaxNodes").equals("0")
                || get(root ? "DisableRootJobs" : "RootOnly").equals("YES")
                || (!visible && !allowed("Groups").isEmpty() && !get("Hidden").equals("YES"));
    }

    /** A partition that is down takes jobs and starts none, which is as good as any while all are down. */
    boolean isRestricted(boolean anyUp) {
        return get("Hidden").equals("YES")
                || get("ReqResv").equals("YES")
                || get("TotalNodes").equals("0")
                || (anyUp && get("State").equals("DOWN"));
    }

    /** Returns the {@code Groups}, {@code Accounts} or {@code Qos} that it admits; empty if it names none. */
    List<String> allowed(String what) {
        return get("Allow" + what).equals("ALL") ? List.of() : Fields.names(get("Allow" + what));
    }

    /** Slurm ignores the list of those that are denied if there is one of those that are allowed. */
    boolean admits(String what, String name) {
        return allowed(what).isEmpty()
                ? !Fields.names(get("Deny" + what)).contains(name)
                : allowed(what).contains(name);
    }

    boolean hasGraceTime() {
        return Fields.count(get("GraceTime")).isPresent() && !get("PreemptMode").equals("OFF");
    }

    /** Returns its total of a resource, if the site counts that. */
    Optional<Long> total(String resource) {
        return Optional.ofNullable(Fields.resources(get("TRES")).get(resource)).filter(total -> total > 0);
    }

    /** Returns its limits and nodes. MaxMemPerCPU is no limit on a job, since Slurm meets it by adding CPUs. */
    QueueInfo queue() {
        QueueInfo queue = QueueInfo.named(name())
                .withAccounts(allowed("Accounts"))
                .withWholeNodes(get("OverSubscribe").equals("EXCLUSIVE")
                        || Set.of("NODE", "TOPO").contains(get("Exclusive")));
        queue = Fields.duration(get("MaxTime")).map(queue::withMaxWallTime).orElse(queue);
        queue = Fields.duration(get("DefaultTime"))
                .map(queue::withDefaultWallTime)
                .orElse(queue);
        queue = Fields.count(get("MaxNodes")).map(queue::withMaxNodes).orElse(queue);
        queue = Fields.count(get("MinNodes")).map(queue::withMinNodes).orElse(queue);
        queue = Fields.count(get("DefMemPerCPU"))
                .map(Memory::mib)
                .map(queue::withDefaultMemoryPerCpu)
                .orElse(queue);
        return nodes.isEmpty()
                ? withTotals(queue)
                : queue.withNodes(kinds(""))
                        .withFreeCpus(nodes.stream().mapToInt(Nodes::idleCpus).sum());
    }

    /** Of nodes that are private or hidden, only the sums are known. Memory is printed rounded, and left out if it is 1 MiB a node. */
    private QueueInfo withTotals(QueueInfo bare) {
        int count = Fields.count(get("TotalNodes")).orElse(0);
        if (count == 0) {
            return bare;
        }
        QueueInfo queue = bare.withMaxNodes(Math.min(count, bare.maxNodes().orElse(count)));
        queue = total("cpu").map(Ints::saturatedCast).map(queue::withMaxCpus).orElse(queue);
        return total("mem")
                .filter(mib -> mib > count)
                .map(Memory::mib)
                .map(queue::withMaxMemory)
                .orElse(queue);
    }

    /** Returns the nodes that may meet a constraint, as large as a job can have them. */
    List<NodeKind> kinds(String constraint) {
        int maxCpus = Fields.count(get("MaxCPUsPerNode")).orElse(Integer.MAX_VALUE);
        int maxMib = Fields.count(get("MaxMemPerNode")).orElse(Integer.MAX_VALUE);
        // Nodes that differ only in features are one kind. The key is no record, whose first hash costs a new JVM 40
        // ms.
        Map<List<Object>, NodeKind> kinds = new LinkedHashMap<>();
        for (Nodes some : nodes) {
            if (some.mayMeet(constraint)) {
                Optional<Memory> memory =
                        some.mib() > 1 ? Optional.of(Memory.mib(Math.min(some.mib(), maxMib))) : Optional.empty();
                int cpus = Math.min(some.cpus(), maxCpus);
                List<Object> key = List.of(cpus, memory, some.gpus());
                NodeKind like = kinds.get(key);
                kinds.put(
                        key, new NodeKind(some.count() + (like == null ? 0 : like.count()), cpus, memory, some.gpus()));
            }
        }
        return List.copyOf(kinds.values());
    }
}
