package io.github.jqsub.engine;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which job has each key. A batch with keys is committed by linking its file {@code specs} to the next free number, so
 * of two drivers one wins and the other reads what it wrote. Callers hold this object's lock from refresh to commit.
 */
final class KeyIndex {
    private final Spool spool;
    private final Map<String, JobId> jobs = new HashMap<>();
    private @Nullable String epoch;
    private long next;

    KeyIndex(Spool spool) {
        this.spool = spool;
    }

    private String segment(long number) {
        return spool.keys() + "/" + number;
    }

    /** The file whose content changes when numbers are removed. */
    private String epochFile() {
        return spool.keys() + "/epoch";
    }

    private List<Long> numbers() {
        return spool.files.list(spool.keys()).stream()
                .map(Longs::tryParse)
                .filter(Objects::nonNull)
                .sorted()
                .toList();
    }

    /** Reads what other drivers have committed. */
    void refresh() {
        while (true) {
            List<Optional<String>> texts = spool.files.read(List.of(epochFile(), segment(next)));
            if (!texts.get(0).orElse("").equals(epoch)) {
                epoch = null;
                jobs.clear();
                List<Long> numbers = numbers();
                for (List<Long> some : Lists.partition(numbers, 1000)) {
                    spool.files.read(Lists.transform(some, this::segment)).forEach(text -> text.ifPresent(this::add));
                }
                next = numbers.isEmpty() ? 0 : numbers.get(numbers.size() - 1) + 1;
                epoch = texts.get(0).orElse("");
            } else if (texts.get(1).isPresent()) {
                add(texts.get(1).get());
                next++;
            } else {
                return;
            }
        }
    }

    private void add(String specs) {
        JobId batch = null;
        for (List<String> line : (Iterable<List<String>>) Batch.lines(specs)::iterator) {
            if (line.get(0).equals("batch")) {
                batch = JobId.parse(line.get(1) + "-0");
            } else if (batch != null && line.size() > 2 && line.get(2).startsWith("key=")) {
                jobs.put(line.get(2).substring("key=".length()), batch.withIndex(Integer.parseInt(line.get(1))));
            }
        }
    }

    Optional<JobId> find(String key) {
        return Optional.ofNullable(jobs.get(key));
    }

    /** Makes a batch's keys its own, on the disk, and returns true; or returns false if another driver came first. */
    boolean commit(Batch batch) {
        String specs = spool.specs(batch.token);
        if (!spool.files.link(specs, segment(next))) {
            return false;
        }
        if (!spool.files.read(epochFile()).orElse("").equals(epoch)) {
            spool.files.write(specs, ""); // The number may have been one that was just cleared.
            return false;
        }
        spool.files.sync(specs);
        next++;
        batch.jobs.forEach(job -> job.spec().flatMap(JobSpec::key).ifPresent(key -> jobs.put(key, job.id())));
        return true;
    }

    /** Frees the keys of batches whose {@code specs} have been emptied. The highest number stays, so that none is used twice. */
    void removeEmpty() {
        List<String> segments = Lists.transform(numbers(), this::segment);
        if (segments.isEmpty()) {
            return;
        }
        List<Long> sizes = spool.files.sizes(segments);
        spool.files.write(epochFile(), Spool.newToken());
        spool.files.delete(IntStream.range(0, segments.size() - 1)
                .filter(i -> sizes.get(i) == 0)
                .mapToObj(segments::get)
                .toList());
    }
}
