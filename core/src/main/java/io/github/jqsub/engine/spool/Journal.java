package io.github.jqsub.engine.spool;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Complaint;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.host.Log;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.slf4j.LoggerFactory;

/** The journals of batches. Each driver appends to a file of its own in each batch that it follows. */
public final class Journal {
    private final Spool spool;
    private final Locks locks;
    private final Complaint complaint = new Complaint(Journal.class, "Cannot write the journal for now");

    /** Holds on to the batches, so that none is read back from the spool while lines are missing there. */
    private Map<Subject, StringBuilder> unwritten = new LinkedHashMap<>();

    /** A batch in memory. */
    public interface Subject {
        String token();
    }

    /** An entry with its time, in milliseconds since 1970. */
    public record Line(long millis, JournalEntry entry) {}

    public Journal(Spool spool, Locks locks) {
        this.spool = spool;
        this.locks = locks;
    }

    /** Notes a line for the next {@link #flush}. This touches no file. */
    public synchronized void add(Subject batch, Line line) {
        // The leading newline closes a line that a full disk has torn.
        Lines.write(
                unwritten.computeIfAbsent(batch, key -> new StringBuilder("\n")),
                Iterables.concat(List.of(line.millis), line.entry.fields()));
    }

    /** Writes what has been noted. What cannot be written is kept for the next call. */
    public void flush() {
        synchronized (locks.take(Locks.Name.JOURNAL)) {
            Map<Subject, StringBuilder> taken;
            synchronized (this) {
                taken = unwritten;
                unwritten = new LinkedHashMap<>();
            }
            try {
                for (Iterator<Map.Entry<Subject, StringBuilder>> each =
                                taken.entrySet().iterator();
                        each.hasNext();
                        each.remove()) {
                    Map.Entry<Subject, StringBuilder> lines = each.next();
                    write(lines.getKey().token(), lines.getValue().toString());
                }
            } finally {
                synchronized (this) {
                    unwritten.forEach((batch, later) -> taken.merge(batch, later, StringBuilder::append));
                    unwritten = taken;
                }
            }
        }
    }

    private void write(String token, String text) {
        try {
            spool.files.append(spool.journals(token) + "/" + spool.driver, text);
        } catch (SchedulerException e) {
            if (spool.has(token)) {
                throw e;
            }
            LoggerFactory.getLogger(Journal.class).debug("The batch {} has been removed from the spool", token);
        }
    }

    /** As {@link #flush}, where the jobs' own records stand in until the lines are written. */
    public void flushQuietly() {
        complaint.attempt(this::flush);
    }

    /**
     * Reads the texts of one batch's journals, in the order of their lines' times. A damaged line is left out. That costs
     * little, because the jobs' own records tell what ran, and a claim keeps a job from running again.
     */
    public static List<Line> read(String directory, List<String> texts) {
        List<Line> lines = new ArrayList<>();
        texts.stream().flatMap(Lines::read).forEach(line -> {
            try {
                Iterator<String> fields = line.iterator();
                // A crash of the machine may have left zeros ahead of a line.
                long millis = Long.parseLong(CharMatcher.is('\0').trimLeadingFrom(fields.next()));
                JournalEntry.read(fields).ifPresent(entry -> lines.add(new Line(millis, entry)));
            } catch (IllegalArgumentException | NoSuchElementException e) {
                warnOfDamage(directory, e);
            }
        });
        lines.sort(Comparator.comparingLong(Line::millis));
        return lines;
    }

    public static void warnOfDamage(String directory, RuntimeException cause) {
        Log.warn(
                Journal.class,
                "A line of a journal in {} is damaged, and is left out: {}",
                directory,
                cause.toString());
    }
}
