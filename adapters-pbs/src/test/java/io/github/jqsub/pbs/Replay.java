package io.github.jqsub.pbs;

import static com.google.common.base.Preconditions.checkState;

import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Answers as the scheduler gives them. */
final class Replay {

    private static final Pattern RECORDING =
            Pattern.compile("(?s).*?\\[exit (\\d+)]\n\\[stdout]\n(.*)\\[stderr]\n(.*)");

    private Replay() {}

    /** Takes the names of recordings, such as {@code torque/version}. */
    static ScriptedTransport of(String... recordings) {
        ScriptedTransport replay = new ScriptedTransport().as("pbsuser");
        for (String recording : recordings) {
            Matcher parts = parts(recording);
            replay.then(Integer.parseInt(parts.group(1)), parts.group(2), parts.group(3));
        }
        return replay;
    }

    static ScriptedTransport printing(String stdout) {
        return of().then(0, stdout, "");
    }

    static String stdout(String recording) {
        return parts(recording).group(2);
    }

    private static Matcher parts(String recording) {
        try {
            Matcher parts =
                    RECORDING.matcher(Files.readString(Path.of("src/test/resources/recordings", recording + ".txt")));
            checkState(parts.matches(), recording);
            return parts;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
