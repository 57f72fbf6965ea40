package io.github.jqsub.slurm;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the partitions with two commands: their limits from {@code scontrol}, and their nodes from {@code sinfo}. */
final class Partitions {
    private static final Pattern NODES = Pattern.compile(
            "([^|]+)\\|(\\d{1,9})\\|([1-9]\\d{0,5})\\+?\\|(\\d{1,9})\\+?\\|\\d+/(\\d{1,9})/[^|]*\\|(.*)");
    private static final Pattern GPUS =
            Pattern.compile("(?:^|,)gpu(?::([^:,(]+))?(?::no_consume)?:([1-9]\\d{0,5})(?=[,(]|$)");

    private Partitions() {}

    static List<QueueInfo> read(Transport transport) {
        CommandResult limits = transport.run(Commands.of("scontrol", "--all", "--oneliner", "show", "partition"));
        List<Map<String, String>> partitions = limits.checkedStdout()
                .lines()
                .filter(line -> line.startsWith("PartitionName="))
                .map(Partitions::settings)
                .toList();
        if (partitions.isEmpty()) {
            throw limits.failure(words -> new SchedulerException("The answer holds no partition: " + words));
        }
        // Without --all, sinfo leaves out the partitions that are hidden or closed to the user's groups.
        ListMultimap<String, MatchResult> nodes = ArrayListMultimap.create();
        transport
                .run(Commands.of("sinfo", "--noheader", "--exact", "--format=%R|%D|%c|%m|%C|%G"))
                .checkedStdout()
                .lines()
                .map(NODES::matcher)
                .filter(Matcher::matches)
                .forEach(row -> nodes.put(row.group(1), row.toMatchResult()));
        // sbatch sends a job that names no partition to this one.
        Optional<String> usersDefault = Optional.ofNullable(
                        transport.environment().get("SBATCH_PARTITION"))
                .map(names -> names.replaceFirst(",.*", ""))
                .filter(name -> partitions.stream().anyMatch(partition -> name.equals(partition.get("PartitionName"))));
        boolean anyUp = partitions.stream().anyMatch(partition -> "UP".equals(partition.get("State")));
        List<QueueInfo> queues = new ArrayList<>();
        for (Map<String, String> partition : partitions) {
            UnaryOperator<String> setting = key -> partition.getOrDefault(key, "");
            String name = setting.apply("PartitionName");
            boolean isDefault = usersDefault
                    .map(name::equals)
                    .orElse(setting.apply("Default").equals("YES"));
            QueueInfo queue = QueueInfo.named(name).withDefault(isDefault);
            boolean root = transport.user().equals("root");
            queue = queue.withAccess(
                    isClosed(setting, nodes.containsKey(name), root)
                            ? QueueInfo.Access.CLOSED
                            : !isDefault && isRestricted(setting, anyUp)
                                    ? QueueInfo.Access.ON_REQUEST
                                    : QueueInfo.Access.OPEN);
            queues.add(withNodes(withLimits(queue, setting), setting, nodes.get(name)));
        }
        return queues;
    }

    private static Map<String, String> settings(String line) {
        Map<String, String> settings = new HashMap<>();
        for (String pair : Splitter.on(' ').split(line)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                settings.put(pair.substring(0, equals), pair.substring(equals + 1));
            }
        }
        return settings;
    }

    private static boolean isClosed(UnaryOperator<String> setting, boolean listed, boolean root) {
        return Set.of("INACTIVE", "DRAIN").contains(setting.apply("State"))
                || setting.apply("MaxNodes").equals("0")
                || setting.apply(root ? "DisableRootJobs" : "RootOnly").equals("YES")
                || (!listed
                        && !allowed(setting, "AllowGroups").isEmpty()
                        && !setting.apply("Hidden").equals("YES"));
    }

    /** A partition that is down takes jobs and starts none, which is as good as any while all are down. */
    private static boolean isRestricted(UnaryOperator<String> setting, boolean anyUp) {
        List<String> qualities = allowed(setting, "AllowQos");
        return setting.apply("Hidden").equals("YES")
                || setting.apply("ReqResv").equals("YES")
                || setting.apply("TotalNodes").equals("0")
                || (anyUp && setting.apply("State").equals("DOWN"))
                || !(qualities.isEmpty() || qualities.contains("normal"));
    }

    /** Returns the names that a setting admits; empty if it admits all. */
    private static List<String> allowed(UnaryOperator<String> setting, String key) {
        String names = setting.apply(key);
        return names.equals("ALL")
                ? List.of()
                : Splitter.on(',').omitEmptyStrings().splitToList(names);
    }

    /** MaxMemPerCPU is no limit on a job, since Slurm meets it by adding CPUs. */
    private static QueueInfo withLimits(QueueInfo bare, UnaryOperator<String> setting) {
        QueueInfo queue = bare.withAccounts(allowed(setting, "AllowAccounts"));
        queue = Fields.duration(setting.apply("MaxTime"))
                .map(queue::withMaxWallTime)
                .orElse(queue);
        queue = Fields.duration(setting.apply("DefaultTime"))
                .map(queue::withDefaultWallTime)
                .orElse(queue);
        queue = Fields.count(setting.apply("MaxNodes")).map(queue::withMaxNodes).orElse(queue);
        queue = Fields.count(setting.apply("MinNodes")).map(queue::withMinNodes).orElse(queue);
        return Fields.count(setting.apply("DefMemPerCPU"))
                .map(Memory::mib)
                .map(queue::withDefaultMemoryPerCpu)
                .orElse(queue);
    }

    private static QueueInfo withNodes(QueueInfo queue, UnaryOperator<String> setting, List<MatchResult> rows) {
        int maxCpus = Fields.count(setting.apply("MaxCPUsPerNode")).orElse(Integer.MAX_VALUE);
        int maxMib = Fields.count(setting.apply("MaxMemPerNode")).orElse(Integer.MAX_VALUE);
        List<NodeKind> kinds = new ArrayList<>();
        int idle = 0;
        for (MatchResult row : rows) {
            Map<String, Integer> gpus = new LinkedHashMap<>();
            GPUS.matcher(row.group(6))
                    .results()
                    .forEach(gpu ->
                            gpus.merge(Strings.nullToEmpty(gpu.group(1)), Integer.valueOf(gpu.group(2)), Integer::sum));
            // A cluster that does not schedule memory leaves each node at the default of 1 MiB.
            Optional<Memory> memory =
                    Fields.count(row.group(4)).filter(mib -> mib > 1).map(mib -> Memory.mib(Math.min(mib, maxMib)));
            int cpus = Math.min(Integer.parseInt(row.group(3)), maxCpus);
            Fields.count(row.group(2)).ifPresent(count -> kinds.add(new NodeKind(count, cpus, memory, gpus)));
            idle += Integer.parseInt(row.group(5));
        }
        return rows.isEmpty() ? queue : queue.withNodes(kinds).withFreeCpus(idle);
    }
}
