package io.github.jqsub.engine.submit;

import com.google.common.collect.MapMaker;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.SpecDifferences;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Finds the job that a key already has, and checks that it is the job which the caller means. */
public final class KeyedJobs {
    private final Settings settings;
    private final Spool spool;
    private final KeyIndex keys;
    private final BatchStore store;
    private final Attacher attacher;
    private final JobTable table;
    private final RecordReader reader;

    /** For batches that were stored in another directory, whether that is this one under another name. */
    private final Map<Batch, Boolean> isSameWork = new MapMaker().weakKeys().makeMap();

    public KeyedJobs(
            Settings settings,
            Spool spool,
            KeyIndex keys,
            JobTable table,
            BatchStore store,
            RecordReader reader,
            Attacher attacher) {
        this.table = table;
        this.reader = reader;
        this.settings = settings;
        this.spool = spool;
        this.keys = keys;
        this.store = store;
        this.attacher = attacher;
    }

    public KeyIndex.Holders lookUp(List<JobSpec> specs) {
        List<String> wanted = new ArrayList<>();
        specs.forEach(spec -> spec.key().ifPresent(wanted::add));
        return wanted.isEmpty() ? KeyIndex.Holders.NONE : keys.lookUp(wanted);
    }

    /** Returns the job that has a key. One that never reached the scheduler does not count. */
    public Optional<Tracked> find(String key, KeyIndex.Holders holders) {
        return holders.of(key)
                .flatMap(id -> stored(key, id))
                .filter(it -> !it.hasEnded() || !it.tasks().stream().allMatch(TrackedJob::isDropped));
    }

    /** As {@link #find(String, KeyIndex.Holders)}, with a look at the index of its own. */
    public Optional<Tracked> find(String key) {
        return find(key, keys.lookUp(List.of(key)));
    }

    /** Brings a stored job up to date with its record and the scheduler. */
    void refresh(Tracked job) {
        attacher.refresh(job);
    }

    /** Returns whether it is too late for other resources to matter to a job. */
    boolean runsOrHasSucceeded(Tracked job) {
        if (!job.hasEnded()) {
            reader.readUnfollowed(job);
        }
        synchronized (table) {
            return job.result()
                    .map(JobResult::succeeded)
                    .orElseGet(() -> job.tasks().stream().anyMatch(TrackedJob::hasStarted));
        }
    }

    static String belongsTo(String key, JobId id) {
        return "The key \"" + key + "\" belongs to " + id;
    }

    /** Returns the job that the index names, unless it has been cleared. If its files are simply gone, the key has still run. */
    private Optional<Tracked> stored(String key, JobId id) {
        Optional<Tracked> job = store.find(id);
        if (job.isEmpty()
                && !spool.files.read(spool.specs(id.token())).equals(Optional.of(BatchFile.CLEARED))
                && id.equals(keys.lookUp(List.of(key)).jobs().get(key))) {
            throw new JobRejectedException(belongsTo(key, id) + ", whose files are missing from "
                    + spool.batch(id.token()) + ". " + Spool.REMEDY);
        }
        return job;
    }

    /** Refuses a job that ran on another scheduler or in another directory, since that did other work. */
    public void checkPlace(Tracked known, JobSpec given) {
        otherPlace(known, given).ifPresent(difference -> {
            throw new JobRejectedException(belongsTo(given.key().orElseThrow(), known.id()) + ", which " + difference
                    + ". To run it here, free the key with forget or \"jqsub forget\", or use another key or another spool than "
                    + spool.root + ".");
        });
    }

    /** A directory that was moved with its spool is the same place. */
    Optional<String> otherPlace(Tracked known, JobSpec given) {
        BatchHeader batch = known.batch().header();
        if (!batch.dialect().equals(settings.adapter().dialect())) {
            return Optional.of("was submitted to " + batch.dialect() + ", not to "
                    + settings.adapter().dialect());
        }
        String then = JobFiles.directory(given, batch.jobDirectory(), batch.home());
        String now = JobFiles.directory(
                given, settings.directory(), settings.transport().home());
        return then.equals(now) || isSameWork.computeIfAbsent(known.batch(), key -> isSameWork(batch))
                ? Optional.empty()
                : Optional.of("runs in " + then + ", not in " + now);
    }

    private boolean isSameWork(BatchHeader batch) {
        boolean wasMoved = !spool.root.equals(batch.spool())
                && settings.transport().files().list(batch.jobDirectory()).isEmpty();
        return wasMoved || Spool.isSame(batch.jobDirectory(), settings.directory(), settings.transport());
    }

    /** Refuses two specs of one call that have the same key, unless they are the same job. */
    public void checkTwins(JobSpec first, JobSpec second) {
        differences(first, second, SpecDifferences.Scope.SUBMISSION).ifPresent(words -> {
            throw new JobRejectedException(
                    "Two jobs of this call have the key \"" + first.key().orElseThrow() + "\": " + words);
        });
    }

    /** Returns in words how two specs differ. */
    public Optional<String> differences(JobSpec stored, JobSpec given, SpecDifferences.Scope scope) {
        return SpecDifferences.between(
                stored, given, scope, scope == SpecDifferences.Scope.TASK ? parent -> "" : this::identity);
    }

    /** A parent is the same across programs if it has the same key. */
    private String identity(Dependency parent) {
        Optional<Tracked> job = parent.id().filter(id -> !id.isNative()).flatMap(store::find);
        OptionalInt index =
                job.orElse(null) instanceof TrackedJob task ? task.files().arrayIndex() : OptionalInt.empty();
        return parent.key()
                .or(() -> job.map(Tracked::spec).flatMap(JobSpec::key))
                .map(key -> "key " + key + (index.isPresent() ? "[" + index.getAsInt() + "]" : ""))
                .orElseGet(() -> parent.id().map(JobId::toString).orElse("a new job without a key"));
    }
}
