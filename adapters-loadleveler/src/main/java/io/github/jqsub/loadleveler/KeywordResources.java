package io.github.jqsub.loadleveler;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes the keywords that say what a step needs out of its map. */
final class KeywordResources {
    private static final Pattern TYPE = Pattern.compile("serial|parallel|mpich|bluegene", Pattern.CASE_INSENSITIVE);
    private static final Pattern NODES = Pattern.compile("(?=.*\\d)([1-9]\\d{0,8})?(?:\\s*,\\s*([1-9]\\d{0,8})?)?");
    private static final Pattern SHAPE = Pattern.compile("[1-9]\\d{0,2}(?:[xX][1-9]\\d{0,2}){2,3}");
    private static final Pattern USAGE =
            Pattern.compile("shared|not_shared|slice_not_shared", Pattern.CASE_INSENSITIVE);
    private static final Pattern CONSUMABLE = Pattern.compile("\\G\\s*+([\\w.]++)\\s*+\\(([^()]*+)\\)");
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,15}(?:\\.\\d{0,15})?)\\s*(?:([kmgtp]?)([bw]))?", Pattern.CASE_INSENSITIVE);

    private final Draft draft;
    private final Map<String, Option> keywords;

    KeywordResources(Draft draft, Map<String, Option> keywords) {
        this.draft = draft;
        this.keywords = keywords;
    }

    void read() {
        Optional<Option> type = take("job_type");
        String kind = type.map(option -> Ascii.toLowerCase(option.matching(TYPE, "serial, parallel, MPICH or bluegene")
                        .group()))
                .orElse("serial");
        Optional<Option> exclusive = take("node_usage")
                .filter(option -> !Ascii.equalsIgnoreCase(
                        option.matching(USAGE, "shared or not_shared").group(), "shared"));
        Map<String, Option> perTask = consumables("resources");
        Map<String, Option> perNode = consumables("node_resources");
        Optional<Option> threads =
                Optional.ofNullable(perTask.get("consumablecpus")).or(() -> given("parallel_threads"));
        if (kind.equals("bluegene")) {
            type.ifPresent(draft::keep);
            blueGene();
        } else {
            type.filter(unused -> kind.equals("mpich")).ifPresent(draft::keep);
            Optional<Option> anchor = given("total_tasks")
                    .or(() -> given("node"))
                    .or(() -> given("tasks_per_node"))
                    .or(() -> given("task_geometry"));
            if (kind.equals("serial") && anchor.isPresent()) {
                throw anchor.get().line().refuse(anchor.get().name() + " needs job_type = parallel");
            }
            anchor.or(() -> threads)
                    .ifPresent(option -> option.line()
                            .check(() -> draft.cpus(
                                    option, layout(threads.map(each -> each.number(1)), exclusive.isPresent()))));
        }
        exclusive.ifPresent(option -> draft.request(Part.EXCLUSIVE, option, ResourceRequest::withExclusiveNodes));
        memory(perNode, ResourceRequest::withMemoryPerNode);
        int tasks = draft.resources().tasks();
        memory(perTask, (request, each) -> request.withMemory(each.times(tasks)));
        limit("wall_clock_limit", Part.WALL_TIME, ResourceRequest::withWallTime);
        int threadCount = draft.resources().threadsPerTask();
        limit(
                keywords.containsKey("job_cpu_limit") && tasks == 1 ? "job_cpu_limit" : "cpu_limit",
                Part.CPU_TIME,
                (request, time) -> request.withCpuTime(time.dividedBy(threadCount)));
    }

    private Optional<Option> given(String name) {
        return Optional.ofNullable(keywords.get(name));
    }

    private Optional<Option> take(String name) {
        return Optional.ofNullable(keywords.remove(name));
    }

    private ResourceRequest layout(Optional<Integer> threads, boolean exclusive) {
        Optional<Option> geometry = given("task_geometry");
        if (geometry.isPresent()) {
            int tasks = (int) Pattern.compile("\\d++")
                    .matcher(geometry.get().value())
                    .results()
                    .count();
            return ResourceRequest.hybrid(tasks, threads.orElse(1))
                    .withNodes(CharMatcher.is('(').countIn(geometry.get().value()));
        }
        Optional<Matcher> range = take("node").map(option -> option.matching(NODES, "a number of nodes, or min,max"));
        int min = range.map(parts -> (int) Math.max(1, Option.group(parts, 1))).orElse(1);
        int max = range.filter(parts -> parts.group(2) != null)
                .map(parts -> (int) Option.group(parts, 2))
                .orElse(min);
        Optional<Integer> perNode = take("tasks_per_node").map(option -> option.number(1));
        Optional<Integer> total = take("total_tasks").map(option -> option.number(1));
        checkArgument(total.isEmpty() || perNode.isEmpty(), "total_tasks and tasks_per_node exclude each other");
        boolean blocked = keywords.containsKey("blocking");
        keywords.values()
                .removeIf(option ->
                        option.name().equals("blocking") && Ascii.equalsIgnoreCase(option.value(), "unlimited"));
        int tasks = total.orElseGet(() -> Math.multiplyExact(min, perNode.orElse(1)));
        if (exclusive && range.isPresent() && tasks == min && min == max && threads.isEmpty()) {
            return ResourceRequest.wholeNodes(min);
        }
        if (tasks == 1) {
            return ResourceRequest.threads(threads.orElse(1));
        }
        ResourceRequest request = ResourceRequest.hybrid(tasks, threads.orElse(1));
        request = perNode.map(request::withTasksPerNode).orElse(request);
        return blocked && range.isEmpty() ? request : request.withNodes(min, Math.min(max, tasks));
    }

    /** The keywords also stay as they are, since only they can say which partition is meant. */
    private void blueGene() {
        given("bg_size").ifPresent(size -> draft.cpus(size, ResourceRequest.wholeNodes(size.number(1))));
        given("bg_shape")
                .ifPresent(shape -> shape.line().check(() -> {
                    checkArgument(!keywords.containsKey("bg_size"), "bg_size and bg_shape exclude each other");
                    shape.matching(SHAPE, "midplanes in each direction, such as 1x2x1");
                    int nodes = Splitter.on(CharMatcher.anyOf("xX"))
                            .splitToStream(shape.value())
                            .mapToInt(Integer::parseInt)
                            .reduce(512, Math::multiplyExact);
                    draft.cpus(shape, ResourceRequest.wholeNodes(nodes));
                }));
    }

    /** Returns the items {@code Name(amount)} by their names in lower case. A list with others than CPUs and memory is kept. */
    private Map<String, Option> consumables(String keyword) {
        Map<String, Option> items = new HashMap<>();
        take(keyword).ifPresent(list -> {
            Matcher item = CONSUMABLE.matcher(list.value());
            int end = 0;
            while (item.find()) {
                items.put(
                        Ascii.toLowerCase(item.group(1)),
                        list.part(item.group(2).strip()));
                end = item.end();
            }
            if (end < list.value().length()) {
                throw list.expected("items such as ConsumableCpus(4) ConsumableMemory(2 gb)");
            }
            if (!(keyword.equals("resources")
                            ? Set.of("consumablecpus", "consumablememory")
                            : Set.of("consumablememory"))
                    .containsAll(items.keySet())) {
                draft.keepSpelling(list);
            }
        });
        return items;
    }

    /** An amount without a unit is in megabytes, and a word has four bytes. */
    private void memory(Map<String, Option> items, BiFunction<ResourceRequest, Memory, ResourceRequest> change) {
        Draft.each(Stream.ofNullable(items.get("consumablememory")).toList(), item -> {
            Matcher parts = item.matching(SIZE, "an amount of memory such as 1500 mb or 2 gb");
            long unit = Option.binaryUnit(requireNonNullElse(parts.group(2), "m"))
                    * ("w".equalsIgnoreCase(parts.group(3)) ? 4 : 1);
            Option.memory(parts.group(1), unit)
                    .ifPresent(memory -> draft.request(Part.MEMORY, item, request -> change.apply(request, memory)));
        });
    }

    /** A limit is {@code hard[,soft]}. The keyword stays as it is if it has a soft limit, or no limit. */
    private void limit(String keyword, Part part, BiFunction<ResourceRequest, Duration, ResourceRequest> change) {
        take(keyword).ifPresent(option -> {
            List<Optional<Duration>> limits = Splitter.on(',')
                    .trimResults(CharMatcher.anyOf(" \t\""))
                    .limit(2)
                    .splitToStream(option.value())
                    .map(text -> text.matches("(?i)|unlimited|rlim_infinity|copy")
                            ? Optional.<Duration>empty()
                            : Optional.of(option.part(text).clock()))
                    .toList();
            limits.get(0).ifPresent(hard -> draft.request(part, option, request -> change.apply(request, hard)));
            if (limits.get(0).isEmpty()) {
                draft.keep(option);
            } else if (limits.size() > 1) {
                draft.keepSpelling(option);
            }
        });
    }
}
