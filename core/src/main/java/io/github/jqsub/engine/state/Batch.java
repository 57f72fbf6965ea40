package io.github.jqsub.engine.state;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Lineage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The jobs that one call stored, which share a token and a directory of the spool. */
public final class Batch implements Journal.Subject {
    private final BatchHeader header;
    private final Lineage lineage;
    private final JobId firstId;
    private final boolean isOwn;
    private final boolean runsScriptsAsWritten;
    private final List<Tracked> jobs;

    /** The jobs, arrays and tasks by their index. */
    private final List<Tracked> byIndex = new ArrayList<>();

    /** How many bytes of each other driver's journal have been read, by file. */
    private final Map<String, Long> heard = new ConcurrentHashMap<>(0);

    /** The jobs that answer for parents which this driver was given as specs or keys. */
    private final Map<Dependency, JobId> parentIds = new HashMap<>(0);

    private final @Nullable TaskHost host;
    private volatile boolean joined;

    // The lock of the job table guards these.
    private int unended;
    private long lastMillis;

    /**
     * Makes one whose jobs are all as yet {@link Phase#STORED}.
     *
     * @param lock the monitor of the job table
     * @param isOwn whether this driver is storing it
     * @param hosts gives what runs the tasks of a batch that has workers
     */
    public Batch(Object lock, BatchFile file, boolean isOwn, boolean isSimulated, Function<Batch, TaskHost> hosts) {
        header = file.header();
        lineage = file.lineage();
        firstId = JobId.parse(header.token() + "-0");
        this.isOwn = isOwn;
        BatchHeader.Workers workers = header.workers();
        runsScriptsAsWritten = !isSimulated && (workers == null || !workers.isFarm());
        joined = isOwn;
        jobs = new ArrayList<>(file.specs().size());
        for (JobSpec spec : file.specs()) {
            Tracked job = spec.array().isPresent()
                    ? new TrackedArray(lock, this, byIndex.size(), spec)
                    : new TrackedJob(lock, this, byIndex.size(), spec, null);
            jobs.add(job);
            byIndex.add(job);
            unended += spec.taskCount();
            if (job instanceof TrackedArray) {
                byIndex.addAll(job.tasks());
            }
        }
        host = workers == null ? null : hosts.apply(this);
    }

    public BatchHeader header() {
        return header;
    }

    public Lineage lineage() {
        return lineage;
    }

    @Override
    public String token() {
        return header.token();
    }

    JobId idAt(int index) {
        return firstId.withIndex(index);
    }

    /** Returns whether this driver stored it. */
    public boolean isOwn() {
        return isOwn;
    }

    boolean runsScriptsAsWritten() {
        return runsScriptsAsWritten;
    }

    /** Returns what runs its tasks, if workers do. */
    public @Nullable TaskHost host() {
        return host;
    }

    /** Returns the jobs and arrays, one for each spec. */
    public List<Tracked> jobs() {
        return Collections.unmodifiableList(jobs);
    }

    public Optional<Tracked> find(int index) {
        return index >= 0 && index < byIndex.size() ? Optional.of(byIndex.get(index)) : Optional.empty();
    }

    /** Notes, before the batch is written, which job answers for a parent that was given as a spec or a key. */
    public void setParent(Dependency parent, JobId id) {
        parentIds.put(parent, id);
    }

    /** Returns the id of a parent of one of its jobs. */
    public JobId idOf(Dependency parent) {
        return parent.id().orElseGet(() -> requireNonNull(parentIds.get(parent)));
    }

    /** Returns how many indices are in use. */
    public int size() {
        return byIndex.size();
    }

    /** Returns the job or task at an index, which is not that of an array. */
    public TrackedJob task(int index) {
        return (TrackedJob) byIndex.get(index);
    }

    /** Returns the jobs and tasks with these indices, in order. */
    public List<TrackedJob> tasks(BitSet indices) {
        List<TrackedJob> tasks = new ArrayList<>(indices.cardinality());
        for (int index = indices.nextSetBit(0); index >= 0; index = indices.nextSetBit(index + 1)) {
            tasks.add(task(index));
        }
        return tasks;
    }

    /** Returns whether this driver has a journal here, so that the wrappers tell it of changes. */
    public boolean isJoined() {
        return joined;
    }

    public void setJoined() {
        joined = true;
    }

    /** Returns how many bytes of another driver's journal have been read. */
    public long heardOf(String journal) {
        return heard.getOrDefault(journal, 0L);
    }

    public void setHeardOf(String journal, long bytes) {
        heard.put(journal, bytes);
    }

    /** Under the lock: returns whether all its jobs have ended. */
    public boolean hasEnded() {
        return unended == 0;
    }

    void jobEnded() {
        unended--;
    }

    /** Returns the time for a line of its journals. Lines are replayed by time, and clocks differ or are set back. */
    long stamp(long millis) {
        lastMillis = Math.max(lastMillis, millis);
        return lastMillis;
    }
}
