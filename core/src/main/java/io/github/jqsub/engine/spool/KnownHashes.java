package io.github.jqsub.engine.spool;

import com.google.common.base.Suppliers;
import io.github.jqsub.api.SchedulerException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** The hashes of the inputs that have been read, so that a file which has not changed is not read again. Losing any only costs time. */
public final class KnownHashes {
    /** How many outdated lines the file may have beyond one for each current line. */
    private static final int SLACK = 1000;

    private final Spool spool;
    private final Supplier<Map<String, Entry>> entries = Suppliers.memoize(this::load);

    /** The hash of one version of a file. */
    public record Entry(String file, String version, String hash) {}

    public KnownHashes(Spool spool) {
        this.spool = spool;
    }

    private Map<String, Entry> load() {
        Map<String, Entry> latest = new ConcurrentHashMap<>();
        List<List<String>> lines = Lines.read(spool.files.read(spool.hashes()).orElse(""))
                .filter(line -> line.size() == 3 && line.get(2).length() == 64)
                .toList();
        lines.forEach(line -> latest.put(line.get(0), new Entry(line.get(0), line.get(1), line.get(2))));
        if (lines.size() > 2 * latest.size() + SLACK) {
            store(latest.values(), spool.files::write);
        }
        return latest;
    }

    public Optional<String> of(String file, String version) {
        return Optional.ofNullable(entries.get().get(file))
                .filter(entry -> entry.version.equals(version))
                .map(Entry::hash);
    }

    /** Returns whether any version of a file has been read. */
    public boolean has(String file) {
        return entries.get().containsKey(file);
    }

    public void add(List<Entry> fresh) {
        if (!fresh.isEmpty()) {
            fresh.forEach(entry -> entries.get().put(entry.file, entry));
            store(fresh, spool.files::append);
        }
    }

    private void store(Collection<Entry> some, BiConsumer<String, String> write) {
        // The leading newline closes a line that a full disk has torn.
        StringBuilder text = new StringBuilder("\n");
        some.forEach(entry -> Lines.write(text, List.of(entry.file, entry.version, entry.hash)));
        try {
            spool.make(List.of(spool.keys()));
            write.accept(spool.hashes(), text.toString());
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(KnownHashes.class).debug("The inputs will be read again next time", e);
        }
    }
}
