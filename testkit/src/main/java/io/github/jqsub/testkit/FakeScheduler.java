package io.github.jqsub.testkit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobExecutor;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobListener;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.api.Verification;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.script.ScriptDialect;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler for unit tests: jqsub's real engine over a simulated cluster, with no process, thread or file. No
 * program runs. Each job does what the test has scripted, and otherwise succeeds after a second.
 *
 * <p>Time stands still until the test calls {@link #advance}, or anything waits, such as {@link Job#await} or {@code
 * job.onEnd().join()}. Listeners and callbacks run then, on the waiting thread. A wait that could never end throws
 * {@link IllegalStateException}. Several threads may use one fake, but then the order of events is theirs, and a wait
 * does not expect another thread to end it.
 */
public final class FakeScheduler implements Scheduler {
    /** What can befall a submit command. In each case the engine gets no answer. */
    public enum Mishap {
        /** The jobs are in the queue. */
        ANSWER_LOST,
        /** The jobs never arrive. */
        REQUEST_LOST,
        /** The jobs arrive ten minutes later, beside any copy that was submitted meanwhile. */
        REQUEST_DELAYED
    }

    final FakeCluster cluster;
    final Scenario scenario;
    private final FakeBackEnd.Settings settings;
    private final UnaryOperator<Schedulers.Builder> options;
    final Scheduler engine;

    /** The engine's threads, which a test may stop to see what a crash leaves behind. */
    final Timeline timeline;

    private FakeScheduler(
            FakeCluster cluster,
            Scenario scenario,
            FakeBackEnd.Settings settings,
            UnaryOperator<Schedulers.Builder> options,
            UnaryOperator<Timeline> threads) {
        this.cluster = cluster;
        this.scenario = scenario;
        this.settings = settings;
        this.options = options;
        FakeBackEnd backEnd = new FakeBackEnd(cluster, scenario, settings);
        timeline = threads.apply(cluster.time.newTimeline(backEnd::disconnect));
        engine = options.apply(Schedulers.builder(backEnd)
                        .withTransport(new MemoryTransport(cluster.mount(), cluster.directory))
                        .withTimeline(timeline)
                        .withDirectory(Path.of(cluster.directory))
                        .withSite(settings.site()))
                .connect();
    }

    /** Returns a fake with no limits. */
    public static FakeScheduler create() {
        return builder().build();
    }

    /** Starts a fake that is more like a given cluster. */
    public static Builder builder() {
        return new Builder();
    }

    /** Gathers what is fixed for the life of a fake cluster. */
    public static final class Builder {
        private @Nullable Site site;
        private @Nullable SchedulerAdapter dialect;
        private Traits traits = Traits.of("$FAKE_ID", "$FAKE_TASK").withArrays(1000, Traits.Waiting.TASKS);
        private Instant start = Instant.parse("2030-01-01T00:00:00Z");
        private String directory = "/home/" + MemoryTransport.USER;
        private long cpus = Long.MAX_VALUE;
        private boolean polled;
        private boolean history = true;
        private UnaryOperator<Schedulers.Builder> options = UnaryOperator.identity();

        private Builder() {}

        /** Places jobs in this site's queues, and refuses those that fit none. */
        public Builder withSite(Site site) {
            this.site = requireNonNull(site, "site");
            return this;
        }

        /**
         * Has a real adapter write the directives, so that plans, packing and refusals are that dialect's. None of its
         * commands is run.
         */
        public Builder withDialect(SchedulerAdapter adapter) {
            dialect = adapter;
            traits = adapter.traits();
            return this;
        }

        /** Sets the most tasks in an array, and what a job can wait for; by default 1,000 and single tasks. */
        public Builder withArrays(int size, Traits.Waiting waiting) {
            checkArgument(size > 0, "array size must be positive, got %s", size);
            traits = traits.withArrays(size, waiting);
            return this;
        }

        /** Limits the CPUs in use at once. Jobs then start in order, and one that needs more is rejected. */
        public Builder withCpus(int cpus) {
            checkArgument(cpus > 0, "CPUs must be positive, got %s", cpus);
            this.cpus = cpus;
            return this;
        }

        /** Sets the clock; by default it starts at the beginning of 2030, UTC. */
        public Builder withStartTime(Instant time) {
            checkArgument(!time.isBefore(Instant.EPOCH), "start time must not be before 1970, got %s", time);
            start = time;
            return this;
        }

        /** Sets the jobs' default directory among the fake's files; by default {@code /home/user}. */
        public Builder withDirectory(Path directory) {
            checkArgument(posix(directory).startsWith("/"), "directory must start with /, got %s", directory);
            this.directory = posix(directory);
            return this;
        }

        /**
         * Has the engine find out about jobs as on a cluster, from their records and its slow poll. States then lag,
         * and long waits cost more. By default it is told of each change at once.
         */
        public Builder withPolling() {
            polled = true;
            return this;
        }

        /** As {@link #withPolling}, on a cluster that keeps no history of ended jobs. */
        public Builder withoutHistory() {
            history = false;
            return withPolling();
        }

        /** Changes the engine's settings, such as its limits, as a program would for a real scheduler. */
        public Builder withEngine(UnaryOperator<Schedulers.Builder> options) {
            this.options = requireNonNull(options, "options");
            return this;
        }

        /** Returns a new, empty cluster. */
        public FakeScheduler build() {
            Optional<SchedulerAdapter> real = Optional.ofNullable(dialect);
            Site chosen =
                    site != null ? site : real.map(Builder::typicalSite).orElseGet(() -> Site.of("the fake", "fake"));
            real.ifPresent(adapter -> checkArgument(
                    adapter.dialect().equals(chosen.dialect()), "%s is no site of %s", chosen, adapter.dialect()));
            Scenario scenario = new Scenario();
            return new FakeScheduler(
                    new FakeCluster(new SimulatedTime(start), directory, cpus, scenario::run),
                    scenario,
                    new FakeBackEnd.Settings(chosen, traits, real, cpus, polled, history),
                    options,
                    UnaryOperator.identity());
        }

        /** Stands in for what discovery would find, such as Grid Engine's parallel environments. */
        private static Site typicalSite(SchedulerAdapter adapter) {
            return ServiceLoader.load(ScriptDialect.class).stream()
                    .map(provider -> provider.get().typicalSite())
                    .filter(typical -> typical.dialect().equals(adapter.dialect()))
                    .findAny()
                    .orElseGet(() -> Site.of("the fake", adapter.dialect()));
        }
    }

    static String posix(Path path) {
        return path.toString().replace(File.separatorChar, '/');
    }

    /**
     * Scripts the jobs that match. The script is asked once for each attempt of each task, when nothing but the queue
     * keeps it from starting. Of two rules for a job, the later counts.
     */
    public FakeScheduler when(Predicate<JobSpec> jobs, Function<FakeTask, FakeRun> script) {
        scenario.runs.addFirst(new Scenario.Rule<>(requireNonNull(jobs, "jobs"), requireNonNull(script, "script")));
        return this;
    }

    /** Scripts the jobs that match, with a run for each attempt. The last run also stands for any further ones. */
    public FakeScheduler when(Predicate<JobSpec> jobs, FakeRun... attempts) {
        checkArgument(attempts.length > 0, "attempts must not be empty");
        List<FakeRun> runs = List.of(attempts);
        return when(jobs, task -> runs.get(Math.min(task.attempt(), runs.size()) - 1));
    }

    /** Scripts the jobs of this name, as {@link #when(Predicate, FakeRun...)} does. */
    public FakeScheduler whenNamed(String name, FakeRun... attempts) {
        Optional<String> wanted = Optional.of(name);
        return when(spec -> spec.name().equals(wanted), attempts);
    }

    /**
     * Scripts the next workers of pools and farms, with a run for each; the last also stands for any further ones. A worker whose
     * run succeeds works until it is idle. Any other ends as its run says, with the tasks that it is running. No other rule applies to workers.
     */
    public FakeScheduler whenWorker(FakeRun... runs) {
        checkArgument(runs.length > 0, "runs must not be empty");
        scenario.workers.clear();
        scenario.workers.addAll(List.of(runs));
        return this;
    }

    /** Has the scheduler refuse, with these words, any submit command that holds a matching job. */
    public FakeScheduler reject(Predicate<JobSpec> jobs, String words) {
        scenario.rejections.addFirst(new Scenario.Rule<>(requireNonNull(jobs, "jobs"), requireNonNull(words, "words")));
        return this;
    }

    /** Makes the scheduler unreachable from now for this long; zero ends an outage. Jobs go on, and files can be read. */
    public FakeScheduler outage(Duration time) {
        scenario.outageEnd = now().plus(FakeRun.checked("outage", time));
        cluster.time.at(scenario.outageEnd, () -> {});
        return this;
    }

    /** Has the scheduler take no more than this many waiting and running tasks, as a site's quota does. */
    public FakeScheduler limitQueue(int tasks) {
        checkArgument(tasks >= 0, "queue limit must not be negative, got %s", tasks);
        scenario.queueLimit = tasks;
        return this;
    }

    /** Has these befall the next submit commands that would have been accepted, one each, in place of any still to come. */
    public FakeScheduler failSubmissions(Mishap... mishaps) {
        scenario.mishaps.clear();
        scenario.mishaps.addAll(List.of(mishaps));
        return this;
    }

    /** Returns the simulated time. */
    public Instant now() {
        return cluster.time.now();
    }

    /** Returns the simulated clock, for the code under test. */
    public InstantSource clock() {
        return this::now;
    }

    /** Lets this much time pass. With zero, whatever is due now happens, such as the start of new jobs. */
    public void advance(Duration time) {
        cluster.time.runFor(FakeRun.checked("time", time), () -> false);
    }

    /**
     * Lets time pass until a future is done, and joins it. Needed only for futures that the fake did not make, such as
     * that of {@link CompletableFuture#allOf}, whose own {@code join} would block.
     */
    public <T> T await(CompletableFuture<T> future) {
        cluster.time.await(future);
        return future.join();
    }

    /** Returns the jobs that have reached the scheduler, in order. An array stands once, and a retry adds nothing. */
    public List<JobSpec> submitted() {
        Set<JobId> seen = new HashSet<>();
        return tasks().stream()
                .filter(task -> task.spec()
                        .array()
                        .map(all -> all.get(0) == task.arrayIndex().orElse(-1))
                        .orElse(true))
                .filter(task -> seen.add(task.id()))
                .map(FakeTask::spec)
                .toList();
    }

    /** Returns every attempt of every task that has reached the scheduler, in order. */
    public List<FakeTask> tasks() {
        return cluster.snapshot();
    }

    /** Returns the workers of pools and farms, in order. They are not among the {@link #tasks}, but the jobs that they run are. */
    public List<FakeTask> workers() {
        return cluster.workers();
    }

    /** Returns how many submit commands the scheduler has accepted; packed jobs share one. */
    public int submitCommands() {
        return cluster.submissions();
    }

    /** Returns the text of one of the fake's files, if it exists. A relative path starts at the default directory. */
    public Optional<String> readFile(String path) {
        return cluster.files.read(posix(Path.of(cluster.directory).resolve(path)));
    }

    /**
     * Returns another connection to the same cluster, as a restarted program would make. Jobs, files, script and clock
     * are shared.
     */
    public FakeScheduler reconnect() {
        return reconnect(UnaryOperator.identity());
    }

    /** As {@link #reconnect()}, with more settings for this connection and those made from it. */
    FakeScheduler reconnect(UnaryOperator<Schedulers.Builder> more) {
        return reconnect(more, UnaryOperator.identity());
    }

    /** As {@link #reconnect(UnaryOperator)}, with a say in how the threads of the connection run. */
    FakeScheduler reconnect(UnaryOperator<Schedulers.Builder> more, UnaryOperator<Timeline> threads) {
        return new FakeScheduler(cluster, scenario, settings, builder -> more.apply(options.apply(builder)), threads);
    }

    @Override
    public String dialect() {
        return engine.dialect();
    }

    @Override
    public JobGroup submitAll(List<JobSpec> specs) {
        return engine.submitAll(specs);
    }

    @Override
    public CompletableFuture<Job> submitAsync(JobSpec spec) {
        return engine.submitAsync(spec);
    }

    /** Each task is scripted, and shows among those submitted, as a job of its own. The workers are simulated too. */
    @Override
    public JobGroup farm(List<JobSpec> tasks, ResourceRequest worker, int workers) {
        return engine.farm(tasks, worker, workers);
    }

    /** A call is serialized as ever, and runs in this JVM once its job has succeeded. The jobs are named {@code call}. */
    @Override
    public JobExecutor executor(ResourceRequest resources) {
        return engine.executor(resources);
    }

    @Override
    public Job resubmit(JobSpec spec) {
        return engine.resubmit(spec);
    }

    @Override
    public JobGroup resubmitAll(List<JobSpec> specs) {
        return engine.resubmitAll(specs);
    }

    @Override
    public List<Rerun> planAll(List<JobSpec> specs) {
        return engine.planAll(specs);
    }

    @Override
    public Optional<Job> find(String key) {
        return engine.find(key);
    }

    @Override
    public boolean forget(String key) {
        return engine.forget(key);
    }

    @Override
    public Plan plan(JobSpec spec) {
        return engine.plan(spec);
    }

    @Override
    public Verification verify(JobSpec spec) {
        return engine.verify(spec);
    }

    @Override
    public List<String> interactiveCommand(JobSpec spec, String... command) {
        return engine.interactiveCommand(spec, command);
    }

    /** Always throws, since the fake starts no process. */
    @Override
    public int runInteractive(JobSpec spec, String... command) {
        throw new SchedulerException("The fake scheduler starts no process, so it cannot run an interactive job");
    }

    @Override
    public JobGroup attachAll(List<JobId> ids) {
        return engine.attachAll(ids);
    }

    @Override
    public List<ListedJob> list(JobFilter filter) {
        return engine.list(filter);
    }

    @Override
    public List<QueueInfo> queues() {
        return engine.queues();
    }

    @Override
    public List<StoredJob> storedJobs() {
        return engine.storedJobs();
    }

    @Override
    public int clearEnded(Duration age) {
        return engine.clearEnded(age);
    }

    @Override
    public int clear(List<JobId> ids) {
        return engine.clear(ids);
    }

    @Override
    public void upload(Path local, Path remote) {
        engine.upload(local, remote);
    }

    @Override
    public void download(Path remote, Path local) {
        engine.download(remote, local);
    }

    @Override
    public void addListener(JobListener listener) {
        engine.addListener(listener);
    }

    @Override
    public void close() {
        engine.close();
    }
}
