package io.github.jqsub.local;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Starts tasks in order as CPUs come free. One thread starts them, keeps their time and tells of them. */
final class LocalQueue {
    /** How long an ended job can still be asked for. */
    private static final Duration KEPT = Duration.ofSeconds(30);

    /** Keeps ids apart from those of other programs, whose jobs may still run. */
    private final String prefix = "l" + Long.toUnsignedString(new SecureRandom().nextLong() >>> 20, 36) + "n";

    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1,
            new ThreadFactoryBuilder()
                    .setNameFormat("jqsub-local")
                    .setDaemon(true)
                    .build());
    private final Deputy deputy = new Deputy(thread);
    private final Map<String, LocalJob> jobs = new LinkedHashMap<>();
    private final Set<LocalJob> waiting = new LinkedHashSet<>();
    private final Map<NativeId, RunningTask> running = new LinkedHashMap<>();
    private volatile Consumer<Observation> listener = row -> {};
    private int freeCpus;
    private long count;

    LocalQueue(int cpus) {
        freeCpus = cpus;
        thread.setRemoveOnCancelPolicy(true);
        thread.setKeepAliveTime(1, TimeUnit.SECONDS);
        thread.allowCoreThreadTimeOut(true);
    }

    void listen(Consumer<Observation> listener) {
        this.listener = listener;
    }

    private void after(Duration delay, Runnable task) {
        var unused = thread.schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    synchronized String add(Function<String, LocalJob> make) {
        LocalJob job = make.apply(prefix + ++count);
        jobs.put(job.id, job);
        waiting.add(job);
        thread.execute(() -> startWhenDue(job));
        return job.id;
    }

    /** The timer does not follow the calendar when the clock is set or the machine sleeps, so it looks every few seconds. */
    private void startWhenDue(LocalJob job) {
        Duration left = Duration.between(Instant.now(), job.notBefore);
        synchronized (this) {
            job.isDue |= left.isNegative();
            if (!job.isDue) {
                if (jobs.containsKey(job.id)) {
                    after(Comparators.min(left.plusMillis(1), Duration.ofSeconds(5)), () -> startWhenDue(job));
                }
                return;
            }
        }
        startTasks();
    }

    private void startTasks() {
        for (Observation row = startNext(); row != null; row = startNext()) {
            listener.accept(row);
        }
    }

    /** No task passes an earlier one that only lacks CPUs, so wide jobs do not starve. */
    private synchronized @Nullable Observation startNext() {
        for (Iterator<LocalJob> each = waiting.iterator(); each.hasNext(); ) {
            LocalJob job = each.next();
            if (job.ready.isEmpty()) {
                each.remove();
            } else if (job.mayStartAnother()) {
                return job.limits.cpus() > freeCpus ? null : start(job, job.ready.nextSetBit(0));
            }
        }
        return null;
    }

    private Observation start(LocalJob job, int task) {
        job.ready.clear(task);
        ProcessTree tree;
        try {
            tree = job.start(task);
        } catch (SchedulerException e) {
            return end(
                    job,
                    task,
                    job.row(JobState.ENDED, task)
                            .ended(Outcome.FAILED)
                            .reason(String.valueOf(e.getMessage()))
                            .build());
        }
        deputy.add(tree, job.limits, job.log(task));
        RunningTask started = new RunningTask(tree, thread, () -> job.row(JobState.RUNNING, task));
        started.enforce(job.limits, job.log(task));
        running.put(job.idOf(task), started);
        job.running++;
        freeCpus -= job.limits.cpus();
        started.onEnd(row -> {
            deputy.remove(tree);
            synchronized (this) {
                running.remove(job.idOf(task));
                job.running--;
                freeCpus += job.limits.cpus();
                end(job, task, row);
            }
            listener.accept(row);
            startTasks();
        });
        return started.row.get().build();
    }

    private Observation end(LocalJob job, int task, Observation row) {
        job.ended.put(task, row);
        if (job.ended.size() == job.size) {
            after(KEPT, () -> forget(job));
        }
        return row;
    }

    private synchronized void forget(LocalJob job) {
        jobs.remove(job.id);
    }

    synchronized List<Observation> rows(Predicate<LocalJob> wanted) {
        List<Observation> rows = new ArrayList<>();
        jobs.values().stream().filter(wanted).forEach(job -> rows.addAll(job.rows()));
        running.forEach((id, task) -> {
            LocalJob job = jobs.get(id.job());
            if (job == null || wanted.test(job)) {
                rows.add(task.row.get().build());
            }
        });
        return rows;
    }

    /** Returns these jobs' rows, and from now on follows those of their tasks that another program started. */
    synchronized List<Observation> query(Set<String> ids, SchedulerAdapter adapter) {
        if (!jobs.keySet().containsAll(ids)) {
            ProcessTree.findAll()
                    .forEach((mark, tree) -> adapter.parse(mark)
                            .filter(id ->
                                    ids.contains(id.job()) && !jobs.containsKey(id.job()) && !running.containsKey(id))
                            .ifPresent(id -> adopt(id, tree)));
        }
        return rows(job -> ids.contains(job.id));
    }

    /** The task's limits are kept by the program that started it, or by that one's deputy. */
    private void adopt(NativeId id, ProcessTree tree) {
        RunningTask task = new RunningTask(tree, thread, () -> {
            Observation.Builder row =
                    Observation.of(id.job(), JobState.RUNNING.name()).state(JobState.RUNNING);
            id.task().ifPresent(number -> row.tasks(Indices.of(number)));
            return row;
        });
        running.put(id, task);
        freeCpus--;
        task.onEnd(row -> {
            synchronized (this) {
                running.remove(id);
                freeCpus++;
            }
            listener.accept(row);
            startTasks();
        });
    }

    synchronized List<RunningTask> running(List<NativeId> ids) {
        Set<NativeId> wanted = Set.copyOf(ids);
        return List.copyOf(Maps.filterKeys(running, id -> wanted.contains(id) || wanted.contains(NativeId.of(id.job())))
                .values());
    }

    synchronized void control(Action action, List<NativeId> ids) {
        List<Observation> told = new ArrayList<>();
        for (NativeId id : ids) {
            LocalJob job = jobs.get(id.job());
            if (job != null) {
                int last = Math.min(job.size, id.task().orElse(job.size));
                for (int task = id.task().orElse(1); task <= last; task++) {
                    control(action, job, task, told);
                }
            }
        }
        if (action == Action.CANCEL) {
            running(ids).forEach(task -> task.stop(Outcome.CANCELLED));
        }
        thread.execute(() -> {
            told.forEach(listener);
            startTasks();
        });
    }

    private void control(Action action, LocalJob job, int task, List<Observation> told) {
        if (job.ready.get(task) || job.held.get(task)) {
            job.held.set(task, action == Action.HOLD);
            job.ready.set(task, action == Action.RELEASE);
            if (action == Action.RELEASE) {
                waiting.add(job);
            } else if (action == Action.CANCEL) {
                told.add(end(
                        job,
                        task,
                        job.row(JobState.ENDED, task).ended(Outcome.CANCELLED).build()));
            }
        }
    }
}
