package io.github.jqsub.testkit;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Observation;
import java.time.Instant;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;

/** What a test has scripted for a fake cluster. Of two rules for a job, the later counts. */
final class Scenario {
    record Rule<T>(Predicate<JobSpec> applies, T value) {}

    final Deque<Rule<Function<FakeTask, FakeRun>>> runs = new ConcurrentLinkedDeque<>();
    final Deque<Rule<String>> rejections = new ConcurrentLinkedDeque<>();
    final Queue<FakeScheduler.Mishap> mishaps = new ConcurrentLinkedQueue<>();
    /** Runs as each command begins, and again before its answer is given. */
    volatile Runnable duringCommand = () -> {};

    /** Other programs' jobs that have been given the ids of ended ones, and the ids of those that a command has acted on. */
    final Map<String, Observation> strangers = new ConcurrentHashMap<>();

    final Set<String> touchedStrangers = ConcurrentHashMap.newKeySet();

    /** How many submit commands have met the limit of the queue. */
    final AtomicInteger refusals = new AtomicInteger();

    volatile Instant outageEnd = Instant.MIN;
    volatile int queueLimit = Integer.MAX_VALUE;

    /** What the next workers do. The last also stands for any further ones. */
    final Deque<FakeRun> workers = new ConcurrentLinkedDeque<>(List.of(FakeRun.success()));

    FakeRun run(FakeTask task) {
        if (SimulatedWorker.isWorker(task.spec())) {
            return workers.size() > 1 ? workers.remove() : workers.element();
        }
        return first(runs, task.spec())
                .map(script -> Objects.requireNonNull(script.apply(task), "a script returned null"))
                .orElse(FakeRun.success());
    }

    Optional<String> rejection(JobSpec spec) {
        return SimulatedWorker.isWorker(spec) ? Optional.empty() : first(rejections, spec);
    }

    private static <T> Optional<T> first(Deque<Rule<T>> rules, JobSpec spec) {
        return rules.stream()
                .filter(rule -> rule.applies().test(spec))
                .findFirst()
                .map(Rule::value);
    }
}
