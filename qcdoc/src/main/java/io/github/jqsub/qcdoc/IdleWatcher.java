package io.github.jqsub.qcdoc;

import com.google.common.collect.Comparators;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Applies an {@link IdleWatch} to one start of a program. It is made just before that start. */
final class IdleWatcher {
    private final IdleWatch watch;
    private final RecoveryClock clock;
    private final Optional<NamesFile> names;
    private final Map<Path, FileStamp> watched = new LinkedHashMap<>();
    private Instant lastCheck;
    private Instant lastSign;

    IdleWatcher(IdleWatch watch, RecoveryClock clock, boolean restart) {
        this.watch = watch;
        this.clock = clock;
        names = watch.namesFile().map(file -> new NamesFile(watch.directory().resolve(file)));
        watch.files().forEach(file -> add(watch.directory().resolve(file)));
        if (!restart) {
            names.ifPresent(this::addOldName);
        }
        lastCheck = clock.now();
        lastSign = lastCheck;
    }

    /** Waits until the program ends, and returns empty; or until it is found idle. An end wins over idleness. */
    Optional<Event.Idle> await(CompletableFuture<?> end) {
        Instant next = lastCheck;
        while (!end.isDone()) {
            next = Comparators.max(next.plus(watch.interval()), clock.now());
            clock.await(end, next);
            discountSuspension(next);
            Duration age = check();
            if (age.compareTo(watch.maxIdle()) > 0 && !end.isDone()) {
                return Optional.of(new Event.Idle(List.copyOf(watched.keySet()), age));
            }
        }
        return Optional.empty();
    }

    /** A check that comes far too late shows that the job was suspended, and the program could write nothing. */
    private void discountSuspension(Instant due) {
        Duration delay = Duration.between(due, clock.now());
        if (delay.compareTo(watch.interval()) > 0) {
            lastSign = lastSign.plus(delay);
        }
    }

    private Duration check() {
        Instant now = clock.now();
        names.ifPresent(file -> file.changed().ifPresent(stamp -> follow(file, stamp, now)));
        for (Map.Entry<Path, FileStamp> file : watched.entrySet()) {
            FileStamp stamp = FileStamp.of(file.getKey());
            if (stamp.exists() && !stamp.equals(file.setValue(stamp))) {
                note(stamp, now);
            }
        }
        lastCheck = now;
        return Duration.between(lastSign, now);
    }

    private void follow(NamesFile names, FileStamp stamp, Instant now) {
        Optional<Path> named = names.newName().flatMap(this::resolve);
        if (named.isPresent() && !watched.keySet().equals(Set.of(named.get()))) {
            watched.clear();
            add(named.get());
            note(stamp, now);
            note(FileStamp.of(named.get()), now);
        } else if (names.repeatsItself()) {
            addOldName(names);
        }
    }

    /** A name that may be this run's or a leftover of an earlier one is watched beside the others, not instead. */
    private void addOldName(NamesFile names) {
        names.oldName().flatMap(this::resolve).ifPresent(this::add);
    }

    private void add(Path file) {
        watched.computeIfAbsent(file, FileStamp::of);
    }

    private void note(FileStamp stamp, Instant now) {
        lastSign = Comparators.max(lastSign, stamp.changedBetween(lastCheck, now));
    }

    private Optional<Path> resolve(String name) {
        try {
            return Optional.of(watch.directory().resolve(name));
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }
}
