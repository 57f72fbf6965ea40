package io.github.jqsub.loadleveler;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes a site of what {@code llclass -l} and {@code llstatus} say. */
final class Classes {
    private static final Pattern MACHINES = Pattern.compile("Total Machines +([1-9]\\d{0,8}) machines");
    private static final Pattern MEMORY = Pattern.compile("ConsumableMemory\\((\\d{1,9}(?:\\.\\d{1,9})?) ?([mgt])b\\)");
    private static final Pattern COUNT = Pattern.compile("\\d{1,9}");

    private Classes() {}

    /** Returns the site as {@code user} may use it; empty if {@code llclass} shows no class. */
    static Optional<Site> site(String llclass, String llstatus, String user) {
        // On a Blue Gene, machines and slots are those of the front end, and say nothing of a partition.
        boolean blueGene = llstatus.contains("Blue Gene");
        Optional<Integer> machines =
                MACHINES.matcher(llstatus).results().findFirst().map(total -> Integer.valueOf(total.group(1)));
        List<QueueInfo> queues = new ArrayList<>();
        Stanzas.read(llclass, stanza -> {
            QueueInfo queue = times(stanza).withAccess(access(stanza, user));
            queues.add(blueGene ? queue : sizes(queue, stanza, machines));
        });
        if (queues.stream().noneMatch(queue -> queue.access() == QueueInfo.Access.OPEN)) {
            queues.replaceAll(queue ->
                    queue.access() == QueueInfo.Access.ON_REQUEST ? queue.withAccess(QueueInfo.Access.OPEN) : queue);
        }
        return queues.isEmpty()
                ? Optional.empty()
                : Optional.of(Site.discovered(LoadLeveler.DIALECT, queues).withRules(Classes::keepDefault));
    }

    /** Returns whether there is anything to pick or check a class by. */
    static boolean matters(JobSpec spec) {
        return spec.queue().isPresent()
                || spec.resources().wallTime().isPresent()
                || spec.resources().cpuTime().isPresent();
    }

    /** No command names the default class, and the tightest one could kill a job that the default lets finish. */
    private static Placement keepDefault(Site site, JobSpec spec, Placement placement) {
        return matters(spec)
                ? placement
                : placement.leftToScheduler("the job states no time to pick a class by, so your default class applies");
    }

    private static QueueInfo times(Stanzas.Stanza stanza) {
        QueueInfo queue =
                QueueInfo.named(stanza.name()).withDefault(stanza.name().equals("No_Class"));
        queue = stanza.limit("wall_clock_limit").map(queue::withMaxWallTime).orElse(queue);
        queue = stanza.limit("default_wall_clock_limit")
                .or(queue::maxWallTime)
                .map(queue::withDefaultWallTime)
                .orElse(queue);
        return least(stanza.limit("cpu_limit"), stanza.limit("job_cpu_limit"))
                .map(queue::withMaxCpuTime)
                .orElse(queue);
    }

    private static QueueInfo sizes(QueueInfo queue, Stanzas.Stanza stanza, Optional<Integer> machines) {
        queue = least(limit(stanza, "max_node"), machines)
                .map(queue::withMaxNodes)
                .orElse(queue);
        queue = least(limit(stanza, "max_total_tasks"), limit(stanza, "maximum_slots"))
                .map(queue::withMaxTasks)
                .orElse(queue);
        queue = count(stanza, "free_slots").map(queue::withFreeCpus).orElse(queue);
        Matcher memory = MEMORY.matcher(stanza.get("max resources"));
        return memory.find() && Double.parseDouble(memory.group(1)) > 0
                ? queue.withMaxMemoryPerCpu(Memory.parse(memory.group(1) + memory.group(2)))
                : queue;
    }

    /** The groups are LoadLeveler's own, and no command says who is in them. */
    private static QueueInfo.Access access(Stanzas.Stanza stanza, String user) {
        Splitter names = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();
        List<String> included = names.splitToList(stanza.get("include_users"));
        if (names.splitToList(stanza.get("exclude_users")).contains(user)
                || (!included.isEmpty() && !included.contains(user))) {
            return QueueInfo.Access.CLOSED;
        }
        boolean interactive =
                stanza.name().equals("inter_class") || stanza.name().startsWith("interactive");
        return interactive
                        || (included.isEmpty() && !stanza.get("include_groups").isEmpty())
                ? QueueInfo.Access.ON_REQUEST
                : QueueInfo.Access.OPEN;
    }

    private static Optional<Integer> count(Stanzas.Stanza stanza, String label) {
        return Optional.of(stanza.get(label)).filter(COUNT.asMatchPredicate()).map(Integer::valueOf);
    }

    private static Optional<Integer> limit(Stanzas.Stanza stanza, String label) {
        return count(stanza, label).filter(count -> count > 0);
    }

    private static <T extends Comparable<T>> Optional<T> least(Optional<T> first, Optional<T> second) {
        return Stream.concat(first.stream(), second.stream()).min(Comparator.naturalOrder());
    }
}
