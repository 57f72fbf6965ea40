package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.loadleveler.BlueGene.Connection;
import io.github.jqsub.loadleveler.BlueGene.Mode;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * The part of a Blue Gene/L that a job gets, and how its tasks lie on it.
 *
 * @param nodes the compute nodes held, after rounding
 * @param shape the shape in midplanes, if the job gives one
 * @param fixed whether the shape must not be turned
 * @param connection the wiring, unless that is left to the scheduler
 * @param mode the tasks on each node
 * @param tasks the ranks that run
 * @param mapFile the file that places them
 */
record Partition(
        int nodes,
        Optional<String> shape,
        boolean fixed,
        Optional<Connection> connection,
        Mode mode,
        int tasks,
        Optional<String> mapFile) {
    /** The site property that, if {@code true}, makes every job a Blue Gene job. */
    static final String EVERY_JOB = "bluegene";

    /** The site property with the wiring of whole midplanes for a job that states none. */
    static final String WIRING = "bluegene.connection";

    /** The site property with a compute node's memory. */
    static final String NODE_MEMORY = "bluegene.memory";

    private static final int MIDPLANE = 512;

    /** Far above any machine, and low enough that no count overflows. */
    private static final int MAX_NODES = 1 << 24;

    private static final Pattern SHAPE = Pattern.compile("[1-9]\\d{0,8}(x[1-9]\\d{0,8}){2}");
    private static final Set<String> OPTIONS = Set.of(
            BlueGene.SIZE, BlueGene.SHAPE, BlueGene.ROTATE, BlueGene.CONNECTION, BlueGene.MODE, BlueGene.MAP_FILE);

    /** Returns the partition of a placed job; empty if it is no Blue Gene job. */
    static Optional<Partition> of(Request request) {
        return of(request.site(), request.spec(), request.resources());
    }

    /**
     * Works out a job's partition; empty if it is no Blue Gene job. A raw keyword counts like its typed option.
     *
     * @throws JobRejectedException if the options contradict each other or the request
     */
    static Optional<Partition> of(Site site, JobSpec spec, ResourceRequest request) {
        Map<String, String> options = new HashMap<>();
        Optional<String> type = Optional.empty();
        for (NativeOption option : spec.options()) {
            if (option.dialect().equals(LoadLeveler.DIALECT)) {
                Keyword keyword =
                        option.isRaw() ? Keyword.parse(option.value()) : new Keyword(option.name(), option.value());
                require(option.isRaw() || OPTIONS.contains(keyword.name()), "has no option " + keyword.name());
                if (keyword.key().equals("job_type")) {
                    type = Optional.of(keyword.value());
                } else if (!option.isRaw() || keyword.key().startsWith("bg_")) {
                    options.put(keyword.key(), keyword.value());
                }
            }
        }
        if (type.isPresent() && !Ascii.equalsIgnoreCase(type.get(), "bluegene")) {
            require(options.isEmpty(), "cannot have job_type = " + type.get());
            return Optional.empty();
        }
        boolean blueGene = type.isPresent()
                || !options.isEmpty()
                || site.property(EVERY_JOB).map(Boolean::parseBoolean).orElse(false);
        return blueGene ? Optional.of(fit(site, options, request)) : Optional.empty();
    }

    private static Partition fit(Site site, Map<String, String> options, ResourceRequest request) {
        Function<String, Optional<String>> option = name -> Optional.ofNullable(options.get(name));
        Optional<String> size = option.apply(BlueGene.SIZE);
        Optional<String> shape = option.apply(BlueGene.SHAPE).map(Ascii::toLowerCase);
        Optional<String> mapFile = option.apply(BlueGene.MAP_FILE);
        boolean fixed = option.apply(BlueGene.ROTATE)
                .map(value -> !oneOf(BlueGene.ROTATE, value, true, false))
                .orElse(mapFile.isPresent());
        require(
                !options.containsKey("bg_partition"),
                "cannot name its partition (bg_partition): the scheduler picks it");
        require(size.isEmpty() || shape.isEmpty(), "takes a size (bg_size) or a shape (bg_shape), not both");
        require(mapFile.isEmpty() || shape.isPresent(), "with a map file needs a shape (bg_shape)");
        require(mapFile.isEmpty() || fixed, "with a map file cannot let its shape rotate (bg_rotate)");
        require(!fixed || shape.isPresent(), "with rotation off (bg_rotate) needs a shape (bg_shape)");
        require(request.chunkList().isEmpty(), "cannot have chunks: its nodes are all alike");
        require(
                request.threadsPerTask() == 1,
                "runs one thread per task, not " + request.threadsPerTask() + " threads");

        Mode mode = option.apply(BlueGene.MODE)
                .map(value -> oneOf(BlueGene.MODE, value, Mode.values()))
                .orElse(densest(request) > 1 ? Mode.VN : Mode.CO);
        int perNode = perNode(mode);
        require(
                densest(request) <= perNode && perNode <= request.tasksPerNode().orElse(perNode),
                "in mode " + mode + " has " + perNode + " tasks per node, not " + densest(request));

        Optional<Long> stated = size.map(Partition::nodesOfSize).or(() -> shape.map(Partition::nodesOfShape));
        long tasks = switch (request.shape()) {
            case SINGLE ->
                stated.map(nodes -> LongMath.saturatedMultiply(nodes, perNode)).orElse(1L);
            case WHOLE_NODES -> (long) request.tasks() * perNode;
            case MPI, CHUNKS -> request.tasks();
        };
        long needed = Math.max(
                LongMath.divide(tasks, perNode, RoundingMode.CEILING),
                request.minNodes().orElse(1));
        require(
                stated.orElse(needed) <= MAX_NODES,
                "can have at most " + MAX_NODES + " nodes, not " + stated.orElse(needed));
        int nodes = rounded(Math.toIntExact(stated.orElse(needed)));
        require(
                needed <= nodes,
                "of " + tasks + " tasks in mode " + mode + " needs " + needed + " nodes, and its partition has "
                        + nodes);

        Optional<Connection> connection = option.apply(BlueGene.CONNECTION)
                .or(() -> site.property(WIRING).map(advised -> nodes < MIDPLANE ? "MESH" : advised))
                .map(value -> oneOf(BlueGene.CONNECTION, value, Connection.values()));
        require(
                nodes >= MIDPLANE || !connection.equals(Optional.of(Connection.TORUS)),
                "wired as a TORUS needs a whole midplane of 512 nodes, not " + nodes + "; PREFER_TORUS takes any size");
        Partition partition = new Partition(nodes, shape, fixed, connection, mode, (int) tasks, mapFile);
        site.property(NODE_MEMORY).map(Memory::parse).ifPresent(memory -> partition.checkMemory(request, memory));
        return partition;
    }

    private static int densest(ResourceRequest request) {
        int forced = IntMath.divide(request.tasks(), request.maxNodes().orElse(request.tasks()), RoundingMode.CEILING);
        return request.tasksPerNode().orElse(forced);
    }

    private static int perNode(Mode mode) {
        return mode == Mode.VN ? 2 : 1;
    }

    private static int rounded(int nodes) {
        if (nodes <= 128) {
            return nodes <= 32 ? 32 : 128;
        }
        return MIDPLANE * IntMath.divide(nodes, MIDPLANE, RoundingMode.CEILING);
    }

    private static long nodesOfSize(String size) {
        require(size.matches("[1-9]\\d{0,17}"), "needs a positive number of nodes as its bg_size, not " + size);
        return Long.parseLong(size);
    }

    private static long nodesOfShape(String shape) {
        require(SHAPE.matcher(shape).matches(), "needs a bg_shape such as 1x2x1, not " + shape);
        return Splitter.on('x')
                .splitToStream(shape)
                .mapToLong(Long::parseLong)
                .reduce(MIDPLANE, LongMath::saturatedMultiply);
    }

    @SafeVarargs
    private static <T> T oneOf(String name, String value, T... choices) {
        StringJoiner names = new StringJoiner(", ");
        for (T choice : choices) {
            if (Ascii.equalsIgnoreCase(choice.toString(), value)) {
                return choice;
            }
            names.add(choice.toString());
        }
        throw refusal("needs one of " + names + " as its " + name + ", not " + value);
    }

    private void checkMemory(ResourceRequest request, Memory ofNode) {
        request.memory().ifPresent(memory -> {
            Memory each = switch (request.memoryScope()) {
                case JOB -> memory.dividedBy(tasks);
                case NODE -> memory.dividedBy(perNode(mode));
                case CPU -> memory;
            };
            Memory most = ofNode.dividedBy(perNode(mode));
            require(each.compareTo(most) <= 0, "in mode " + mode + " has " + most + " of memory per task, not " + each);
        });
    }

    /** Refuses the job unless the condition holds; {@code rule} goes on from "A Blue Gene job". */
    static void require(boolean condition, String rule) {
        if (!condition) {
            throw refusal(rule);
        }
    }

    private static JobRejectedException refusal(String rule) {
        return new JobRejectedException("A Blue Gene job " + rule);
    }

    /** Returns the nodes that tasks run on. */
    int usedNodes() {
        return IntMath.divide(tasks, perNode(mode), RoundingMode.CEILING);
    }

    /** Returns the smallest partition that holds the tasks. */
    int leastNodes() {
        return rounded(usedNodes());
    }

    /** Writes the keywords that ask for the partition, and says in the plan what it is. */
    void describe(Directives directives) {
        directives.add("job_type = bluegene");
        directives.add(shape.map(given -> "bg_shape = " + given).orElse("bg_size = " + nodes));
        connection.ifPresent(wiring -> directives.add("bg_connection = " + wiring));
        if (fixed) {
            directives.add("bg_rotate = FALSE");
        }
        shape.ifPresent(given -> directives.note("The shape " + given + " has " + nodes + " nodes, and is placed "
                + (fixed ? "as it is given." : "in any rotation.")));
        if (usedNodes() < nodes) {
            directives.note("Partitions have 32, 128 or a multiple of 512 nodes: the job holds " + nodes + ", of which "
                    + (nodes - usedNodes()) + " stand idle.");
        }
    }
}
