package io.github.jqsub.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobListener;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.api.Verification;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.pool.FarmPlan;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The one implementation of {@link Scheduler}. It passes each call to the part that does the work. */
public final class Engine implements Scheduler {
    private final Wiring parts;
    private final SchedulerAdapter adapter;

    /** Makes one. It owns the transport and the timeline from now on. */
    public Engine(Settings settings) {
        parts = new Wiring(settings, false);
        adapter = parts.settings.adapter();
    }

    /** Returns its locks, so that a simulation can tell when another of its threads could run. */
    public Locks locks() {
        return parts.locks;
    }

    private JobGroup group(List<Tracked> jobs) {
        return new Group(parts.services, jobs);
    }

    @Override
    public String dialect() {
        return adapter.dialect();
    }

    @Override
    public JobGroup submitAll(List<JobSpec> specs) {
        return group(parts.submitter.submitAll(List.copyOf(specs)));
    }

    @Override
    public CompletableFuture<Job> submitAsync(JobSpec spec) {
        return parts.submitter.submitAsync(spec);
    }

    @Override
    public JobGroup farm(List<JobSpec> tasks, ResourceRequest worker, int workers) {
        List<JobSpec> specs = List.copyOf(tasks);
        return specs.isEmpty()
                ? submitAll(specs)
                : group(parts.submitter.farm(specs, FarmPlan.forPrograms(specs, worker, workers)));
    }

    @Override
    public JobExecutor executor(ResourceRequest resources) {
        return new CallExecutor(parts.calls, resources);
    }

    @Override
    public Job resubmit(JobSpec spec) {
        checkArgument(spec.key().isPresent(), "resubmit needs a spec with a key, got %s", spec);
        return parts.services.handle(parts.submitter.resubmit(spec));
    }

    @Override
    public JobGroup resubmitAll(List<JobSpec> specs) {
        return group(parts.submitter.resubmitAll(List.copyOf(specs)));
    }

    @Override
    public List<Rerun> planAll(List<JobSpec> specs) {
        parts.flushJournal();
        return new Look(parts.settings).planAll(List.copyOf(specs));
    }

    @Override
    public Optional<Job> find(String key) {
        return parts.keyed.find(requireNonNull(key, "key")).map(job -> attach(job.id()));
    }

    @Override
    public boolean forget(String key) {
        return parts.submitter.forget(requireNonNull(key, "key"));
    }

    @Override
    public JobGroup attachAll(List<JobId> ids) {
        return group(parts.submitter.attach(List.copyOf(ids)));
    }

    @Override
    public Plan plan(JobSpec spec) {
        return parts.pools.plan(spec);
    }

    @Override
    public Verification verify(JobSpec spec) {
        return parts.sites.planner().verify(spec, parts.settings.transport());
    }

    @Override
    public List<String> interactiveCommand(JobSpec spec, String... command) {
        return parts.terminal.commandLine(spec, List.of(command));
    }

    @Override
    public int runInteractive(JobSpec spec, String... command) {
        return parts.terminal.run(spec, List.of(command));
    }

    @Override
    public List<ListedJob> list(JobFilter filter) {
        List<ListedJob> listed = new ArrayList<>();
        for (Observation row : adapter.list(parts.settings.transport(), filter)) {
            JobStatus status = row.status(JobState.PENDING);
            if (filter.states().contains(status.state())
                    && filter.queue().map(queue -> isIn(row, queue)).orElse(true)) {
                row.tasks()
                        .map(tasks -> tasks.stream().mapToObj(task -> NativeId.of(row.job(), task)))
                        .orElseGet(() -> Stream.of(NativeId.of(row.job())))
                        .forEach(id -> listed.add(new ListedJob(
                                JobId.parse(adapter.format(id)), row.name(), row.user(), row.queue(), status)));
            }
        }
        return Collections.unmodifiableList(listed);
    }

    private static boolean isIn(Observation row, String queue) {
        return Splitter.on(',')
                .splitToStream(row.queue())
                .anyMatch(name -> name.equals(queue) || name.startsWith(queue + "@"));
    }

    @Override
    public List<QueueInfo> queues() {
        return parts.sites.planner().site().queues();
    }

    @Override
    public List<StoredJob> storedJobs() {
        return parts.stored.list();
    }

    @Override
    public int clearEnded(Duration age) {
        return clear(age, job -> true);
    }

    @Override
    public int clear(List<JobId> ids) {
        Set<JobId> chosen = Set.copyOf(ids);
        return clear(
                Duration.ZERO,
                job -> chosen.contains(job.id())
                        || WorkerKeys.employer(job.spec()).isPresent());
    }

    private int clear(Duration age, Predicate<Tracked> chosen) {
        synchronized (parts.locks.take(Locks.Name.KEYS)) {
            return parts.clearing(age, chosen).run();
        }
    }

    @Override
    public void upload(Path local, Path remote) {
        parts.copies.upload(local, remote);
    }

    @Override
    public void download(Path remote, Path local) {
        parts.copies.download(remote, local);
    }

    @Override
    public void addListener(JobListener listener) {
        parts.listeners.add(requireNonNull(listener, "listener"));
    }

    @Override
    public void close() {
        // The local scheduler ends its jobs while it closes, and a login may not outlast that.
        parts.returning.fetchDue();
        parts.closing.close();
        parts.returning.fetchDue();
    }

    @Override
    public String toString() {
        return dialect() + " on " + parts.settings.transport();
    }
}
