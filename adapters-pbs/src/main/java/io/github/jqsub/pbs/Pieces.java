package io.github.jqsub.pbs;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads the pieces of {@code select} and {@code nodes}. A list that says more than a request can is also kept as it is. */
final class Pieces {
    private static final Set<String> CHUNK_KEYS = Set.of("ncpus", "mpiprocs", "ompthreads", "mem", "ngpus");
    private static final Set<String> NODE_KEYS = Set.of("ppn", "gpus");

    private final Option list;
    private final Map<String, String> values = new HashMap<>();
    private final int count;

    private Pieces(Option list, String text) {
        this.list = list;
        List<String> fields = Splitter.on(':').splitToList(text);
        boolean counted = fields.get(0).matches("-?\\d+");
        count = counted ? list.part(fields.get(0)).number(1) : 1;
        for (String field : Iterables.skip(fields, counted ? 1 : 0)) {
            List<String> sides = Splitter.on('=').limit(2).splitToList(field);
            if (sides.get(0).isEmpty() || (sides.size() == 1 && list.name().equals("select"))) {
                throw list.expected("pieces of the form count:name=value, joined by +");
            }
            values.put(sides.get(0), Iterables.getLast(sides));
        }
    }

    static List<Chunk> chunks(Option select, Draft draft) {
        return read(select, draft, CHUNK_KEYS, piece -> {
            int cpus = Math.max(1, piece.number("ncpus", 1));
            return new Chunk(
                    piece.count,
                    cpus,
                    Ints.constrainToRange(piece.number("mpiprocs", 1), 1, cpus),
                    Optional.ofNullable(piece.values.get("mem"))
                            .map(select::part)
                            .flatMap(QsubResources::size),
                    piece.number("ngpus", 0));
        });
    }

    static List<Chunk> nodes(Option nodes, Draft draft) {
        return read(
                nodes,
                draft,
                NODE_KEYS,
                piece -> Chunk.of(piece.count, piece.number("ppn", 1)).withGpus(piece.number("gpus", 0)));
    }

    private static List<Chunk> read(Option list, Draft draft, Set<String> known, Function<Pieces, Chunk> chunk) {
        List<Pieces> pieces = Splitter.on('+')
                .splitToStream(list.value())
                .map(text -> new Pieces(list, text))
                .toList();
        if (pieces.stream().anyMatch(piece -> !known.containsAll(piece.values.keySet()) || piece.hasOwnThreads())) {
            draft.keepSpelling(list);
        }
        return pieces.stream().map(chunk).toList();
    }

    private boolean hasOwnThreads() {
        int cpus = number("ncpus", 1);
        int ranks = Math.max(1, number("mpiprocs", 1));
        return ranks > cpus || number("ompthreads", cpus / ranks) != cpus / ranks;
    }

    private int number(String name, int absent) {
        String value = values.get(name);
        return value == null ? absent : list.part(value).number(0);
    }
}
