package io.github.jqsub.engine.track;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A scheduler's answer, indexed by job and task. An id that was used again may have rows of several jobs. */
public final class Rows {
    /** Stands for the task of a row that is about a plain job, or about each task that has no row of its own. */
    private static final int WHOLE = -1;

    private final Map<String, ListMultimap<Integer, Observation>> jobs = new HashMap<>();

    /** Indexes the rows of these jobs. */
    public Rows(List<Observation> rows, Set<String> wanted) {
        for (Observation row : rows) {
            if (wanted.contains(row.job())) {
                ListMultimap<Integer, Observation> tasks =
                        jobs.computeIfAbsent(row.job(), job -> ArrayListMultimap.create(1, 1));
                row.tasks().map(Indices::stream).orElse(IntStream.of(WHOLE)).forEach(task -> tasks.put(task, row));
            }
        }
    }

    private ListMultimap<Integer, Observation> tasks(String job) {
        return jobs.getOrDefault(job, ImmutableListMultimap.of());
    }

    public Optional<Observation> find(NativeId id) {
        return find(id, row -> true);
    }

    /** Returns the last row of a job or task that passes the test. An array as a whole has that of its most telling task. */
    public Optional<Observation> find(NativeId id, Predicate<Observation> test) {
        ListMultimap<Integer, Observation> tasks = tasks(id.job());
        if (id.task().isPresent()) {
            return last(tasks.get(id.task().getAsInt()), test).or(() -> last(tasks.get(WHOLE), test));
        }
        return tasks.keySet().stream()
                .sorted(comparing(task -> task == WHOLE))
                .flatMap(task -> last(tasks.get(task), test).stream())
                .min(comparingInt(Rows::rank));
    }

    private static Optional<Observation> last(List<Observation> rows, Predicate<Observation> test) {
        return Lists.reverse(rows).stream().filter(test).findFirst();
    }

    /** Returns any row with this id that passes the test. */
    Optional<Observation> anyOf(String job, Predicate<Observation> test) {
        for (Observation row : tasks(job).values()) {
            if (test.test(row)) {
                return Optional.of(row);
            }
        }
        return Optional.empty();
    }

    private static int rank(Observation row) {
        if (!row.hasEnded()) {
            return row.state().equals(Optional.of(JobState.RUNNING)) ? 0 : 1;
        }
        return row.outcome().isEmpty() ? 3 : row.outcome().get() == Outcome.SUCCEEDED ? 4 : 2;
    }
}
