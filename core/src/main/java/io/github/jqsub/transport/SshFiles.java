package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.primitives.Bytes;
import io.github.jqsub.shell.ShellText;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The files of a host, through its shell. Each request can be repeated if the link breaks, and starts few processes. */
final class SshFiles implements ClusterFiles {
    /** The most paths on one command line. */
    static final int AT_ONCE = 200;

    /** The most bytes of a file in one request. */
    static final int PIECE = 3 << 20;

    /** Fails for a path that is not there only because a directory above it cannot be entered. */
    private static final String ABSENT =
            "jq_absent() { jq_d=${1%/*}; while [ ! -e \"$jq_d/\" ]; do jq_d=${jq_d%/*}; done; "
                    + "[ -x \"$jq_d/\" ] || { echo \"$jq_d: Permission denied\"; exit 1; }; }\n";

    private static final String REFRESH = ShellText.read("refresh.sh");

    private final SshLink link;

    /** A host without an NFS client is spared the round trips for a while. A mount that is newer than that has cached little. */
    private volatile long noNfsUntil = System.nanoTime();

    /** The sizes that files had at least after this program last added to them, which saves asking each time. */
    private final Cache<String, Long> ends =
            CacheBuilder.newBuilder().maximumSize(1000).build();

    SshFiles(SshLink link) {
        this.link = link;
    }

    /** Returns a command that prints exactly this text. */
    static String print(String text) {
        return "{ printf %s "
                + Splitter.on('\0').splitToStream(text).map(Shell::quote).collect(joining(" && printf '\\000%s' "))
                + "; }";
    }

    private SshSession.Reply run(String verb, String path, String script) {
        return link.run(verb, path, script);
    }

    private static String commands(List<String> paths, String command) {
        return Lists.partition(paths, AT_ONCE).stream()
                .map(some -> command + Shell.join(some))
                .collect(joining(" &&\n"));
    }

    @Override
    public void makeDirectories(List<String> directories, boolean isPrivate) {
        if (!directories.isEmpty()) {
            run(
                    "make the directory",
                    directories.get(0),
                    "(" + (isPrivate ? "umask 077; " : "") + commands(directories, "mkdir -p ") + ")");
        }
    }

    @Override
    public void write(String file, String text) {
        write(Map.of(file, text));
    }

    @Override
    public void write(Map<String, String> texts) {
        ends.invalidateAll(texts.keySet());
        Script script = new Script();
        texts.forEach((file, text) -> script.add(file, print(text) + " >" + Shell.quote(file)));
        script.send();
    }

    /** Commands that go in few requests, and stop at the first failure. */
    private final class Script {
        private final StringBuilder text = new StringBuilder();
        private String first = "";

        void add(String file, String command) {
            first = text.isEmpty() ? file : first;
            text.append(command).append(" || exit\n");
            if (text.length() > PIECE) {
                send();
            }
        }

        void send() {
            if (!text.isEmpty()) {
                run("write", first, "(" + text + ")");
                text.setLength(0);
            }
        }
    }

    /** If the link breaks, the text may have arrived in whole or in part, so only what is missing is added then. */
    @Override
    public void append(String file, String text) {
        String name = Shell.quote(file);
        byte[] bytes = text.getBytes(UTF_8);
        Long known = ends.getIfPresent(file);
        long end = known != null ? known : Math.max(0, sizes(List.of(file)).get(0));
        AtomicBoolean isRepeat = new AtomicBoolean();
        link.checked("append to", file, link.call(session -> {
            String missing = text;
            if (isRepeat.getAndSet(true)) {
                String added = "[ ! -f " + name + " ] || tail -c +" + (end + 1) + " <" + name;
                byte[] found = link.checked("read", file, session.ask(added)).bytes;
                if (Bytes.indexOf(found, bytes) >= 0) {
                    missing = "";
                } else if (Arrays.mismatch(found, bytes) == found.length) {
                    missing = RawText.decode(Arrays.copyOfRange(bytes, found.length, bytes.length));
                }
            }
            return session.ask(print(missing) + " >>" + name);
        }));
        ends.put(file, end + bytes.length);
    }

    /** After a broken link, a file with just this text is taken for the work of the first try. */
    @Override
    public boolean create(String file, String text) {
        String name = Shell.quote(file);
        ends.invalidate(file);
        AtomicBoolean isRepeat = new AtomicBoolean();
        SshSession.Reply reply = link.call(session -> session.ask(
                (isRepeat.getAndSet(true) ? print(text) + " 2>/dev/null | cmp -s - " + name + " 2>/dev/null || " : "")
                        + "if (set -C; true >" + name + "); then " + print(text) + " >>" + name + "; else [ -e " + name
                        + " ]; fi"));
        return link.checked("create", file, reply).bytes.length == 0;
    }

    @Override
    public boolean link(String file, String name) {
        String from = Shell.quote(file);
        String to = Shell.quote(name);
        return run("create", name, "[ " + from + " -ef " + to + " ] || ln " + from + " " + to + " || [ -e " + to + " ]")
                        .bytes
                        .length
                == 0;
    }

    @Override
    public void makePrivate(String file) {
        run("protect", file, "chmod 600 " + Shell.quote(file));
    }

    @Override
    public void sync(String file) {
        run("sync", file, "sync " + Shell.quote(file));
    }

    @Override
    public boolean refresh(List<String> directories) {
        if (directories.isEmpty() || System.nanoTime() - noNfsUntil < 0) {
            return false;
        }
        String loop = "for jq_f in " + Shell.join(directories) + "; do jq_refresh \"$jq_f\"; done";
        boolean hasNfs =
                run("read", directories.get(0), REFRESH + loop + "; [ ! -e /proc/fs/nfsfs ] || echo nfs").bytes.length
                        > 0;
        if (!hasNfs) {
            noNfsUntil = System.nanoTime() + Duration.ofSeconds(10).toNanos();
        }
        return hasNfs;
    }

    @Override
    public List<String> list(String directory) {
        String name = Shell.quote(directory);
        return split(run(
                "list",
                directory,
                "if [ -r " + name + " ]; then for jq_f in " + name + "/* " + name + "/.[!.]*; do "
                        + "[ ! -e \"$jq_f\" ] || printf '%s\\0' \"${jq_f##*/}\"; done; else (" + ABSENT + "jq_absent "
                        + name + "/.); fi"));
    }

    private static List<String> split(SshSession.Reply reply) {
        return Splitter.on('\0').omitEmptyStrings().splitToList(reply.text());
    }

    /** Returns what the script prints for each file, up to the file {@code $jq_tmp/s}; empty up to {@code $jq_tmp/m}. */
    private List<Optional<String>> each(List<String> files, Function<List<String>, String> script) {
        if (files.isEmpty()) {
            return List.of();
        }
        String text = "(" + ABSENT
                + Lists.partition(files, AT_ONCE).stream().map(script).collect(joining(" || exit\n")) + ")";
        return link.call(session -> {
            String answer =
                    link.checked("read", files.get(0), session.ask(text)).text();
            List<Optional<String>> parts = new ArrayList<>(files.size());
            int from = 0;
            while (parts.size() < files.size()) {
                int at = answer.indexOf(session.mark, from);
                int kind = at + session.mark.length();
                parts.add(answer.charAt(kind) == 's' ? Optional.of(answer.substring(from, at)) : Optional.empty());
                from = kind + 1;
            }
            return parts;
        });
    }

    @Override
    public List<Optional<String>> read(List<String> files) {
        return each(
                files,
                some -> "set --; for jq_f in " + Shell.join(some)
                        + "; do if [ -e \"$jq_f\" ]; then set -- \"$@\" \"$jq_f\" \"$jq_tmp/s\"; "
                        + "else jq_absent \"$jq_f\"; set -- \"$@\" \"$jq_tmp/m\"; fi; done; cat \"$@\"");
    }

    /** Returns what a command prints for each regular file that is readable and not empty; nothing for another regular one.
     * Each is opened first, since on NFS its size may otherwise be a minute old. */
    private List<Optional<String>> eachRegular(List<String> files, String command) {
        return each(
                files,
                some -> "read -r jq_s <\"$jq_tmp/s\"; read -r jq_m <\"$jq_tmp/m\"; for jq_f in " + Shell.join(some)
                        + "; do if [ -f \"$jq_f\" ]; then { true <\"$jq_f\"; } 2>/dev/null; [ ! -s \"$jq_f\" ] || { "
                        + command
                        + " <\"$jq_f\"; } 2>/dev/null; printf %s $jq_s; else printf %s $jq_m; fi; done");
    }

    @Override
    public List<String> tails(List<String> files, int bytes) {
        return Lists.transform(eachRegular(files, "tail -c " + bytes), tail -> tail.orElse(""));
    }

    @Override
    public List<Long> sizes(List<String> files) {
        return Lists.transform(
                eachRegular(files, "wc -c"),
                size -> size.map(text -> text.isBlank() ? 0 : Long.parseLong(text.strip()))
                        .orElse(-1L));
    }

    @Override
    public List<String> linkTargets(List<String> names) {
        return Streams.zip(
                        names.stream(),
                        each(
                                names,
                                some -> "for jq_f in " + Shell.join(some)
                                        + "; do [ ! -L \"$jq_f\" ] || readlink -n \"$jq_f\" 2>/dev/null; cat \"$jq_tmp/s\"; done")
                                .stream(),
                        (name, target) ->
                                target.filter(path -> path.startsWith("/")).orElse(name))
                .toList();
    }

    @Override
    public InputStream open(String file, long offset) {
        return open(file, offset, Long.MAX_VALUE);
    }

    @Override
    public InputStream open(String file, long offset, long length) {
        String name = Shell.quote(file);
        return new SequenceInputStream(Iterators.asEnumeration(new AbstractIterator<InputStream>() {
            private long position = offset;
            private boolean more = true;

            @Override
            protected @Nullable InputStream computeNext() {
                if (!more) {
                    return endOfData();
                }
                long wanted = Math.min(PIECE, length - (position - offset));
                byte[] piece = run(
                                "read",
                                file,
                                "[ ! -f " + name + " ] || { " + range(position, wanted) + " <" + name + "; }")
                        .bytes;
                position += piece.length;
                more = piece.length == PIECE;
                return new ByteArrayInputStream(piece);
            }
        }));
    }

    /** Returns a command that prints a part of its input. */
    static String range(long offset, long length) {
        return "{ tail -c +" + (offset + 1) + " 2>/dev/null | head -c " + length + "; }";
    }

    @Override
    public void delete(List<String> paths) {
        ends.asMap().keySet().removeIf(file -> paths.stream().anyMatch(file::startsWith));
        if (!paths.isEmpty()) {
            run(
                    "delete",
                    paths.get(0),
                    "("
                            + Lists.partition(paths, AT_ONCE).stream()
                                    .map(
                                            some -> "set -- " + Shell.join(some)
                                                    + "; rm -rf \"$@\" || rm -rf \"$@\" || [ -z \"$(find \"$@\" ! -type d ! -name '.nfs*' 2>/dev/null)\" ] || exit\n")
                                    .collect(joining())
                            + ")");
        }
    }

    @Override
    public void upload(Path source, String target) {
        uploadAll(Map.of(target, source));
    }

    @Override
    public void uploadAll(Map<String, Path> sources) {
        sources.keySet().forEach(RawText::checkWhole);
        if (!sources.isEmpty()) {
            SshUpload upload = new SshUpload(link, sources);
            Transfers.run(upload.source, upload.target, upload::run);
        }
    }

    @Override
    public void download(String source, Path target) {
        downloadAll(Map.of(source, target));
    }

    @Override
    public void downloadAll(Map<String, Path> targets) {
        List<String> sources = List.copyOf(targets.keySet());
        sources.forEach(RawText::checkWhole);
        Iterator<Kind> kinds = kinds(sources).iterator();
        SshDownload download = new SshDownload(link);
        sources.forEach(source -> download.add(source, kinds.next(), requireNonNull(targets.get(source))));
        download.run();
    }

    @Override
    public List<String> listAll(List<String> directories) {
        return directories.isEmpty()
                ? List.of()
                : Splitter.on('\0')
                        .omitEmptyStrings()
                        .splitToList(RawText.decode(run(
                                        "list",
                                        directories.get(0),
                                        "(for jq_d in " + Shell.join(directories)
                                                + "; do [ ! -d \"$jq_d/\" ] || [ -r \"$jq_d/\" ] || { echo \"$jq_d: Permission denied\"; exit 1; }; "
                                                + "for jq_f in \"$jq_d\"/* \"$jq_d\"/.[!.]* \"$jq_d\"/..?*; do [ ! -e \"$jq_f\" ] || printf '%s\\0' \"$jq_f\"; done; done)")
                                .bytes));
    }

    @Override
    public List<Kind> kinds(List<String> paths) {
        return paths.isEmpty()
                ? List.of()
                : run(
                                "read",
                                paths.get(0),
                                "for jq_f in " + Shell.join(paths)
                                        + "; do if [ -f \"$jq_f\" ]; then echo FILE; elif [ ! -d \"$jq_f\" ]; then echo NONE; "
                                        + "elif [ -L \"$jq_f\" ]; then echo LINKED_FOLDER; else echo FOLDER; fi; done")
                        .text()
                        .lines()
                        .map(Kind::valueOf)
                        .toList();
    }
}
