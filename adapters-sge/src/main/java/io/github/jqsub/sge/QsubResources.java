package io.github.jqsub.sge;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a script's {@code -pe} and {@code -l}. Clusters name these themselves, so it goes by the usual names. */
final class QsubResources {
    private static final Pattern ENVIRONMENT = Pattern.compile("(\\S+) (?:([1-9]\\d{0,8})(-\\d{0,9})?|-[1-9]\\d{0,8})");
    private static final Pattern PER_HOST = Pattern.compile(
            "(?:.*[_-]|[a-z]*)([1-9]\\d{0,2})(?:perhost|way|ppn)|(?:h|(?:open|i)?mpi[_-]?)([1-9]\\d{0,2})");
    private static final Pattern ON_ANY_HOSTS = Pattern.compile("mpi|orte|mvapich|fill|robin|distrib|^rr|^dc|^ib");
    private static final Pattern ON_ONE_HOST =
            Pattern.compile("smp|thread|openmp(?!i)|omp(?!i)|shm|shared|serial|local|node");
    private static final Pattern NO_LIMIT = Pattern.compile("[0:]++[kmgt]?|infinity", Pattern.CASE_INSENSITIVE);

    /** Amounts for each slot, the most binding first. */
    private static final List<String> MEMORY =
            List.of("h_vmem", "m_mem_free", "h_rss", "h_data", "s_vmem", "mem_free", "mf", "virtual_free", "vf", "mem");

    private final Draft draft;
    private final Map<String, Option> items = new LinkedHashMap<>();
    private Optional<Option> environment = Optional.empty();

    /** Whether the soft limit has become the spec's warning. */
    private boolean isWarning;

    QsubResources(Draft draft) {
        this.draft = draft;
    }

    void add(Option item) {
        if (item.name().matches("[hs]_(rt|cpu)")) {
            time(item);
        } else if (MEMORY.contains(item.name()) || item.name().equals("mres")) {
            size(item);
        }
        draft.supersede(items.put(item.name(), item), item);
    }

    void environment(Option option) {
        option.matching(ENVIRONMENT, "a parallel environment and a number or range of slots");
        draft.supersede(environment.orElse(null), option);
        environment = Optional.of(option);
    }

    void finish() {
        Map<String, Option> written = new LinkedHashMap<>(items);
        Optional<Option> exclusive = take(item -> item.value().matches("(?i)|true|1"), "exclusive", "excl");
        environment.ifPresent(option -> option.line().check(() -> slots(option, exclusive.isPresent())));
        exclusive.ifPresent(item -> restated(Part.EXCLUSIVE, item, ResourceRequest::withExclusiveNodes));
        take(item -> item.value().matches("[1-9]\\d{0,3}"), "gpu", "gpus", "ngpus")
                .ifPresent(item -> restated(Part.GPUS, item, request -> request.withGpus(item.number(1))));
        memory();
        times();
        items.values().forEach(draft::keep);
        List.of(Aspect.LAYOUT, Aspect.MEMORY, Aspect.TIME, Aspect.DIRECTIVES).forEach(draft::origin);
        environment.ifPresent(option -> draft.origin(Aspect.LAYOUT, option.text()));
        written.forEach((name, item) -> {
            if (name.matches("[hs]_(rt|cpu)")) {
                draft.origin(name.equals("s_rt") && isWarning ? Aspect.WARNING : Aspect.TIME, item.text());
            } else if (MEMORY.contains(name)) {
                draft.origin(Aspect.MEMORY, item.text());
            }
        });
    }

    private Optional<Option> take(Predicate<Option> usable, String... names) {
        Optional<Option> found = Arrays.stream(names)
                .map(items::get)
                .filter(Objects::nonNull)
                .filter(usable)
                .findFirst();
        found.ifPresent(item -> items.remove(item.name()));
        return found;
    }

    private void restated(Part part, Option item, UnaryOperator<ResourceRequest> change) {
        draft.request(part, item, change);
        draft.keepSpelling(item);
    }

    /** Returns the fewest slots that {@code -pe} asks for; empty if it names none. */
    static OptionalInt leastSlots(Option environment) {
        Matcher parts = ENVIRONMENT.matcher(environment.value());
        return parts.matches() ? OptionalInt.of(Math.max(1, (int) Option.group(parts, 2))) : OptionalInt.empty();
    }

    private void slots(Option option, boolean exclusive) {
        Matcher parts = option.matching(ENVIRONMENT, "slots");
        String name = Ascii.toLowerCase(Ascii.truncate(parts.group(1), 100, ""));
        int slots = leastSlots(option).orElseThrow();
        Matcher fixed = PER_HOST.matcher(name);
        int perHost = fixed.matches() ? (int) Math.max(Option.group(fixed, 1), Option.group(fixed, 2)) : 0;
        boolean spread = perHost > 0
                || ON_ANY_HOSTS.matcher(name).find()
                || (!ON_ONE_HOST.matcher(name).find() && draft.startsRanks());
        ResourceRequest request = spread && slots > 1 ? ResourceRequest.mpi(slots) : ResourceRequest.threads(slots);
        if (perHost > 0 && slots > 1 && slots % perHost == 0) {
            request = perHost == 1 && exclusive ? ResourceRequest.wholeNodes(slots) : request.withTasksPerNode(perHost);
        }
        if (parts.group(2) != null && parts.group(3) == null) {
            draft.statesAllCpus();
        }
        draft.cpus(option, request);
        draft.keepSpelling(option);
    }

    private void memory() {
        Optional<Option> whole = take(item -> size(item).isPresent(), "mres");
        Optional<Option> each = take(item -> size(item).isPresent(), MEMORY.toArray(String[]::new));
        int slots = draft.resources().totalCpus().orElse(draft.resources().tasks());
        Optional<Memory> total = whole.flatMap(QsubResources::size)
                .filter(all ->
                        each.isEmpty() || each.flatMap(QsubResources::size).equals(Optional.of(all.dividedBy(slots))));
        each.or(() -> whole)
                .ifPresent(item -> draft.request(
                        Part.MEMORY,
                        item,
                        request -> total.map(request::withMemory)
                                .orElseGet(() -> request.totalCpus().isPresent()
                                        ? request.withMemoryPerCpu(size(item).orElseThrow())
                                        : request.withMemoryPerNode(size(item).orElseThrow()))));
        whole.ifPresent(draft::keepSpelling);
        each.filter(item -> !item.name().equals("h_vmem")).ifPresent(item -> {
            draft.keepSpelling(item);
            draft.note(
                    item,
                    JobScript.Kind.CHANGED,
                    "is taken as the memory of each slot, which on another scheduler may also become a limit");
        });
        for (String other : MEMORY) {
            take(item -> size(item).isPresent(), other).ifPresent(draft::keepSpelling);
        }
    }

    private void times() {
        Predicate<Option> limited = item -> time(item).isPresent();
        take(limited, "h_rt", "s_rt").ifPresent(item -> {
            Duration limit = time(item).orElseThrow();
            draft.request(Part.WALL_TIME, item, request -> request.withWallTime(limit));
            if (item.name().equals("s_rt")) {
                draft.approximates(item);
            }
            take(limited.and(soft -> time(soft).orElseThrow().compareTo(limit) < 0), "s_rt")
                    .ifPresent(soft -> {
                        isWarning = true;
                        draft.warning(soft, limit.minus(time(soft).orElseThrow()));
                    });
        });
        take(limited, "s_cpu", "h_cpu").ifPresent(item -> {
            draft.request(
                    Part.CPU_TIME,
                    item,
                    request -> request.withCpuTime(time(item).orElseThrow()));
            if (item.name().equals("h_cpu")) {
                draft.keepSpelling(item);
            }
        });
    }

    private static Optional<Duration> time(Option item) {
        return limit(item, Values.time(item.value()), "seconds, or hours:minutes:seconds");
    }

    private static Optional<Memory> size(Option item) {
        return limit(item, Values.memory(item.value()), "a size such as 512M or 1.5G");
    }

    private static <T> Optional<T> limit(Option item, Optional<T> value, String form) {
        if (value.isEmpty()) {
            item.matching(NO_LIMIT, form);
        }
        return value;
    }
}
