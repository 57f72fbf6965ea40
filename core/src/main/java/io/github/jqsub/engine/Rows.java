package io.github.jqsub.engine;

import static java.util.Comparator.comparingInt;

import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A scheduler's answer, indexed by job and task. */
final class Rows {
    private final Map<String, Observation> wholes = new HashMap<>();
    private final Map<String, Map<Integer, Observation>> tasks = new HashMap<>();

    /** Indexes the rows of these jobs. Of two rows for a task, the later counts. */
    Rows(List<Observation> rows, Set<String> jobs) {
        for (Observation row : rows) {
            if (jobs.contains(row.job())) {
                row.tasks()
                        .ifPresentOrElse(
                                indices -> {
                                    Map<Integer, Observation> byTask =
                                            tasks.computeIfAbsent(row.job(), job -> new HashMap<>());
                                    indices.stream().forEach(task -> byTask.put(task, row));
                                },
                                () -> wholes.put(row.job(), row));
            }
        }
    }

    /** Returns the row of a job or task. An array as a whole has that of its most telling task. */
    Optional<Observation> find(NativeId id) {
        Map<Integer, Observation> byTask = tasks.getOrDefault(id.job(), Map.of());
        Optional<Observation> whole = Optional.ofNullable(wholes.get(id.job()));
        if (id.task().isPresent()) {
            return Optional.ofNullable(byTask.get(id.task().getAsInt())).or(() -> whole);
        }
        return byTask.isEmpty()
                ? whole
                : Stream.concat(byTask.values().stream(), whole.stream()).min(comparingInt(Rows::rank));
    }

    /** Returns the row of any one task of an array. */
    Optional<Observation> anyOf(String job) {
        return tasks.getOrDefault(job, Map.of()).values().stream().findAny();
    }

    private static int rank(Observation row) {
        if (!row.hasEnded()) {
            return row.state().equals(Optional.of(JobState.RUNNING)) ? 0 : 1;
        }
        return row.outcome().isEmpty() ? 3 : row.outcome().get() == Outcome.SUCCEEDED ? 4 : 2;
    }
}
