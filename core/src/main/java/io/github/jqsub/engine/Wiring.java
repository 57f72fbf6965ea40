package io.github.jqsub.engine;

import com.google.common.reflect.Reflection;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.launch.Environments;
import io.github.jqsub.engine.launch.InheritedEnvironment;
import io.github.jqsub.engine.launch.JavaFiles;
import io.github.jqsub.engine.launch.Wrapper;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.pool.Dealer;
import io.github.jqsub.engine.pool.Hiring;
import io.github.jqsub.engine.pool.PoolParts;
import io.github.jqsub.engine.pool.Pools;
import io.github.jqsub.engine.rerun.EarlierJobs;
import io.github.jqsub.engine.rerun.Reruns;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.staging.Copies;
import io.github.jqsub.engine.staging.InputsInUse;
import io.github.jqsub.engine.staging.ReturningOutputs;
import io.github.jqsub.engine.staging.StagedInputs;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Effects;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.SubmitEvents;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedArray;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Attacher;
import io.github.jqsub.engine.submit.Backlog;
import io.github.jqsub.engine.submit.BatchWriter;
import io.github.jqsub.engine.submit.Failures;
import io.github.jqsub.engine.submit.Intake;
import io.github.jqsub.engine.submit.KeyedJobs;
import io.github.jqsub.engine.submit.Sender;
import io.github.jqsub.engine.submit.SubmitCommand;
import io.github.jqsub.engine.submit.SubmitQueue;
import io.github.jqsub.engine.submit.WaitingCalls;
import io.github.jqsub.engine.track.BatchJoiner;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.ControlCommand;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.engine.track.DuplicateSweeper;
import io.github.jqsub.engine.track.Endings;
import io.github.jqsub.engine.track.ForeignJobs;
import io.github.jqsub.engine.track.Gates;
import io.github.jqsub.engine.track.IdCheck;
import io.github.jqsub.engine.track.InboxWatcher;
import io.github.jqsub.engine.track.Marks;
import io.github.jqsub.engine.track.Peers;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.engine.track.StatusPoller;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;

/** Makes the parts of one connection, from the bottom up, and carries the {@link Effects} of a job's changes back up to them. */
final class Wiring implements Effects {
    final Settings settings;
    final Locks locks;
    final Spool spool;
    final Sites sites;
    final Copies copies;
    final ReturningOutputs returning;
    final Pools pools;
    final Listeners listeners;
    final JobHandle.Services services;
    final Submitter submitter;
    final StoredJobs stored;
    final Terminal terminal;
    final CallExecutor.Context calls;
    final Closing closing;
    final KeyIndex keys;
    final BatchStore store;
    final RecordReader reader;
    final StatusPoller poller;
    final KeyedJobs keyed;
    final Reruns reruns;

    private final JobTable table;
    private final Journal journal;
    private final JavaFiles javaFiles;
    private final Environments environments;
    private final Marks marks;
    private final InboxWatcher watcher;
    private final Controls controls;
    private final DuplicateSweeper sweeper;
    private final SubmitQueue queue;
    private final Waits waits;

    /** Makes the parts. Those that are only for {@linkplain Look looking} write no file, and their jobs' changes have no effects. */
    Wiring(Settings given, boolean isLooking) {
        Effects effects = isLooking ? Reflection.newProxy(Effects.class, (proxy, method, arguments) -> null) : this;
        Timeline timeline = given.timeline();
        Lifetime lifetime = new Lifetime(timeline);
        table = new JobTable(timeline, lifetime, isLooking ? (batch, line) -> {} : this::note, effects);
        locks = new Locks(table);
        settings = given.withAdapter(locks.checked(given.adapter()));

        ClusterFiles files = FreshFiles.of(settings.transport().files());
        spool = new Spool(locks.checked(isLooking ? new UnwrittenFiles(files) : files), settings.spool());
        journal = new Journal(spool, locks);
        DeclaredFiles declared = new DeclaredFiles(settings, spool);
        keys = new KeyIndex(spool, locks);
        InheritedEnvironment environment = new InheritedEnvironment(
                settings.transport(), settings.adapter().traits().variables());
        environments = new Environments(spool, environment, timeline, locks);
        javaFiles = new JavaFiles(settings, spool, locks);
        sites = new Sites(settings);
        copies = new Copies(settings, spool.files);

        store = new BatchStore(settings, spool, table, this::host);
        marks = new Marks(timeline, spool, journal);
        Peers peers = new Peers(settings, spool, table);
        SubmitEvents events = new SubmitEvents(table, timeline, effects);
        Endings endings = new Endings(settings, lifetime, spool, journal, table, events, effects, marks, peers);
        reader = new RecordReader(settings, lifetime, spool, table, effects, marks, peers, endings, isLooking);
        poller = new StatusPoller(settings, table, reader);
        watcher = new InboxWatcher(settings, spool, table, store, reader, poller);
        if (!isLooking) {
            watcher.listen();
        }
        Gates gates = new Gates(settings, spool, table, sites, reader);
        controls = new Controls(
                settings,
                lifetime,
                table,
                reader,
                marks,
                gates,
                new ControlCommand(settings, table, new IdCheck(settings, table), poller, marks));
        sweeper = new DuplicateSweeper(settings, table, controls);

        waits = new Waits(timeline, table);
        returning = new ReturningOutputs(settings, spool.files, declared, table);
        services = new JobHandle.Services(
                settings.adapter(),
                table,
                waits,
                returning,
                controls,
                new Outputs(spool.files, table, waits, reader, store));
        listeners = new Listeners(timeline, services::handle);

        Backlog backlog = new Backlog(settings, lifetime, table);
        Failures failures = new Failures(settings, lifetime, table, backlog);

        SubmitCommand command = new SubmitCommand(
                settings,
                spool,
                journal,
                table,
                events,
                new Wrapper(settings, spool, javaFiles, environments),
                environment);
        Sender sender = new Sender(
                settings, lifetime, spool, journal, table, events, backlog, failures, command, reader, poller, gates);
        queue = new SubmitQueue(settings, lifetime, journal, table, sites, backlog, failures, sender, services::handle);
        Attacher attacher = new Attacher(
                settings,
                spool,
                table,
                effects,
                store,
                new ForeignJobs(settings, table, effects, reader),
                new BatchJoiner(settings, spool, journal, table, sites, peers, reader),
                reader,
                poller,
                queue);
        keyed = new KeyedJobs(settings, spool, keys, table, store, reader, attacher);

        stored = new StoredJobs(spool, journal, store, reader);
        EarlierJobs earlier = new EarlierJobs(settings, table, marks, reader, poller, controls, attacher);
        StagedInputs staged = new StagedInputs(
                settings,
                spool.files,
                store,
                declared,
                isLooking
                        ? Optional.empty()
                        : Optional.of(new InputsInUse(
                                action -> stored.forEach(spool.tokensIn(spool.batches()), action), earlier)));
        Intake intake = new Intake(
                settings,
                spool,
                table,
                store,
                reader,
                sites,
                declared,
                staged::prepare,
                keyed,
                new BatchWriter(settings, spool, keys, store, environments, javaFiles),
                attacher);
        reruns = new Reruns(settings, table, keys, store, declared, keyed, intake, earlier);
        pools = new Pools(
                new PoolParts(
                        settings,
                        lifetime,
                        locks,
                        spool,
                        journal,
                        table,
                        marks,
                        endings,
                        controls,
                        new Dealer(settings, spool, javaFiles),
                        new Hiring(settings, spool, keys, store, reader, sites, intake, attacher, queue)),
                sites,
                environments::ownName);
        WaitingCalls waiting = new WaitingCalls(
                settings,
                lifetime,
                table,
                sites,
                keyed,
                intake,
                backlog,
                queue,
                controls,
                pools::route,
                services::handle);

        submitter = new Submitter(lifetime, pools, intake, reruns, attacher, queue, waiting);
        terminal = new Terminal(settings, spool, sites);
        calls = new CallExecutor.Context(settings, lifetime, spool, submitter, services);
        closing = new Closing(
                settings,
                lifetime,
                spool,
                table,
                waits,
                environments,
                marks,
                poller,
                gates,
                controls,
                sweeper,
                queue,
                waiting,
                pools);
        if (!isLooking) {
            closing.watchForExit();
        }
    }

    Clearing clearing(Duration age, Predicate<Tracked> chosen) {
        return new Clearing(
                spool,
                keys,
                store,
                stored,
                environments,
                javaFiles,
                settings.timeline().calendar(),
                age,
                chosen);
    }

    /** Writes what this driver knows, so that a look at the spool shows it. */
    void flushJournal() {
        journal.flushQuietly();
    }

    private void note(Batch batch, Journal.Line line) {
        journal.add(batch, line);
    }

    private TaskHost host(Batch batch) {
        return pools.host(batch);
    }

    @Override
    public void statusChanged(TrackedJob job, JobStatus before) {
        if (job.status().stuck() != before.stuck()) {
            waits.setStuck(job, job.status().stuck());
        }
        listeners.changed(job, before);
        pools.statusChanged(job);
    }

    @Override
    public void arrayEnded(TrackedArray array) {
        listeners.tell(array, JobStatus.of(JobState.ENDED));
    }

    @Override
    public void submitAgain(TrackedJob job) {
        queue.submitAgain(job);
    }

    @Override
    public void pause(TrackedJob job, Duration time) {
        settings.timeline().schedule(Timeline.Lane.SUBMIT, time, () -> {
            synchronized (table) {
                table.endPause(job);
            }
        });
    }

    @Override
    public void moved(TrackedJob job) {
        queue.moved(job);
    }

    @Override
    public void tell(Action action, TrackedJob job, NativeJob holder, int task) {
        controls.later(action, job, holder, task);
    }

    @Override
    public void watch() {
        watcher.watch();
    }

    @Override
    public void readAgain(TrackedJob job, Instant since) {
        watcher.readAgain(job, since);
    }

    @Override
    public void askOnce(TrackedJob job) {
        poller.askOnce(job);
    }

    @Override
    public void askUntilEnded(TrackedJob job) {
        poller.askUntilEnded(job);
    }

    @Override
    public void removeCopies(TrackedJob job) {
        sweeper.ended(job);
    }

    @Override
    public void mark(TrackedJob job, JobResult result) {
        marks.ended(job, result);
    }

    @Override
    public void batchEnded(Batch batch) {
        environments.release(batch.header());
    }
}
