package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One copy of files and folders from a host. */
final class SshDownload {
    private static final Pattern HEADER = Pattern.compile("(\\d+) ([0-7]+) (\\d+)\n");

    private final SshLink link;
    private final Map<String, Path> files = new LinkedHashMap<>();

    /** A part of a file, with what the file was like just before it was read. */
    private static final class Piece {
        final long size;
        final int mode;
        final String inode;
        final byte[] bytes;
        final int start;

        Piece(byte[] bytes) throws IOException {
            Matcher header = HEADER.matcher(new String(bytes, 0, Math.min(bytes.length, 100), ISO_8859_1));
            if (!header.lookingAt()) {
                throw new IOException("the host's stat does not give a file's size");
            }
            size = Long.parseLong(header.group(1));
            mode = Integer.parseInt(header.group(2), 8);
            inode = header.group(3);
            start = header.end();
            this.bytes = bytes;
        }

        int length() {
            return bytes.length - start;
        }
    }

    SshDownload(SshLink link) {
        this.link = link;
    }

    /** Notes the files of one source, and makes its folders. For a source that is missing, the search gives the reason. */
    void add(String source, ClusterFiles.Kind kind, Path target) {
        if (kind == ClusterFiles.Kind.FILE) {
            files.put(source, target);
            return;
        }
        Transfers.run(source, target, () -> {
            for (String folder : find(source, "d")) {
                Path copy = within(source, target, folder);
                if (!Files.isDirectory(copy)) { // A link to one is fine.
                    Files.createDirectories(copy);
                }
            }
            for (String file : find(source, "f")) {
                files.put(file, within(source, target, file));
            }
        });
    }

    void run() {
        files.keySet().removeAll(SshComparison.equal(link, files, false));
        files.forEach((file, copy) -> Transfers.run(file, copy, () -> fetch(file, copy)));
    }

    private List<String> find(String source, String type) {
        String script = "find -L " + Shell.quote(source) + " -type " + type + " -print0";
        return Splitter.on('\0').omitEmptyStrings().splitToList(RawText.decode(link.run("read", source, script).bytes));
    }

    private static Path within(String source, Path target, String entry) throws IOException {
        if (!entry.startsWith(source)) {
            throw new IOException("find says " + entry);
        }
        Path copy = target;
        for (String name : Splitter.on('/').omitEmptyStrings().split(entry.substring(source.length()))) {
            if (name.equals("..")) {
                throw new IOException("the name " + entry + " leads out of the folder");
            }
            copy = RawText.resolve(copy, name);
        }
        return copy;
    }

    private void fetch(String file, Path copy) throws IOException {
        Piece first = read(file, 0);
        try (Draft draft = new Draft(copy, permissions(first.mode))) {
            long position = 0;
            for (Piece piece = first; ; piece = read(file, position)) {
                if (!piece.inode.equals(first.inode)) {
                    throw new IOException(file + " was replaced while it was being copied");
                }
                draft.out.write(piece.bytes, piece.start, piece.length());
                position += piece.length();
                if (piece.length() < SshFiles.PIECE || position >= first.size) {
                    break;
                }
            }
            draft.publish(first.size);
        }
    }

    /** The file is opened first, since on NFS its size may otherwise be a minute old. The second stat is BSD's. */
    private Piece read(String file, long position) throws IOException {
        return new Piece(link.run(
                        "read",
                        file,
                        "jq_f=" + Shell.quote(file) + "; { { stat -L -c '%s %a %i' \"$jq_f\" 2>/dev/null"
                                + " || stat -L -f '%z %Lp %i' \"$jq_f\"; } && "
                                + SshFiles.range(position, SshFiles.PIECE) + "; } <\"$jq_f\"")
                .bytes);
    }

    /** The constants stand in the order of the bits. Whoever could read the original can read the copy, as its owner. */
    private static Set<PosixFilePermission> permissions(int mode) {
        Set<PosixFilePermission> permissions = EnumSet.of(PosixFilePermission.OWNER_READ);
        int bit = 0400;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((mode & bit) != 0) {
                permissions.add(permission);
            }
            bit >>= 1;
        }
        return permissions;
    }
}
