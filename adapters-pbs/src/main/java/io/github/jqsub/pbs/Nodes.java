package io.github.jqsub.pbs;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hosts that {@code pbsnodes} lists. PBS Pro's vnodes are added up by host, since a chunk may span them. */
final class Nodes {
    private static final Pattern PHYSICAL_MEMORY = Pattern.compile("(?:^|,)physmem=(\\w+)");
    private static final Pattern SLOTS = Pattern.compile("(?:^|,)\\s*(\\d{1,6})(?:-(\\d{1,6}))?(?=[,/])");

    private final List<Attributes> nodes;

    Nodes(String listing) {
        nodes = Attributes.all(listing, "");
    }

    /** Returns the queue with the nodes that it can use, and their idle CPUs. */
    QueueInfo addTo(QueueInfo queue, Attributes settings) {
        List<Attributes> usable = usableBy(settings);
        Multiset<NodeKind> kinds = LinkedHashMultiset.create();
        Multimaps.index(usable, Nodes::host)
                .asMap()
                .values()
                .forEach(vnodes -> kind(vnodes).ifPresent(kinds::add));
        if (kinds.isEmpty()) {
            return queue;
        }
        return queue.withFreeCpus(usable.stream().mapToInt(Nodes::idleCpus).sum())
                .withNodes(kinds.entrySet().stream()
                        .map(kind -> new NodeKind(
                                kind.getCount(),
                                requireNonNull(kind.getElement()).cpus(),
                                kind.getElement().memory(),
                                kind.getElement().gpus()))
                        .toList());
    }

    /** PBS Pro ties a node to a queue; Torque lets a queue demand properties. A routing queue may lead to any node. */
    private List<Attributes> usableBy(Attributes queue) {
        if (!executes(queue)) {
            return nodes;
        }
        String tie = nodes.stream().anyMatch(node -> node.text("queue").equals(queue.name())) ? queue.name() : "";
        List<String> needed =
                Splitter.on(':').omitEmptyStrings().splitToList(queue.text("resources_default.neednodes"));
        return nodes.stream()
                .filter(node -> node.text("queue").equals(tie))
                .filter(node -> node.list("properties").containsAll(needed))
                .toList();
    }

    /** Returns whether jobs run in a queue, rather than pass through it. */
    static boolean executes(Attributes queue) {
        return Ascii.toLowerCase(queue.text("queue_type")).startsWith("e");
    }

    private static String host(Attributes node) {
        return node.has("resources_available.host") ? node.text("resources_available.host") : node.name();
    }

    private static Optional<NodeKind> kind(Collection<Attributes> vnodes) {
        int cpus = vnodes.stream().mapToInt(Nodes::cpus).sum();
        int gpus = vnodes.stream()
                .mapToInt(node -> node.positive("resources_available.ngpus")
                        .or(() -> node.positive("gpus"))
                        .orElse(0))
                .sum();
        Optional<Memory> memory = vnodes.stream()
                .flatMap(node -> memory(node).stream())
                .map(Memory::toMib)
                .reduce(Long::sum)
                .map(Memory::mib);
        return cpus == 0
                ? Optional.empty()
                : Optional.of(new NodeKind(1, cpus, memory, gpus == 0 ? Map.of() : Map.of("", gpus)));
    }

    private static int cpus(Attributes node) {
        return node.positive("resources_available.ncpus")
                .or(() -> node.positive("np"))
                .orElse(0);
    }

    private static Optional<Memory> memory(Attributes node) {
        Matcher physical = PHYSICAL_MEMORY.matcher(node.text("status"));
        return Attributes.size(physical.find() ? physical.group(1) : node.text("resources_available.mem"));
    }

    private static int idleCpus(Attributes node) {
        if (!node.text("state").equals("free")) {
            return 0;
        }
        // Torque lists the busy slots, as in "0-3,6/12.server,4/13.server".
        int busy = node.number("resources_assigned.ncpus")
                .orElseGet(() -> SLOTS.matcher(node.text("jobs"))
                        .results()
                        .mapToInt(slots -> slots.group(2) == null
                                ? 1
                                : Integer.parseInt(slots.group(2)) - Integer.parseInt(slots.group(1)) + 1)
                        .sum());
        return Math.max(0, cpus(node) - busy);
    }
}
