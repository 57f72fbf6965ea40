package io.github.jqsub.engine.spool;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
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
public final class Spool {
    private static final String FORMAT = "jqsub spool 3";

    /** Their batches are read as they are. The spool gets the current format when one is added or removed. */
    private static final Set<String> EARLIER_FORMATS = Set.of("jqsub spool 1", "jqsub spool 2");

    /** What to do about a batch whose files are damaged. */
    public static final String REMEDY =
            "Restore its files from a backup. To give up its jobs instead, delete the directory and call clearEnded.";

    public static final Pattern TOKEN = Pattern.compile("jq[a-z2-7]{12}");
    private static final SecureRandom RANDOM = new SecureRandom();

    public final ClusterFiles files;
    public final String root;
    /** This driver's name among those that use the spool. */
    public final String driver = newToken();

    private volatile @Nullable String format;
    private volatile boolean isPrivate;

    public Spool(ClusterFiles files, String root) {
        this.files = files;
        this.root = root;
    }

    /** Returns 14 letters and digits that nothing else is named by. */
    public static String newToken() {
        byte[] bytes = new byte[8];
        RANDOM.nextBytes(bytes);
        return "jq" + BaseEncoding.base32().lowerCase().encode(bytes).substring(0, 12);
    }

    /** Returns whether a name is one that {@link #newToken} could have given. */
    public static boolean isToken(String name) {
        return TOKEN.matcher(name).matches();
    }

    /** Returns a path as it stands if it is absolute, and otherwise within a directory. */
    public static String resolve(String directory, Path path) {
        String text = path.toString().replace(File.separatorChar, '/');
        return text.startsWith("/")
                ? text
                : text.isEmpty() ? directory : directory + (directory.endsWith("/") ? "" : "/") + text;
    }

    /** As {@link #resolve(String, Path)}, where a first name {@code ~} stands for the home directory, unless that is empty. */
    public static String resolve(String directory, Path path, String home) {
        return resolve(directory, atHome(path, home));
    }

    /** Returns a path with the home directory in the place of a first name {@code ~}, unless that is empty. */
    public static Path atHome(Path path, String home) {
        return home.isEmpty() || !path.startsWith("~")
                ? path
                : Path.of(home + path.toString().substring(1));
    }

    /** Refuses a spool in a format that this release does not know, and returns whether it has the current one. Nothing else
     * depends on the file that says so: it is the spool's oldest, and so the first that a purge of old files takes.
     */
    public boolean checkFormat() {
        if (format == null) {
            String text = files.read(root + "/format").orElse("").strip();
            if (!FORMAT.startsWith(text) && !EARLIER_FORMATS.contains(text)) {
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
    public static boolean isSame(String one, String other, Transport transport) {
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
    public void prepare(String token, boolean withInbox) {
        List<String> directories = new ArrayList<>(List.of(keys(), environments(), journals(token)));
        if (withInbox) {
            directories.add(inbox());
        }
        make(directories);
    }

    /** Makes the spool if need be, with a directory for data that must come from nobody else. */
    public void preparePrivate(String directory, Transport transport) {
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
    public void make(List<String> directories) {
        boolean isCurrent = checkFormat();
        // In a folder that the user already had, this file would hide the user's own files from Git.
        boolean isNew = !isCurrent && files.list(root).isEmpty();
        files.makeDirectories(
                isCurrent ? directories : ImmutableList.copyOf(Iterables.concat(directories, List.of(keys()))), true);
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
    public void publish(String file, String draft, Consumer<String> write) {
        try {
            write.accept(draft);
            files.link(draft, file);
        } finally {
            files.delete(List.of(draft));
        }
    }

    /** Returns the names in one of the spool's directories that jqsub gave. The folder may be one in which the user has files too. */
    public List<String> tokensIn(String directory) {
        return files.list(directory).stream().filter(Spool::isToken).toList();
    }

    /** Returns whether anything of a batch was ever submitted. A call that was never acknowledged leaves only what storing it writes. */
    public boolean hasBegun(String token) {
        return !Set.of("specs", "keys", "env", "drivers", "unused").containsAll(files.list(batch(token)))
                || !tokensIn(journals(token)).isEmpty();
    }

    /** Returns whether the spool still has a batch. */
    public boolean has(String token) {
        return files.sizes(List.of(specs(token))).get(0) >= 0;
    }

    /** Returns the file that shows, while it exists, that a batch's directory is being removed. */
    public String removalMark(String token) {
        return batch(token) + ".cleared";
    }

    /** Returns the batches that have that file. */
    public List<String> beingRemoved() {
        return files.list(batches()).stream()
                .filter(name -> name.endsWith(".cleared"))
                .map(com.google.common.io.Files::getNameWithoutExtension)
                .filter(Spool::isToken)
                .toList();
    }

    public String batches() {
        return root + "/jobs";
    }

    public String batch(String token) {
        return batches() + "/" + token;
    }

    public String specs(String token) {
        return batch(token) + "/specs";
    }

    public String keysOf(String token) {
        return batch(token) + "/keys";
    }

    public String environments() {
        return root + "/env";
    }

    /** Returns the file whose content changes before numbers are removed from {@link #keys}. */
    String epoch() {
        return keys() + "/epoch";
    }

    public String hashes() {
        return keys() + "/hashes";
    }

    public String journals(String token) {
        return batch(token) + "/drivers";
    }

    public String java() {
        return root + "/java";
    }

    public String calls() {
        return root + "/calls";
    }

    public String calls(String token) {
        return calls() + "/" + token;
    }

    public String interactive(String token) {
        return root + "/interactive/" + token;
    }

    String keys() {
        return root + "/keys";
    }

    public String inboxes() {
        return root + "/inbox";
    }

    public String inbox() {
        return inboxes() + "/" + driver;
    }

    public String pool(String token) {
        return root + "/pools/" + token;
    }

    /** Returns the directory whose files each name the last pool whose workers have one hash. */
    public String lastPools() {
        return root + "/last-pools";
    }
}
