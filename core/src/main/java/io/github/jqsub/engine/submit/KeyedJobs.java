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
import io.github.jqsub.engine.spool.SpecCodec;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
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

    /** For batches that were stored in another directory, whether that is this one under another name. */
    private final Map<Batch, Boolean> isSameWork = new MapMaker().weakKeys().makeMap();

    public KeyedJobs(Settings settings, Spool spool, KeyIndex keys, BatchStore store, Attacher attacher) {
        this.settings = settings;
        this.spool = spool;
        this.keys = keys;
        this.store = store;
        this.attacher = attacher;
    }

    KeyIndex.Holders lookUp(List<JobSpec> specs) {
        List<String> wanted = new ArrayList<>();
        specs.forEach(spec -> spec.key().ifPresent(wanted::add));
        return wanted.isEmpty() ? KeyIndex.Holders.NONE : keys.lookUp(wanted);
    }

    /**
     * Returns the job that answers for a spec with a key. A job that never reached the scheduler does not.
     *
     * @param rerunsFailures whether a job that did not succeed does not either
     * @throws JobRejectedException if the key belongs to a different job
     */
    Optional<Tracked> find(JobSpec spec, KeyIndex.Holders holders, boolean rerunsFailures) {
        String key = spec.key().orElseThrow();
        Optional<Tracked> job = holders.of(key).flatMap(id -> stored(key, id));
        if (rerunsFailures) {
            job.ifPresent(attacher::refresh);
            job = job.filter(it -> it.result().map(JobResult::succeeded).orElse(true));
        }
        job = job.filter(it -> !it.hasEnded() || !it.tasks().stream().allMatch(TrackedJob::isDropped));
        job.ifPresent(known -> {
            checkPlace(known, spec);
            differences(known.spec(), spec).ifPresent(words -> {
                throw new JobRejectedException(belongsTo(key, known.id()) + ", which is another job: " + words
                        + ". Use a new key, or resubmit if that job has failed.");
            });
        });
        return job;
    }

    private static String belongsTo(String key, JobId id) {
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

    /** A job that ran on another scheduler, or in another directory, did other work. A directory that was moved with its spool is the same. */
    private void checkPlace(Tracked known, JobSpec given) {
        BatchHeader batch = known.batch().header();
        String then = JobFiles.directory(given, batch.jobDirectory(), batch.home());
        String now = JobFiles.directory(
                given, settings.directory(), settings.transport().home());
        String difference;
        if (!batch.dialect().equals(settings.adapter().dialect())) {
            difference = "was submitted to " + batch.dialect() + ", not to "
                    + settings.adapter().dialect();
        } else if (!then.equals(now) && !isSameWork.computeIfAbsent(known.batch(), key -> isSameWork(batch))) {
            difference = "runs in " + then + ", not in " + now;
        } else {
            return;
        }
        throw new JobRejectedException(belongsTo(given.key().orElseThrow(), known.id()) + ", which " + difference
                + ". To run it here too, use another key or another spool than " + spool.root + ".");
    }

    private boolean isSameWork(BatchHeader batch) {
        boolean wasMoved = !spool.root.equals(batch.spool())
                && settings.transport().files().list(batch.jobDirectory()).isEmpty();
        return wasMoved || Spool.isSame(batch.jobDirectory(), settings.directory(), settings.transport());
    }

    /** Returns in words how two specs differ, if they are not the same job. */
    Optional<String> differences(JobSpec stored, JobSpec given) {
        return stored.equals(given)
                ? Optional.empty()
                : Optional.of(String.join(
                                "; ",
                                SpecCodec.differences(
                                        SpecCodec.encode(stored, this::identity),
                                        SpecCodec.encode(given, this::identity))))
                        .filter(words -> !words.isEmpty());
    }

    /** A parent is the same across programs if it has the same key. */
    private String identity(Dependency parent) {
        Optional<Tracked> job = parent.id().filter(id -> !id.isNative()).flatMap(store::find);
        OptionalInt index =
                job.orElse(null) instanceof TrackedJob task ? task.files().arrayIndex() : OptionalInt.empty();
        return parent.spec()
                .or(() -> job.map(Tracked::spec))
                .flatMap(JobSpec::key)
                .map(key -> "key " + key + (index.isPresent() ? "[" + index.getAsInt() + "]" : ""))
                .orElseGet(() -> parent.id().map(JobId::toString).orElse("a new job without a key"));
    }
}
