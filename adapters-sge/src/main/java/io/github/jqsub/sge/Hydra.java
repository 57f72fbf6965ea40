package io.github.jqsub.sge;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.StorageArea;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Smithsonian's Hydra, after its documentation of 5 September 2019. It gives no count of nodes. */
final class Hydra {
    private static final int LARGEST_NODE = 64;
    private static final Memory ORDINARY_MEMORY = Memory.gib(6);
    private static final Memory NEEDS_NO_RESERVATION = Memory.gib(2);
    private static final Duration INTERACTIVE_CPU_TIME = Duration.ofHours(12);
    private static final String HIMEM = "-l himem";
    private static final List<String> HOST_GROUPS = Stream.of(
                    "allhosts",
                    "hicpu-hosts",
                    "himem-hosts",
                    "xlmem-hosts",
                    "supermicro-hosts",
                    "ib-hosts",
                    "tcp-hosts",
                    "avx-hosts",
                    "12c-hosts",
                    "16c-hosts",
                    "24c-hosts",
                    "40c-hosts",
                    "64c-hosts")
            .map(name -> "@" + name)
            .toList();
    private static final Pattern GROUP = Pattern.compile("@(@(?:(\\d\\d)c-hosts|[\\w.-]+))(?=,|$)");

    static final Site SITE = site();

    private Hydra() {}

    private static Site site() {
        List<QueueInfo> queues = new ArrayList<>();
        queues.addAll(timeClass("s", 7, 14));
        queues.addAll(timeClass("m", 144, 216));
        queues.addAll(timeClass("l", 720, 1440));
        queues.add(highCpu("u").withDirectives(List.of("-l lopri")));
        queues.add(highMemory("u").withDirectives(List.of(HIMEM, "-l lopri")));
        queues.add(oneNode("uTxlM.rq", Memory.gib(1024)).withAccess(QueueInfo.Access.ON_REQUEST));
        queues.add(QueueInfo.named("qrsh.iq")
                .withAccess(QueueInfo.Access.INTERACTIVE)
                .withMaxNodes(1)
                .withMaxCpus(32)
                .withMaxWallTime(Duration.ofHours(24))
                .withMaxMemoryPerCpu(Memory.gib(8))
                .withDefaultMemoryPerCpu(Memory.gib(8)));
        queues.add(QueueInfo.named("uTSSD.tq").withAccess(QueueInfo.Access.ON_REQUEST));
        queues.add(QueueInfo.named("uTGPU.tq").withAccess(QueueInfo.Access.ON_REQUEST));
        queues.add(QueueInfo.named("all.q").withAccess(QueueInfo.Access.CLOSED));
        Site site = Site.of("hydra", GridEngine.DIALECT)
                .withProperty(
                        ParallelEnvironment.PROPERTY, "mthread=$pe_slots, orte=$fill_up, mpich=$fill_up, h8=8, h12=12")
                .withProperty(Charge.MEMORY, "mres/job, h_data/slot, h_vmem/slot")
                // From the site's current documentation. The backup is an off-site copy for disaster recovery.
                .withStorage(new StorageArea("HOME", "$HOME", true, true))
                .withStorage(new StorageArea("DATA", "/data/public", true, true))
                .withStorage(new StorageArea("SCRATCH", "/scratch/GROUP/USER", true, false))
                .withStorage(new StorageArea("SSD_DIR", "$SSD_DIR", false, false))
                .withRules(Hydra::apply);
        for (QueueInfo queue : queues) {
            if (queue.maxNodes().isPresent()) {
                site = site.withProperty(ParallelEnvironment.PROPERTY + "." + queue.name(), "mthread=$pe_slots");
            }
            site = site.withQueue(
                    queue.withHostGroups(HOST_GROUPS).withDefault(queue.name().equals("sThC.q")));
        }
        return site;
    }

    private static List<QueueInfo> timeClass(String letter, int cpuHours, int wallHours) {
        return Stream.of(highCpu(letter), highMemory(letter))
                .map(queue ->
                        queue.withMaxCpuTime(Duration.ofHours(cpuHours)).withMaxWallTime(Duration.ofHours(wallHours)))
                .toList();
    }

    private static QueueInfo highCpu(String letter) {
        return QueueInfo.named(letter + "ThC.q").withMaxMemoryPerCpu(ORDINARY_MEMORY);
    }

    private static QueueInfo highMemory(String letter) {
        return oneNode(letter + "ThM.q", Memory.gib(512))
                .withMaxMemoryPerCpu(Memory.gib(450))
                .reservedAbove(ORDINARY_MEMORY);
    }

    private static QueueInfo oneNode(String name, Memory memory) {
        return QueueInfo.named(name)
                .withMaxNodes(1)
                .withMaxCpus(LARGEST_NODE)
                .withMaxMemory(memory)
                .withDirectives(List.of(HIMEM));
    }

    private static Placement apply(Site site, JobSpec spec, Placement placement) {
        ResourceRequest request = placement.resources();
        QueueInfo queue = placement.queue().orElseThrow();
        Layout layout = Layout.of(site, spec, placement);
        int perHost = layout.hosts() == 0 ? request.threadsPerTask() : layout.slots() / layout.hosts();
        int largest = largestNode(spec, queue);
        if (perHost > largest) {
            throw new JobRejectedException("No node at " + site.name() + " can run " + request + ": the job needs "
                    + perHost + " CPUs on one node, and the largest has " + largest);
        }
        if (queue.access() == QueueInfo.Access.INTERACTIVE) {
            // A session is mostly idle, so its wall time is not held against this limit.
            if (request.cpuTime()
                    .filter(time -> time.compareTo(INTERACTIVE_CPU_TIME) > 0)
                    .isPresent()) {
                throw new JobRejectedException(queue.name() + " allows " + Times.clock(INTERACTIVE_CPU_TIME)
                        + " of CPU time per CPU (" + request + ")");
            }
            placement = spec.queue().isEmpty() ? placement.omitting(Setting.QUEUE) : placement;
        }
        Optional<Memory> memory = placement.omits(Setting.MEMORY) ? Optional.empty() : layout.memory(request);
        return memory.isPresent() ? reserve(site, placement, layout, memory.get()) : placement;
    }

    private static int largestNode(JobSpec spec, QueueInfo queue) {
        if (spec.queue().isEmpty() && queue.nodes().isEmpty()) {
            return LARGEST_NODE;
        }
        int largest = 0;
        Matcher group = GROUP.matcher(spec.queue().orElse(""));
        while (group.find()) {
            if (!queue.hostGroups().contains(group.group(1))) {
                throw new JobRejectedException("There is no host group " + group.group(1) + " for " + queue.name()
                        + ". Its groups: " + String.join(", ", queue.hostGroups()));
            }
            largest = Math.max(largest, group.group(2) == null ? LARGEST_NODE : Values.count(group.group(2)));
        }
        int known = queue.nodes().stream().mapToInt(NodeKind::cpus).max().orElse(LARGEST_NODE);
        return largest == 0 ? known : largest;
    }

    private static Placement reserve(Site site, Placement placement, Layout layout, Memory total) {
        Memory perCpu = total.dividedBy(layout.slots());
        if (perCpu.compareTo(NEEDS_NO_RESERVATION) <= 0
                && !placement.directives().contains(HIMEM)) {
            return placement
                    .omitting(Setting.MEMORY)
                    .withNote("Every node has " + NEEDS_NO_RESERVATION + " per CPU, so no memory is reserved.");
        }
        if (layout.hosts() == 1) {
            return placement;
        }
        List<Charge> perSlot = Charge.forMemory(site).stream()
                .filter(charge -> !charge.per().equals("job"))
                .toList();
        return placement
                .omitting(Setting.MEMORY)
                .withDirective(Charge.directive(perSlot, total, layout))
                .withNote("A job on several nodes reserves no mres; it gets " + perCpu + " per slot.");
    }
}
