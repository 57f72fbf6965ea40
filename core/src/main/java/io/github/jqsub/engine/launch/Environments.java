package io.github.jqsub.engine.launch;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Alarm;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.spi.Timeline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * The inherited variables in the spool. They may hold secrets, so each set is stored once, under the hash of its content,
 * and only for as long as a job may need it. Each batch that does has an empty file {@code HASH.BATCH} beside it.
 */
public final class Environments {
    /** A program that submits one job after another should not store its variables anew for each. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private static final Pattern NAME = Pattern.compile("([0-9a-f]{32})(?:\\.(\\w+)(\\.draft)?)?");

    private final Spool spool;
    private final Locks locks;
    private final InheritedEnvironment own;
    private final Supplier<String> ownName;
    private final Alarm alarm;
    private final Map<String, BatchHeader> released = new ConcurrentHashMap<>();

    /** The batches with this driver's own variables that it has stored and not released. */
    private final Set<String> users = ConcurrentHashMap.newKeySet();

    public Environments(Spool spool, InheritedEnvironment own, Timeline timeline, Locks locks) {
        this.locks = locks;
        this.spool = spool;
        this.own = own;
        ownName = Suppliers.memoize(() ->
                Hashing.sha256().hashString(own.script(), UTF_8).toString().substring(0, 32));
        alarm = new Alarm(timeline, Timeline.Lane.RECORDS, this::flush);
    }

    /** Returns the name of this driver's variables. */
    public String ownName() {
        return ownName.get();
    }

    private String file(String name) {
        return spool.environments() + "/" + name;
    }

    /** Returns the script that exports a batch's variables. */
    String script(BatchHeader batch) {
        return batch.environment() == null ? batch.directory() + "/env" : file(batch.environment());
    }

    /** Keeps a new batch's variables in the spool until it is released. Those of another driver must be there. */
    public void retain(BatchHeader batch) {
        String name = requireNonNull(batch.environment());
        if (!name.isEmpty()) {
            spool.files.write(file(name + "." + batch.token()), "");
            if (name.equals(ownName())) {
                users.add(batch.token());
                if (spool.files.sizes(List.of(file(name))).get(0) < 0) {
                    store(name, batch.token(), own.script());
                }
            }
        }
    }

    private void store(String name, String token, String text) {
        spool.publish(file(name), file(name + "." + token + ".draft"), draft -> {
            spool.files.write(draft, "");
            spool.files.makePrivate(draft);
            spool.files.append(draft, text);
        });
    }

    /** Notes that no job of a batch will run again. This does no input or output. */
    public void release(BatchHeader batch) {
        if (!"".equals(batch.environment())) {
            released.put(batch.token(), batch);
            alarm.ringWithin(PAUSE);
        }
    }

    /** Removes what the released batches no longer need. What cannot be removed now is left to the next call, or to clearing. */
    public void flush() {
        synchronized (locks.take(Locks.Name.COPIES)) {
            removeReleased();
        }
    }

    private void removeReleased() {
        List<BatchHeader> batches = List.copyOf(released.values());
        if (batches.isEmpty()) {
            return;
        }
        try {
            spool.files.delete(Lists.transform(
                    batches, batch -> script(batch) + (batch.environment() == null ? "" : "." + batch.token())));
            boolean wereOwn = batches.stream()
                            .filter(batch -> users.remove(batch.token()))
                            .count()
                    == batches.size();
            if (!wereOwn || users.isEmpty()) {
                removeUnused();
            }
            batches.forEach(batch -> released.remove(batch.token()));
        } catch (SchedulerException e) {
            LoggerFactory.getLogger(Environments.class).debug("Cannot remove stored variables for now", e);
        }
    }

    /** Releases these batches, and any whose directory is gone. A batch's directory is made before it retains anything. */
    public void sweep(Set<String> ended) {
        synchronized (locks.take(Locks.Name.COPIES)) {
            removeClaims(ended);
        }
    }

    private void removeClaims(Set<String> ended) {
        List<Matcher> claims = names().filter(name -> name.group(2) != null).toList();
        Set<String> present = claims.isEmpty() ? Set.of() : Set.copyOf(spool.tokensIn(spool.batches()));
        spool.files.delete(claims.stream()
                .filter(name -> ended.contains(name.group(2)) || !present.contains(name.group(2)))
                .map(name -> file(name.group()))
                .toList());
        spool.files.delete(
                ended.stream().map(token -> spool.batch(token) + "/env").toList());
        removeUnused();
    }

    private Stream<Matcher> names() {
        return spool.files.list(spool.environments()).stream()
                .map(NAME::matcher)
                .filter(Matcher::matches);
    }

    /** Returns the names that are stored if {@code inUse} is false, and otherwise those that a batch has retained. */
    private static Set<String> hashes(List<Matcher> names, boolean inUse) {
        return names.stream()
                .filter(name -> (name.group(2) != null) == inUse)
                .map(name -> name.group(1))
                .collect(toImmutableSet());
    }

    /** Another driver may retain a set just before it is deleted, having seen it there. Then it is put back. */
    private void removeUnused() {
        List<Matcher> names = names().toList();
        for (String name : Sets.difference(hashes(names, false), hashes(names, true))) {
            spool.files.read(file(name)).ifPresent(text -> {
                spool.files.delete(List.of(file(name)));
                if (hashes(names().toList(), true).contains(name)) {
                    store(name, Spool.newToken(), text);
                }
            });
        }
    }
}
