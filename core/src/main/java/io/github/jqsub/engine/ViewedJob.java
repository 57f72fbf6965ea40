package io.github.jqsub.engine;

import com.google.common.collect.Lists;
import com.google.common.io.ByteStreams;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.site.Site;
import io.github.jqsub.view.JobView;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A job as a {@link Look} has left it. Nothing changes it afterwards. */
record ViewedJob(Look look, Tracked job, boolean isReplaced) implements JobView {
    Job handle() {
        return look.services().handle(job);
    }

    Instant stored() {
        return job.batch().header().time();
    }

    ViewedJob replaced() {
        return new ViewedJob(look, job, true);
    }

    /** Returns an earlier view that has the scheduler's word, unless the files have news since then. */
    ViewedJob orEarlier(@Nullable ViewedJob earlier) {
        return earlier == null || job.hasEnded() || progress() > earlier.progress() ? this : earlier;
    }

    /** Returns how many attempts have started, plus how many have ended. */
    private long progress() {
        synchronized (look.services().table()) {
            return job.tasks().stream()
                    .mapToLong(task -> 2L * task.earlier().size()
                            + (task.hasEnded() ? 2 : task.evidence().record().start() != null ? 1 : 0))
                    .sum();
        }
    }

    @Override
    public JobId id() {
        return job.id();
    }

    @Override
    public JobSpec spec() {
        return job.spec();
    }

    @Override
    public String dialect() {
        return job.batch().header().dialect();
    }

    @Override
    public String connectionDirectory() {
        return job.batch().header().jobDirectory();
    }

    @Override
    public Optional<Site> site() {
        List<Site> builtIn = look.services().adapter().sites();
        return Optional.ofNullable(job.batch().header().site())
                .filter(fields -> !fields.isEmpty())
                .map(fields -> {
                    try {
                        return Site.fromFields(fields, builtIn, Optional.empty());
                    } catch (JobRejectedException ownRules) {
                        return Site.fromFields(
                                fields.stream()
                                        .filter(field -> !field.startsWith("code="))
                                        .toList(),
                                builtIn,
                                Optional.empty());
                    }
                });
    }

    @Override
    public Optional<String> nativeId() {
        return handle().nativeId();
    }

    @Override
    public OptionalInt arrayIndex() {
        return handle().arrayIndex();
    }

    @Override
    public JobStatus status() {
        return job.status();
    }

    @Override
    public Optional<JobResult> result() {
        return job.result();
    }

    @Override
    public List<JobResult> attempts() {
        return handle().attempts();
    }

    @Override
    public Usage usage() {
        return job.result().map(JobResult::usage).orElseGet(() -> {
            synchronized (look.services().table()) {
                return job instanceof TrackedJob task ? task.evidence().record().usage() : Usage.UNKNOWN;
            }
        });
    }

    @Override
    public List<JobView> tasks() {
        return Lists.transform(job.tasks(), task -> new ViewedJob(look, task, isReplaced));
    }

    @Override
    public boolean isWorker() {
        return WorkerKeys.employer(job.spec()).isPresent();
    }

    @Override
    public InputStream openStdout(long offset) {
        return open(false, offset);
    }

    @Override
    public InputStream openStderr(long offset) {
        return open(true, offset);
    }

    private InputStream open(boolean error, long offset) {
        if (job instanceof TrackedJob task) {
            return open(task, error, offset);
        }
        InputStream all = Outputs.concat(job.tasks(), task -> open(task, error, 0));
        try {
            ByteStreams.exhaust(ByteStreams.limit(all, offset));
            return all;
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output of " + id() + ": " + e, e);
        }
    }

    /** Until a job starts, a file of the caller's may hold an earlier job's output. */
    private InputStream open(TrackedJob task, boolean error, long offset) {
        synchronized (look.services().table()) {
            if (!task.hasEnded() && !task.hasStarted() && task.files().namesOutput(error)) {
                return InputStream.nullInputStream();
            }
        }
        return look.services().outputs().open(task, error, offset);
    }

    @Override
    public String toString() {
        return job.toString();
    }
}
