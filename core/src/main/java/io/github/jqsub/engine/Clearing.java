package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.graph.Traverser;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.launch.Environments;
import io.github.jqsub.engine.launch.JavaFiles;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.track.BatchStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call of {@code clearEnded}. It removes only what jqsub has named, since the spool may be a folder of the user's. */
final class Clearing {
    private static final Logger LOG = LoggerFactory.getLogger(Clearing.class);
    private static final long LEFTOVER_SECONDS = Duration.ofDays(1).toSeconds();

    private final KeyIndex keys;
    private final BatchStore store;
    private final StoredJobs stored;
    private final Environments environments;
    private final JavaFiles javaFiles;
    private final Spool spool;
    private final Duration age;
    private final Instant now;
    private final Predicate<Tracked> chosen;

    /** How many jobs each batch has that could be read. */
    private final Map<String, Integer> sizes = new HashMap<>();

    /** The batches that stay. */
    private final Set<String> kept = new HashSet<>();

    /** Those of them that have jobs which have not ended. */
    private final Set<String> unended = new HashSet<>();

    /** For each batch, those that must stay as long as it does. */
    private final SetMultimap<String, String> needs = HashMultimap.create(16, 1);

    /** The batches that use each directory of calls, by its token. */
    private final SetMultimap<String, String> callers = HashMultimap.create(16, 1);

    /** The batches of the tasks and the workers of each pool, by its token. */
    private final SetMultimap<String, String> poolUsers = HashMultimap.create(16, 1);

    Clearing(
            Spool spool,
            KeyIndex keys,
            BatchStore store,
            StoredJobs stored,
            Environments environments,
            JavaFiles javaFiles,
            Instant now,
            Duration age,
            Predicate<Tracked> chosen) {
        checkArgument(!age.isNegative(), "age must not be negative, got %s", age);
        this.keys = keys;
        this.store = store;
        this.stored = stored;
        this.environments = environments;
        this.javaFiles = javaFiles;
        this.spool = spool;
        this.age = age;
        this.now = now;
        this.chosen = chosen;
    }

    /** Under the lock of the keys: returns how many jobs were removed. */
    int run() {

        Set<String> indexed = keys.batches();
        List<String> tokens = spool.tokensIn(spool.batches());
        Set<String> damaged = stored.forEach(tokens, this::survey);
        kept.addAll(damaged);
        Traverser.<String>forGraph(token -> Sets.union(needs.get(token), keys.successorsOf(token)))
                .breadthFirst(List.copyOf(kept))
                .forEach(kept::add);

        Set<String> cleared = new HashSet<>(Sets.difference(sizes.keySet(), kept));
        int jobs = cleared.stream()
                .mapToInt(token -> requireNonNull(sizes.get(token)))
                .sum();
        Set<String> begun = Set.copyOf(spool.beingRemoved());
        cleared.addAll(begun);
        List<String> unread = tokens.stream()
                .filter(token -> !sizes.containsKey(token) && !damaged.contains(token) && !begun.contains(token))
                .toList();
        Iterator<String> ends =
                spool.files.tails(Lists.transform(unread, spool::specs), 64).iterator();
        unread.forEach(token -> {
            if (ends.next().equals(BatchFile.CLEARED)) {
                cleared.add(token);
            } else {
                removeIfAbandoned(spool.batch(token));
            }
        });
        spool.tokensIn(spool.calls()).stream()
                .filter(token -> !callers.containsKey(token))
                .map(spool::calls)
                .forEach(this::removeIfAbandoned);

        remove(cleared, Sets.difference(indexed, Set.copyOf(tokens)));
        environments.sweep(Sets.union(cleared, Sets.difference(sizes.keySet(), unended)));
        if (!cleared.isEmpty()) {
            removeShared();
        }
        return jobs;
    }

    private void survey(Batch batch) {
        sizes.put(batch.token(), batch.jobs().size());
        // The output of a task that was kept from an earlier array is still in that array's batch.
        batch.lineage()
                .kept()
                .values()
                .forEach(task -> needs.put(batch.token(), task.run().token()));
        batch.header().pool().ifPresent(pool -> {
            needs.put(batch.token(), pool);
            poolUsers.put(pool, batch.token());
        });
        for (Tracked job : batch.jobs()) {
            JobSpec spec = job.spec();
            if (!job.hasEnded()) {
                unended.add(batch.token());
            }
            if (!chosen.test(job)
                    || job.result()
                            .filter(result -> age.isZero()
                                    || Duration.between(
                                                            result.endTime()
                                                                    .orElse(batch.header()
                                                                            .time()),
                                                            now)
                                                    .compareTo(age)
                                            >= 0)
                            .isEmpty()) {
                kept.add(batch.token());
            }
            // A program that submits a child's key again must get the same parents for theirs.
            if (!job.hasEnded() || spec.key().isPresent()) {
                spec.dependencies().stream()
                        .map(batch::idOf)
                        .filter(id -> !id.isNative())
                        .forEach(id -> needs.put(batch.token(), id.token()));
            }
            WorkerKeys.employer(spec).ifPresent(pool -> {
                needs.put(pool, batch.token());
                poolUsers.put(pool, batch.token());
            });
            Optional.ofNullable(spec.tags().get(CallExecutor.TAG))
                    .filter(Spool::isToken)
                    .ifPresent(calls -> callers.put(calls, batch.token()));
        }
    }

    /** Marks the batches first, so that a clearing which is cut short shows as one, and the next can finish it. */
    private void remove(Set<String> cleared, Set<String> deletedByHand) {
        overwriteSpecs(cleared);
        cleared.forEach(store::forget);
        spool.files.delete(cleared.stream().map(spool::keysOf).toList());
        try {
            keys.free(Sets.union(cleared, deletedByHand));
        } catch (SchedulerException e) {
            LOG.debug("The disk may be full, so the jobs' own files go first", e);
            for (String token : cleared) {
                spool.files.delete(spool.files.list(spool.batch(token)).stream()
                        .filter(name -> !name.equals("specs"))
                        .map(name -> spool.batch(token) + "/" + name)
                        .toList());
            }
            keys.free(Sets.union(cleared, deletedByHand));
        }
        List<String> marks = cleared.stream().map(spool::removalMark).toList();
        try {
            write(marks.stream(), "");
        } catch (SchedulerException e) {
            LOG.debug("A full disk must not keep the jobs from being removed", e);
        }
        spool.files.delete(cleared.stream().map(spool::batch).toList());
        spool.files.delete(marks);
        spool.files.delete(poolUsers.keySet().stream()
                .filter(pool -> cleared.containsAll(poolUsers.get(pool)))
                .map(spool::pool)
                .toList());
        spool.files.delete(callers.keySet().stream()
                .filter(calls -> cleared.containsAll(callers.get(calls)))
                .map(spool::calls)
                .toList());
    }

    /** Another clearing may be removing some of the same batches. */
    private void overwriteSpecs(Set<String> tokens) {
        try {
            write(tokens.stream().map(spool::specs), BatchFile.CLEARED);
        } catch (SchedulerException e) {
            Set<String> left = Set.copyOf(Sets.intersection(tokens, Set.copyOf(spool.tokensIn(spool.batches()))));
            if (left.size() == tokens.size()) {
                throw e;
            }
            overwriteSpecs(left);
        }
    }

    private void write(Stream<String> files, String text) {
        Writes writes = new Writes(spool.files);
        files.forEach(file -> writes.put(file, text));
        writes.flush();
    }

    /** Removes the class paths and the names of pools once no batch is left, and the inboxes of killed drivers that no batch knows of. */
    private void removeShared() {
        List<String> left = spool.tokensIn(spool.batches());
        if (left.isEmpty()) {
            javaFiles.removeUnlessNeeded();
            spool.files.delete(List.of(spool.hashes()));
            spool.files.delete(spool.files.list(spool.lastPools()).stream()
                    .filter(name -> name.matches("[0-9a-f]{32}"))
                    .map(name -> spool.lastPools() + "/" + name)
                    .toList());
        }
        Set<String> drivers = new HashSet<>(spool.tokensIn(spool.inboxes()));
        drivers.remove(spool.driver);
        if (!drivers.isEmpty()) {
            left.forEach(token -> spool.tokensIn(spool.journals(token)).forEach(drivers::remove));
            spool.files.delete(drivers.stream()
                    .map(driver -> spool.inboxes() + "/" + driver)
                    .toList());
        }
    }

    /**
     * A driver that is killed while it stores a batch leaves a directory that belongs to no job. One that is being written
     * looks the same, so it is first marked with the time, and removed if it is no further a day later.
     */
    private void removeIfAbandoned(String directory) {
        String mark = directory + "/unused";
        try {
            Optional<Long> since = spool.files
                    .read(mark)
                    .filter(text -> text.matches("\\d{1,18};"))
                    .map(text -> Long.valueOf(text.replace(";", "")));
            if (since.isEmpty()) {
                spool.files.write(mark, now.getEpochSecond() + ";");
            } else if (now.getEpochSecond() - since.get() >= LEFTOVER_SECONDS) {
                spool.files.delete(List.of(directory));
            }
        } catch (SchedulerException e) {
            LOG.debug("{} is left for the next clearing", directory, e);
        }
    }
}
