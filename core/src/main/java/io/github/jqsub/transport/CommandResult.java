package io.github.jqsub.transport;

import com.google.common.base.Ascii;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.util.OptionalInt;
import java.util.function.Function;

/**
 * What a command answered. Bytes that are not UTF-8 are replaced.
 *
 * @param command the command
 * @param exitCode its exit code; empty if it ran out of time or the link broke, so that its effect is unknown
 * @param stdout its output
 * @param stderr its error output
 */
public record CommandResult(Command command, OptionalInt exitCode, String stdout, String stderr) {
    /** Returns whether the command exited with this code. */
    public boolean exitedWith(int code) {
        return exitCode.isPresent() && exitCode.getAsInt() == code;
    }

    /** Returns whether the command exited with 0. */
    public boolean succeeded() {
        return exitedWith(0);
    }

    /** Returns whether the command was cut short, by its time limit, a broken link or a signal. */
    public boolean wasCutShort() {
        return exitCode.isEmpty() || exitedWith(124) || exitedWith(128 + 9) || exitedWith(128 + 15);
    }

    /** Returns everything that the command printed, error output first. */
    public String words() {
        return (stderr.strip() + "\n" + stdout.strip()).strip();
    }

    /**
     * Returns the output of a command that succeeded.
     *
     * @throws SchedulerUnavailableException if it did not
     */
    public String checkedStdout() {
        if (!succeeded()) {
            throw failure(SchedulerUnavailableException::new);
        }
        return stdout;
    }

    /** Returns an exception of the given kind that carries the command, its exit code and its words. */
    public SchedulerException failure(Function<String, ? extends SchedulerException> kind) {
        String end = exitCode.isPresent() ? " exited with " + exitCode.getAsInt() : " gave no answer";
        return kind.apply(command.words().get(0) + end + ": " + Ascii.truncate(words(), 2000, " ..."))
                .initCommand(command.toString(), exitCode, words());
    }
}
