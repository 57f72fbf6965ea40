package io.github.jqsub.engine;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.spi.Action;
import java.time.Duration;
import java.time.Instant;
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
    private final JobHandle.Services services;
    private final Waits waits;
    private final Controls controls;
    private final JobTable table;
    private final List<? extends Tracked> jobs;

    Group(JobHandle.Services services, List<? extends Tracked> jobs) {
        this.services = services;
        waits = services.waits();
        controls = services.controls();
        table = services.table();
        this.jobs = jobs;
        jobs.forEach(services.returning()::expect);
    }

    private CompletableFuture<List<JobResult>> end() {
        return CompletableFuture.allOf(jobs.stream()
                        .filter(job -> !services.returning().isOver(job))
                        .map(services.returning()::endOf)
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results());
    }

    private List<JobResult> results() {
        return jobs.stream().map(job -> job.result().orElseThrow()).toList();
    }

    @Override
    public List<Job> jobs() {
        return Collections.unmodifiableList(Lists.transform(jobs, services::handle));
    }

    @Override
    public List<JobResult> await() {
        return waits.until(all.get(), Tracked.tasksOf(jobs));
    }

    @Override
    public Optional<List<JobResult>> await(Duration timeout) {
        return waits.allEnd(jobs, services.returning()::isOver, services.returning()::endOf, timeout)
                ? Optional.of(results())
                : Optional.empty();
    }

    @Override
    public CompletableFuture<List<JobResult>> onEnd() {
        return waits.forUser(all.get());
    }

    @Override
    public CompletableFuture<JobStuckException> onStuck() {
        return waits.whenStuck(all.get(), Tracked.tasksOf(jobs));
    }

    private final Supplier<CompletableFuture<List<JobResult>>> all = Suppliers.memoize(this::end);

    @Override
    public Stream<JobResult> asTheyEnd() {
        List<CompletableFuture<JobResult>> places = Stream.generate(CompletableFuture<JobResult>::new)
                .limit(jobs.size())
                .toList();
        Iterator<CompletableFuture<JobResult>> next = places.iterator();
        synchronized (table) {
            Comparator<Tracked> byEnd =
                    comparing(job -> job.result().flatMap(JobResult::endTime).orElse(Instant.MAX));
            jobs.stream()
                    .sorted(byEnd)
                    .forEach(job -> Waits.forward(services.returning().endOf(job), Runnable::run, next::next));
        }
        List<TrackedJob> tasks = Tracked.tasksOf(jobs);
        return places.stream().map(place -> waits.until(place, tasks));
    }

    @Override
    public void cancel() {
        controls.apply(Action.CANCEL, Tracked.tasksOf(jobs));
    }

    @Override
    public void hold() {
        controls.apply(Action.HOLD, Tracked.tasksOf(jobs));
    }

    @Override
    public void release() {
        controls.apply(Action.RELEASE, Tracked.tasksOf(jobs));
    }

    @Override
    public String toString() {
        return jobs.size() + " jobs "
                + jobs.stream().collect(groupingBy(job -> job.status().state(), TreeMap::new, counting()));
    }
}
