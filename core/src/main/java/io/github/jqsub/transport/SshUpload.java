package io.github.jqsub.transport;

import com.google.common.base.Ascii;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.shell.ShellText;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** One copy of files and folders to a host. Small files share requests, and a large one goes on where a broken link left it. */
final class SshUpload {
    private static final String FUNCTIONS = ShellText.read("ssh-put.sh");

    /** A shell that sees its link end deletes its draft, and the file then starts again. */
    private static final int MAX_RESTARTS = 3;

    private final SshLink link;
    private final Map<String, Path> sources;

    /** The two ends, in words. */
    final String source;

    final String target;

    private final String draft = Draft.newName();
    private final String note = "\"$jq_tmp\"/" + draft.substring(1);
    private final StringBuilder script = new StringBuilder();

    SshUpload(SshLink link, Map<String, Path> sources) {
        this.link = link;
        this.sources = sources;
        Map.Entry<String, Path> first = sources.entrySet().iterator().next();
        source = first.getValue() + (sources.size() > 1 ? " and " + (sources.size() - 1) + " more" : "");
        target = first.getKey();
    }

    void run() throws IOException {
        Set<String> folders = new LinkedHashSet<>();
        Map<String, Path> files = new LinkedHashMap<>();
        for (Map.Entry<String, Path> each : sources.entrySet()) {
            collect(each.getValue(), each.getKey(), folders, files);
        }
        files.keySet().removeAll(SshComparison.equal(link, files, true));
        try {
            folders.forEach(this::makeFolder);
            for (Map.Entry<String, Path> file : files.entrySet()) {
                sendFile(file.getValue(), file.getKey());
            }
            script.append("rm -f " + note + "\n");
            flush();
        } catch (IOException | RuntimeException e) {
            link.tell("jq_drop " + note);
            throw e;
        }
    }

    private static void collect(Path from, String to, Set<String> folders, Map<String, Path> files) throws IOException {
        Map<Path, String> copies = new HashMap<>();
        folders.add(to.substring(0, to.lastIndexOf('/') + 1));
        for (Path entry : Transfers.entries(from)) {
            String copy = entry.equals(from)
                    ? to
                    : copies.get(entry.toAbsolutePath().getParent()) + "/" + RawText.nameOf(entry);
            if (Files.isDirectory(entry)) {
                copies.put(entry.toAbsolutePath(), copy);
                folders.add(copy);
            } else {
                files.put(copy, entry);
            }
        }
    }

    private void makeFolder(String folder) {
        script.append("[ -d " + Shell.quote(folder) + " ] || mkdir -p " + Shell.quote(folder) + " || exit\n");
    }

    private void sendFile(Path file, String copy) throws IOException {
        try (SeekableByteChannel in = Files.newByteChannel(file)) {
            long size = in.size();
            if (script.length() + size > SshFiles.PIECE) {
                flush();
            }
            int restarts = 0;
            while (true) {
                long offset = in.position();
                // A log may grow meanwhile, and the files of /proc have no size.
                byte[] piece = Channels.newInputStream(in).readNBytes(SshFiles.PIECE);
                long end = offset + piece.length;
                if (piece.length < SshFiles.PIECE && end < size) {
                    throw new IOException(file + " shrank while it was being copied");
                }
                script.append("jq_seek " + Shell.quote(copy) + " " + offset + "; printf %s '")
                        .append(Base64.getEncoder().encodeToString(piece))
                        .append("' | jq_add || jq_fail 'cannot be written'\n");
                if (end >= size) {
                    script.append("jq_publish " + end + " " + mode(file) + "\n");
                    if (offset == 0) {
                        return;
                    }
                }
                String answer = flush();
                if (answer.matches("has \\d+")) {
                    long has = Long.parseLong(answer.substring("has ".length()));
                    if (has < offset && ++restarts > MAX_RESTARTS) {
                        throw new SchedulerUnavailableException(
                                "The connection to " + link.host + " broke again and again while copying " + file);
                    }
                    in.position(has);
                } else if (end >= size) {
                    return;
                }
            }
        }
    }

    /** Returns the last words of {@code jq_publish}. For chmod, {@code =rwx} is all that the umask allows. */
    private static String mode(Path file) throws IOException {
        String bits = PosixFilePermissions.toString(Draft.modeOf(file));
        StringBuilder mode = new StringBuilder("=rwx");
        for (int i = 0; i < bits.length(); i++) {
            if (bits.charAt(i) == '-') {
                mode.append(',').append("ugo".charAt(i / 3)).append('-').append("rwx".charAt(i % 3));
            }
        }
        return mode + (bits.charAt(2) == 'x' ? " x" : " ''");
    }

    private String flush() {
        if (script.isEmpty()) {
            return "";
        }
        String request = "(jq_name=" + draft + " jq_note=" + note + "\n" + FUNCTIONS + script + ")";
        script.setLength(0);
        SshSession.Reply reply = link.call(session -> session.ask(request));
        String text = reply.text().strip();
        if (reply.code != 0) {
            throw new SchedulerException("Cannot copy " + source + " to " + target + " on " + link.host + ": "
                    + Ascii.truncate(text.replaceAll("\n+", "; "), 1000, "..."));
        }
        return text.substring(text.lastIndexOf('\n') + 1);
    }
}
