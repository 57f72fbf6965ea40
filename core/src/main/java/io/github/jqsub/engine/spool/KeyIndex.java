package io.github.jqsub.engine.spool;

import static java.util.Comparator.comparingInt;

import com.google.common.base.Stopwatch;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.SetMultimap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.engine.base.Locks;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Which job has each key. The directory {@code keys} is a log. An entry is added by linking a file to the next free
 * number, so of two drivers one wins and the other reads what it wrote. An entry is a batch's keys, one of them that is forgotten, or a clearing.
 *
 * <p>A clearing lists the entries before it that still count, and the others are then deleted. A driver that has not
 * noticed may link to a number that has come free. That entry is not on the list, so it counts for nobody.
 *
 * <p>A caller looks its keys up, stores its batch without any lock, and commits it only if those keys have not changed hands.
 */
public final class KeyIndex {
    private static final int AT_ONCE = 1000;

    private static final Duration LONG_IDLE = Duration.ofHours(1);

    private final Spool spool;
    private final Locks locks;
    private final Stopwatch sinceRefresh = Stopwatch.createStarted();
    private Map<String, JobId> jobs = new HashMap<>();

    /** The batch of each entry that counts, by number. */
    private final Map<Integer, String> entries = new HashMap<>();

    /** For each batch, those that have since taken over one of its keys. */
    private final SetMultimap<String, String> successors = HashMultimap.create(16, 1);

    /** The jobs that no longer answer for their keys. */
    private final Set<JobId> forgotten = new HashSet<>();

    /** The batches that have lost an unknown part of their keys. */
    private final Set<String> unreadable = new TreeSet<>();

    private @Nullable String epoch;
    private String clearing = "";
    private int next;

    /** The keys in a file {@code keys} or {@code specs}, as far as it can be read. */
    private record Keys(String token, Instant time, Map<String, JobId> jobs, Set<JobId> forgotten) {
        static Optional<Keys> read(String text) {
            Iterator<List<String>> lines = Lines.read(text).iterator();
            try {
                List<String> head = lines.next();
                JobId first = JobId.parse(head.get(1) + "-0");
                Keys keys = new Keys(first.token(), Instant.parse(head.get(3)), new HashMap<>(), new HashSet<>(0));
                lines.forEachRemaining(line -> {
                    if (line.size() > 2
                            && line.get(0).equals("job")
                            && line.get(2).startsWith("key=")) {
                        keys.jobs.put(
                                line.get(2).substring("key=".length()), first.withIndex(Integer.parseInt(line.get(1))));
                    } else if (line.get(0).equals("forget")) {
                        keys.forgotten.add(first.withIndex(Integer.parseInt(line.get(1))));
                    }
                });
                return Optional.of(keys);
            } catch (NoSuchElementException
                    | IllegalArgumentException
                    | IllegalStateException
                    | IndexOutOfBoundsException
                    | DateTimeException e) {
                return Optional.empty();
            }
        }
    }

    public KeyIndex(Spool spool, Locks locks) {
        this.spool = spool;
        this.locks = locks;
    }

    private String entry(int number) {
        return spool.keys() + "/" + number;
    }

    private List<Integer> numbers() {
        return spool.files.list(spool.keys()).stream()
                .filter(name -> name.matches("0|[1-9]\\d{0,8}"))
                .map(Integer::valueOf)
                .sorted()
                .toList();
    }

    /** Reads what other drivers have committed. */
    private void refresh() {
        // A purge takes old files, and so only entries that a driver has been idle for too long to have read.
        boolean mayBePurged = epoch != null && sinceRefresh.elapsed().compareTo(LONG_IDLE) > 0;
        while (true) {
            // If the epoch is unchanged afterwards, no number had come free when the entry was read.
            List<Optional<String>> texts = spool.files.read(List.of(entry(next + 1), entry(next), spool.epoch()));
            String current = texts.get(2).orElse("");
            Optional<Keys> keys = texts.get(1).filter(BatchFile::isWhole).flatMap(Keys::read);
            if (mayBePurged
                    || !current.equals(epoch)
                    || (keys.isEmpty() && texts.get(1).or(() -> texts.get(0)).isPresent())) {
                reload(current);
                mayBePurged = false;
            } else if (keys.isPresent()) {
                add(next++, keys.get());
            } else {
                sinceRefresh.reset().start();
                return;
            }
        }
    }

    private void add(int number, Keys keys) {
        forgotten.addAll(keys.forgotten);
        entries.put(number, keys.token);
        keys.jobs.forEach((key, job) -> {
            JobId earlier = jobs.put(key, job);
            if (earlier != null) {
                successors.put(earlier.token(), keys.token);
            }
        });
    }

    /** Reads the log from its end, where the clearing is that says what counts. */
    private void reload(String current) {
        if (epoch != null) {
            spool.forgetFormat();
        }
        spool.checkFormat();
        Map<String, JobId> found = new HashMap<>();
        epoch = null;
        entries.clear();
        successors.clear();
        List<Integer> numbers = numbers();
        BitSet counting = null;
        String latestClearing = "";
        for (List<Integer> some : Lists.partition(Lists.reverse(numbers), AT_ONCE)) {
            Iterator<Optional<String>> texts =
                    spool.files.read(Lists.transform(some, this::entry)).iterator();
            for (int number : some) {
                String text = texts.next().filter(BatchFile::isWhole).orElse("");
                if (counting == null && text.startsWith("clear\t")) {
                    List<String> line = Lines.read(text).findFirst().orElseThrow();
                    latestClearing = line.get(1);
                    counting = new BitSet();
                    line.stream()
                            .skip(2)
                            .map(Indices::parse)
                            .flatMapToInt(Indices::stream)
                            .forEach(counting::set);
                } else if (counting == null || counting.get(number)) {
                    Keys.read(text).ifPresent(keys -> {
                        forgotten.addAll(keys.forgotten);
                        entries.put(number, keys.token);
                        keys.jobs.forEach((key, job) -> {
                            JobId later = found.putIfAbsent(key, job);
                            if (later != null) {
                                successors.put(keys.token, later.token());
                            }
                        });
                    });
                }
            }
        }
        recover(found);
        if (latestClearing.equals(clearing) || latestClearing.isEmpty()) {
            // Only clearing frees a key. One that has vanished otherwise, as with the whole spool, stays taken.
            jobs.forEach(found::putIfAbsent);
        }
        jobs = found;
        clearing = latestClearing;
        next = numbers.isEmpty() ? 0 : numbers.get(numbers.size() - 1) + 1;
        epoch = current;
    }

    /** Adds the keys of batches whose entries are missing or torn. A batch of which nothing was ever submitted holds none. */
    private void recover(Map<String, JobId> found) {
        unreadable.clear();
        Set<String> indexed = Set.copyOf(entries.values());
        List<String> others = spool.tokensIn(spool.batches()).stream()
                .filter(token -> !indexed.contains(token))
                .toList();
        for (List<String> some : Lists.partition(others, AT_ONCE)) {
            Iterator<String> ends = spool.files
                    .tails(Lists.transform(some, spool::specs), BatchFile.END_WITHOUT_KEYS.length())
                    .iterator();
            for (String token : some) {
                String end = ends.next();
                if (!end.equals(BatchFile.END_WITHOUT_KEYS) && !end.equals(BatchFile.CLEARED)) {
                    recover(token, found);
                }
            }
        }
    }

    private void recover(String token, Map<String, JobId> found) {
        List<String> texts = Lists.transform(
                spool.files.read(List.of(spool.keysOf(token), spool.specs(token))), text -> text.orElse(""));
        Optional<String> whole = texts.stream().filter(BatchFile::isWhole).findFirst();
        Optional<Keys> keys = Keys.read(whole.orElse(Collections.max(texts, comparingInt(String::length))));
        if (keys.isEmpty() || keys.get().jobs.isEmpty() || !spool.hasBegun(token)) {
            return;
        }
        if (whole.isEmpty()) {
            unreadable.add(token);
        }
        Map<String, Boolean> isLater = new HashMap<>();
        keys.get()
                .jobs
                .forEach((key, job) -> found.merge(key, job, (other, same) -> {
                    boolean replaces = isLater.computeIfAbsent(
                            other.token(),
                            its -> spool.files
                                    .read(spool.specs(its))
                                    .flatMap(Keys::read)
                                    .filter(theirs -> theirs.time.isBefore(keys.get().time))
                                    .isPresent());
                    successors.put((replaces ? other : job).token(), (replaces ? job : other).token());
                    return replaces ? job : other;
                }));
    }

    private @Nullable JobId holder(String key) {
        JobId job = jobs.get(key);
        return job == null || forgotten.contains(job) ? null : job;
    }

    /** Frees the key of a job in this batch. A later job that has taken the key over keeps it. */
    public void forget(BatchHeader batch, JobId job) {
        StringBuilder text = BatchFile.headOfKeys(batch);
        Lines.write(Lines.write(text, List.of("forget", job.index())), List.of("end"));
        synchronized (locks.take(Locks.Name.KEYS)) {
            for (refresh(); !forgotten.contains(job); refresh()) {
                spool.make(List.of(spool.keys()));
                var unused = append(text.toString());
            }
        }
    }

    /** Returns who has these keys now. */
    public Holders lookUp(Collection<String> keys) {
        synchronized (locks.take(Locks.Name.KEYS)) {
            refresh();
            Map<String, JobId> found = new HashMap<>();
            for (String key : keys) {
                JobId job = holder(key);
                if (job != null) {
                    found.put(key, job);
                }
            }
            return new Holders(
                    found,
                    unreadable.isEmpty()
                            ? null
                            : spool.batch(unreadable.iterator().next()));
        }
    }

    /**
     * The jobs that had some keys at one moment.
     *
     * @param jobs the job of each key that was taken
     * @param damaged a batch that has lost an unknown part of its keys, if there is one
     */
    public record Holders(Map<String, JobId> jobs, @Nullable String damaged) {
        /** Those of a call without keys. */
        public static final Holders NONE = new Holders(Map.of(), null);

        /**
         * Returns the job that has a key.
         *
         * @throws JobRejectedException if it is unknown whether any has
         */
        public Optional<JobId> of(String key) {
            if (damaged != null && !jobs.containsKey(key)) {
                throw new JobRejectedException("It is unknown whether the key \"" + key
                        + "\" has run, since the list of keys in " + damaged + " is damaged. " + Spool.REMEDY);
            }
            return Optional.ofNullable(jobs.get(key));
        }
    }

    /** Returns whether nothing has been cleared since the last refresh. */
    private boolean isCurrent() {
        return spool.files.read(spool.epoch()).orElse("").equals(epoch);
    }

    /** Under the lock of the keys: returns the batches that have any. */
    public Set<String> batches() {
        refresh();
        return Set.copyOf(entries.values());
    }

    /** Under the lock of the keys: returns the batches that have taken over keys of this one. */
    public Set<String> successorsOf(String token) {
        return successors.get(token);
    }

    /** Makes a stored batch's keys its own, on the disk, and returns true; or returns false if one has changed hands since it was looked up. */
    public boolean commit(BatchFile batch, Holders seen) {
        String token = batch.header().token();
        String text = batch.encodeKeys();
        Keys keys = Keys.read(text).orElseThrow();
        spool.files.sync(spool.specs(token));
        spool.files.write(spool.keysOf(token), text);
        spool.files.sync(spool.keysOf(token));
        synchronized (locks.take(Locks.Name.KEYS)) {
            while (keys.jobs.keySet().stream().allMatch(key -> Objects.equals(holder(key), seen.jobs.get(key)))) {
                int number = next;
                if (!spool.files.link(spool.keysOf(token), entry(number))) {
                    refresh();
                } else if (isCurrent()) {
                    add(next++, keys);
                    return true;
                } else {
                    refresh();
                    // An entry that counts must stand, since another driver may already have run the batch.
                    return token.equals(entries.get(number));
                }
            }
            return false;
        }
    }

    private boolean append(String text) {
        String draft = spool.keys() + "/" + Spool.newToken();
        try {
            spool.files.write(draft, text);
            spool.files.sync(draft);
            return spool.files.link(draft, entry(next));
        } finally {
            spool.files.delete(List.of(draft));
        }
    }

    /** Under the lock of the keys: frees those of these batches. */
    public void free(Set<String> tokens) {
        for (refresh(); !Collections.disjoint(tokens, entries.values()); refresh()) {
            spool.make(List.of(spool.keys()));
            int[] kept = entries.entrySet().stream()
                    .filter(each -> !tokens.contains(each.getValue()))
                    .mapToInt(Map.Entry::getKey)
                    .toArray();
            String token = Spool.newToken();
            StringBuilder text = Lines.write(
                    new StringBuilder(),
                    kept.length == 0 ? List.of("clear", token) : List.of("clear", token, Indices.of(kept)));
            int number = next;
            if (!append(Lines.write(text, List.of("end")).toString())) {
                continue;
            }
            refresh();
            if (clearing.equals(token)) {
                List<String> unused = numbers().stream()
                        .filter(other -> other < number && !entries.containsKey(other))
                        .map(this::entry)
                        .toList();
                spool.files.write(spool.epoch(), token);
                spool.files.delete(unused);
            }
        }
        jobs.values().removeIf(job -> tokens.contains(job.token()));
        unreadable.removeAll(tokens);
    }
}
