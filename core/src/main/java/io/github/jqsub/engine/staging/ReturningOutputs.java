package io.github.jqsub.engine.staging;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.Content;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.host.Log;
import io.github.jqsub.transport.ClusterFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Fetches the declared outputs of the jobs that have succeeded, and gives the ends that users wait for, which come after that. */
public final class ReturningOutputs {
    private final Settings settings;
    private final ClusterFiles files;
    private final DeclaredFiles there;
    private final String spool;
    private final JobTable table;
    private final Map<Tracked, CompletableFuture<JobResult>> ends =
            new MapMaker().weakKeys().makeMap();
    private final BlockingQueue<Fetch> due = new LinkedBlockingQueue<>();
    private final AtomicBoolean isCalled = new AtomicBoolean();

    private record Fetch(JobResult result, Map<String, Path> targets, CompletableFuture<JobResult> end) {}

    public ReturningOutputs(Settings settings, ClusterFiles files, DeclaredFiles there, JobTable table) {
        this.there = there;
        spool = settings.spool();
        this.settings = settings;
        this.files = files;
        this.table = table;
    }

    /** A simulated job writes no files. */
    private boolean hasAny(Tracked job) {
        return settings.staging().isPresent()
                && !settings.isSimulated()
                && job.specIfOwn().filter(spec -> !spec.outputs().isEmpty()).isPresent();
    }

    /** Has a job's outputs come back when it succeeds, whether or not anyone waits for it. */
    public void expect(Tracked job) {
        if (hasAny(job) && !ends.containsKey(job)) {
            var unused = endOf(job);
        }
    }

    /** Returns whether a job has ended, and has nothing to come back. */
    public boolean isOver(Tracked job) {
        return job.hasEnded() && !hasAny(job);
    }

    /** Returns a job's end, which fails if its outputs cannot be fetched. The next call then tries again. */
    public CompletableFuture<JobResult> endOf(Tracked job) {
        if (!hasAny(job)) {
            return table.endOf(job);
        }
        synchronized (table) {
            CompletableFuture<JobResult> end = ends.get(job);
            if (end == null || end.isCompletedExceptionally()) {
                CompletableFuture<JobResult> own = table.endOf(job);
                end = job instanceof TrackedJob task
                        ? own.thenCompose(result -> result.succeeded() ? fetchSoon(task, result) : own)
                        : CompletableFuture.allOf(
                                        job.tasks().stream().map(this::endOf).toArray(CompletableFuture<?>[]::new))
                                .thenCompose(all -> own);
                ends.put(job, end);
            }
            return end;
        }
    }

    private CompletableFuture<JobResult> fetchSoon(TrackedJob task, JobResult result) {
        BatchHeader batch = task.batch().header();
        Mirror mirror = new Mirror(settings.staging().orElseThrow(), batch.jobDirectory());
        Fetch fetch = new Fetch(result, new LinkedHashMap<>(), new CompletableFuture<>());
        for (DeclaredPath output : DeclaredPath.of(
                Mirror.relative(task.spec().outputs()),
                task.spec(),
                task.files().arrayIndex(),
                new DeclaredPath.Base(batch.jobDirectory(), batch.home()))) {
            Optional<Path> target = mirror.of(output.path());
            if (target.isEmpty()) { // A driver without staging has submitted it.
                fail(fetch, output.path() + " is outside the connection's directory " + mirror.directory());
                return fetch.end;
            }
            fetch.targets.put(output.path(), target.get());
        }
        due.add(fetch);
        if (!isCalled.getAndSet(true)) {
            settings.timeline().callBack(this::fetchDue);
        }
        return fetch.end;
    }

    /** Fetches for all the jobs that have succeeded so far, together, and returns when that and any earlier fetch is done. */
    public synchronized void fetchDue() {
        isCalled.set(false);
        List<Fetch> all = new ArrayList<>();
        due.drainTo(all);
        if (!all.isEmpty()) {
            fetch(all, true);
        }
    }

    /** After a failure each job is tried alone, so that only those fail whose files do. */
    private void fetch(List<Fetch> all, boolean isFirstTry) {
        Map<String, Path> targets = new LinkedHashMap<>();
        all.forEach(fetch -> targets.putAll(fetch.targets));
        try {
            files.downloadAll(withoutNewer(targets));
        } catch (RuntimeException e) {
            for (Fetch fetch : all) {
                if (isFirstTry && !(e instanceof SchedulerUnavailableException)) {
                    fetch(List.of(fetch), false);
                } else {
                    fail(fetch, String.valueOf(e.getMessage()));
                }
            }
            return;
        }
        all.forEach(fetch -> fetch.end.complete(fetch.result));
    }

    /** Splits the outputs that are already here into their files, and leaves out those that are equal or have been edited here since. */
    private Map<String, Path> withoutNewer(Map<String, Path> targets) {
        Map<String, Path> wanted = new LinkedHashMap<>(targets);
        there.filesIn(Maps.filterEntries(
                                targets, each -> Files.exists(each.getValue()) || spool.startsWith(each.getKey() + "/"))
                        .keySet())
                .forEach((output, its) -> {
                    Path target = requireNonNull(wanted.remove(output));
                    its.forEach(file -> wanted.put(
                            file, file.equals(output) ? target : target.resolve(file.substring(output.length() + 1))));
                });
        Supplier<Duration> lead = Suppliers.memoize(there::clockLead);
        for (Copy copy : Copy.of(ImmutableMap.copyOf(Maps.filterValues(wanted, Files::isRegularFile)), there)) {
            if (!copy.differs()) {
                wanted.remove(copy.path());
            } else if (!copy.theirs().equals(Content.MISSING) && copy.isNewerHere(lead)) {
                Log.warn(
                        ReturningOutputs.class,
                        "{} is newer than the output {}, and is left as it is. Delete it to get that output.",
                        wanted.remove(copy.path()),
                        copy.path());
            }
        }
        return wanted;
    }

    private static void fail(Fetch fetch, String why) {
        String words = fetch.result
                        .name()
                        .map(name -> name + " (" + fetch.result.id() + ")")
                        .orElse(fetch.result.id().toString())
                + " has succeeded, but its outputs could not be fetched. " + why;
        Log.warn(ReturningOutputs.class, "{}", words);
        fetch.end.completeExceptionally(new SchedulerException(words));
    }
}
