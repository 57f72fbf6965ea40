package io.github.jqsub.engine;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.host.Log;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Goes through all that the spool has. */
final class StoredJobs {
    private final Spool spool;
    private final Journal journal;
    private final BatchStore store;
    private final RecordReader reader;

    public StoredJobs(Spool spool, Journal journal, BatchStore store, RecordReader reader) {
        this.spool = spool;
        this.journal = journal;
        this.store = store;
        this.reader = reader;
    }

    /**
     * Hands over each of these batches in turn, with the ends that the jobs' own records prove, so that only one need be in
     * memory. Returns the tokens of those that are damaged, each of which is logged.
     */
    Set<String> forEach(List<String> tokens, Consumer<Batch> action) {
        journal.flushQuietly();
        Set<String> damaged = new HashSet<>();
        for (String token : tokens) {
            try {
                store.batch(token).ifPresent(batch -> {
                    reader.readUnfollowed(batch);
                    action.accept(batch);
                });
            } catch (SchedulerUnavailableException e) {
                throw e;
            } catch (SchedulerException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                Log.warn(StoredJobs.class, "Some stored jobs are left out. {}", e.getMessage());
                damaged.add(token);
            }
        }
        return damaged;
    }

    List<StoredJob> list() {
        spool.checkFormat();
        ListMultimap<Instant, StoredJob> byTime =
                MultimapBuilder.treeKeys().arrayListValues(1).build();
        forEach(
                spool.tokensIn(spool.batches()),
                batch -> batch.jobs()
                        .forEach(job ->
                                byTime.put(batch.header().time(), new StoredJob(job.id(), job.spec(), job.result()))));
        return List.copyOf(byTime.values());
    }
}
