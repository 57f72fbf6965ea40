package io.github.jqsub.site;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Picks the default queue if the job fits it, and otherwise the tightest open one. A named queue is only checked. */
final class QueueChooser {
    /** GPUs and large memory are scarcer than time, so they count first. A job that can share a node does. */
    private static final Comparator<QueueInfo> PREFERENCE = Comparator.comparing(
                    (QueueInfo queue) -> !queue.isDefault())
            .thenComparing(QueueChooser::isForGpus)
            .thenComparingLong(QueueChooser::leastMemory)
            .thenComparing(QueueInfo::hasWholeNodes)
            .thenComparing(QueueInfo::maxWallTime, Comparators.emptiesLast(Comparator.<Duration>naturalOrder()))
            .thenComparing(QueueInfo::maxCpuTime, Comparators.emptiesLast(Comparator.<Duration>naturalOrder()))
            .thenComparingInt(queue -> queue.maxCpus().orElse(Integer.MAX_VALUE))
            .thenComparingInt(queue -> queue.maxNodes().orElse(Integer.MAX_VALUE));

    private final String site;
    private final List<QueueInfo> listed;
    private final List<QueueInfo> queues;
    private final boolean namesDefault;
    private final String origin;
    private final boolean hasInteractiveQueue;
    private final Map<String, QueuePolicy.Terms> terms;

    QueueChooser(String site, List<QueueInfo> queues, boolean namesDefault, String origin) {
        this(site, queues, namesDefault, origin, Map.of());
    }

    private QueueChooser(
            String site,
            List<QueueInfo> queues,
            boolean namesDefault,
            String origin,
            Map<String, QueuePolicy.Terms> terms) {
        this.terms = terms;
        this.site = site;
        this.listed = queues;
        this.queues = queues.stream().sorted(PREFERENCE).toList();
        this.namesDefault = namesDefault;
        this.origin = origin;
        this.hasInteractiveQueue = queues.stream().anyMatch(queue -> queue.access() == QueueInfo.Access.INTERACTIVE);
    }

    /** Chooses under a policy's terms, and failing that under those of them that are certain. */
    Placement.Choice choose(JobSpec spec, boolean interactive, QueuePolicy policy) {
        Map<String, QueuePolicy.Terms> all = new HashMap<>();
        listed.forEach(queue -> all.put(queue.name(), policy.terms(spec, queue)));
        try {
            return under(all).choose(spec, interactive);
        } catch (JobRejectedException e) {
            if (all.values().stream().allMatch(QueuePolicy.Terms::certain)) {
                throw e;
            }
            return under(Maps.filterValues(all, QueuePolicy.Terms::certain)).choose(spec, interactive);
        }
    }

    private QueueChooser under(Map<String, QueuePolicy.Terms> some) {
        List<QueueInfo> changed = listed.stream()
                .map(queue -> some.getOrDefault(queue.name(), QueuePolicy.Terms.of(queue))
                        .queue())
                .toList();
        return new QueueChooser(site, changed, namesDefault, origin, some);
    }

    Placement.Choice choose(JobSpec spec, boolean interactive) {
        Optional<String> named = spec.queue();
        if (queues.isEmpty()) {
            String reason = (named.isPresent() ? "the job names it, unchecked: " : "the scheduler's default applies: ")
                    + origin;
            return new Placement.Choice(Optional.empty(), named, interactive, () -> reason, Map::of);
        }
        List<QueueInfo> candidates = named.map(this::matching).orElse(queues);
        for (QueueInfo queue : candidates) {
            if (objection(queue, spec, interactive).isEmpty()) {
                boolean leftToDefault = queue.name().isEmpty() || (queue.isDefault() && !namesDefault);
                return new Placement.Choice(
                        Optional.of(queue),
                        named.isPresent() || leftToDefault ? named : Optional.of(queue.name()),
                        interactive,
                        () -> reason(queue, spec),
                        () -> others(queue, spec, interactive));
            }
        }
        throw refusal(candidates, spec, interactive);
    }

    private JobRejectedException refusal(List<QueueInfo> candidates, JobSpec spec, boolean interactive) {
        StringBuilder text = new StringBuilder(spec.queue()
                        .map(name -> "Queue " + name + " at " + site + " cannot")
                        .orElse("No queue at " + site + " can")
                + " run " + spec.resources() + ":");
        for (QueueInfo queue : Iterables.filter(listed, candidates::contains)) {
            text.append("\n  ")
                    .append(queue.name().isEmpty() ? "" : queue.name() + ": ")
                    .append(objection(queue, spec, interactive).orElseThrow().get());
        }
        return new JobRejectedException(text.toString());
    }

    /** A name may be a list, hold wildcards, and end in a host, host group or server after {@code @}. */
    private List<QueueInfo> matching(String name) {
        Pattern names = Pattern.compile(Splitter.on(',')
                .splitToStream(name)
                .map(part -> part.startsWith("@") ? "*" : part.replaceFirst("@.*", ""))
                .map(part -> Pattern.quote(part).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
                .collect(Collectors.joining("|")));
        List<QueueInfo> found = queues.stream()
                .filter(queue -> names.matcher(queue.name()).matches())
                .toList();
        if (found.isEmpty()) {
            found = queues.stream().filter(queue -> queue.name().isEmpty()).toList();
        }
        if (found.isEmpty()) {
            throw new JobRejectedException("There is no queue \"" + name + "\" at " + site + ". Its queues: "
                    + String.join(", ", Lists.transform(queues, QueueInfo::name)));
        }
        return found;
    }

    private Optional<Supplier<String>> objection(QueueInfo queue, JobSpec spec, boolean interactive) {
        if (queue.access() == QueueInfo.Access.CLOSED) {
            return Optional.of(() -> "it is disabled, or you may not use it");
        }
        if (queue.access() == QueueInfo.Access.INTERACTIVE && !interactive) {
            return Optional.of(() -> "it takes interactive jobs only");
        }
        QueuePolicy.Terms own = terms.get(queue.name());
        if (own != null && own.objection().isPresent()) {
            return Optional.of(own.objection()::get);
        }
        Optional<Supplier<String>> limit = QueueLimits.passedBy(spec.resources(), queue);
        if (limit.isPresent() || spec.queue().isPresent()) {
            return own == null || own.basis().isEmpty()
                    ? limit
                    : limit.map(words -> () -> words.get() + " (" + own.basis() + ")");
        }
        if (queue.access() == QueueInfo.Access.ON_REQUEST) {
            return Optional.of(() -> "it is restricted; name it with withQueue if you have access");
        }
        if (interactive && hasInteractiveQueue && queue.access() != QueueInfo.Access.INTERACTIVE) {
            return Optional.of(() -> "it takes batch jobs only");
        }
        if (queue.isDefault()) {
            return Optional.empty();
        }
        if (!queue.accounts().isEmpty()
                && spec.account().filter(queue.accounts()::contains).isEmpty()) {
            return Optional.of(() -> "it is kept for the accounts " + String.join(", ", queue.accounts()));
        }
        if (spec.resources().gpus() == 0 && isForGpus(queue)) {
            return Optional.of(() -> "it is kept for jobs that use GPUs; name it with withQueue to use it anyway");
        }
        Optional<Memory> floor = queue.reservedAbove();
        if (floor.isPresent()
                && spec.resources()
                        .memoryPerCpu()
                        .filter(memory -> memory.compareTo(floor.get()) > 0)
                        .isEmpty()) {
            return Optional.of(() -> "it is kept for jobs that need over " + floor.get() + " per CPU");
        }
        return Optional.empty();
    }

    private static String reason(QueueInfo queue, JobSpec spec) {
        if (spec.queue().isPresent()) {
            return "the job names it, and fits its limits";
        }
        if (queue.name().isEmpty()) {
            return "the scheduler's default applies, and the job fits the site's limits";
        }
        return queue.isDefault()
                ? "it is the default, and the job fits it"
                : "it is the tightest queue that the job fits";
    }

    private Map<String, String> others(QueueInfo chosen, JobSpec spec, boolean interactive) {
        Map<String, String> others = new LinkedHashMap<>();
        for (QueueInfo queue : listed) {
            if (!queue.name().equals(chosen.name())) {
                others.put(
                        queue.name(),
                        objection(queue, spec, interactive)
                                .map(Supplier::get)
                                .orElse("it would fit, but "
                                        + (spec.queue().isPresent()
                                                ? "the job names another"
                                                : chosen.isDefault()
                                                        ? "so does the default"
                                                        : chosen.name() + " is tighter")));
            }
        }
        return others;
    }

    private static boolean isForGpus(QueueInfo queue) {
        return !queue.nodes().isEmpty()
                && queue.nodes().stream().noneMatch(kind -> kind.gpus().isEmpty());
    }

    private static long leastMemory(QueueInfo queue) {
        return queue.maxMemoryPerCpu()
                .or(() -> queue.nodes().stream()
                        .flatMap(kind -> kind.memory().stream())
                        .min(Comparator.naturalOrder()))
                .map(Memory::toMib)
                .orElse(0L);
    }
}
