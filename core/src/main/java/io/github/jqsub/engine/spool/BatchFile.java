package io.github.jqsub.engine.spool;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The content of a batch's file {@code specs}. Each spec takes one index, and an array one more for each task.
 *
 * @param header what the jobs share
 * @param specs the jobs, parents first
 * @param lineage their inputs, and the tasks that need not run
 */
public record BatchFile(BatchHeader header, List<JobSpec> specs, Lineage lineage) {
    /** What clearing leaves in the file, until the directory is gone. */
    public static final String CLEARED = "cleared\t;\n";

    /** How the file ends if no job has a key. */
    static final String END_WITHOUT_KEYS = "\nplain\t;\nend\t;\n";

    /** Returns how many indices a spec takes. */
    public static int indices(JobSpec spec) {
        return spec.array().isPresent() ? 1 + spec.taskCount() : 1;
    }

    /** Gives the text in pieces, so that a large batch is never in memory twice. */
    public void encode(Function<Dependency, JobId> parents, Consumer<String> pieces) {
        StringBuilder text = Lines.write(
                new StringBuilder(),
                List.of(
                        "batch",
                        header.token(),
                        header.dialect(),
                        header.time(),
                        header.jobDirectory(),
                        requireNonNull(header.spool()),
                        requireNonNull(header.environment()),
                        header.home()));
        Lines.write(text, Iterables.concat(List.of("site"), requireNonNull(header.site())));
        header.copies()
                .forEach((original, copy) ->
                        Lines.write(text, Iterables.concat(List.of("copy", original.size()), original, copy)));
        JavaPath path = null;
        BatchHeader.Workers workers = header.workers();
        if (workers != null) {
            path = writePath(text, workers.spec(), path);
            Lines.write(
                    text,
                    Iterables.concat(List.of("farm", workers.most()), SpecCodec.encode(workers.spec(), parent -> "")));
            BatchHeader.Size size = workers.size();
            Lines.write(
                    text,
                    List.of(
                            "pool",
                            workers.pool(),
                            workers.idleSeconds(),
                            workers.queue(),
                            size.cpus(),
                            size.mib(),
                            size.gpus(),
                            size.seconds()));
        }
        int index = 0;
        boolean hasKeys = false;
        Function<Dependency, String> parentIds = parent -> parents.apply(parent).toString();
        for (JobSpec spec : specs) {
            path = writePath(text, spec, path);
            Lines.write(text.append("job\t").append(index).append('\t'), SpecCodec.encode(spec, parentIds));
            for (int end = index + indices(spec); index < end; index++) {
                lineage.write(index, text);
            }
            hasKeys |= spec.key().isPresent();
            if (text.length() >= Writes.PIECE) {
                pieces.accept(text.toString());
                text.setLength(0);
            }
        }
        Lines.write(text, List.of(hasKeys ? "keyed" : "plain"));
        pieces.accept(Lines.write(text, List.of("end")).toString());
    }

    /** Returns the text of the file {@code keys}, which is that of {@code specs} without all that the keys do not need. */
    String encodeKeys() {
        StringBuilder text = headOfKeys(header);
        int index = 0;
        for (JobSpec spec : specs) {
            if (spec.key().isPresent()) {
                Lines.write(text, List.of("job", index, "key=" + spec.key().get()));
            }
            index += indices(spec);
        }
        return Lines.write(text, List.of("end")).toString();
    }

    static StringBuilder headOfKeys(BatchHeader header) {
        return Lines.write(new StringBuilder(), List.of("batch", header.token(), header.dialect(), header.time()));
    }

    /** A Java path is long and seldom changes, so it stands once, ahead of the specs that have it. */
    private static @Nullable JavaPath writePath(StringBuilder text, JobSpec spec, @Nullable JavaPath last) {
        if (spec.program() instanceof Program.Java java && !java.path().equals(last)) {
            Lines.write(
                    text,
                    Iterables.concat(
                            List.of("path", java.path().classPath().size()),
                            java.path().classPath(),
                            java.path().modulePath()));
            return java.path();
        }
        return last;
    }

    public static boolean isWhole(String text) {
        return text.endsWith("\nend\t;\n");
    }

    /** Reads a file that is whole, and lies in this directory. */
    public static BatchFile decode(String directory, String text) {
        Iterator<List<String>> lines = Lines.read(text).iterator();
        List<String> head = lines.next();
        Map<List<String>, List<String>> copies = new ConcurrentHashMap<>(0);
        List<JobSpec> specs = new ArrayList<>();
        JavaPath path = new JavaPath(List.of(), List.of());
        Lineage lineage = new Lineage();
        List<String> site = null;
        BatchHeader.Workers workers = null;
        int index = 0;
        while (lines.hasNext()) {
            List<String> line = lines.next();
            switch (line.get(0)) {
                case "path" -> path = new JavaPath(counted(line), afterCounted(line));
                case "copy" -> copies.put(counted(line), afterCounted(line));
                case "site" -> site = line.subList(1, line.size());
                case "farm" ->
                    workers = farm(SpecCodec.decode(line.subList(2, line.size()), path), Integer.parseInt(line.get(1)));
                case "pool" -> workers = pool(workers, line.listIterator(1));
                case "job" -> {
                    checkArgument(Integer.parseInt(line.get(1)) == index, "job %s is missing", index);
                    JobSpec spec = SpecCodec.decode(line.subList(2, line.size()), path);
                    specs.add(spec);
                    index += indices(spec);
                }
                case "inputs" -> lineage.readInputs(line);
                case "kept" -> lineage.readKept(line);
                default -> {}
            }
        }
        boolean isFormat1 = head.size() <= 5;
        return new BatchFile(
                new BatchHeader(
                        head.get(1),
                        head.get(2),
                        Instant.parse(head.get(3)),
                        head.get(4),
                        head.size() > 7 ? head.get(7) : "",
                        directory,
                        isFormat1 ? null : head.get(5),
                        isFormat1 ? null : head.get(6),
                        site,
                        copies,
                        workers),
                specs,
                lineage);
    }

    /** Returns the workers of a line {@code farm}. Before format 3, no line {@code pool} follows it. */
    private static BatchHeader.Workers farm(JobSpec worker, int most) {
        return new BatchHeader.Workers(worker, most, "", 60, "", BatchHeader.Size.of(worker.resources()));
    }

    private static BatchHeader.Workers pool(BatchHeader.@Nullable Workers farm, Iterator<String> fields) {
        checkArgument(farm != null, "a pool has no worker");
        return new BatchHeader.Workers(
                farm.spec(),
                farm.most(),
                fields.next(),
                Long.parseLong(fields.next()),
                fields.next(),
                new BatchHeader.Size(
                        Integer.parseInt(fields.next()),
                        Long.parseLong(fields.next()),
                        Integer.parseInt(fields.next()),
                        Long.parseLong(fields.next())));
    }

    /** Returns the first of a line's two lists, whose length the second field gives. */
    private static List<String> counted(List<String> line) {
        return line.subList(2, 2 + Integer.parseInt(line.get(1)));
    }

    private static List<String> afterCounted(List<String> line) {
        return line.subList(2 + Integer.parseInt(line.get(1)), line.size());
    }
}
