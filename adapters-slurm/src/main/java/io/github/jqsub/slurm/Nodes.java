package io.github.jqsub.slurm;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.github.jqsub.format.HostList;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Like nodes of one partition.
 *
 * @param mib the memory of each that jobs can have; at most 1 on a cluster that does not schedule memory
 */
record Nodes(int count, int cpus, int mib, int idleCpus, List<String> features, Map<String, Integer> gpus) {
    private static final Pattern ROW = Pattern.compile(
            "([^|]+)\\|([1-9]\\d{0,8})\\|([1-9]\\d{0,5})\\+?\\|(\\d{1,9})\\+?\\|\\d+/(\\d{1,9})/[^|]*\\|([^|]*)\\|([^|]*)\\|(.*)");
    private static final Pattern GPUS =
            Pattern.compile("(?:^|,)gpu(?::([^:,(]+))?(?::no_consume)?:([1-9]\\d{0,5})(?=[,(]|$)");

    /** A node takes a kilobyte of {@code scontrol}'s answer, so a large cluster is asked about only so many of each kind. */
    private static final int SAMPLE = 8;

    /**
     * Returns the nodes by partition; empty where the site keeps them private. Without {@code --all}, {@code sinfo} leaves
     * out the partitions that are hidden or closed to the user's groups.
     */
    static Optional<Map<String, List<Nodes>>> read(Transport transport) {
        CommandResult result =
                transport.run(Commands.of("sinfo", "--noheader", "--exact", "--format=%R|%D|%c|%m|%C|%N|%f|%G"));
        if (result.exitedWith(1) && result.stderr().contains("Access/permission denied")) {
            return Optional.empty();
        }
        Map<MatchResult, List<String>> samples = new LinkedHashMap<>();
        Set<String> sampled = new LinkedHashSet<>();
        for (String line : result.checkedStdout().lines().toList()) {
            Matcher row = ROW.matcher(line);
            if (row.matches()) {
                List<String> sample = sample(HostList.expand(row.group(6)));
                samples.put(row, sample);
                sampled.addAll(sample);
            }
        }
        Map<String, Integer> reserves = reserves(transport, sampled);
        Map<String, List<Nodes>> nodes = new HashMap<>();
        samples.forEach((row, sample) -> {
            int least = sample.isEmpty() ? 0 : Integer.MAX_VALUE;
            for (String name : sample) {
                least = Math.min(least, reserves.getOrDefault(name, 0));
            }
            nodes.computeIfAbsent(row.group(1), partition -> new ArrayList<>()).add(of(row, least));
        });
        return Optional.of(nodes);
    }

    private static List<String> sample(List<String> names) {
        return names.size() <= SAMPLE
                ? names
                : IntStream.range(0, SAMPLE)
                        .mapToObj(i -> names.get(i * (names.size() - 1) / (SAMPLE - 1)))
                        .toList();
    }

    /** Returns the MiB that nodes keep for the system, which {@code sinfo} cannot print. */
    private static Map<String, Integer> reserves(Transport transport, Set<String> names) {
        Map<String, Integer> reserves = new HashMap<>();
        for (List<String> batch : Command.batches(names)) {
            transport
                    .run(Commands.of("scontrol", "--oneliner", "show", "node", String.join(",", batch)))
                    .stdout()
                    .lines()
                    .map(Fields::settings)
                    .forEach(node -> Fields.count(node.getOrDefault("MemSpecLimit", ""))
                            .ifPresent(mib -> reserves.put(node.getOrDefault("NodeName", ""), mib)));
        }
        return reserves;
    }

    private static Nodes of(MatchResult row, int reserve) {
        Map<String, Integer> gpus = new LinkedHashMap<>();
        GPUS.matcher(row.group(8))
                .results()
                .forEach(gpu ->
                        gpus.merge(Strings.nullToEmpty(gpu.group(1)), Integer.valueOf(gpu.group(2)), Integer::sum));
        return new Nodes(
                Integer.parseInt(row.group(2)),
                Integer.parseInt(row.group(3)),
                Integer.parseInt(row.group(4)) - reserve,
                Integer.parseInt(row.group(5)),
                Fields.names(row.group(7)),
                gpus);
    }

    /** Returns whether they meet a constraint such as {@code a&b} or {@code a|b}. One of any richer form may be met. */
    boolean mayMeet(String constraint) {
        if (constraint.matches("[\\w.:=&,-]+")) {
            return features.containsAll(Fields.names(constraint.replace('&', ',')));
        }
        return !constraint.matches("[\\w.:=|-]+")
                || Splitter.on('|').splitToStream(constraint).anyMatch(features::contains);
    }
}
