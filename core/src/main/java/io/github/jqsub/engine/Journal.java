package io.github.jqsub.engine;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Action;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this driver did to jobs and learnt of them, appended to a file of its own in each batch. */
final class Journal {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

    private final Engine engine;
    private final Object writing = new Object();
    /** Holds the batches, so that none is read back from the spool while lines are missing there. */
    private Map<Batch, StringBuilder> unwritten = new LinkedHashMap<>();

    private volatile boolean failing;

    Journal(Engine engine) {
        this.engine = engine;
    }

    private synchronized void add(Batch batch, Object... fields) {
        // Lines are replayed in the order of their times, and clocks differ or are set back.
        batch.lastMillis = Math.max(batch.lastMillis, engine.timeline.calendar().toEpochMilli());
        // The leading newline closes a line that a full disk has torn.
        Lines.write(
                unwritten.computeIfAbsent(batch, key -> new StringBuilder("\n")),
                Lists.asList(batch.lastMillis, fields));
    }

    private static Indices indices(List<Run> runs) {
        return Indices.of(runs.stream().mapToInt(run -> run.index).toArray());
    }

    /** Notes that a driver follows a batch. */
    void joined(Batch batch) {
        add(batch, "join");
    }

    /** Notes that a submit command is about to run for these jobs, which are in the order of their indices. */
    void submitting(Allocation allocation, List<Run> runs, int attempt, boolean gated) {
        add(
                runs.get(0).batch(),
                "submit",
                allocation.token,
                attempt,
                indices(runs),
                gated ? "gated" : "free",
                allocation.name);
    }

    void accepted(Batch batch, Allocation allocation) {
        add(batch, "accept", allocation.token, allocation.job, allocation.warning);
    }

    /** Notes that a submission certainly did not arrive. */
    void refused(Batch batch, Allocation allocation) {
        add(batch, "refuse", allocation.token);
    }

    /** Notes what the caller wants of jobs, or that the scheduler refused it. */
    void asked(Action action, List<Run> runs, boolean stands) {
        String wish = action == Action.CANCEL
                ? (stands ? "cancel" : "keep")
                : (action == Action.HOLD) == stands ? "hold" : "release";
        runs.stream()
                .filter(run -> !run.isForeign())
                .collect(groupingBy(Run::batch))
                .forEach((batch, some) -> add(batch, wish, indices(some)));
    }

    /** Notes the result of an attempt: {@code final}, {@code retry} or {@code dropped}. */
    void ended(Run run, JobResult result, String kind) {
        Usage usage = result.usage();
        add(
                run.batch(),
                "end",
                run.index,
                result.attempt(),
                kind,
                result.outcome(),
                text(result.exitCode()),
                text(result.signal()),
                text(usage.submitTime().map(Instant::toEpochMilli)),
                text(usage.startTime().map(Instant::toEpochMilli)),
                text(usage.endTime().map(Instant::toEpochMilli)),
                String.join(",", usage.hosts()),
                text(usage.cpuTime().map(Duration::toMillis)),
                text(usage.peakMemory().map(Memory::toMib)),
                result.explanation());
    }

    private static String text(OptionalInt value) {
        return value.isPresent() ? Integer.toString(value.getAsInt()) : "";
    }

    private static String text(Optional<Long> value) {
        return value.map(Object::toString).orElse("");
    }

    /** Writes what has been noted. What cannot be written is kept for the next call. */
    void flush() {
        synchronized (writing) {
            Map<Batch, StringBuilder> taken;
            synchronized (this) {
                taken = unwritten;
                unwritten = new LinkedHashMap<>();
            }
            try {
                for (Iterator<Map.Entry<Batch, StringBuilder>> each =
                                taken.entrySet().iterator();
                        each.hasNext();
                        each.remove()) {
                    Map.Entry<Batch, StringBuilder> lines = each.next();
                    write(lines.getKey(), lines.getValue().toString());
                }
            } finally {
                synchronized (this) {
                    unwritten.forEach((batch, later) -> taken.merge(batch, later, StringBuilder::append));
                    unwritten = taken;
                }
            }
        }
    }

    private void write(Batch batch, String text) {
        ClusterFiles files = engine.spool.files;
        try {
            files.append(engine.spool.journals(batch.token) + "/" + engine.spool.driver, text);
        } catch (SchedulerException e) {
            if (batch.isStored()) {
                throw e;
            }
            LOG.debug("The batch {} has been removed from the spool", batch.token);
        }
    }

    /** As {@link #flush}, where the jobs' own records stand in until the lines are written. */
    void flushQuietly() {
        try {
            flush();
            failing = false;
        } catch (SchedulerException e) {
            if (!failing) {
                LOG.warn("Cannot write the journal for now: {}", e.getMessage());
            }
            failing = true;
        }
    }
}
