package io.github.jqsub.engine.track;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Lineage;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Replay;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;

/** The spool's batches as objects, each read once for as long as anything refers to it. */
public final class BatchStore {
    private final Spool spool;
    private final JobTable table;
    private final boolean isSimulated;
    private final Function<Batch, TaskHost> hosts;
    private final ConcurrentMap<String, Batch> batches =
            new MapMaker().weakValues().makeMap();

    /** Makes one, given what runs the tasks of a batch that has workers. */
    public BatchStore(Settings settings, Spool spool, JobTable table, Function<Batch, TaskHost> hosts) {
        this.spool = spool;
        this.table = table;
        this.hosts = hosts;
        isSimulated = settings.isSimulated();
    }

    /** Makes a batch that this driver is about to write. It is known from now on, so that no other thread reads a twin of it. */
    public Batch create(BatchFile file) {
        Batch batch = new Batch(table, file, true, isSimulated, hosts);
        synchronized (table) {
            Replay.kept(batch);
        }
        batches.put(batch.token(), batch);
        return batch;
    }

    /** Returns a batch if it is in memory. */
    Optional<Batch> cached(String token) {
        return Optional.ofNullable(batches.get(token));
    }

    public Optional<Tracked> find(JobId id) {
        return batch(id.token()).flatMap(batch -> batch.find(id.index()));
    }

    /** Returns those parents of one of jqsub's jobs that the spool has. */
    public List<Tracked> parentsOf(Tracked job) {
        return job.spec().dependencies().stream()
                .map(job.batch()::idOf)
                .filter(id -> !id.isNative())
                .flatMap(id -> find(id).stream())
                .toList();
    }

    /** Returns the task that really ran for one that was kept from an earlier array, and otherwise the job itself. Empty if that is gone. */
    public Optional<TrackedJob> runOf(TrackedJob job) {
        Lineage.Kept kept = job.batch().lineage().kept().get(job.index());
        return kept == null
                ? Optional.of(job)
                : find(kept.run()).map(run -> run.tasks().get(0));
    }

    /** Returns a batch, unless the spool has none by this token.
     *
     * @throws JobRejectedException if its files are damaged
     */
    public Optional<Batch> batch(String token) {
        return cached(token)
                .or(() -> read(token).map(batch -> requireNonNullElse(batches.putIfAbsent(token, batch), batch)));
    }

    public void forget(String token) {
        batches.remove(token);
    }

    private JobRejectedException damaged(String token, String cause) {
        return new JobRejectedException(
                "The batch " + spool.batch(token) + " is damaged: " + cause + ". " + Spool.REMEDY);
    }

    private Optional<Batch> read(String token) {
        spool.checkFormat();
        List<String> names = new ArrayList<>(List.of(spool.specs(token)));
        spool.tokensIn(spool.journals(token)).forEach(name -> names.add(spool.journals(token) + "/" + name));
        List<String> texts = Lists.transform(spool.files.read(names), text -> text.orElse(""));
        if (!BatchFile.isWhole(texts.get(0))) {
            // The batch may have been stored, and begun, since its specs were read.
            if (texts.get(0).equals(BatchFile.CLEARED) || !spool.hasBegun(token)) {
                return Optional.empty();
            } else if (!spool.files.read(names.get(0)).orElse("").equals(texts.get(0))) {
                return read(token);
            }
            if (spool.files.read(spool.removalMark(token)).isPresent() || !spool.hasBegun(token)) {
                return Optional.empty();
            }
            throw damaged(token, "its file specs is missing or cut short");
        }
        Batch batch;
        try {
            batch = new Batch(table, BatchFile.decode(spool.batch(token), texts.get(0)), false, isSimulated, hosts);
        } catch (IllegalArgumentException
                | IllegalStateException
                | IndexOutOfBoundsException
                | NoSuchElementException
                | DateTimeException e) {
            throw damaged(token, "its file specs cannot be read (" + e.getMessage() + ")");
        }
        List<Journal.Line> lines = Journal.read(spool.batch(token), texts.subList(1, texts.size()));
        synchronized (table) {
            Replay.kept(batch);
            Replay.all(batch, lines);
        }
        for (int i = 1; i < texts.size(); i++) {
            batch.setHeardOf(names.get(i), Peers.wholeLines(texts.get(i)));
        }
        return Optional.of(batch);
    }
}
