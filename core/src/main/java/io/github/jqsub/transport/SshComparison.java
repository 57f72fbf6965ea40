package io.github.jqsub.transport;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.hash.Funnels;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the files on a host that equal local ones, by their sizes and then by checksums, so that none of their bytes travel. */
final class SshComparison {
    /** The most bytes that one request has the host read, since a shell that is silent for long counts as hung. */
    static final long SPAN = 256L << 20;

    private static final String SUM =
            "jq_sum() { if command -v sha256sum >/dev/null; then sha256sum \"$@\"; else shasum -a 256 \"$@\"; fi; } 2>/dev/null\n";

    private static final int MOST_FILES = 2000;
    private static final Pattern STAT = Pattern.compile("(?i)(\\d{1,18}) ([0-7]{1,4}) regular");

    private final SshLink link;
    private final Set<String> equal = new HashSet<>();

    private record Pair(String remote, Path local, long size) {}

    private SshComparison(SshLink link) {
        this.link = link;
    }

    /**
     * Returns the host's files that need no copy. Whatever cannot be compared, as on a host without a program for checksums, does.
     *
     * @param isUpload whether the local files are the sources. The copy of a program must be executable.
     */
    static Set<String> equal(SshLink link, Map<String, Path> counterparts, boolean isUpload) {
        SshComparison comparison = new SshComparison(link);
        List<String> files = counterparts.keySet().stream()
                .filter(file -> Files.isRegularFile(counterparts.get(file)))
                .toList();
        if (!files.isEmpty()) {
            Transfers.run(
                    requireNonNull(counterparts.get(files.get(0))),
                    files.get(0),
                    () -> comparison.compare(comparison.alike(files, counterparts, isUpload)));
        }
        return comparison.equal;
    }

    /** Each file is opened first, since on NFS its size may otherwise be a minute old. The second stat is BSD's. */
    private List<Pair> alike(List<String> files, Map<String, Path> counterparts, boolean isUpload) throws IOException {
        List<String> lines = ask(
                files,
                some -> "set --; for jq_f in " + Shell.join(some)
                        + "; do if [ -f \"$jq_f\" ] && true <\"$jq_f\"; then set -- \"$@\" \"$jq_f\"; else set -- \"$@\" /dev/null; fi; done 2>/dev/null; "
                        + "{ stat -L -c '%s %a %F' \"$@\" || stat -L -f '%z %Lp %HT' \"$@\"; } 2>/dev/null");
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            Path local = requireNonNull(counterparts.get(files.get(i)));
            Matcher stat = STAT.matcher(lines.get(i));
            if (stat.lookingAt() && Files.isReadable(local) && Long.parseLong(stat.group(1)) == Files.size(local)) {
                boolean runsThere = (Integer.parseInt(stat.group(2), 8) & 0100) != 0;
                boolean runsHere = Draft.modeOf(local).contains(PosixFilePermission.OWNER_EXECUTE);
                if (runsHere == runsThere || (isUpload ? runsThere : runsHere)) {
                    pairs.add(new Pair(files.get(i), local, Long.parseLong(stat.group(1))));
                }
            }
        }
        return pairs;
    }

    /** Returns the line that a command prints for each file; none if one is lacking, as when a file has just gone. */
    private List<String> ask(List<String> files, Function<List<String>, String> command) {
        String script =
                Lists.partition(files, SshFiles.AT_ONCE).stream().map(command).collect(joining("\n"));
        List<String> lines = Splitter.on('\n')
                .omitEmptyStrings()
                .splitToList(link.run("read", files.get(0), "(export LC_ALL=C; " + SUM + script + "\n:)")
                        .text());
        return lines.size() == files.size() ? lines : List.of();
    }

    private void compare(List<Pair> pairs) throws IOException {
        List<Pair> together = new ArrayList<>();
        long bytes = 0;
        for (Pair pair : pairs) {
            if (pair.size > SPAN) {
                compareInParts(pair);
                continue;
            }
            if (bytes + pair.size > SPAN || together.size() == MOST_FILES) {
                compareWhole(together);
                together.clear();
                bytes = 0;
            }
            together.add(pair);
            bytes += pair.size;
        }
        compareWhole(together);
    }

    private void compareWhole(List<Pair> pairs) throws IOException {
        List<String> sums = pairs.isEmpty()
                ? List.of()
                : ask(Lists.transform(pairs, Pair::remote), some -> "jq_sum " + Shell.join(some));
        for (int i = 0; i < sums.size(); i++) {
            // One byte more shows a file that has grown, and those of /proc, which have no size.
            if (matches(sums.get(i), pairs.get(i).local, 0, SPAN + 1)) {
                equal.add(pairs.get(i).remote);
            }
        }
    }

    private void compareInParts(Pair pair) throws IOException {
        for (long offset = 0; offset < pair.size; offset += SPAN) {
            String command = SshFiles.range(offset, SPAN) + " <" + Shell.quote(pair.remote) + " | jq_sum";
            List<String> sums = ask(List.of(pair.remote), some -> command);
            if (sums.isEmpty() || !matches(sums.get(0), pair.local, offset, SPAN)) {
                return;
            }
        }
        equal.add(pair.remote);
    }

    /** A line starts with a backslash if the name in it has been escaped. */
    private static boolean matches(String line, Path file, long offset, long length) throws IOException {
        try (SeekableByteChannel in = Files.newByteChannel(file)) {
            Hasher hasher = Hashing.sha256().newHasher();
            ByteStreams.limit(Channels.newInputStream(in.position(offset)), length)
                    .transferTo(Funnels.asOutputStream(hasher));
            return line.startsWith(hasher.hash() + " ", line.startsWith("\\") ? 1 : 0);
        }
    }
}
