package io.github.jqsub.engine.files;

import com.google.common.base.Suppliers;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.launch.FileChecks;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.InputNotes;
import io.github.jqsub.engine.spool.Lineage;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Tells, for one call, whether an input is still what a stored job has read. It was hashed when the job was stored, but it may have changed
 * before the job started, as when a parent writes it. The node notes that. Such an input is known to be what the job read for as long as it
 * has not changed since the start, and its hash is then noted for good.
 */
public final class InputHistory {
    private final Spool spool;
    private final JobTable table;
    private final BatchStore store;
    private final RecordReader reader;
    private final Set<Batch> read = new HashSet<>(0);
    private final Map<Batch, Set<String>> noted = new HashMap<>(0);
    private final Supplier<ListMultimap<String, TrackedJob>> writers = Suppliers.memoize(this::findWriters);

    /** An input that is not what a stored job had. */
    public record Change(DeclaredPath input, Content now, boolean wasUnknown) {
        public boolean isGone() {
            return now.equals(Content.MISSING);
        }
    }

    public InputHistory(Spool spool, JobTable table, BatchStore store, RecordReader reader) {
        this.spool = spool;
        this.table = table;
        this.store = store;
        this.reader = reader;
    }

    /** Compares an input with what a job has read, or the earlier task whose success it has kept. */
    public Optional<Change> compare(TrackedJob job, DeclaredPath input, Content now) {
        TrackedJob run = store.runOf(job).orElse(job);
        String stored = run.files().inputs().get(input.name());
        boolean isLater = !now.changed().isBefore(run.batch().header().time());
        if (now.equals(Content.WRITTEN) || (now.hash().equals(stored) && !isLater)) {
            return Optional.empty();
        }
        Optional<Instant> start = start(run);
        InputNotes notes = notes(run);
        String known = notes.hashes().get(input.name());
        if (known != null) {
            return now.hash().equals(known) ? Optional.empty() : Optional.of(new Change(input, now, false));
        }
        int position = Lists.transform(FileChecks.hashedInputs(run.files()), DeclaredPath::name)
                .indexOf(input.name());
        Question question =
                new Question(run, input, stored, now, isLater, notes.touched().contains(position));
        boolean isSame = now.equals(Content.MISSING)
                ? notes.gone().contains(position)
                : start.isEmpty() ? willBeRead(question) : wasRead(question, start.get());
        return isSame ? Optional.empty() : Optional.of(new Change(input, now, !Lineage.isHash(stored)));
    }

    /**
     * An input that exists, and that may or may not be what a job has.
     *
     * @param stored its hash when the job was stored
     * @param isLater whether it has been written to since then
     * @param isTouched whether the node found that it had
     */
    private record Question(
            TrackedJob run,
            DeclaredPath input,
            @Nullable String stored,
            Content now,
            boolean isLater,
            boolean isTouched) {
        boolean isAsStored() {
            return now.hash().equals(stored);
        }

        /** Returns whether the stored hash does not say what the job found. */
        boolean mayHaveReadOther() {
            return Lineage.WRITTEN.equals(stored) || (isLater && (isTouched || Lineage.MISSING.equals(stored)));
        }
    }

    /** Returns whether a job that has not started is meant to read the input as it is now. */
    private boolean willBeRead(Question it) {
        return it.isAsStored() || Lineage.WRITTEN.equals(it.stored) || (it.isLater && hasAncestorStarted(it.run));
    }

    /** Returns whether a job that has started found the input as it is now, or made it so. */
    private boolean wasRead(Question it, Instant start) {
        boolean isOlderThanStart = isNotAfter(it.now, start);
        boolean hasNotSucceeded = it.run.result().filter(JobResult::succeeded).isEmpty();
        boolean isItsOwnWork =
                it.isLater && (it.mayHaveReadOther() || hasNotSucceeded) && mayHaveWritten(it.run, it.input, it.now);
        if ((it.mayHaveReadOther() && isOlderThanStart) || isItsOwnWork) {
            if (it.run.hasEnded()) {
                note(it.run, it.input, it.now);
            }
            return true;
        }
        // A job that has only just started may not have made its note yet.
        return (it.isAsStored() && !it.isTouched) || (!it.run.hasEnded() && it.isLater && isOlderThanStart);
    }

    /** The times of jobs are cut to milliseconds. */
    private static boolean isNotAfter(Content content, Instant time) {
        return content.changed().isBefore(time.plusMillis(1));
    }

    /** Returns whether an input lies in one of a job's outputs, and has not changed since that job ended. */
    private static boolean mayHaveWritten(TrackedJob job, DeclaredPath input, Content now) {
        return input.isInAnOutputOf(job.files())
                && job.result()
                        .flatMap(JobResult::endTime)
                        .map(end -> isNotAfter(now, end))
                        .orElse(true);
    }

    /** Returns whether a stored job that declares the input as its output was running when it changed. This reads the whole spool. */
    public boolean isFromAJob(Change change) {
        return writers.get().get(change.input.path()).stream()
                .anyMatch(job -> start(job)
                                .filter(start -> change.now.changed().isAfter(start.minusMillis(10)))
                                .isPresent()
                        && mayHaveWritten(job, change.input, change.now));
    }

    private ListMultimap<String, TrackedJob> findWriters() {
        ListMultimap<String, TrackedJob> byPath = ArrayListMultimap.create(16, 1);
        for (String token : spool.tokensIn(spool.batches())) {
            try {
                store.batch(token)
                        .ifPresent(batch -> Tracked.tasksOf(batch.jobs())
                                .forEach(job -> DeclaredPath.outputsOf(job.files())
                                        .forEach(output -> byPath.put(output.path(), job))));
            } catch (JobRejectedException e) {
                LoggerFactory.getLogger(InputHistory.class).debug("A damaged batch excuses no change", e);
            }
        }
        return byPath;
    }

    private InputNotes notes(TrackedJob job) {

        BatchHeader batch = job.batch().header();
        boolean hasAny = noted.computeIfAbsent(
                        job.batch(), key -> Set.copyOf(spool.files.list(InputNotes.folder(batch))))
                .contains(Integer.toString(job.index()));
        return InputNotes.parse(
                hasAny ? spool.files.read(InputNotes.file(batch, job.index())).orElse("") : "");
    }

    private void note(TrackedJob job, DeclaredPath input, Content content) {
        try {
            spool.files.makeDirectories(List.of(InputNotes.folder(job.batch().header())), true);
            spool.files.append(
                    InputNotes.file(job.batch().header(), job.index()),
                    InputNotes.hashLine(input.name(), content.hash()));
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(InputHistory.class).debug("The input's hash is noted by a later call", e);
        }
    }

    private void refresh(Batch batch) {
        if (read.add(batch)) {
            reader.readUnfollowed(batch);
        }
    }

    private Optional<Instant> start(TrackedJob job) {
        refresh(job.batch());
        synchronized (table) {
            return job.firstStart();
        }
    }

    /** A job that waits will read whatever its ancestors have written meanwhile. */
    private boolean hasAncestorStarted(TrackedJob job) {
        return Streams.stream(Traverser.<Tracked>forGraph(store::parentsOf).breadthFirst(store.parentsOf(job)))
                .anyMatch(ancestor -> {
                    refresh(ancestor.batch());
                    synchronized (table) {
                        return ancestor.tasks().stream().anyMatch(TrackedJob::hasStarted);
                    }
                });
    }
}
