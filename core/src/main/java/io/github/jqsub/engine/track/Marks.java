package io.github.jqsub.engine.track;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** What a driver writes into jobs' records: seals, which keep any copy from running, and verdicts, which children read. */
public final class Marks {
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Spool spool;
    private final Journal journal;
    private final ClusterFiles files;
    private final Alarm alarm;

    /** What has yet to be written, by record. */
    private final Map<String, Mark> unwritten = new ConcurrentHashMap<>();

    private record Mark(Batch batch, String text, boolean isSeal) {}

    /** What came of sealing a record. */
    enum Sealing {
        DONE,
        CLAIMED,
        UNWRITABLE
    }

    public Marks(Timeline timeline, Spool spool, Journal journal) {
        this.spool = spool;
        this.journal = journal;
        files = spool.files;
        alarm = new Alarm(timeline, Timeline.Lane.RECORDS, this::flush);
    }

    /** Seals a record now, unless someone has claimed it. */
    Sealing seal(String record, Outcome outcome) {
        try {
            return files.create(record, ExitRecord.seal(outcome)) ? Sealing.DONE : Sealing.CLAIMED;
        } catch (SchedulerUnavailableException e) {
            throw e;
        } catch (SchedulerException e) {
            return Sealing.UNWRITABLE;
        }
    }

    /** Takes the claim of a job's current attempt as cancelled, and returns whether no copy of it has started or now can. */
    public boolean keepFromStarting(TrackedJob job) {
        String record = job.files().record(job.attempt());
        return files.create(record, ExitRecord.seal(Outcome.CANCELLED))
                || ExitRecord.parse(files.read(record).orElse("")).hasNeverRun();
    }

    /** Under the lock: has an attempt's record sealed by the next {@link #flush}. */
    void sealLater(TrackedJob job, int attempt, Outcome outcome) {
        unwritten.put(job.files().record(attempt), new Mark(job.batch(), ExitRecord.seal(outcome), true));
    }

    /** Under the lock: notes what the record of a job that has ended must say to its children, or to a stray copy. */
    public void ended(TrackedJob job, JobResult result) {
        if (job.batch().host() != null) {
            endedNearPool(job, result);
        }
        if (job.isPooled()) {
            return;
        }
        ExitRecord record = job.evidence().record();
        ExitRecord.Exit exit = record.exit();
        if (job.isCancelled() && !result.succeeded() && job.spec().retry().isPresent()) {
            // Another driver that follows the job may be submitting a retry.
            sealLater(job, job.attempt() + (record.start() == null ? 0 : 1), Outcome.CANCELLED);
        }
        if (record.start() == null && !result.succeeded()) {
            if (record.equals(ExitRecord.NONE)
                    && (!job.awaitedBy().isEmpty() || !job.copies().isEmpty())) {
                sealLater(job, job.attempt(), result.outcome());
            }
        } else if (!job.awaitedBy().isEmpty() && (exit == null || !exit.notes().isEmpty())) {
            unwritten.put(
                    job.files().record(job.attempt()),
                    new Mark(job.batch(), ExitRecord.verdictLine(result.succeeded()), false));
        }
    }

    /**
     * A task in a worker has no record. Its children read the workers' logs if they are in a worker too and it has succeeded,
     * and otherwise a record that is written for them here.
     */
    private void endedNearPool(TrackedJob job, JobResult result) {
        if (job.isPooled()
                ? job.awaitedBy().stream().anyMatch(parents -> !result.succeeded() || parents.hasUnpooledChild())
                : !job.earlier().isEmpty() && !job.awaitedBy().isEmpty()) {
            // A child looks at the records from the first on, and the attempts that ran in a worker have none.
            for (int attempt = 1; attempt <= (job.isPooled() ? 1 : job.attempt() - 1); attempt++) {
                unwritten.put(
                        job.files().record(attempt),
                        new Mark(job.batch(), ExitRecord.verdictLine(result.succeeded()), false));
            }
        }
    }

    /** Writes the journal, and then the marks. What cannot be written now is kept for later. */
    public void writeDown() {
        journal.flushQuietly();
        flush();
    }

    /** Writes what has been noted. What cannot be written is tried again soon, for as long as its batch exists. */
    private void flush() {
        for (Map.Entry<String, Mark> each : Map.copyOf(unwritten).entrySet()) {
            Mark mark = each.getValue();
            try {
                write(each.getKey(), mark);
                unwritten.remove(each.getKey(), mark);
            } catch (SchedulerException e) {
                LoggerFactory.getLogger(Marks.class).debug("Cannot write {} for now", each.getKey(), e);
                alarm.ringWithin(PAUSE);
                return;
            }
        }
    }

    private void write(String record, Mark mark) {
        try {
            if (mark.isSeal) {
                files.create(record, mark.text);
            } else {
                files.append(record, "\n" + mark.text);
            }
        } catch (SchedulerException e) {
            if (spool.has(mark.batch.token())) {
                throw e;
            }
        }
    }
}
