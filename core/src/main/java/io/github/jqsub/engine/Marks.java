package io.github.jqsub.engine;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** What a driver writes into jobs' records: seals, which keep any copy from running, and verdicts, which children read. */
final class Marks {
    private static final Duration PAUSE = Duration.ofSeconds(1);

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

    Marks(Engine engine) {
        files = engine.spool.files;
        alarm = new Alarm(engine.timeline, Timeline.Lane.RECORDS, this::flush);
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

    /** Under the lock: has an attempt's record sealed by the next {@link #flush}. */
    void sealLater(Run run, int attempt, Outcome outcome) {
        unwritten.put(run.recordFile(attempt), new Mark(run.batch(), ExitRecord.seal(outcome), true));
    }

    /** Under the lock: notes what the record of a job that has ended must say to its children, or to a stray copy. */
    void ended(Run run, JobResult result) {
        ExitRecord record = run.evidence().record;
        ExitRecord.Exit exit = record.exit();
        if (run.cancelled && !result.succeeded() && run.original().retry().isPresent()) {
            // Another driver that follows the job may be submitting a retry.
            sealLater(run, run.attempt() + (record.start() == null ? 0 : 1), Outcome.CANCELLED);
        }
        if (record.start() == null && !result.succeeded()) {
            if (record.equals(ExitRecord.NONE) && (!run.children.isEmpty() || !run.doubted.isEmpty())) {
                sealLater(run, run.attempt(), result.outcome());
            }
        } else if (!run.children.isEmpty() && (exit == null || !exit.notes().isEmpty())) {
            unwritten.put(run.recordFile(), new Mark(run.batch(), ExitRecord.verdictLine(result.succeeded()), false));
        }
    }

    /** Writes what has been noted. What cannot be written is tried again soon, for as long as its batch exists. */
    void flush() {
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
            if (mark.batch.isStored()) {
                throw e;
            }
        }
    }
}
