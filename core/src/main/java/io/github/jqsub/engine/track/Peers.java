package io.github.jqsub.engine.track;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/**
 * The other drivers that follow a batch. A driver journals a cancel before it looks for them, and one that joins reads the
 * journals afterwards. So either the first knows that there may be another copy of the job, or the second knows of the cancel.
 */
public final class Peers {
    private final Settings settings;
    private final Spool spool;
    private final JobTable table;

    public Peers(Settings settings, Spool spool, JobTable table) {
        this.settings = settings;
        this.spool = spool;
        this.table = table;
    }

    /** Returns how many bytes of a journal's text are whole lines. */
    static long wholeLines(String text) {
        return text.substring(0, text.lastIndexOf('\n') + 1).getBytes(UTF_8).length;
    }

    /** Returns the other drivers that have ever followed a batch. */
    List<String> of(Batch batch) {
        return spool.files.list(spool.journals(batch.token())).stream()
                .filter(driver -> !driver.equals(spool.driver))
                .toList();
    }

    /** Returns whether one of these drivers may still be running. A driver that has an inbox removes it as it closes. */
    boolean anyMayLive(List<String> drivers) {
        return !drivers.isEmpty()
                && (settings.isPushed() || !Collections.disjoint(drivers, spool.files.list(spool.inboxes())));
    }

    /** Takes over the cancels that other drivers have journalled since the last look, so that all report the same ends. */
    public void hear(Batch batch) {
        List<String> journals = of(batch).stream()
                .map(driver -> spool.journals(batch.token()) + "/" + driver)
                .toList();
        Iterator<Long> sizes = spool.files.sizes(journals).iterator();
        for (String journal : journals) {
            long offset = batch.heardOf(journal);
            if (sizes.next() > offset) {
                String text = read(journal, offset);
                List<Journal.Line> lines = Journal.read(batch.header().directory(), List.of(text));
                synchronized (table) {
                    table.heard(batch, lines);
                }
                batch.setHeardOf(journal, offset + wholeLines(text));
            }
        }
    }

    private String read(String journal, long offset) {
        try (InputStream in = spool.files.open(journal, offset)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + journal + ": " + e, e);
        }
    }
}
