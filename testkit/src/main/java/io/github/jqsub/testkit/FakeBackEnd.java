package io.github.jqsub.testkit;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.api.Verification;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.inprocess.PooledTask;
import io.github.jqsub.spi.inprocess.Simulation;
import io.github.jqsub.spi.inprocess.Task;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One engine's way to a fake cluster. It writes directives as a real dialect does, if it is given one. */
final class FakeBackEnd implements Simulation {
    private static final Duration LATE = Duration.ofMinutes(10);

    /** What is fixed when the cluster is made. */
    record Settings(
            Site site, Traits traits, Optional<SchedulerAdapter> dialect, long cpus, boolean polled, boolean history) {}

    private final FakeCluster cluster;
    private final Scenario scenario;
    private final Settings settings;
    private volatile @Nullable Consumer<Observation> listener;

    FakeBackEnd(FakeCluster cluster, Scenario scenario, Settings settings) {
        this.cluster = cluster;
        this.scenario = scenario;
        this.settings = settings;
    }

    @Override
    public String dialect() {
        return settings.site().dialect();
    }

    @Override
    public Traits traits() {
        return settings.traits();
    }

    @Override
    public SchedulerAdapter connect(Transport transport) {
        return this;
    }

    @Override
    public Site discover(Transport transport) {
        return settings.site();
    }

    @Override
    public void describe(Request request, Directives directives) {
        if (settings.dialect().isPresent()) {
            settings.dialect().get().describe(request, directives);
            return;
        }
        JobSpec spec = request.spec();
        directives.add("resources: " + request.resources());
        request.resources().chunkList().forEach(chunk -> directives.add("chunk: " + chunk));
        request.placement().queueToName().ifPresent(queue -> directives.add("queue: " + queue));
        spec.account().ifPresent(account -> directives.add("account: " + account));
        spec.mail().ifPresent(mail -> directives.add("mail: " + mail));
        spec.startTime().ifPresent(time -> directives.add("start: " + time));
        if (spec.isRerunnable()) {
            directives.add("rerunnable");
        }
        spec.options().stream().filter(option -> !option.isRaw()).forEach(option -> directives.add(option.toString()));
    }

    @Override
    public List<String> header(Submission submission) {
        return settings.dialect()
                .map(real -> real.header(submission))
                .orElseGet(() -> submission.directives().stream()
                        .map(line -> "#FAKE " + line)
                        .toList());
    }

    @Override
    public List<String> launch(Request request, List<String> launcher, List<String> command) {
        return settings.dialect()
                .map(real -> real.launch(request, launcher, command))
                .orElseGet(() -> Simulation.super.launch(request, launcher, command));
    }

    private <T> T answer(T answer) {
        scenario.duringCommand.run();
        return answer;
    }

    private void reach() {
        scenario.duringCommand.run();
        if (cluster.time.now().isBefore(scenario.outageEnd)) {
            throw new SchedulerUnavailableException("The fake scheduler is down until " + scenario.outageEnd);
        }
    }

    private boolean remembers(String job) {
        return settings.history() || cluster.isInQueue(job);
    }

    private Optional<String> refusal(Stream<Placement> placements, Stream<JobSpec> specs) {
        return placements
                .map(Placement::resources)
                .filter(request -> QueuedTask.cpus(request) > settings.cpus())
                .findFirst()
                .map(request -> "The fake scheduler has " + settings.cpus() + " CPUs, too few for " + request)
                .or(() ->
                        specs.flatMap(spec -> scenario.rejection(spec).stream()).findFirst());
    }

    @Override
    public Accepted submit(Submission submission, List<Task> tasks) {
        reach();
        refusal(tasks.stream().map(Task::placement), tasks.stream().map(Task::spec))
                .ifPresent(words -> {
                    throw new JobRejectedException(words);
                });
        for (NativeId parent : Iterables.concat(submission.afterSuccess(), submission.afterEnd())) {
            if (!remembers(parent.job())) {
                throw new ParentGoneException("There is no job " + parent.job());
            }
        }
        if (submission.size() > scenario.queueLimit - cluster.liveTasks()) {
            scenario.refusals.incrementAndGet();
            throw new QueueFullException("The fake scheduler takes at most " + scenario.queueLimit + " jobs at once");
        }
        FakeScheduler.Mishap mishap = scenario.mishaps.poll();
        if (mishap == null) {
            return answer(new Accepted(cluster.accept(submission, tasks), ""));
        }
        switch (mishap) {
            case ANSWER_LOST -> cluster.accept(submission, tasks);
            case REQUEST_DELAYED ->
                cluster.time.at(cluster.time.now().plus(LATE), () -> cluster.accept(submission, tasks));
            case REQUEST_LOST -> {}
        }
        throw new SchedulerException("The fake scheduler did not answer the submission");
    }

    @Override
    public void offer(List<PooledTask> tasks) {
        tasks.forEach(task -> scenario.rejection(task.spec()).ifPresent(words -> {
            throw new JobRejectedException(words);
        }));
        cluster.offer(tasks);
    }

    @Override
    public Verification verify(Transport transport, Submission submission, String script) {
        refuseAsDialect(real -> real.verify(transport, submission, script));
        reach();
        Optional<String> refusal = refusal(
                Stream.of(submission.request().placement()),
                Stream.of(submission.request().spec()));
        return new Verification(refusal.isEmpty(), refusal.orElse("The fake scheduler would take the job"));
    }

    @Override
    public Optional<String> find(Transport transport, String token, Instant since) {
        reach();
        return answer(cluster.find(token).filter(this::remembers));
    }

    @Override
    public List<Observation> query(Transport transport, Set<String> jobs, boolean anyOwner) {
        reach();
        return answer(ImmutableList.copyOf(Iterables.concat(
                cluster.observe(jobs, task -> task.outcome == null),
                jobs.stream()
                        .map(scenario.strangers::get)
                        .filter(Objects::nonNull)
                        .toList())));
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        boolean others =
                filter.user().filter(user -> !user.equals(MemoryTransport.USER)).isPresent();
        return query(transport, others ? Set.of() : cluster.ids(), false);
    }

    @Override
    public Optional<List<Observation>> history(Transport transport, Set<String> jobs, Instant since) {
        reach();
        return answer(
                settings.history()
                        ? Optional.of(
                                cluster.observe(jobs, task -> task.outcome != null && task.outcome != Outcome.LOST))
                        : Optional.empty());
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        reach();
        ids.stream().map(NativeId::job).filter(scenario.strangers::containsKey).forEach(scenario.touchedStrangers::add);
        cluster.control(action, ids);
        return answer(Map.of());
    }

    @Override
    public void signal(Transport transport, Signal signal, List<NativeId> ids) {
        refuseAsDialect(real -> real.signal(transport, signal, List.of()));
        reach();
        cluster.signal(signal, ids);
    }

    /** Tries a call on the real dialect. Its commands cannot run here, so only a refusal counts. */
    private void refuseAsDialect(Consumer<SchedulerAdapter> call) {
        try {
            settings.dialect().ifPresent(call);
        } catch (JobRejectedException e) {
            throw e;
        } catch (SchedulerException commandNotRun) {
            // The dialect would have gone ahead.
        }
    }

    @Override
    public List<String> interactive(Request request, List<String> directives, List<String> command) {
        return settings.dialect()
                .map(real -> real.interactive(request, directives, command))
                .orElseGet(() -> Simulation.super.interactive(request, directives, command));
    }

    static String text(NativeId id) {
        return id.task().isPresent() ? id.job() + "_" + id.task().getAsInt() : id.job();
    }

    @Override
    public boolean pushes() {
        return !settings.polled();
    }

    @Override
    public void push(Consumer<Observation> listener) {
        this.listener = listener;
        cluster.listeners.add(listener);
    }

    void disconnect() {
        cluster.listeners.remove(listener);
    }
}
