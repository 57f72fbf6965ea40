package io.github.jqsub.qcdoc;

import java.nio.file.Path;
import java.util.Optional;

/**
 * A command that did not succeed.
 *
 * @param summary which command, and how it ended
 * @param output what it printed, or the end of that
 */
public record Failure(String summary, String output) {
    /** Returns the failure of a command with this exit code and output file, or empty for the code 0. */
    static Optional<Failure> of(String command, int exitCode, Path output) {
        return exitCode == 0
                ? Optional.empty()
                : Optional.of(new Failure(command + " exited with " + exitCode, TextFiles.excerpt(output)));
    }
}
