package io.github.jqsub.engine;

import com.google.common.base.Ascii;
import com.google.common.io.BaseEncoding;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.File;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The directory that a driver shares with its jobs: where things are in it, and its format's version. */
final class Spool {
    private static final String FORMAT = "jqsub spool 2";

    /** Its batches are read as they are. The spool gets the current format when one is added or removed. */
    private static final String FORMAT_1 = "jqsub spool 1";

    static final Pattern TOKEN = Pattern.compile("jq[a-z2-7]{12}");
    private static final SecureRandom RANDOM = new SecureRandom();

    final ClusterFiles files;
    final String root;
    /** This driver's name among those that use the spool. */
    final String driver = newToken();

    private volatile @Nullable String format;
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

    /**
     * Refuses a spool in a format that this release does not know, and returns whether it has the current one. Nothing else
     * depends on the file that says so: it is the spool's oldest, and so the first that a purge of old files takes.
     */
    boolean checkFormat() {
        if (format == null) {
            String text = files.read(root + "/format").orElse("").strip();
            if (!FORMAT.startsWith(text) && !text.equals(FORMAT_1)) {
                throw new SchedulerException("The spool " + root + " has the format \""
                        + Ascii.truncate(text, 80, "...") + "\", but this release of jqsub reads \"" + FORMAT
                        + "\" and earlier ones. Use a later release, or another spool.");
            }
            format = text;
        }
        return FORMAT.equals(format);
    }

    /** Has the format read again, since the spool may have been replaced. */
    void forgetFormat() {
        format = null;
    }

    /** Returns whether two paths lead to one directory. Only paths that are spelt differently cost a command. */
    static boolean isSame(String one, String other, Transport transport) {
        try {
            return one.equals(other)
                    || transport
                            .run(Command.of("/bin/sh", "-c", "[ \"$0\" -ef \"$1\" ]", one, other))
                            .succeeded();
        } catch (SchedulerUnavailableException e) {
            throw e;
        } catch (SchedulerException noCommands) {
            return false;
        }
    }

    /** Makes the spool if need be, with the directories of one more batch. */
    void prepare(String token, boolean withInbox) {
        List<String> directories = new ArrayList<>(List.of(keys(), environments(), journals(token)));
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
        boolean isCurrent = checkFormat();
        // In a folder that the user already had, this file would hide the user's own files from Git.
        boolean isNew = !isCurrent && files.list(root).isEmpty();
        files.makeDirectories(isCurrent ? directories : Ledger.plus(directories, keys()), true);
        if (isNew) {
            files.create(root + "/.gitignore", "*\n");
        }
        if (!isCurrent) {
            files.create(epoch(), newToken());
            files.write(root + "/format", FORMAT + "\n");
            format = FORMAT;
        }
    }

    /** Gives a file its name only once it is whole, unless it is there by then. */
    void publish(String file, String draft, Consumer<String> write) {
        try {
            write.accept(draft);
            files.link(draft, file);
        } finally {
            files.delete(List.of(draft));
        }
    }

    /** Returns the names in one of the spool's directories that jqsub gave. The folder may be one in which the user has files too. */
    List<String> tokensIn(String directory) {
        return files.list(directory).stream().filter(Spool::isToken).toList();
    }

    /** Returns whether anything of a batch was ever submitted. A call that was never acknowledged leaves only what storing it writes. */
    boolean hasBegun(String token) {
        return !Set.of("specs", "keys", "env", "drivers", "unused").containsAll(files.list(batch(token)))
                || !tokensIn(journals(token)).isEmpty();
    }

    /** Returns the file that shows, while it exists, that a batch's directory is being removed. */
    String removalMark(String token) {
        return batch(token) + ".cleared";
    }

    /** Returns the batches that have that file. */
    List<String> beingRemoved() {
        return files.list(batches()).stream()
                .filter(name -> name.endsWith(".cleared"))
                .map(com.google.common.io.Files::getNameWithoutExtension)
                .filter(Spool::isToken)
                .toList();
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

    String keysOf(String token) {
        return batch(token) + "/keys";
    }

    String environments() {
        return root + "/env";
    }

    /** Returns the file whose content changes before numbers are removed from {@link #keys}. */
    String epoch() {
        return keys() + "/epoch";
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
