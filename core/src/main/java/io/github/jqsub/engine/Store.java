package io.github.jqsub.engine;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import com.google.common.collect.MultimapBuilder;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.StoredJob;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** The spool's batches as objects, each read once for as long as anything refers to it. */
final class Store {
    static final String REMEDY =
            "Restore its files from a backup. To give up its jobs instead, delete the directory and call clearEnded.";

    private final Engine engine;
    private final Spool spool;
    private final ConcurrentMap<String, Batch> batches =
            new MapMaker().weakValues().makeMap();

    Store(Engine engine) {
        this.engine = engine;
        this.spool = engine.spool;
    }

    void add(Batch batch) {
        batches.put(batch.token, batch);
    }

    /** Returns a batch if it is in memory. */
    Optional<Batch> cached(String token) {
        return Optional.ofNullable(batches.get(token));
    }

    Optional<Handle> find(JobId id) {
        return batch(id.token()).flatMap(batch -> batch.find(id.index()));
    }

    Optional<Batch> batch(String token) {
        return cached(token)
                .or(() -> read(token).map(batch -> requireNonNullElse(batches.putIfAbsent(token, batch), batch)));
    }

    void forget(String token) {
        batches.remove(token);
    }

    /** The files of one batch cannot be read. Nothing else is affected. */
    static final class DamagedException extends JobRejectedException {
        private static final long serialVersionUID = 1;

        DamagedException(String directory, String cause) {
            super("The batch " + directory + " is damaged: " + cause + ". " + REMEDY);
        }
    }

    private Optional<Batch> read(String token) {
        spool.checkFormat();
        List<String> names = new ArrayList<>(List.of(spool.specs(token)));
        spool.tokensIn(spool.journals(token)).forEach(name -> names.add(spool.journals(token) + "/" + name));
        List<String> texts = Lists.transform(spool.files.read(names), text -> text.orElse(""));
        if (!Batch.isWhole(texts.get(0))) {
            // The batch may have been stored, and begun, since its specs were read.
            if (texts.get(0).equals(Batch.CLEARED) || !spool.hasBegun(token)) {
                return Optional.empty();
            } else if (!spool.files.read(names.get(0)).orElse("").equals(texts.get(0))) {
                return read(token);
            }
            if (spool.files.read(spool.removalMark(token)).isPresent() || !spool.hasBegun(token)) {
                return Optional.empty();
            }
            throw new DamagedException(spool.batch(token), "its file specs is missing or cut short");
        }
        Batch batch;
        try {
            batch = Batch.decode(engine, texts.get(0));
        } catch (IllegalArgumentException | IllegalStateException | IndexOutOfBoundsException | DateTimeException e) {
            throw new DamagedException(spool.batch(token), "its file specs cannot be read (" + e.getMessage() + ")");
        }
        Replay.replay(batch, texts.subList(1, texts.size()));
        for (int i = 1; i < texts.size(); i++) {
            batch.heard.put(names.get(i), Peers.wholeLines(texts.get(i)));
        }
        return Optional.of(batch);
    }

    /**
     * Hands over each of these batches in turn, with the ends that the jobs' own records prove, so that only one need be in
     * memory. Returns the tokens of those that are damaged, each of which is logged.
     */
    Set<String> forEach(List<String> tokens, Consumer<Batch> action) {
        engine.journal.flushQuietly();
        Set<String> damaged = new HashSet<>();
        for (String token : tokens) {
            try {
                batch(token).ifPresent(batch -> {
                    engine.examiner.readUnfollowed(batch);
                    action.accept(batch);
                });
            } catch (SchedulerUnavailableException e) {
                throw e;
            } catch (SchedulerException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LoggerFactory.getLogger(Store.class).warn("Some stored jobs are left out. {}", e.getMessage());
                damaged.add(token);
            }
        }
        return damaged;
    }

    List<StoredJob> storedJobs() {
        spool.checkFormat();
        ListMultimap<Instant, StoredJob> byTime =
                MultimapBuilder.treeKeys().arrayListValues(1).build();
        forEach(
                spool.tokensIn(spool.batches()),
                batch -> batch.jobs.forEach(job -> byTime.put(
                        batch.time, new StoredJob(job.id(), job.spec().orElseThrow(), job.result()))));
        return List.copyOf(byTime.values());
    }
}
