package io.github.jqsub.engine.submit;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Environments;
import io.github.jqsub.engine.launch.JavaFiles;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.track.BatchStore;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Stores new jobs in the spool, with all that they need to be submitted by any driver. */
public final class BatchWriter {
    private final Settings settings;
    private final Spool spool;
    private final KeyIndex keys;
    private final BatchStore store;
    private final Environments environments;
    private final JavaFiles javaFiles;

    public BatchWriter(
            Settings settings,
            Spool spool,
            KeyIndex keys,
            BatchStore store,
            Environments environments,
            JavaFiles javaFiles) {
        this.settings = settings;
        this.spool = spool;
        this.keys = keys;
        this.store = store;
        this.environments = environments;
        this.javaFiles = javaFiles;
    }

    /**
     * Returns the header of a new batch.
     *
     * @param employer the batch whose workers the jobs are, and whose variables they inherit whichever driver submits them
     */
    BatchHeader header(
            List<JobSpec> specs,
            List<String> site,
            Map<List<String>, List<String>> copies,
            BatchHeader.@Nullable Workers workers,
            @Nullable BatchHeader employer) {
        String token = Spool.newToken();
        String environment = specs.stream().noneMatch(JobSpec::inheritsEnvironment)
                ? ""
                : employer != null && employer.environment() != null ? employer.environment() : environments.ownName();
        return new BatchHeader(
                token,
                settings.adapter().dialect(),
                settings.timeline().calendar(),
                settings.directory(),
                settings.transport().home(),
                spool.batch(token),
                spool.root,
                environment,
                site,
                copies,
                workers);
    }

    /** Copies a Java job's class path to the spool, and notes where in {@code copies}. */
    void stage(JobSpec spec, Map<List<String>, List<String>> copies) {
        var unused = javaFiles.staged(spec, copies);
    }

    /** Writes a batch and takes its keys. Returns false, and leaves nothing, if a key has changed hands since it was looked up. */
    boolean store(Batch batch, BatchFile file, KeyIndex.Holders seen) {
        boolean isStored = false;
        try {
            write(batch, file);
            isStored = file.specs().stream().noneMatch(spec -> spec.key().isPresent()) || keys.commit(file, seen);
            if (!isStored) {
                discard(file.header());
            }
            return isStored;
        } finally {
            if (!isStored) {
                store.forget(batch.token());
            }
        }
    }

    private void write(Batch batch, BatchFile file) {
        BatchHeader header = file.header();
        try {
            spool.prepare(header.token(), !settings.isPushed());
            environments.retain(header);
            javaFiles.confirm(header.copies());
            AtomicBoolean isFirst = new AtomicBoolean(true);
            file.encode(batch::idOf, piece -> {
                if (isFirst.getAndSet(false)) {
                    spool.files.write(spool.specs(header.token()), piece);
                } else {
                    spool.files.append(spool.specs(header.token()), piece);
                }
            });
        } catch (SchedulerUnavailableException e) {
            environments.release(header);
            throw e;
        } catch (SchedulerException e) {
            try {
                discard(header);
            } catch (SchedulerException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
    }

    /** Nothing else would remove a batch that is not whole, and a full disk needs the room. */
    private void discard(BatchHeader header) {
        environments.release(header);
        spool.files.delete(List.of(header.directory()));
    }
}
