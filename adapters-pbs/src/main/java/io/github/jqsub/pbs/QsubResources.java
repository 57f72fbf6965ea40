package io.github.jqsub.pbs;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a script's {@code -l} lists: PBS Pro's {@code select}, Torque's {@code nodes}, and what counts for the whole job. */
final class QsubResources {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,19})([kmgtp]?)([bw]?)", Pattern.CASE_INSENSITIVE);
    private static final Pattern DAYS = Pattern.compile("(\\d{1,5}):(\\d+:\\d+:\\d+)");
    private static final Set<String> PLAIN_PLACES = Set.of("free", "pack", "scatter", "excl", "exclhost", "shared");

    private final Draft draft;
    private final boolean torque;
    private final Map<String, Option> items = new LinkedHashMap<>();
    private Optional<Option> exclusive = Optional.empty();

    QsubResources(Draft draft, boolean torque) {
        this.draft = draft;
        this.torque = torque;
    }

    void add(Option item) {
        switch (item.name()) {
            case "walltime", "cput" -> time(item);
            case "mem", "pmem", "vmem", "pvmem" -> size(item);
            default -> {}
        }
        if (Ascii.equalsIgnoreCase(item.text(), "-l naccesspolicy=singlejob")) {
            exclusive(item);
        } else {
            draft.supersede(items.put(item.name(), item), item);
        }
    }

    void exclusive(Option option) {
        exclusive = Optional.of(option);
    }

    void finish() {
        draft.statesAllCpus();
        if (torque) {
            take("select").ifPresent(item -> draft.ignored(item, "Torque gives such a job one CPU"));
        } else {
            draft.holdsMemoryInChunks();
        }
        Optional<Option> select = take("select");
        select.ifPresent(item -> item.line().check(() -> select(item)));
        if (select.isEmpty()) {
            Draft.each(take("nodes").stream().toList(), this::nodes);
            jobWide();
        }
        exclusive.ifPresent(option -> draft.request(Part.EXCLUSIVE, option, ResourceRequest::withExclusiveNodes));
        take("walltime", item -> !time(item).isZero())
                .ifPresent(item -> draft.request(Part.WALL_TIME, item, request -> request.withWallTime(time(item))));
        int cpus = draft.resources().totalCpus().orElse(0);
        take("cput", item -> cpus > 0 && !time(item).isZero())
                .ifPresent(item -> draft.request(
                        Part.CPU_TIME,
                        item,
                        request -> request.withCpuTime(time(item).dividedBy(cpus))));
        items.values().forEach(draft::keep);
    }

    private Optional<Option> take(String name) {
        return Optional.ofNullable(items.remove(name));
    }

    private Optional<Option> take(String name, Predicate<Option> usable) {
        return Optional.ofNullable(items.get(name)).filter(usable).flatMap(item -> take(name));
    }

    private void select(Option select) {
        for (String name : List.of("nodes", "ncpus", "mem", "vmem", "mpiprocs", "ngpus")) {
            take(name).ifPresent(item -> {
                throw (item.line().number() > select.line().number() ? item : select)
                        .line()
                        .refuse(
                                item.text()
                                        + " cannot be combined with select; ask for it in the chunks, as in select=2:ncpus=8:mem=10gb");
            });
        }
        Set<String> places = new HashSet<>();
        take("place").ifPresent(place -> {
            places.addAll(Splitter.on(':').splitToList(place.value()));
            if (places.contains("excl") || places.contains("exclhost")) {
                exclusive(place);
            }
            if (!PLAIN_PLACES.containsAll(places) || places.contains("excl") || places.contains("pack")) {
                draft.keepSpelling(place);
            }
        });
        List<Chunk> chunks = Pieces.chunks(select, draft);
        Chunk first = chunks.get(0);
        boolean apart = places.contains("scatter") || first.count() == 1;
        if (chunks.size() > 1 || first.cpus() % first.tasks() != 0) {
            draft.cpus(select, ResourceRequest.chunks(chunks.toArray(Chunk[]::new)));
            return;
        }
        boolean whole = exclusive.isPresent() && apart && first.cpus() == 1;
        ResourceRequest request =
                whole ? ResourceRequest.wholeNodes(first.count()) : even(first, apart || first.tasks() > 1);
        draft.cpus(
                select,
                request.isMpi() && places.contains("pack") ? even(first, false).withNodes(1) : request);
        first.memory()
                .ifPresent(
                        each -> draft.request(Part.MEMORY, select, all -> all.withMemory(each.times(first.count()))));
        gpus(select, first);
    }

    private static ResourceRequest even(Chunk chunk, boolean isNode) {
        int tasks = Math.multiplyExact(chunk.count(), chunk.tasks());
        if (tasks == 1) {
            return ResourceRequest.threads(chunk.cpus());
        }
        ResourceRequest ranks = ResourceRequest.hybrid(tasks, chunk.cpus() / chunk.tasks());
        return isNode ? ranks.withTasksPerNode(chunk.tasks()) : ranks;
    }

    private void gpus(Option option, Chunk chunk) {
        if (chunk.gpus() > 0) {
            draft.request(Part.GPUS, option, all -> all.withGpus(Math.multiplyExact(chunk.count(), chunk.gpus())));
        }
    }

    /** One node's CPUs are threads unless the script starts ranks. */
    private void nodes(Option nodes) {
        List<Chunk> chunks = Pieces.nodes(nodes, draft);
        Chunk first = chunks.get(0);
        if (chunks.size() > 1) {
            draft.cpus(nodes, ResourceRequest.chunks(chunks.toArray(Chunk[]::new)));
            return;
        }
        if (exclusive.isPresent() && !nodes.value().contains("ppn=")) {
            draft.cpus(nodes, ResourceRequest.wholeNodes(first.count()));
        } else {
            draft.cpus(nodes, even(first.count() == 1 && !draft.startsRanks() ? first.withTasks(1) : first, true));
        }
        gpus(nodes, first);
    }

    private void jobWide() {
        if (draft.resources().totalCpus().equals(OptionalInt.of(1))) {
            take("procs").ifPresent(item -> draft.cpus(item, even(Chunk.of(item.number(1), 1), false)));
            take("ncpus").ifPresent(item -> draft.cpus(item, ResourceRequest.threads(item.number(1))));
        }
        if (draft.resources().gpus() == 0 && draft.resources().chunkList().isEmpty()) {
            take("ngpus")
                    .ifPresent(item -> draft.request(Part.GPUS, item, request -> request.withGpus(item.number(0))));
        }
        Stream.of("mem", "pmem", "vmem", "pvmem")
                .filter(name -> items.containsKey(name)
                        && size(requireNonNull(items.get(name))).isPresent())
                .findFirst()
                .flatMap(this::take)
                .ifPresent(item -> {
                    Memory memory = size(item).orElseThrow();
                    boolean each = item.name().startsWith("p");
                    draft.request(
                            Part.MEMORY,
                            item,
                            request -> !each
                                    ? request.withMemory(memory)
                                    : request.totalCpus().isPresent()
                                            ? request.withMemoryPerCpu(memory)
                                            : request.withMemoryPerNode(memory));
                    if (item.name().endsWith("vmem")) {
                        draft.keepSpelling(item);
                    }
                });
    }

    /** A word has eight bytes. Neither dialect takes a fraction. */
    static Optional<Memory> size(Option item) {
        Matcher parts = item.matching(SIZE, "a whole number with a unit, such as 1500mb or 4gb");
        return Option.memory(
                parts.group(1),
                Option.binaryUnit(parts.group(2)) * (Ascii.equalsIgnoreCase(parts.group(3), "w") ? 8 : 1));
    }

    private static Duration time(Option item) {
        Matcher days = DAYS.matcher(item.value());
        return days.matches() ? item.part(days.group(2)).clock().plusDays(Option.group(days, 1)) : item.clock();
    }
}
