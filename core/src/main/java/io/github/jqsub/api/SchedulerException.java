package io.github.jqsub.api;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A call failed. Where a command was at fault, this carries the command, its exit code and the scheduler's words. */
public class SchedulerException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The command line, if a command failed. */
    private @Nullable String command;

    /** The command's exit code, if it gave one. */
    private @Nullable Integer exitCode;

    /** What the command printed. */
    private String output = "";

    private transient @Nullable List<Job> submitted;

    /** Makes one with a message that names the cause. */
    public SchedulerException(String message) {
        super(message);
    }

    /** Makes one with a message and the failure behind it. */
    public SchedulerException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Notes the command that failed, and returns this exception. */
    public final SchedulerException initCommand(String command, OptionalInt exitCode, String output) {
        this.command = command;
        this.exitCode = exitCode.isPresent() ? exitCode.getAsInt() : null;
        this.output = output;
        return this;
    }

    /** Notes the jobs that went in before the failure, and returns this exception. */
    public final SchedulerException initSubmitted(List<? extends Job> jobs) {
        submitted = List.copyOf(jobs);
        return this;
    }

    /** Returns the command line, if a command failed. */
    public Optional<String> command() {
        return Optional.ofNullable(command);
    }

    /** Returns the command's exit code, if it gave one. */
    public OptionalInt exitCode() {
        return exitCode == null ? OptionalInt.empty() : OptionalInt.of(exitCode);
    }

    /** Returns the scheduler's words, unchanged; empty if no command failed. */
    public String output() {
        return output;
    }

    /** Returns the jobs of a failed {@code submitAll} that did go in. They are followed as usual. */
    public List<Job> submitted() {
        return submitted == null ? List.of() : submitted;
    }
}
