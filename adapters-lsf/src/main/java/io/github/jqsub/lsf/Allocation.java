package io.github.jqsub.lsf;

import static java.math.RoundingMode.CEILING;

import com.google.common.base.Ascii;
import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.script.Option;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes what a job is given: its slots, of which each is one CPU, its memory, its GPUs and its time. */
final class Allocation {
    private static final Pattern RESERVES_MEMORY = Pattern.compile("rusage\\[[^\\]]*\\bmem\\s*=");

    private final Site site;
    private final Placement placement;
    private final ResourceRequest request;
    private final Cluster cluster;
    private final List<Option> raw;
    private final Directives out;
    private final boolean isOwnScript;
    private final int slots;

    /** The slots on each host but the last; empty where LSF is free to place them. */
    private final Optional<Integer> perHost;

    Allocation(Request job, Cluster cluster, List<Option> raw, Directives out) {
        this.site = job.site();
        this.placement = job.placement();
        this.request = job.resources();
        this.cluster = cluster;
        this.raw = raw;
        this.out = out;
        isOwnScript = job.ownScript().isPresent();
        slots = request.totalCpus().orElse(request.tasks());
        perHost = tasksPerHost().map(tasks -> tasks * request.threadsPerTask());
    }

    /** LSF fills each host up to a number, so not every count of nodes can be asked for. */
    private Optional<Integer> tasksPerHost() {
        int tasks = request.tasks();
        if (!request.isMpi() || tasks == 1) {
            return Optional.of(1);
        } else if (request.minNodes().isEmpty()) {
            return request.tasksPerNode().stream()
                    .mapToObj(most -> Math.min(most, tasks))
                    .findAny();
        }
        int each = Math.min(
                IntMath.divide(tasks, request.minNodes().getAsInt(), CEILING),
                request.tasksPerNode().orElse(tasks));
        if (IntMath.divide(tasks, each, CEILING) < request.minNodes().getAsInt()) {
            each--;
        }
        if (IntMath.divide(tasks, each, CEILING) > request.maxNodes().orElseThrow()) {
            out.refuse(Setting.CPUS, "ranks that do not fill their nodes evenly", request);
        }
        return Optional.of(each);
    }

    private Optional<Integer> hosts() {
        return perHost.map(each -> IntMath.divide(slots, each, CEILING));
    }

    void write() {
        slots();
        if (request.isExclusive()) {
            add(Setting.EXCLUSIVE, "x", "");
        }
        if (!placement.omits(Setting.MEMORY)) {
            request.memory().ifPresent(this::memory);
        }
        if (request.gpus() > 0) {
            gpus();
        }
        request.wallTime().ifPresent(time -> limit(Setting.WALL_TIME, "W", "wall time", time));
        request.cpuTime().ifPresent(time -> {
            if (request.totalCpus().isEmpty()) {
                out.refuse(Setting.CPU_TIME, "a CPU time limit for whole nodes", time);
            }
            limit(Setting.CPU_TIME, "c", "CPU time of the whole job", time.multipliedBy(slots));
        });
    }

    /** A raw option of the same name takes the place of this one. */
    private void add(Setting setting, String name, String value) {
        if (raw.stream().noneMatch(option -> option.name().equals(name))) {
            out.add(setting, ("-" + name + " " + value).strip());
        }
    }

    private Stream<String> rawRequirements() {
        return raw.stream().filter(option -> option.name().equals("R")).map(Option::value);
    }

    private void slots() {
        if (!request.chunkList().isEmpty()) {
            out.refuse(Setting.CPUS, "mixed chunks", request);
        }
        add(Setting.CPUS, "n", Integer.toString(slots));
        int threads = request.threadsPerTask();
        if (slots == 1 || (perHost.isEmpty() && threads == 1)) {
            return;
        }
        String span = "span["
                + perHost.map(each -> each == slots ? "hosts=1" : "ptile=" + each)
                        .orElse((cluster.isVolclava() ? "ptile=" : "block=") + threads)
                + "]";
        Optional<String> given =
                rawRequirements().filter(text -> text.contains("span[")).findAny();
        if (given.isEmpty()) {
            out.add(Setting.CPUS, Options.quoted("R", span));
        } else if (perHost.isPresent()
                && !placement.omits(Setting.CPUS)
                && !given.get().contains(span)
                && !given.get().contains("span[ptile=" + perHost.get() + "]")) {
            throw new JobRejectedException(
                    "The raw option -R " + given.get() + " contradicts the job's request, " + request);
        }
    }

    private void memory(Memory stated) {
        if (request.memoryScope() == ResourceRequest.MemoryScope.CPU
                && request.totalCpus().isEmpty()) {
            throw JobRejectedException.unsupported(Lsf.DIALECT, "memory for each CPU of whole nodes", stated);
        }
        boolean isPerNode = request.memoryScope() == ResourceRequest.MemoryScope.NODE;
        Memory total = isPerNode
                ? stated.times(hosts().orElse(request.tasks()))
                : request.totalMemory().orElseThrow();
        Map<String, Memory> amounts = Map.of(
                "job",
                total,
                "host",
                isPerNode ? stated : total.times(perHost.orElse(slots)).dividedBy(slots),
                "task",
                total.dividedBy(slots));
        Optional<String> chosen = scope("lsf.memory.reservation");
        String reserved = chosen.orElse(cluster.reservesPerTask() ? "task" : "host");
        String suffix = "";
        // An amount for each host cannot be turned into one for each slot, or back, while the hosts are open.
        if (perHost.isEmpty()
                && !cluster.isVolclava()
                && (isPerNode ? !reserved.equals("host") : reserved.equals("host"))) {
            reserved = isPerNode ? "host" : "task";
            suffix = "/" + reserved;
        }
        String limited = scope("lsf.memory.limit").orElse("job");
        String reservation = amount(amounts.getOrDefault(reserved, total));
        String limit = amount(amounts.getOrDefault(limited, total));
        boolean isReserved = rawRequirements().anyMatch(RESERVES_MEMORY.asPredicate());
        if (isReserved || raw.stream().anyMatch(option -> option.name().equals("M"))) {
            if (isOwnScript) {
                throw new JobRejectedException(
                        "The job's memory cannot replace the script's -M or rusage[mem], which has no unit or says more; write that as 4GB, or remove it");
            }
            out.note("A raw -M or rusage[mem] takes the place of the one for the job's memory.");
        }
        if (!isReserved) {
            out.add(Setting.MEMORY, Options.quoted("R", "rusage[mem=" + reservation + suffix + "]"));
        }
        add(Setting.MEMORY, "M", limit);
        out.note("Memory is reserved for each " + reserved + " ("
                + (!suffix.isEmpty()
                        ? "as the directive says"
                        : chosen.isPresent() ? "set for the site" : cluster.source())
                + ") and limited for each " + limited + ". "
                + unit().map(unit -> "Its numbers count in " + unit + " ("
                                + (site.property("lsf.memory.unit").isPresent() ? "set for the site" : cluster.source())
                                + ").")
                        .orElse("Its numbers carry their unit, so LSF_UNIT_FOR_LIMITS does not matter."));
    }

    private Optional<String> scope(String property) {
        return site.property(property).map(value -> checked(property, value, "job|host|task", "job, host or task"));
    }

    private Optional<String> unit() {
        return site.property("lsf.memory.unit")
                .or(cluster::memoryUnit)
                .map(value ->
                        Ascii.toUpperCase(checked("lsf.memory.unit", value, "[kmgtp]b?", "KB, MB, GB, TB or PB")));
    }

    private String checked(String property, String value, String form, String choices) {
        String word = Ascii.toLowerCase(value.strip());
        if (!word.matches(form)) {
            throw new JobRejectedException("The property " + property + " of " + site.name() + " must be " + choices
                    + ", got \"" + value + "\"");
        }
        return word;
    }

    private String amount(Memory memory) {
        return unit().map(unit -> Long.toString(
                        LongMath.divide(memory.toMib() << 10, Option.binaryUnit(unit.substring(0, 1)) >> 10, CEILING)))
                .orElse(memory.toMib() + "MB");
    }

    /** LSF would let other jobs use the same GPUs. */
    private void gpus() {
        int gpus = request.gpus();
        Optional<String> count = hosts().filter(hosts -> gpus % hosts == 0)
                .map(hosts -> gpus / hosts + (cluster.reservesPerTask() && slots > 1 ? "/host" : ""))
                .or(() -> Optional.of(gpus / slots + "/task").filter(unused -> gpus % slots == 0));
        if (cluster.isVolclava() || count.isEmpty()) {
            out.refuse(
                    Setting.GPUS,
                    cluster.isVolclava() ? "GPUs on volclava" : "GPUs that are not the same for each node or CPU",
                    request);
        } else {
            add(
                    Setting.GPUS,
                    "gpu",
                    "\"num=" + count.get() + ":j_exclusive=yes"
                            + request.gpuType().map(type -> ":gmodel=" + type).orElse("") + "\"");
        }
    }

    private void limit(Setting setting, String name, String what, Duration time) {
        long minutes = time.plusMinutes(1).minusNanos(1).toMinutes();
        String clock = String.format(Locale.ROOT, "%d:%02d", minutes / 60, minutes % 60);
        add(setting, name, clock);
        if (!Duration.ofMinutes(minutes).equals(time) && !placement.omits(setting)) {
            out.note("LSF counts whole minutes, so the " + what + " is rounded up to " + clock + ":00.");
        }
    }
}
