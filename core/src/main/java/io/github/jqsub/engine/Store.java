package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Sets;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.StoredJob;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The spool's batches as objects, each read once for as long as anything refers to it. */
final class Store {
    private static final long LEFTOVER_SECONDS = Duration.ofDays(1).toSeconds();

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

    private Optional<Batch> read(String token) {
        if (!spool.exists()) {
            return Optional.empty();
        }
        List<String> names = new ArrayList<>(List.of(spool.specs(token)));
        spool.files.list(spool.journals(token)).forEach(name -> names.add(spool.journals(token) + "/" + name));
        List<String> texts = Lists.transform(spool.files.read(names), text -> text.orElse(""));
        try {
            Optional<Batch> batch = Batch.decode(engine, texts.get(0));
            batch.ifPresent(it -> {
                Replay.replay(it, texts.subList(1, texts.size()));
                for (int i = 1; i < texts.size(); i++) {
                    it.heard.put(names.get(i), Peers.wholeLines(texts.get(i)));
                }
            });
            return batch;
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ClassCastException | DateTimeException e) {
            throw new SchedulerException("The files in " + spool.batch(token) + " are damaged: " + e.getMessage(), e);
        }
    }

    /** Returns every batch, oldest first, with the ends that the jobs' own records prove. */
    private List<Batch> all() {
        engine.journal.flush();
        List<Batch> all = spool.files.list(spool.batches()).stream()
                .flatMap(token -> batch(token).stream())
                .sorted(comparing(batch -> batch.time))
                .toList();
        all.forEach(engine.examiner::readUnfollowed);
        return all;
    }

    List<StoredJob> storedJobs() {
        return all().stream()
                .flatMap(batch -> batch.jobs.stream())
                .map(job -> new StoredJob(job.id(), job.spec().orElseThrow(), job.result()))
                .toList();
    }

    int clearEnded(Duration age) {
        checkArgument(!age.isNegative(), "age must not be negative, got %s", age);
        synchronized (engine.keys) {
            List<Batch> all = all();
            if (spool.exists()) {
                removeLeftovers(all);
            }
            Instant limit = engine.timeline.calendar().minus(age);
            Set<String> needed = new HashSet<>();
            for (Batch batch : all) {
                for (Handle job : batch.jobs) {
                    if (!job.hasEnded()) {
                        job.spec()
                                .orElseThrow()
                                .dependencies()
                                .forEach(parent -> idOf(parent).ifPresent(id -> needed.add(id.token())));
                    }
                    if (job.result()
                            .filter(result -> age.isZero()
                                    || !result.endTime().orElse(batch.time).isAfter(limit))
                            .isEmpty()) {
                        needed.add(batch.token);
                    }
                }
            }
            all.stream()
                    .filter(batch -> Farm.employer(batch.jobs.get(0).spec().orElseThrow())
                            .filter(needed::contains)
                            .isPresent())
                    .forEach(batch -> needed.add(batch.token));
            List<Batch> cleared =
                    all.stream().filter(batch -> !needed.contains(batch.token)).toList();
            if (cleared.isEmpty()) {
                return 0;
            }
            engine.journal.flush();
            spool.files.write(cleared.stream().collect(toImmutableMap(batch -> spool.specs(batch.token), batch -> "")));
            cleared.forEach(batch -> batches.remove(batch.token));
            engine.keys.removeEmpty();
            spool.files.delete(Lists.transform(cleared, batch -> batch.directory));
            removeUnusedInboxes();
            if (spool.files.list(spool.batches()).isEmpty()) {
                spool.files.delete(List.of(spool.java()));
            }
            spool.files.delete(List.copyOf(Sets.difference(
                    callDirectories(cleared.stream()),
                    callDirectories(all.stream().filter(batch -> needed.contains(batch.token))))));
            return cleared.stream().mapToInt(batch -> batch.jobs.size()).sum();
        }
    }

    /**
     * A driver that is killed while it stores or clears a batch leaves directories that belong to no job. One that is
     * being written looks the same, so each is first marked with the time, and removed if it is no further a day later.
     */
    private void removeLeftovers(List<Batch> all) {
        List<String> leftovers = new ArrayList<>();
        spool.files.list(spool.batches()).stream()
                .filter(Spool::isToken)
                .map(spool::batch)
                .forEach(leftovers::add);
        spool.files.list(spool.calls()).stream()
                .filter(Spool::isToken)
                .map(spool::calls)
                .forEach(leftovers::add);
        leftovers.removeAll(Sets.union(
                all.stream().map(batch -> batch.directory).collect(toImmutableSet()), callDirectories(all.stream())));
        long now = engine.timeline.calendar().getEpochSecond();
        for (String directory : leftovers) {
            String mark = directory + "/unused";
            try {
                Optional<Long> since = spool.files
                        .read(mark)
                        .filter(text -> text.matches("\\d{1,18};"))
                        .map(text -> Long.valueOf(text.replace(";", "")));
                if (since.isEmpty()) {
                    spool.files.write(mark, now + ";");
                } else if (now - since.get() >= LEFTOVER_SECONDS) {
                    spool.files.delete(List.of(directory));
                }
            } catch (SchedulerException e) {
                LoggerFactory.getLogger(Store.class).debug("{} is left for the next clearing", directory, e);
            }
        }
    }

    /** A parent that was given as a spec is in its child's batch, unless its key was known. */
    private Optional<JobId> idOf(Dependency parent) {
        return parent.id().or(() -> parent.spec().flatMap(JobSpec::key).flatMap(engine.keys::find));
    }

    private Set<String> callDirectories(Stream<Batch> batches) {
        return batches.flatMap(batch -> batch.jobs.stream())
                .map(job -> job.spec().orElseThrow().tags().get(CallExecutor.TAG))
                .filter(token -> token != null && token.matches("\\w+"))
                .map(spool::calls)
                .collect(toImmutableSet());
    }

    /** A driver that was killed leaves its inbox behind. */
    private void removeUnusedInboxes() {
        Set<String> drivers = new HashSet<>(spool.files.list(spool.inboxes()));
        drivers.remove(spool.driver);
        if (!drivers.isEmpty()) {
            spool.files
                    .list(spool.batches())
                    .forEach(token -> spool.files.list(spool.journals(token)).forEach(drivers::remove));
            spool.files.delete(drivers.stream()
                    .map(driver -> spool.inboxes() + "/" + driver)
                    .toList());
        }
    }
}
