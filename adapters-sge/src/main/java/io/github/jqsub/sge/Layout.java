package io.github.jqsub.sge;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Joiner;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.script.Option;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A request as slots on hosts.
 *
 * @param slots the slots of the whole job
 * @param hosts the hosts that they lie on; 0 where the scheduler is free
 * @param environment the parallel environment to name; empty for one slot, or where a raw option names one
 */
record Layout(int slots, int hosts, Optional<ParallelEnvironment> environment) {
    static final String NAMED_ENVIRONMENT = "pe";

    /** The site's resource that keeps other jobs off a host. */
    static final String EXCLUSIVE = "sge.exclusive";

    /** @throws JobRejectedException if none of the queue's parallel environments gives the request's shape */
    static Layout of(Site site, JobSpec spec, Placement placement) {
        ResourceRequest request = inSlots(site, placement);
        int slots = request.tasks() * request.threadsPerTask();
        int stated = request.nodes().orElse(0);
        for (Option raw : Lists.reverse(QsubReader.raw(spec))) {
            if (raw.name().equals("pe")) {
                return new Layout(QsubResources.leastSlots(raw).orElse(slots), stated, Optional.empty());
            }
        }
        Optional<ParallelEnvironment> named = Optional.empty();
        for (NativeOption option : spec.options()) {
            if (option.dialect().equals(GridEngine.DIALECT) && option.name().equals(NAMED_ENVIRONMENT)) {
                named = Optional.of(new ParallelEnvironment(option.value(), ""));
            }
        }
        if (named.isPresent() || slots == 1 || placement.omits(Setting.CPUS)) {
            return new Layout(slots, stated, named);
        }
        List<ParallelEnvironment> offered = ParallelEnvironment.of(site, placement.queue());
        Layout best = null;
        for (ParallelEnvironment environment : offered) {
            Layout layout = under(environment, slots);
            if (layout.suits(request)
                    && layout.fits(request, placement.queue())
                    && (best == null || layout.rank(request) < best.rank(request))) {
                best = layout;
            }
        }
        if (best == null) {
            throw refusal(site, request, offered);
        }
        return best;
    }

    /** Where no resource keeps other jobs away, a job has a node to itself by taking all of its slots. */
    private static ResourceRequest inSlots(Site site, Placement placement) {
        ResourceRequest request = placement.resources();
        if (request.shape() == ResourceRequest.Shape.CHUNKS) {
            throw JobRejectedException.unsupported(GridEngine.DIALECT, "chunks of several kinds", request);
        }
        if (!request.isExclusive() || site.property(EXCLUSIVE).isPresent() || placement.omits(Setting.EXCLUSIVE)) {
            return request;
        }
        Set<Integer> sizes = placement.queue().stream()
                .flatMap(queue -> queue.nodes().stream())
                .map(NodeKind::cpus)
                .collect(toSet());
        if (request.shape() != ResourceRequest.Shape.WHOLE_NODES || sizes.size() != 1) {
            throw new JobRejectedException("No resource for exclusive nodes is known at " + site.name() + " (" + request
                    + "). If it has one, name it in the site property " + EXCLUSIVE + ".");
        }
        int cpus = sizes.iterator().next();
        return request.tasks() == 1
                ? ResourceRequest.threads(cpus)
                : ResourceRequest.hybrid(request.tasks(), cpus).withTasksPerNode(1);
    }

    private static Layout under(ParallelEnvironment environment, int slots) {
        int perHost = environment.isOneHost() ? slots : environment.slotsPerHost();
        return new Layout(slots, perHost == 0 ? 0 : slots / perHost, Optional.of(environment));
    }

    private int fixedPerHost() {
        return environment.orElseThrow().slotsPerHost();
    }

    private boolean suits(ResourceRequest request) {
        if (fixedPerHost() > 0 && (slots % fixedPerHost() != 0 || fixedPerHost() % request.threadsPerTask() != 0)) {
            return false;
        }
        if (hosts == 0) {
            return request.threadsPerTask() == 1
                    && request.tasksPerNode().isEmpty()
                    && request.maxNodes().isEmpty();
        }
        int tasksPerHost = request.tasks() / hosts;
        return tasksPerHost == Math.min(request.tasks(), request.tasksPerNode().orElse(tasksPerHost))
                && hosts >= request.minNodes().orElse(1)
                && hosts <= request.maxNodes().orElse(hosts);
    }

    private boolean fits(ResourceRequest request, Optional<QueueInfo> queue) {
        int mostHosts =
                queue.map(QueueInfo::maxNodes).orElse(OptionalInt.empty()).orElse(Integer.MAX_VALUE);
        List<NodeKind> nodes = queue.map(QueueInfo::nodes).orElse(List.of());
        if (hosts == 0 || nodes.isEmpty()) {
            return hosts == 0 ? mostHosts > 1 : hosts <= mostHosts;
        }
        long mibPerHost = request.totalMemory()
                .map(total -> total.dividedBy(hosts).toMib())
                .orElse(0L);
        int largeEnough = nodes.stream()
                .filter(kind -> kind.cpus() >= slots / hosts
                        && kind.memory().map(Memory::toMib).orElse(Long.MAX_VALUE) >= mibPerHost)
                .mapToInt(NodeKind::count)
                .sum();
        return hosts <= Math.min(mostHosts, largeEnough);
    }

    /** The lowest wins. MPI ranks are bound as little as the request allows, and have a host each if they have threads. */
    private int rank(ResourceRequest request) {
        if (environment.orElseThrow().isOneHost()) {
            return request.shape() == ResourceRequest.Shape.SINGLE ? 0 : Integer.MAX_VALUE;
        }
        if (hosts == 0) {
            return environment.orElseThrow().rule().equals("$fill_up") ? -1 : 0;
        }
        return request.threadsPerTask() > 1 ? fixedPerHost() : hosts;
    }

    private static JobRejectedException refusal(Site site, ResourceRequest request, List<ParallelEnvironment> offered) {
        String start = "No parallel environment at " + site.name() + " can run " + request;
        if (offered.isEmpty()) {
            return new JobRejectedException(start + ": none is known for its queue. Name one with"
                    + " GridEngine.parallelEnvironment, or list them in the site property "
                    + ParallelEnvironment.PROPERTY + ".");
        }
        int perNode = request.tasksPerNode().orElse(1);
        String cause =
                request.tasks() % perNode == 0 ? "" : ": " + request.tasks() + " is not a multiple of " + perNode;
        return new JobRejectedException(start + cause + ". Those on offer, with their slots per host: "
                + Joiner.on(", ").join(offered) + ".");
    }

    /** Returns the memory of the whole job, if the request states any. */
    Optional<Memory> memory(ResourceRequest request) {
        return request.memory().map(memory -> switch (request.memoryScope()) {
            case JOB -> memory;
            case CPU -> {
                if (request.totalCpus().isEmpty() && slots == request.tasks()) {
                    throw JobRejectedException.unsupported(
                            GridEngine.DIALECT, "memory per CPU on nodes of unknown size", memory);
                }
                yield memory.times(slots);
            }
            case NODE -> memory.times(knownHosts("memory per node", memory));
        });
    }

    int knownHosts(String setting, Object value) {
        if (hosts == 0) {
            throw JobRejectedException.unsupported(GridEngine.DIALECT, setting + " without the tasks per node", value);
        }
        return hosts;
    }
}
