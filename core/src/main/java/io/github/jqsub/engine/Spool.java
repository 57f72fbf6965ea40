package io.github.jqsub.engine;

import com.google.common.base.Ascii;
import com.google.common.io.BaseEncoding;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The directory that a driver shares with its jobs: where things are in it, and its format's version. */
final class Spool {
    private static final String FORMAT = "jqsub spool 1";
    private static final Pattern TOKEN = Pattern.compile("jq[a-z2-7]{12}");
    private static final SecureRandom RANDOM = new SecureRandom();

    final ClusterFiles files;
    final String root;
    /** This driver's name among those that use the spool. */
    final String driver = newToken();

    private volatile boolean checked;
    private volatile boolean isPrivate;

    Spool(ClusterFiles files, String root) {
        this.files = files;
        this.root = root;
    }

    /** Returns 14 letters and digits that nothing else is named by. */
    static String newToken() {
        byte[] bytes = new byte[8];
        RANDOM.nextBytes(bytes);
        return "jq" + BaseEncoding.base32().lowerCase().encode(bytes).substring(0, 12);
    }

    /** Returns whether a name is one that {@link #newToken} could have given. */
    static boolean isToken(String name) {
        return TOKEN.matcher(name).matches();
    }

    /** Returns a path as it stands if it is absolute, and otherwise within a directory. */
    static String resolve(String directory, Path path) {
        String text = path.toString().replace(File.separatorChar, '/');
        return text.startsWith("/")
                ? text
                : text.isEmpty() ? directory : directory + (directory.endsWith("/") ? "" : "/") + text;
    }

    /** Returns whether there is a spool, and refuses one in a format that this release does not know. */
    boolean exists() {
        if (!checked) {
            String format = files.read(root + "/format").orElse("").strip();
            if (!FORMAT.startsWith(format)) {
                throw new SchedulerException("The spool " + root + " has the format \""
                        + Ascii.truncate(format, 80, "...") + "\", but this release of jqsub reads \"" + FORMAT
                        + "\". Use a later release, or another spool.");
            }
            checked = format.equals(FORMAT);
        }
        return checked;
    }

    /** Makes the spool if need be, with the directories of one more batch. */
    void prepare(String token, boolean withInbox) {
        List<String> directories = new ArrayList<>(List.of(keys(), journals(token)));
        if (withInbox) {
            directories.add(inbox());
        }
        make(directories);
    }

    /** Makes the spool if need be, with a directory for data that must come from nobody else. */
    void preparePrivate(String directory, Transport transport) {
        make(List.of(directory));
        if (!isPrivate) {

            isPrivate = !transport
                    .run(Command.of(
                            "/bin/sh", "-c", "[ -O \"$0\" ] && find \"$0/.\" -prune ! -perm -g+w ! -perm -o+w", root))
                    .stdout()
                    .isBlank();
        }
        if (!isPrivate) {
            files.delete(List.of(directory));
            throw new SchedulerException(
                    "The spool " + root
                            + " is another user's, or others can write to it, so serialized data is not kept there. Use chmod 700, or another spool.");
        }
    }

    /** Makes the spool if need be, with these directories. */
    void make(List<String> directories) {
        boolean existed = exists();
        files.makeDirectories(directories, true);
        if (!existed) {
            files.create(root + "/.gitignore", "*\n");
            if (!files.create(root + "/format", FORMAT + "\n") && !exists()) {
                files.write(root + "/format", FORMAT + "\n");
            }
        }
    }

    String batches() {
        return root + "/jobs";
    }

    String batch(String token) {
        return batches() + "/" + token;
    }

    String specs(String token) {
        return batch(token) + "/specs";
    }

    String journals(String token) {
        return batch(token) + "/drivers";
    }

    String java() {
        return root + "/java";
    }

    String calls() {
        return root + "/calls";
    }

    String calls(String token) {
        return calls() + "/" + token;
    }

    String interactive(String token) {
        return root + "/interactive/" + token;
    }

    String keys() {
        return root + "/keys";
    }

    String inboxes() {
        return root + "/inbox";
    }

    String inbox() {
        return inboxes() + "/" + driver;
    }
}
