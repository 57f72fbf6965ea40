package io.github.jqsub.engine;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Suppliers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.spi.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Jobs that are waited for and controlled together. */
final class Group implements JobGroup {
    private final Engine engine;
    private final List<? extends Handle> jobs;

    Group(Engine engine, List<? extends Handle> jobs) {
        this.engine = engine;
        this.jobs = jobs;
    }

    static List<Run> runs(Collection<? extends Handle> jobs) {
        List<Run> runs = new ArrayList<>(jobs.size());
        jobs.forEach(job -> runs.addAll(job.runs()));
        return runs;
    }

    private CompletableFuture<List<JobResult>> end() {
        return CompletableFuture.allOf(jobs.stream()
                        .filter(job -> !job.hasEnded())
                        .map(Handle::end)
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results());
    }

    private List<JobResult> results() {
        return jobs.stream().map(job -> job.result().orElseThrow()).toList();
    }

    @Override
    public List<Job> jobs() {
        return Collections.unmodifiableList(jobs);
    }

    @Override
    public List<JobResult> await() {
        return engine.waits.until(all.get(), runs(jobs));
    }

    @Override
    public Optional<List<JobResult>> await(Duration timeout) {
        return engine.waits.allEnd(jobs, timeout) ? Optional.of(results()) : Optional.empty();
    }

    @Override
    public CompletableFuture<List<JobResult>> onEnd() {
        return engine.waits.forUser(all.get());
    }

    @Override
    public CompletableFuture<JobStuckException> onStuck() {
        return engine.waits.whenStuck(all.get(), runs(jobs));
    }

    private final Supplier<CompletableFuture<List<JobResult>>> all = Suppliers.memoize(this::end);

    @Override
    public Stream<JobResult> asTheyEnd() {
        List<CompletableFuture<JobResult>> places = Stream.generate(CompletableFuture<JobResult>::new)
                .limit(jobs.size())
                .toList();
        Iterator<CompletableFuture<JobResult>> next = places.iterator();
        synchronized (engine.ledger) {
            Comparator<Handle> byEnd =
                    comparing(job -> job.result().flatMap(JobResult::endTime).orElse(Instant.MAX));
            jobs.stream().sorted(byEnd).forEach(job -> Waits.forward(job.end(), Runnable::run, next::next));
        }
        List<Run> runs = runs(jobs);
        return places.stream().map(place -> engine.waits.until(place, runs));
    }

    @Override
    public void cancel() {
        engine.controls.apply(Action.CANCEL, runs(jobs));
    }

    @Override
    public void hold() {
        engine.controls.apply(Action.HOLD, runs(jobs));
    }

    @Override
    public void release() {
        engine.controls.apply(Action.RELEASE, runs(jobs));
    }

    @Override
    public String toString() {
        return jobs.size() + " jobs " + jobs.stream().collect(groupingBy(Job::state, TreeMap::new, counting()));
    }
}
