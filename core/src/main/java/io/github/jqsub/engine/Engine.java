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
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.StoredJob;
import io.github.jqsub.api.Verification;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one implementation of {@link Scheduler}: the parts, and the calls that go to them. */
public final class Engine implements Scheduler {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
    private static final Duration CLOSING_CHECK = Duration.ofMillis(200);

    private static final Duration KILLING = Duration.ofSeconds(20);

    final Settings settings;
    final SchedulerAdapter adapter;
    final Transport transport;
    final Timeline timeline;
    final Spool spool;
    final InheritedEnvironment environment;
    final Environments environments;
    final Sites sites;
    final KeyIndex keys;
    final JavaFiles javaFiles;
    final Ledger ledger;
    final Journal journal;
    final Store store;
    final Waits waits;
    final Examiner examiner;
    final Poller poller;
    final Identity identity;
    final Peers peers;
    final Marks marks;
    final Controls controls;
    final Strays strays;
    final Dispatcher dispatcher;
    final Adoption adoption;
    final Tracker tracker;

    private final AsyncSubmitter async;
    private final @Nullable Thread shutdownHook;
    private final AtomicBoolean closing = new AtomicBoolean();
    private volatile boolean shuttingDown;

    /** Makes one. It owns the transport and the timeline from now on. */
    public Engine(Settings settings) {
        this.settings = settings;
        adapter = settings.adapter();
        transport = settings.transport();
        timeline = settings.timeline();
        spool = new Spool(FreshFiles.of(transport.files()), settings.spool());
        environment = new InheritedEnvironment(transport, adapter.traits().variables());
        environments = new Environments(spool, environment, timeline);
        sites = new Sites(settings);
        keys = new KeyIndex(spool);
        javaFiles = new JavaFiles(spool, transport.isRemote(), adapter.isSimulated());
        ledger = new Ledger(this);
        journal = new Journal(this);
        store = new Store(this);
        waits = new Waits(this);
        examiner = new Examiner(this);
        poller = new Poller(this);
        identity = new Identity(this);
        peers = new Peers(this);
        marks = new Marks(this);
        controls = new Controls(this);
        strays = new Strays(this);
        dispatcher = new Dispatcher(this);
        adoption = new Adoption(this);
        tracker = new Tracker(this);
        async = new AsyncSubmitter(this);
        shutdownHook = settings.cancelOnShutdown() ? new Thread(this::cancelAll, "jqsub-shutdown") : null;
        if (shutdownHook != null) {
            Runtime.getRuntime().addShutdownHook(shutdownHook);
        }
    }

    void checkOpen() {
        synchronized (ledger) {
            if (ledger.isClosed()) {
                throw new SchedulerException("The scheduler is closed");
            }
        }
    }

    boolean isClosing() {
        return closing.get() || shuttingDown;
    }

    /** Returns whether no more may be submitted, since closing has come to its end or the JVM is exiting. */
    boolean isShuttingDown() {
        return shuttingDown;
    }

    @Override
    public String dialect() {
        return adapter.dialect();
    }

    @Override
    public JobGroup submitAll(List<JobSpec> specs) {
        return new Group(this, submit(List.copyOf(specs), false, null));
    }

    @Override
    public JobGroup farm(List<JobSpec> tasks, ResourceRequest worker, int workers) {
        List<JobSpec> specs = List.copyOf(tasks);
        return new Group(
                this, submit(specs, false, specs.isEmpty() ? null : FarmPlan.forPrograms(specs, worker, workers)));
    }

    @Override
    public JobExecutor executor(ResourceRequest resources) {
        return new CallExecutor(this, resources);
    }

    @Override
    public Job resubmit(JobSpec spec) {
        checkArgument(spec.key().isPresent(), "resubmit needs a spec with a key, got %s", spec);
        return submit(List.of(spec), true, null).get(0);
    }

    /** Submits jobs, or with a plan the workers for them. A simulation runs a farm's tasks as jobs. */
    List<Handle> submit(List<JobSpec> specs, boolean rerunsFailures, @Nullable FarmPlan farm) {
        checkOpen();
        Intake intake = Intake.strict(this, specs, rerunsFailures);
        if (farm != null) {
            sites.plannerFor(farm.worker(), false).place(farm.worker());
            intake.farmOut(farm);
        }
        List<Run> unsent = intake.admit();
        List<Handle> jobs = IntStream.range(0, specs.size())
                .mapToObj(position -> intake.job(position).orElseThrow())
                .toList();
        dispatcher.deliver(dispatcher.prepare(unsent, true), jobs);
        return jobs;
    }

    @Override
    public CompletableFuture<Job> submitAsync(JobSpec spec) {
        return async.submit(spec);
    }

    @Override
    public JobGroup attachAll(List<JobId> ids) {
        checkOpen();
        List<Handle> jobs = adoption.find(List.copyOf(ids));
        dispatcher.deliver(dispatcher.prepare(adoption.follow(jobs, parent -> null), true), jobs);
        return new Group(this, jobs);
    }

    @Override
    public Plan plan(JobSpec spec) {
        return sites.planner().plan(spec);
    }

    @Override
    public Verification verify(JobSpec spec) {
        return sites.planner().verify(spec, transport);
    }

    @Override
    public List<String> interactiveCommand(JobSpec spec, String... command) {
        return new Terminal(this).commandLine(spec, List.of(command));
    }

    @Override
    public int runInteractive(JobSpec spec, String... command) {
        return new Terminal(this).run(spec, List.of(command));
    }

    @Override
    public List<ListedJob> list(JobFilter filter) {
        List<ListedJob> listed = new ArrayList<>();
        for (Observation row : adapter.list(transport, filter)) {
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
        return sites.planner().site().queues();
    }

    @Override
    public List<StoredJob> storedJobs() {
        return store.storedJobs();
    }

    @Override
    public int clearEnded(Duration age) {
        synchronized (keys) {
            return new Clearing(this, age).run();
        }
    }

    @Override
    public void upload(Path local, Path remote) {
        spool.files.upload(local, Spool.resolve(settings.directory(), remote));
    }

    @Override
    public void download(Path remote, Path local) {
        spool.files.download(Spool.resolve(settings.directory(), remote), local);
    }

    @Override
    public void addListener(JobListener listener) {
        ledger.addListener(requireNonNull(listener, "listener"));
    }

    private List<Run> ownJobs(Predicate<Run> wanted) {
        synchronized (ledger) {
            return ledger.live.stream()
                    .filter(run -> !run.isForeign() && wanted.test(run))
                    .toList();
        }
    }

    private void cancelAll() {
        shuttingDown = true;
        controls.apply(Action.CANCEL, ownJobs(run -> true));
        dispatcher.drain();
        controls.flush();
        if (adapter.isEmbedded()) {
            new Group(this, ownJobs(run -> true)).await(KILLING); // Nobody else would end their processes.
        }
        examiner.writeDown();
    }

    @Override
    public void close() {
        if (closing.getAndSet(true)) {
            return;
        }
        try {
            if (adapter.isEmbedded()) {
                awaitEmbeddedJobs();
            } else {
                poller.pollQuietly(ownJobs(Engine::mayMakeWorkDue));
            }
            dispatcher.drain();
            if (adapter.isEmbedded()) {
                awaitEmbeddedJobs();
            }
        } finally {
            boolean interrupted = Thread.interrupted();
            try {
                letGo();
            } finally {
                ledger.close();
                async.close();
                waits.close();
                timeline.close();
                transport.close();
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    /**
     * Returns whether a job may have ended unknown to this driver, and its end would call for a retry or a release. A program
     * that only submits its keys and closes, as from cron, would otherwise never get that far.
     */
    private static boolean mayMakeWorkDue(Run run) {
        Evidence evidence = run.evidence;
        return run.allocation != null
                && (run.original().retry().isPresent() || !run.children.isEmpty())
                && (run.allocation.checked.equals(Instant.EPOCH)
                        || (evidence != null && (evidence.goneSince != null || evidence.record.exit() != null)));
    }

    private void awaitEmbeddedJobs() {
        for (List<Run> runs = ownJobs(run -> true); !runs.isEmpty(); runs = ownJobs(run -> true)) {
            controls.apply(
                    Action.CANCEL,
                    ownJobs(run ->
                            (run.heldByUser && run.status.state() == JobState.HELD) || run.phase == Run.Phase.UNSENT));
            new Group(this, runs).await(CLOSING_CHECK.multipliedBy(1 + runs.size() / 1000));
        }
    }

    private void letGo() {
        shuttingDown = true;
        dispatcher.awaitCommands();
        strays.sweep();
        controls.flush();
        int gated =
                ownJobs(run -> run.gated && run.mustBeHeld() && !run.heldByUser).size();
        if (gated > 0) {
            LOG.warn(
                    "{} jobs stay held until a program attaches them or submits their keys, since {} cannot wait for their parents",
                    gated,
                    dialect());
        }
        ledger.close();
        try {
            examiner.writeDown();
            environments.flush();
            if (!tracker.isPushed) {
                spool.files.delete(List.of(spool.inbox()));
            }
        } catch (SchedulerException e) {
            LOG.debug("The inbox stays until the spool is cleared", e);
        }
        try {
            if (shutdownHook != null) {
                Runtime.getRuntime().removeShutdownHook(shutdownHook);
            }
        } catch (IllegalStateException e) {
            LOG.debug("The JVM is already shutting down", e);
        }
    }

    @Override
    public String toString() {
        return dialect() + " on " + transport;
    }
}
