package io.github.jqsub.qcdoc.controller;

import com.google.common.collect.Comparators;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.RecoveryClock;
import io.github.jqsub.qcdoc.support.Waiting;
import io.github.jqsub.transport.ClusterFiles;
import java.io.IOException;
import java.nio.file.Files;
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
    /** A look at the files that takes longer than this, and than the time between checks, has met a stalled server. */
    private static final Duration STALL = Duration.ofSeconds(5);

    /** Linux keeps what is written to an open file for 30 s, and looks for such data every 5 s, before a server has it. */
    private static final Duration WRITE_BACK = Duration.ofSeconds(35);

    private final IdleWatch watch;
    private final RecoveryClock clock;
    private final ClusterFiles files;
    private final Optional<NamesFile> names;
    private final Map<Path, FileStamp> watched = new LinkedHashMap<>();
    private Instant lastCheck;

    /** When the program last showed life, moved on by all time since then in which it could not. It may lie ahead. */
    private Instant lastSign;

    IdleWatcher(IdleWatch watch, RecoveryClock clock, ClusterFiles files, boolean restart) {
        this.watch = watch;
        this.clock = clock;
        this.files = files;
        watch.files().forEach(file -> add(watch.directory().resolve(file)));
        names = watch.namesFile().map(file -> new NamesFile(watch.directory().resolve(file), this::stamp));
        if (!restart) {
            names.ifPresent(this::addOldName);
        }
        lastCheck = clock.now();
        lastSign = lastCheck;
    }

    /**
     * Waits from the program's start until it ends, and returns empty; or until it is found idle. An end wins over
     * idleness.
     */
    Optional<Event.Idle> await(CompletableFuture<?> end) {
        lastCheck = clock.now();
        lastSign = lastCheck;
        Instant checked = lastCheck;
        while (sleep(end, checked)) {
            Instant began = clock.now();
            check(began);
            Duration age = Duration.between(lastSign, began);
            boolean idle =
                    age.compareTo(watch.maxIdle()) > 0 && age.minus(lag()).compareTo(watch.maxIdle()) > 0;
            checked = clock.now();
            Duration blocked = Duration.between(began, checked);
            if (blocked.compareTo(Comparators.max(STALL, watch.interval())) > 0) {
                // The program was stalled too. Its retries have backed off, so it gets as long again to come back.
                discount(blocked);
                lastSign = lastSign.plus(blocked);
            } else if (idle && !end.isDone()) {
                return Optional.of(new Event.Idle(List.copyOf(watched.keySet()), age));
            } else {
                discount(blocked);
            }
        }
        return Optional.empty();
    }

    /**
     * Sleeps until the next check, and returns whether the program still runs. A step that ends late shows that the job
     * was suspended, and the program could write nothing.
     */
    private boolean sleep(CompletableFuture<?> end, Instant since) {
        Instant now = since;
        Duration left = watch.interval();
        while (left.compareTo(Duration.ZERO) > 0 && !end.isDone()) {
            Duration step = Comparators.min(left, Waiting.step(watch.maxIdle()));
            Instant due = now.plus(step);
            clock.await(end, due);
            now = Comparators.max(due, clock.now());
            discount(Duration.between(due, now));
            left = left.minus(step);
        }
        return !end.isDone();
    }

    /** The last check moves on too, since it bounds the time of a change that was made before and is yet to be seen. */
    private void discount(Duration time) {
        lastSign = lastSign.plus(time);
        lastCheck = lastCheck.plus(time);
    }

    /** Returns how late a change may show. The writer may be another node, whose kernel holds its data back. */
    private Duration lag() {
        return watched.keySet().stream().anyMatch(IdleWatcher::isOnNfs) ? WRITE_BACK : Duration.ZERO;
    }

    private static boolean isOnNfs(Path file) {
        try {
            return Files.getFileStore(file).type().startsWith("nfs");
        } catch (IOException e) {
            return false;
        }
    }

    /** A refresh may set a directory's time, which must not pass for the program's work where that is watched too. */
    private FileStamp stamp(Path file) {
        return FileStamp.of(file, watched.containsKey(file.getParent()) ? files : FreshFiles.of(files));
    }

    private void check(Instant now) {
        names.ifPresent(file -> file.changed().ifPresent(stamp -> follow(file, stamp, now)));
        for (Map.Entry<Path, FileStamp> file : watched.entrySet()) {
            FileStamp stamp = stamp(file.getKey());
            if (stamp.exists() && !stamp.equals(file.setValue(stamp))) {
                note(stamp, now);
            }
        }
        lastCheck = now;
    }

    private void follow(NamesFile names, FileStamp stamp, Instant now) {
        Optional<Path> named = names.newName().flatMap(this::resolve);
        if (named.isPresent() && !watched.keySet().equals(Set.of(named.get()))) {
            watched.clear();
            add(named.get());
            note(stamp, now);
            note(stamp(named.get()), now);
        } else if (names.repeatsItself()) {
            addOldName(names);
        }
    }

    /** A name that may be this run's or a leftover of an earlier one is watched beside the others, not instead. */
    private void addOldName(NamesFile names) {
        names.oldName().flatMap(this::resolve).ifPresent(this::add);
    }

    private void add(Path file) {
        watched.computeIfAbsent(file, this::stamp);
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
