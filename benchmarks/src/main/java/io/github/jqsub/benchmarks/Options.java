package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A command line of {@code --name value} pairs. */
final class Options {
    private final Map<String, String> values = new HashMap<>();

    Options(String[] args, String... names) {
        List<String> known = Stream.of(names).map(name -> "--" + name).toList();
        for (int i = 0; i < args.length; i += 2) {
            checkArgument(known.contains(args[i]), "There is no option %s. The options are %s", args[i], known);
            checkArgument(i + 1 < args.length, "%s needs a value", args[i]);
            values.put(args[i].substring(2), args[i + 1]);
        }
    }

    Optional<String> text(String name) {
        return Optional.ofNullable(values.get(name));
    }

    /** Returns the absolute path of a file or folder that must be there. */
    Optional<Path> existing(String name) {
        Optional<Path> path = text(name).map(text -> Path.of(text).toAbsolutePath());
        path.ifPresent(given -> checkArgument(Files.exists(given), "--%s: there is no %s", name, given));
        return path;
    }

    int number(String name, int fallback) {
        return text(name).map(text -> positive(name, text)).orElse(fallback);
    }

    List<Integer> numbers(String name, Integer... fallback) {
        return text(name)
                .map(text -> Splitter.on(',')
                        .splitToStream(text)
                        .map(word -> positive(name, word))
                        .toList())
                .orElse(List.of(fallback));
    }

    /** Returns the items of a list with commas. */
    List<String> words(String name, String fallback) {
        return Splitter.on(',').splitToList(text(name).orElse(fallback));
    }

    /** Returns the file that tells ssh the way to the testbed, unless {@code --ssh-config} names another. */
    String sshConfig() {
        return existing("ssh-config").map(Path::toString).orElse("/var/lib/testbed/ssh/config");
    }

    /** Returns the choices that a list with commas names, or else all of them. */
    List<String> choice(String name, Collection<String> choices) {
        List<String> chosen = words(name, String.join(",", choices));
        chosen.forEach(word ->
                checkArgument(choices.contains(word), "--%s: there is no \"%s\". Choose from %s", name, word, choices));
        return chosen;
    }

    /** Returns the one choice that an option names. */
    String choice(String name, String fallback, Collection<String> choices) {
        String word = text(name).orElse(fallback);
        checkArgument(choices.contains(word), "--%s: there is no \"%s\". Choose from %s", name, word, choices);
        return word;
    }

    /** Makes a new directory under {@code --directory}, which other users may pass through. */
    Path newDirectory() throws IOException {
        Path parent = existing("directory").orElse(Path.of(System.getProperty("java.io.tmpdir")));
        return Files.setPosixFilePermissions(
                        Files.createTempDirectory(parent, "jqsub-benchmark"),
                        PosixFilePermissions.fromString("rwx--x--x"))
                .toRealPath();
    }

    /** Makes a directory for one run. Over SSH, another user writes to it. */
    static Path openDirectory(Path root) throws IOException {
        return open(Files.createTempDirectory(root, "run"));
    }

    /** Lets all users write to a directory. */
    static Path open(Path directory) throws IOException {
        return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    private static int positive(String name, String text) {
        checkArgument(text.matches("[1-9]\\d{0,8}"), "--%s must be a positive whole number, got \"%s\"", name, text);
        return Integer.parseInt(text);
    }
}
