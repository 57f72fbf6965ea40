package io.github.jqsub.engine.files;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/** Looks at another machine's files with GNU {@code find} and {@code sha256sum}, so that no content travels. */
final class RemoteProbe implements Probe {
    private static final Splitter FIELDS = Splitter.on('\0');

    /** The slowest disk that is waited for. */
    private static final long BYTES_PER_SECOND = 5_000_000;

    private static final Duration LISTING = Duration.ofMinutes(10);

    private static final String KEEP_EXISTING =
            "for each; do shift; [ ! -e \"$each\" ] || set -- \"$@\" \"$each\"; done; [ $# = 0 ] ||";

    private static final String ROW = "-printf '%H\\0%y\\0%p\\0%s\\0%C@\\0%T@ %i\\0'";

    /** The second look is at the links themselves. */
    private static final String LIST = KEEP_EXISTING + " { find -L \"$@\" -path \"$0\" -prune -o " + ROW
            + " && find \"$@\" -maxdepth 0 -type l " + ROW + "; }";

    private final Transport transport;

    RemoteProbe(Transport transport) {
        this.transport = transport;
    }

    /** Runs a script with any number of paths as its arguments, in as many pieces as that takes. */
    private String forAll(String first, String script, String name, Collection<String> paths, Duration timeout) {
        CommandResult result =
                transport.run(Command.of("sh", "-c", first + "xargs -0 -s 30000 sh -c \"$0\" \"$1\"", script, name)
                        .withInput(paths.stream().map(path -> path + '\0').collect(joining()))
                        .withTimeout(timeout));
        if (!result.succeeded()) {
            throw result.failure(words -> new SchedulerException("The declared files cannot be read. " + words));
        }
        return result.stdout();
    }

    @Override
    public Listing list(Set<String> paths, String except) {
        Iterator<String> fields = FIELDS.split(forAll(
                        "printf '%s\\0' \"$(date +%s.%N)\"; ",
                        LIST, except.replaceAll("[*?\\[\\\\]", "\\\\$0"), paths, LISTING))
                .iterator();
        Listing listing = new Listing(time(fields.next()));
        for (String root = fields.next(); !root.isEmpty(); root = fields.next()) {
            List<Stamp> files = listing.files().computeIfAbsent(root, key -> new ArrayList<>(1));
            boolean isRegular = fields.next().equals("f");
            String file = fields.next();
            long size = Long.parseLong(fields.next());
            String changed = fields.next();
            String rest = fields.next();
            if (isRegular) {
                files.add(new Stamp(file, size, time(changed), size + " " + changed + " " + rest));
            } else {
                listing.noteChange(root, time(changed));
            }
        }
        return listing;
    }

    private static Instant time(String seconds) {
        BigDecimal exact = new BigDecimal(seconds);
        return Instant.ofEpochSecond(
                exact.longValue(),
                exact.remainder(BigDecimal.ONE).movePointRight(9).longValue());
    }

    @Override
    public Set<String> missing(Set<String> paths) {
        return ImmutableSet.copyOf(FIELDS.omitEmptyStrings()
                .split(forAll(
                        "", "for each; do [ -e \"$each\" ] || printf '%s\\0' \"$each\"; done", "sh", paths, LISTING)));
    }

    @Override
    public List<String> hashes(List<Stamp> files) {
        Duration timeout =
                LISTING.plusSeconds(files.stream().mapToLong(Stamp::size).sum() / BYTES_PER_SECOND);
        // A line begins with a backslash if the file's name needs escapes.
        return forAll("", "sha256sum \"$@\"", "sh", Lists.transform(files, Stamp::file), timeout)
                .lines()
                .filter(line -> line.matches("\\\\?[0-9a-f]{64} .*"))
                .map(line -> line.replace("\\", "").substring(0, 64))
                .toList();
    }
}
