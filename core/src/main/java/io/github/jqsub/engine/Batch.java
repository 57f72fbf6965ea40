package io.github.jqsub.engine;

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
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The jobs of one call, which share a token and a directory of the spool. */
final class Batch {
    /** What clearing leaves in the file {@code specs}, until the directory is gone. */
    static final String CLEARED = "cleared\t;\n";

    /** How the file {@code specs} ends if no job has a key. */
    static final String END_WITHOUT_KEYS = "\nplain\t;\nend\t;\n";

    final String token;
    final JobId id;
    final String dialect;
    final Instant time;
    /** Where the jobs run unless their specs say otherwise. */
    final String jobDirectory;
    /** The batch's directory in the spool. */
    final String directory;
    /** The jobs and arrays, one for each spec. */
    final List<Handle> jobs = new ArrayList<>();

    private final Engine engine;
    /** The jobs, arrays and tasks by their index. */
    private final List<Handle> slots = new ArrayList<>();

    /** Whether this driver has a journal here, so that the wrappers tell it of changes. */
    volatile boolean joined;

    /** The spool in which it was stored, and to which its jobs report. Format 1 does not say. */
    @Nullable
    String spool;

    /** The name of the variables that its jobs inherit; empty if they inherit none. In format 1 they are in its directory. */
    @Nullable
    String environment;

    /** The site at which it was placed, as {@link Site#toFields} gives it; no fields if it was discovered. Format 1 does not say. */
    @Nullable
    List<String> site;

    /** The copies in the spool of each class or module path that its jobs have. A later driver can still use them. */
    final Map<List<String>, List<String>> copies = new ConcurrentHashMap<>(0);

    /** How many of its jobs and tasks have not ended. The ledger's lock guards it. */
    int unended;

    /** The jobs of other batches that answered for the keys of parents which were given as specs. */
    final Map<String, JobId> parentsByKey = new HashMap<>(0);

    /** Whether this driver stored it. */
    volatile boolean isOwn;

    /** The time of the latest line in its journals. */
    volatile long lastMillis;

    /** How many bytes of each other driver's journal have been read, by file. */
    final Map<String, Long> heard = new ConcurrentHashMap<>(0);

    /** The workers, if the jobs are a farm's tasks. It is set before anyone else sees the batch. */
    @Nullable
    FarmPlan plan;

    /** What runs the tasks by that plan, unless the scheduler is a simulation. */
    @Nullable
    Farm farm;

    Batch(Engine engine, String token, String dialect, Instant time, String jobDirectory) {
        this.engine = engine;
        this.token = token;
        this.id = JobId.parse(token + "-0");
        this.dialect = dialect;
        this.time = time;
        this.jobDirectory = jobDirectory;
        this.directory = engine.spool.batch(token);
    }

    void farmOut(FarmPlan workers) {
        plan = workers;
        farm = engine.adapter.isSimulated() ? null : new Farm(engine, this, workers);
    }

    Handle add(JobSpec spec) {
        int index = slots.size();
        Handle job =
                spec.array().isPresent() ? new ArrayJob(engine, this, index, spec) : new Run(engine, this, index, spec);
        jobs.add(job);
        slots.add(job);
        unended += job.runs().size();
        if (job instanceof ArrayJob) {
            slots.addAll(job.runs());
        }
        return job;
    }

    /** Returns the id of a parent, unless it was given as a spec and is in this batch. */
    Optional<JobId> idOf(Dependency parent) {
        return parent.id().or(() -> parent.spec().flatMap(JobSpec::key).map(parentsByKey::get));
    }

    Optional<Handle> find(int index) {
        return index >= 0 && index < slots.size() ? Optional.of(slots.get(index)) : Optional.empty();
    }

    /** Returns whether the spool still has the batch. */
    boolean isStored() {
        return engine.spool.files.sizes(List.of(engine.spool.specs(token))).get(0) >= 0;
    }

    /** Returns how many indices are in use. */
    int size() {
        return slots.size();
    }

    Run run(int index) {
        return (Run) slots.get(index);
    }

    /** Returns the jobs with these indices, in order. */
    List<Run> runs(BitSet indices) {
        List<Run> runs = new ArrayList<>(indices.cardinality());
        for (int index = indices.nextSetBit(0); index >= 0; index = indices.nextSetBit(index + 1)) {
            runs.add(run(index));
        }
        return runs;
    }

    /** Gives the text of the file {@code specs}, in pieces. */
    void encode(Function<Dependency, JobId> parents, Consumer<String> pieces) {
        StringBuilder text = Lines.write(
                new StringBuilder(),
                List.of(
                        "batch",
                        token,
                        dialect,
                        time,
                        jobDirectory,
                        requireNonNull(spool),
                        requireNonNull(environment)));
        Lines.write(text, Iterables.concat(List.of("site"), requireNonNull(site)));
        copies.forEach((original, copy) ->
                Lines.write(text, Iterables.concat(List.of("copy", original.size()), original, copy)));
        JavaPath path = null;
        if (plan != null) {
            JobSpec worker = plan.worker();
            path = writePath(text, worker, path);
            Lines.write(
                    text, Iterables.concat(List.of("farm", plan.workers()), SpecCodec.encode(worker, parent -> "")));
        }
        for (Handle job : jobs) {
            JobSpec spec = job.spec().orElseThrow();
            path = writePath(text, spec, path);
            List<String> fields =
                    SpecCodec.encode(spec, parent -> parents.apply(parent).toString());
            Lines.write(text, Iterables.concat(List.of("job", job.id().index()), fields));
            if (text.length() >= Writes.PIECE) {
                pieces.accept(text.toString());
                text.setLength(0);
            }
        }
        Lines.write(text, List.of(hasKeys() ? "keyed" : "plain"));
        pieces.accept(Lines.write(text, List.of("end")).toString());
    }

    boolean hasKeys() {
        return jobs.stream().anyMatch(job -> job.spec().orElseThrow().key().isPresent());
    }

    /** Returns the text of the file {@code keys}, which is that of {@code specs} without all that the keys do not need. */
    String encodeKeys() {
        StringBuilder text = Lines.write(new StringBuilder(), List.of("batch", token, dialect, time));
        jobs.forEach(job -> job.spec()
                .orElseThrow()
                .key()
                .ifPresent(key -> Lines.write(text, List.of("job", job.id().index(), "key=" + key))));
        return Lines.write(text, List.of("end")).toString();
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

    static boolean isWhole(String text) {
        return text.endsWith("\nend\t;\n");
    }

    /** Reads the file {@code specs}, which must be whole. Every job is as yet unsent. */
    static Batch decode(Engine engine, String text) {
        Iterator<List<String>> lines = Lines.read(text).iterator();
        List<String> head = lines.next();
        Batch batch = new Batch(engine, head.get(1), head.get(2), Instant.parse(head.get(3)), head.get(4));
        if (head.size() > 5) {
            batch.spool = head.get(5);
            batch.environment = head.get(6);
        }
        JavaPath path = new JavaPath(List.of(), List.of());
        while (lines.hasNext()) {
            List<String> line = lines.next();
            if (line.get(0).equals("path")) {
                int end = 2 + Integer.parseInt(line.get(1));
                path = new JavaPath(line.subList(2, end), line.subList(end, line.size()));
            } else if (line.get(0).equals("copy")) {
                int end = 2 + Integer.parseInt(line.get(1));
                batch.copies.put(line.subList(2, end), line.subList(end, line.size()));
            } else if (line.get(0).equals("site")) {
                batch.site = line.subList(1, line.size());
            } else if (line.get(0).equals("farm")) {
                batch.farmOut(new FarmPlan(
                        SpecCodec.decode(line.subList(2, line.size()), path), Integer.parseInt(line.get(1))));
            } else if (line.get(0).equals("job")) {
                checkArgument(
                        Integer.parseInt(line.get(1)) == batch.slots.size(), "job %s is missing", batch.slots.size());
                batch.add(SpecCodec.decode(line.subList(2, line.size()), path));
            }
        }
        return batch;
    }
}
