package io.github.jqsub.engine;

import com.google.common.collect.Lists;
import com.google.common.io.ByteSource;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.OutputFiles;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Streams over jobs' output. */
final class Outputs {
    private static final Duration FOLLOW_PAUSE = Duration.ofMillis(200);

    private final ClusterFiles files;
    private final JobTable table;
    private final Waits waits;
    private final RecordReader reader;
    private final BatchStore store;

    Outputs(ClusterFiles files, JobTable table, Waits waits, RecordReader reader, BatchStore store) {
        this.store = store;
        this.files = files;
        this.table = table;
        this.waits = waits;
        this.reader = reader;
    }

    /** Opens what a job has written so far. */
    InputStream open(TrackedJob job, boolean error, long offset) {
        if (job.isForeign()) {
            throw new SchedulerException(
                    "jqsub did not submit " + job.id() + ", and does not know where its output is");
        }
        return openRun(
                store.runOf(job).orElseThrow(() -> OutputFiles.gone(job.id(), "the earlier array that ran it")),
                error,
                offset);
    }

    private InputStream openRun(TrackedJob job, boolean error, long offset) {
        JobFiles names = job.files();
        // A lost job may have run, but a file of the caller's may be an earlier job's.
        boolean neverRan = job.hasEnded()
                && !hasStarted(job)
                && (job.result().orElseThrow().outcome() != Outcome.LOST || names.namesOutput(error) || job.isPooled());
        if (neverRan || (error && job.spec().joinsOutput())) {
            return InputStream.nullInputStream();
        }
        TaskHost host = job.host();
        return host != null && !names.namesOutput(error)
                ? host.open(job, error, offset)
                : OutputFiles.unlessEmpty(files.open(names.output(error), offset), () -> checkIsThere(job, error));
    }

    private boolean hasStarted(TrackedJob job) {
        synchronized (table) {
            return job.hasStarted();
        }
    }

    /** A job that printed nothing may have no file, so its record must say whether there was any output. */
    private void checkIsThere(TrackedJob job, boolean error) {
        JobFiles names = job.files();
        String file = names.output(error);
        if (job.hasEnded() && files.sizes(List.of(file)).get(0) < 0 && !file.startsWith("/dev/")) {
            List<Optional<String>> records = files.read(List.of(
                    names.record(1), names.record(job.result().orElseThrow().attempt())));
            ExitRecord.Exit exit = ExitRecord.parse(records.get(1).orElse("")).exit();
            if (records.get(job.batch().host() == null ? 0 : 1).isEmpty()
                    || (exit != null && (error ? exit.errSize() : exit.outSize()) > 0)) {
                throw OutputFiles.gone(job.id(), file);
            }
        }
    }

    /** Returns the jobs' streams one after another, with one open at a time. */
    static InputStream concat(List<TrackedJob> jobs, Function<TrackedJob, InputStream> open) {
        if (jobs.size() == 1) {
            return open.apply(jobs.get(0));
        }
        try {
            return ByteSource.concat(Lists.<TrackedJob, ByteSource>transform(jobs, job -> new ByteSource() {
                        @Override
                        public InputStream openStream() {
                            return open.apply(job);
                        }
                    }))
                    .openStream();
        } catch (IOException e) {
            throw new SchedulerException("Cannot open the output: " + e, e);
        }
    }

    /** Returns a job's output as a stream that waits for more until the job has ended. */
    InputStream follow(TrackedJob job) {
        return new InputStream() {
            private InputStream current = InputStream.nullInputStream();
            private long offset;
            private boolean complete;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] buffer, int from, int length) throws IOException {
                int count = current.read(buffer, from, length);
                while (count < 0 && !complete) {
                    current.close();
                    complete = waits.atMost(table.endOf(job), FOLLOW_PAUSE).isPresent();
                    if (job.status().state() == JobState.RUNNING && !hasStarted(job)) {
                        reader.examine(List.of(job)); // The scheduler's word came ahead of the record.
                    }
                    // Until the job starts, a file of the caller's may hold an earlier job's output.
                    current = complete || hasStarted(job) ? open(job, false, offset) : InputStream.nullInputStream();
                    count = current.read(buffer, from, length);
                }
                offset += Math.max(0, count);
                return count;
            }

            @Override
            public void close() throws IOException {
                current.close();
            }
        };
    }
}
