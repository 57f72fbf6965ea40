package io.github.jqsub.sge;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.CharMatcher;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a cluster's queues, resources and parallel environments in three commands, or four if it has GPUs. */
final class Discovery {
    private static final Pattern USUAL_ENVIRONMENT = Pattern.compile("(?i)smp|thread|openmp|shared|shm|mpi|orte");
    private static final Pattern HOST_OVERRIDE = Pattern.compile(",?\\[[^=\\]]*=([^\\]]*)]");

    /** Disabled, in error, unreachable, misconfigured or orphaned. The states of calendars and of load pass. */
    private static final CharMatcher OUT_OF_SERVICE = CharMatcher.anyOf("dEuco");

    private final List<Complex> complexes;
    private final List<ParallelEnvironment> environments;
    private final ImmutableListMultimap<String, Fields> instances;
    private final Map<String, Integer> gpusOfHost = new HashMap<>();

    private Discovery(Transport transport, List<Complex> complexes, List<Fields> queues) {
        this.complexes = complexes;
        this.environments = environments(transport, queues);
        this.instances = instances(transport, complexes);
        complexes.stream().filter(Complex::countsGpus).findFirst().ifPresent(gpus -> readGpus(transport, gpus.name()));
    }

    static Site read(Transport transport) {
        CommandResult configuration = transport.run(qconf("-sc", "-sq", "*"));
        List<Fields> queues = new ArrayList<>(Fields.read(configuration.checkedStdout(), "qname"));
        // The list of resources has a line for qname too.
        queues.removeIf(queue -> queue.get("qname").contains(" "));
        if (queues.isEmpty()) {
            throw configuration.failure(words -> new SchedulerException("No queue is listed: " + words));
        }
        queues.sort(comparingInt(queue -> Values.count(queue.get("seq_no"))));
        return new Discovery(transport, Complex.read(configuration.stdout()), queues).site(queues);
    }

    static int arrayLimit(Transport transport) {
        int limit = Fields.read(transport.run(qconf("-sconf")).checkedStdout(), "max_aj_tasks").stream()
                .mapToInt(fields -> Values.count(fields.get("max_aj_tasks")))
                .sum();
        return limit == 0 ? Indices.MAX_SIZE : limit;
    }

    /** Returns one queue's configuration, which is empty if it cannot be read. */
    static Fields queue(Transport transport, String name) {
        return Fields.read(transport.run(qconf("-sq", name)).stdout(), "qname").stream()
                .findFirst()
                .orElse(new Fields(Map.of()));
    }

    private static Command qconf(String... options) {
        return Command.of("qconf").withArguments(options).withVariable("SGE_SINGLE_LINE", "1");
    }

    /** Returns the words of a setting, with those for particular hosts. */
    private static List<String> words(Fields queue, String setting) {
        return Values.WORDS
                .splitToStream(HOST_OVERRIDE.matcher(queue.get(setting)).replaceAll(" $1"))
                .filter(word -> !word.equals("NONE"))
                .toList();
    }

    /** Those that are open to all and have a usual name come first: the rest tend to belong to one application. */
    private static List<ParallelEnvironment> environments(Transport transport, List<Fields> queues) {
        List<String> options = queues.stream()
                .flatMap(queue -> words(queue, "pe_list").stream())
                .distinct()
                .flatMap(name -> Stream.of("-sp", name))
                .toList();
        if (options.isEmpty()) {
            return List.of();
        }
        return Fields.read(transport.run(qconf().withArguments(options)).checkedStdout(), "pe_name").stream()
                .filter(pe -> Values.count(pe.get("slots")) > 0)
                .sorted(comparing((Fields pe) -> !words(pe, "user_lists").isEmpty())
                        .thenComparing(pe ->
                                !USUAL_ENVIRONMENT.matcher(pe.get("pe_name")).find()))
                .flatMap(pe -> ParallelEnvironment.parse(pe.get("pe_name") + "=" + pe.get("allocation_rule")).stream())
                .toList();
    }

    /** Returns each queue's working hosts that this user may use. */
    private static ImmutableListMultimap<String, Fields> instances(Transport transport, List<Complex> complexes) {
        String resources = complexes.stream()
                .filter(complex -> complex.countsMemory() || complex.countsGpus() || complex.forced())
                .map(complex -> "," + complex.name())
                .collect(joining("", "mem_total,slots", ""));
        Command qstat =
                Command.of("qstat", "-xml", "-f", "-U", transport.user(), "-u", transport.user(), "-F", resources);
        return Multimaps.index(
                Iterables.filter(
                        Xml.rows(transport.run(qstat), "Queue-List"),
                        host -> OUT_OF_SERVICE.matchesNoneOf(host.get("state"))
                                && Values.count(host.get("slots_total")) > 0),
                host -> Splitter.on('@').split(host.get("name")).iterator().next());
    }

    /** qstat shows only the GPUs that are free. */
    private void readGpus(Transport transport, String resource) {
        List<String> options = instances.values().stream()
                .filter(instance -> !instance.get(resource).isEmpty())
                .map(Discovery::hostOf)
                .distinct()
                .flatMap(host -> Stream.of("-se", host))
                .toList();
        if (!options.isEmpty()) {
            for (Fields host :
                    Fields.read(transport.run(qconf().withArguments(options)).checkedStdout(), "hostname")) {
                gpusOfHost.put(
                        host.get("hostname"),
                        Values.count(
                                Values.assignments(host.get("complex_values")).getOrDefault(resource, "")));
            }
        }
    }

    private static String hostOf(Fields instance) {
        return instance.get("name").substring(instance.get("name").indexOf('@') + 1);
    }

    private Site site(List<Fields> configured) {
        List<QueueInfo> queues = configured.stream().map(this::queue).collect(toCollection(ArrayList::new));
        List<QueueInfo> open = queues.stream()
                .filter(queue -> queue.access() == QueueInfo.Access.OPEN)
                .toList();
        Optional<Memory> ordinary = open.stream()
                .map(QueueInfo::maxMemoryPerCpu)
                .max(Comparators.emptiesLast(Comparator.<Memory>naturalOrder()))
                .flatMap(limit -> limit);
        // Grid Engine has no default queue: it tries them in order.
        String first = open.isEmpty() ? "" : open.get(0).name();
        queues.replaceAll(queue ->
                openForLargeMemory(queue, ordinary).withDefault(queue.name().equals(first)));
        Site site = Site.discovered(GridEngine.DIALECT, queues);
        for (Fields queue : configured) {
            site = site.withProperty(
                    ParallelEnvironment.PROPERTY + "." + queue.get("qname"),
                    Joiner.on(',').join(offered(queue)));
        }
        site = withFirst(site, Charge.MEMORY, complex -> complex.name().equals("h_vmem"), Complex::asCharge);
        site = withFirst(site, Charge.GPUS, Complex::countsGpus, Complex::asCharge);
        return withFirst(site, Layout.EXCLUSIVE, complex -> complex.relation().equals("EXCL"), Complex::name);
    }

    private Site withFirst(Site site, String property, Predicate<Complex> test, Function<Complex, String> value) {
        return complexes.stream()
                .filter(test)
                .findFirst()
                .map(complex -> site.withProperty(property, value.apply(complex)))
                .orElse(site);
    }

    /** A flag such as {@code himem} only keeps small jobs out, so a job that fits no ordinary queue may set it. */
    private static QueueInfo openForLargeMemory(QueueInfo queue, Optional<Memory> ordinary) {
        boolean forMemory = queue.access() == QueueInfo.Access.ON_REQUEST
                && !queue.directives().isEmpty()
                && queue.directives().stream().allMatch(flag -> flag.contains("mem"));
        return forMemory && ordinary.isPresent()
                ? queue.withAccess(QueueInfo.Access.OPEN).reservedAbove(ordinary.get())
                : queue;
    }

    private List<ParallelEnvironment> offered(Fields queue) {
        List<String> names = words(queue, "pe_list");
        return environments.stream()
                .filter(environment -> names.contains(environment.name()))
                .toList();
    }

    private QueueInfo queue(Fields configured) {
        List<Fields> hosts = instances.get(configured.get("qname"));
        List<Complex> forced = complexes.stream()
                .filter(complex -> complex.forced()
                        && !complex.isConsumable()
                        && !complex.type().equals("TIME"))
                .filter(complex -> !hosts.isEmpty()
                        && hosts.stream()
                                .noneMatch(host -> host.get(complex.name()).isEmpty()))
                .toList();
        QueueInfo queue = QueueInfo.named(configured.get("qname"))
                .withAccess(access(configured, hosts, forced))
                .withDirectives(forced.stream()
                        .filter(complex -> complex.type().equals("BOOL"))
                        .map(flag -> "-l " + flag.name())
                        .toList())
                .withHostGroups(words(configured, "hostlist").stream()
                        .filter(host -> host.startsWith("@"))
                        .toList())
                .withNodes(nodes(hosts))
                .withFreeCpus(hosts.stream()
                        .mapToInt(host -> Values.count(host.get("slots")))
                        .sum());
        queue = limit(configured, "rt", Values::time)
                .map(queue::withMaxWallTime)
                .orElse(queue);
        queue = limit(configured, "vmem", Values::memory)
                .map(queue::withMaxMemoryPerCpu)
                .orElse(queue);
        if (queue.access() != QueueInfo.Access.INTERACTIVE) {
            queue = limit(configured, "cpu", Values::time)
                    .map(queue::withMaxCpuTime)
                    .orElse(queue);
        }
        List<ParallelEnvironment> offered = offered(configured);
        if (offered.isEmpty()) {
            return queue.withMaxCpus(1);
        }
        return offered.stream().allMatch(ParallelEnvironment::isOneHost) ? queue.withMaxNodes(1) : queue;
    }

    private static QueueInfo.Access access(Fields queue, List<Fields> hosts, List<Complex> forced) {
        List<String> types = words(queue, "qtype");
        if (hosts.isEmpty()) {
            return QueueInfo.Access.CLOSED;
        }
        if (types.contains("INTERACTIVE") && !types.contains("BATCH")) {
            return QueueInfo.Access.INTERACTIVE;
        }
        return forced.isEmpty() && words(queue, "projects").isEmpty()
                ? QueueInfo.Access.OPEN
                : QueueInfo.Access.ON_REQUEST;
    }

    /** Returns the lower of the soft and the hard limit, each at its highest among the queue's hosts. */
    private static <T extends Comparable<T>> Optional<T> limit(
            Fields queue, String name, Function<String, Optional<T>> read) {
        return Stream.of("s_" + name, "h_" + name)
                .flatMap(setting -> words(queue, setting).stream()
                        .map(read)
                        .max(Comparators.emptiesLast(Comparator.<T>naturalOrder()))
                        .flatMap(highest -> highest)
                        .stream())
                .min(Comparator.naturalOrder());
    }

    /** A host may be configured to hand out more memory than it has. */
    private List<NodeKind> nodes(List<Fields> hosts) {
        List<String> resources = Stream.concat(
                        Stream.of("mem_total"),
                        complexes.stream().filter(Complex::countsMemory).map(Complex::name))
                .toList();
        Multiset<NodeKind> kinds = LinkedHashMultiset.create();
        for (Fields host : hosts) {
            Optional<Memory> memory = resources.stream()
                    .flatMap(name -> Values.memory(host.get(name)).stream())
                    .max(Comparator.naturalOrder());
            int gpus = gpusOfHost.getOrDefault(hostOf(host), 0);
            kinds.add(new NodeKind(
                    1, Values.count(host.get("slots_total")), memory, gpus > 0 ? Map.of("", gpus) : Map.of()));
        }
        return kinds.elementSet().stream()
                .map(kind -> new NodeKind(kinds.count(kind), kind.cpus(), kind.memory(), kind.gpus()))
                .toList();
    }
}
