package io.github.jqsub.testkit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Signal;
import io.github.jqsub.site.Placement;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.inprocess.PooledTask;
import io.github.jqsub.spi.inprocess.Task;
import io.github.jqsub.transport.ClusterFiles;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The simulated queue: it starts tasks first come, first served, and ends them as their script says. */
final class FakeCluster {
    private static final Map<Signal, Integer> FATAL = Map.of(Signal.HUP, 1, Signal.INT, 2, Signal.TERM, 15);

    final SimulatedTime time;
    final MemoryFiles files;
    final String directory;
    final List<Consumer<Observation>> listeners = new CopyOnWriteArrayList<>();

    private final Function<FakeTask, FakeRun> script;
    private final Map<String, QueuedJob> jobs = new LinkedHashMap<>();
    private final Map<String, String> idOfToken = new HashMap<>();
    private final Queue<QueuedTask> line = new ArrayDeque<>();
    private Set<QueuedTask> changed = new LinkedHashSet<>();
    private final Map<QueuedTask, SimulatedWorker> workers = new LinkedHashMap<>();
    private final Map<List<Object>, PooledRun> pooled = new HashMap<>();

    /** Every attempt of every job but the workers, in order. */
    private final List<Supplier<FakeTask>> history = new ArrayList<>();

    private long freeCpus;
    private int live;

    FakeCluster(SimulatedTime time, String directory, long cpus, Function<FakeTask, FakeRun> script) {
        this.time = time;
        this.directory = directory;
        this.script = script;
        freeCpus = cpus;
        files = new MemoryFiles(time::now);
        files.onAppend(file -> {
            if (file.endsWith("/queue")) {
                later(time.now(), () -> List.copyOf(workers.values()).forEach(worker -> worker.changed(file)));
            }
        });
        files.makeDirectories(List.of(directory), false);
    }

    /** Returns the files as one more machine sees them. */
    ClusterFiles mount() {
        return new CachedFiles(files, time::now);
    }

    synchronized String accept(Submission submission, List<Task> tasks) {

        QueuedJob job = new QueuedJob(Integer.toString(jobs.size() + 1), submission, tasks, time.now());
        jobs.put(job.id, job);
        idOfToken.putIfAbsent(job.token, job.id);
        live += job.live;
        job.tasks.stream()
                .filter(task -> !SimulatedWorker.isWorker(task.task.spec()))
                .forEach(task -> history.add(task::snapshot));
        submission.afterSuccess().forEach(parent -> waitFor(parent, new QueuedJob.Child(job, true)));
        submission.afterEnd().forEach(parent -> waitFor(parent, new QueuedJob.Child(job, false)));
        considerAt(time.now(), job.tasks);
        if (job.earliestStart.isAfter(time.now())) {
            considerAt(job.earliestStart, job.tasks);
        }
        return job.id;
    }

    private void waitFor(NativeId id, QueuedJob.Child child) {
        QueuedJob parent = requireNonNull(jobs.get(id.job()));
        child.job().parentsLeft++;
        if (id.task().isPresent()) {
            QueuedTask task = parent.tasks.get(id.task().getAsInt() - 1);
            if (task.outcome != null) {
                parentEnded(child, task.outcome == Outcome.SUCCEEDED);
            } else {
                task.children = task.children == null ? new ArrayList<>(1) : task.children;
                task.children.add(child);
            }
        } else if (parent.live == 0) {
            parentEnded(child, !parent.failed);
        } else {
            parent.children.add(child);
        }
    }

    private void parentEnded(QueuedJob.Child child, boolean succeeded) {
        QueuedJob job = child.job();
        job.parentFailed |= child.needsSuccess() && !succeeded;
        if (--job.parentsLeft == 0) {
            considerAt(time.now(), job.tasks);
        }
    }

    void later(Instant when, Runnable change) {
        time.at(when, () -> {
            synchronized (this) {
                change.run();
                dispatch();
            }
        });
    }

    private void considerAt(Instant when, List<QueuedTask> tasks) {
        later(when, () -> tasks.forEach(this::consider));
    }

    /** Puts a task in line if nothing but CPUs and the throttle keep it waiting. */
    private void consider(QueuedTask task) {
        QueuedJob job = task.job;
        Instant now = time.now();
        if (!task.isWaiting() || task.inLine) {
            return;
        }
        changed(task);
        if (task.held || job.parentsLeft > 0) {
            return;
        }
        if (job.parentFailed) {
            end(task, Outcome.DEPENDENCY_FAILED, -1);
        } else if (!job.earliestStart.isAfter(now)) {
            if (task.run == null) {
                task.run = scriptOf(task.snapshot());
                task.queueWaitEnd = now.plus(task.run.queueWait);
                if (task.queueWaitEnd.isAfter(now)) {
                    considerAt(task.queueWaitEnd, List.of(task));
                }
            }
            if (task.run.stuck == null && !requireNonNull(task.queueWaitEnd).isAfter(now)) {
                task.inLine = true;
                line.add(task);
            }
        }
    }

    private void dispatch() {
        for (QueuedTask task; (task = line.peek()) != null; line.remove()) {
            if (!task.isWaiting() || task.held) {
                task.inLine = false;
                unthrottle(task.job);
            } else if (task.job.running >= task.job.throttle) {
                task.job.throttled.add(task);
            } else if (task.cpus() > freeCpus) {
                return;
            } else {
                start(task);
            }
        }
    }

    private void unthrottle(QueuedJob job) {
        if (!job.throttled.isEmpty()) {
            line.add(job.throttled.remove());
        }
    }

    private void start(QueuedTask task) {
        Instant now = time.now();
        OptionalInt refusal = task.task.on(files).recordStart(FakeBackEnd.text(task.nativeId()), QueuedTask.HOST, now);
        if (refusal.isPresent()) {
            end(task, refusal.getAsInt() == 0 ? Outcome.SUCCEEDED : Outcome.FAILED, refusal.getAsInt());
            unthrottle(task.job);
            return;
        }
        FakeRun run = requireNonNull(task.run);
        task.startTime = now;
        task.job.running++;
        freeCpus -= task.cpus();
        changed(task);
        Placement placement = task.task.placement();
        if (SimulatedWorker.isWorker(task.task.spec())) {
            SimulatedWorker worker = new SimulatedWorker(this, task, placement.wallTime());
            workers.put(task, worker);
            later(now, worker::start);
            if (run.outcome == Outcome.SUCCEEDED) {
                // It runs until it is idle or its time is up. That end is no progress that a wait could hope for.
                placement
                        .wallTime()
                        .ifPresent(limit -> time.idlyAt(
                                now.plus(limit), () -> later(time.now(), () -> finish(task, run, Outcome.TIMED_OUT))));
                return;
            }
        }
        print(run, task.task.stdout(), task.task.stderr());
        FakeRun.Course course = run.within(task.task.spec(), placement.wallTime(), placement.resources());
        later(now.plus(course.time()), () -> finish(task, run, course.outcome()));
    }

    FakeRun scriptOf(FakeTask task) {
        return requireNonNull(script.apply(task), "the script gave no run");
    }

    void print(FakeRun run, String stdout, String stderr) {
        print(stdout, run.stdout);
        print(stderr, run.stderr);
    }

    void leaveFiles(FakeRun run, JobSpec spec) {
        run.files.forEach((path, text) -> files.write(
                files.withParents(FakeScheduler.posix(Path.of(directory)
                        .resolve(spec.directory().orElse(Path.of("")))
                        .resolve(path))),
                text));
    }

    /** Notes attempts that workers will find in their blocks. One that is dealt again stands once. */
    synchronized void offer(List<PooledTask> tasks) {
        tasks.forEach(task -> pooled.computeIfAbsent(
                List.of(task.id(), task.attempt()), key -> record(new PooledRun(task, time.now()))));
    }

    private PooledRun record(PooledRun run) {
        history.add(run::snapshot);
        return run;
    }

    /** Returns the run of an attempt that a worker starts. If it has run before, that shows as a second run. */
    PooledRun startPooled(JobId id, int attempt) {
        PooledRun run = requireNonNull(pooled.get(List.of(id, attempt)));
        run = run.startTime == null ? run : record(new PooledRun(run.task, time.now()));
        run.startTime = time.now();
        return run;
    }

    /** Returns the exit code of a program that does not catch a signal, if that ends it. */
    static Optional<Integer> exitCodeAfter(Signal signal) {
        return Optional.ofNullable(FATAL.get(signal)).map(number -> 128 + number);
    }

    private void print(String file, String text) {
        if (!text.isEmpty()) {
            files.append(files.withParents(file), text);
        }
    }

    void finish(QueuedTask task, FakeRun run, Outcome outcome) {
        if (!task.isRunning()) {
            return;
        }
        boolean exited = outcome == Outcome.SUCCEEDED || outcome == Outcome.FAILED;
        if (exited) {
            leaveFiles(run, task.task.spec());
            task.task.on(files).recordExit(run.exitCode, time.now());
        }
        end(task, outcome, exited ? run.exitCode : -1);
    }

    private void end(QueuedTask task, Outcome outcome, int exitCode) {
        QueuedJob job = task.job;
        if (task.isRunning()) {
            job.running--;
            freeCpus += task.cpus();
            unthrottle(job);
        }
        Optional.ofNullable(workers.remove(task)).ifPresent(worker -> worker.ended(outcome));
        task.outcome = outcome;
        task.exitCode = exitCode;
        task.endTime = time.now();
        live--;
        changed(task);
        job.failed |= outcome != Outcome.SUCCEEDED;
        if (task.children != null) {
            task.children.forEach(child -> parentEnded(child, outcome == Outcome.SUCCEEDED));
        }
        if (--job.live == 0) {
            job.children.forEach(child -> parentEnded(child, !job.failed));
        }
    }

    void changed(QueuedTask task) {
        if (!listeners.isEmpty()) {
            if (changed.isEmpty()) {
                time.at(time.now(), this::tell);
            }
            changed.add(task);
        }
    }

    private void tell() {
        Set<QueuedTask> tasks;
        synchronized (this) {
            tasks = changed;
            changed = new LinkedHashSet<>();
        }
        for (QueuedTask task : tasks) {
            Observation row = observe(task);
            listeners.forEach(listener -> listener.accept(row));
        }
    }

    private synchronized Observation observe(QueuedTask task) {
        return task.observe();
    }

    private List<QueuedTask> tasks(NativeId id) {
        List<QueuedTask> tasks =
                Optional.ofNullable(jobs.get(id.job())).map(job -> job.tasks).orElse(List.of());
        int number = id.task().orElse(0);
        return id.task().isEmpty()
                ? tasks
                : number >= 1 && number <= tasks.size() ? List.of(tasks.get(number - 1)) : List.of();
    }

    synchronized void control(Action action, List<NativeId> ids) {
        List<QueuedTask> tasks = ids.stream().flatMap(id -> tasks(id).stream()).toList();
        for (QueuedTask task : tasks) {
            if (action == Action.CANCEL && task.outcome == null) {
                end(task, Outcome.CANCELLED, -1);
            } else if (task.isWaiting()) {
                task.held = action == Action.HOLD;
                changed(task);
            }
        }
        considerAt(time.now(), tasks);
    }

    synchronized void signal(Signal signal, List<NativeId> ids) {
        ids.stream()
                .flatMap(id -> tasks(id).stream())
                .filter(QueuedTask::isRunning)
                .forEach(task -> {
                    task.signals = ImmutableList.<Signal>builder()
                            .addAll(task.signals)
                            .add(signal)
                            .build();
                    exitCodeAfter(signal)
                            .ifPresent(
                                    code -> later(time.now(), () -> finish(task, FakeRun.exit(code), Outcome.FAILED)));
                });
    }

    synchronized Optional<String> find(String token) {
        return Optional.ofNullable(idOfToken.get(token));
    }

    synchronized List<Observation> observe(Set<String> ids, Predicate<QueuedTask> which) {
        return ids.stream()
                .flatMap(id -> tasks(NativeId.of(id)).stream())
                .filter(which)
                .map(QueuedTask::observe)
                .toList();
    }

    synchronized boolean isInQueue(String id) {
        QueuedJob job = jobs.get(id);
        return job != null && job.live > 0;
    }

    synchronized Set<String> ids() {
        return new LinkedHashSet<>(jobs.keySet());
    }

    synchronized List<FakeTask> snapshot() {
        return history.stream().map(Supplier::get).toList();
    }

    synchronized List<FakeTask> workers() {
        return jobs.values().stream()
                .flatMap(job -> job.tasks.stream())
                .filter(task -> SimulatedWorker.isWorker(task.task.spec()))
                .map(QueuedTask::snapshot)
                .toList();
    }

    synchronized int submissions() {
        return jobs.size();
    }

    synchronized int liveTasks() {
        return live;
    }
}
