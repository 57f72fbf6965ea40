package io.github.jqsub.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the command in this JVM, on the spool of a new directory. */
@Timeout(180)
abstract class InSpool {
    @TempDir
    Path directory;

    record Run(int code, String out, String err) {
        String succeeded() {
            assertThat(code).as(toString()).isZero();
            return out;
        }
    }

    /** Returns the options that every command gets. */
    List<String> options() {
        return List.of("--dir", directory.toString());
    }

    Run jqsub(String command, String... arguments) {
        List<String> words = new ArrayList<>(List.of(command));
        words.addAll(options());
        words.addAll(List.of(arguments));
        return run(false, words.toArray(String[]::new));
    }

    static Run run(boolean onTerminal, String... words) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int code = Main.run(new Screen(out, err, onTerminal), words);
        return new Run(code, out.toString(UTF_8), err.toString(UTF_8));
    }

    Scheduler local() {
        return Schedulers.localBuilder(4).withDirectory(directory).connect();
    }

    String file(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text).toString();
    }

    /** Returns all that is in the spool, by path. */
    Map<Path, String> spool() throws IOException {
        Map<Path, String> content = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(directory.resolve(".jqsub"))) {
            for (Path path : paths.toList()) {
                content.put(path, Files.isRegularFile(path) ? Files.readString(path) : "");
            }
        }
        return content;
    }

    /** Makes the spool look as if its driver had died right after submitting. */
    void forgetEnds() throws IOException {
        for (Map.Entry<Path, String> file : spool().entrySet()) {
            if (file.getKey().getParent().endsWith("drivers")) {
                Files.write(
                        file.getKey(),
                        file.getValue()
                                .lines()
                                .filter(line -> !line.matches("\\d+\tend\\w*\t.*"))
                                .toList());
            }
        }
    }
}
