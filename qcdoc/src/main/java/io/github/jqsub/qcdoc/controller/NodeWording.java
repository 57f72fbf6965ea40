package io.github.jqsub.qcdoc.controller;

import com.google.common.base.Enums;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.RecoveryController.State;
import io.github.jqsub.qcdoc.Verdict;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * The words of {@code Protection}, which restarts a program and leaves the node running. A hook may take half an hour,
 * so the log announces each one that the user has set.
 *
 * @param hasHealthCommands whether commands check the node before each start
 * @param hasResetCommand whether a command runs before each restart
 * @param hasIntegrityTest whether a command runs after a success
 */
public record NodeWording(boolean hasHealthCommands, boolean hasResetCommand, boolean hasIntegrityTest)
        implements Wording {
    @Override
    public String program() {
        return "program";
    }

    @Override
    public String test() {
        return "integrity test";
    }

    @Override
    public String reset() {
        return "reset command";
    }

    @Override
    public String cancelled(State state) {
        return "The job was told to end";
    }

    @Override
    public String summary(Event event) {
        if (event instanceof Event.BootFailed failed) {
            return "A health command failed: " + failed.failure().summary();
        } else if (event instanceof Event.PowerCycling restart) {
            return "Restart " + restart.number() + " of " + restart.maximum() + " begins"
                    + (hasResetCommand ? " with the reset command" : "");
        } else if (event instanceof Event.MaximumReached last) {
            return "Giving up, since no restart is left (the maximum is " + last.maximum() + ")";
        } else if (event instanceof Event.ChecksumFailed failed) {
            return "The integrity test failed, so run the job again: "
                    + failed.failure().summary();
        }
        return event.summary();
    }

    @Override
    public Optional<String> line(Verdict.Step step) {
        // The conclusion follows, with the status and with what the counters say.
        boolean isInConclusion = Enums.getIfPresent(Verdict.Status.class, step.note())
                        .isPresent()
                || step.event().filter(Event.HardwareReport.class::isInstance).isPresent();
        String text = step.note().isEmpty() ? entry(step) : isInConclusion ? "" : step.note();
        return text.isEmpty() ? Optional.empty() : Optional.of(step.time().truncatedTo(ChronoUnit.MILLIS) + " " + text);
    }

    /** Returns what entering a state means on a node, which for most states is nothing. */
    private String entry(Verdict.Step step) {
        return switch (step.state()) {
            case BOOT ->
                hasHealthCommands ? "Running the health commands" + (step.bootAttempt() > 1 ? " again" : "") : "";
            case RUN -> "Starting the program";
            case KILL -> "Stopping the program and its processes";
            case FINISH ->
                "The program has ended" + (hasIntegrityTest ? "; if it succeeded, the integrity test runs now" : "");
            case PRECHECK, CONNECT, DECIDE, POWER_CYCLE, HOLD, DONE -> "";
        };
    }

    @Override
    public String conclusion(Verdict verdict) {
        return verdict.status() + ": " + verdict.reason() + " (restarts: " + verdict.powerCycles() + ")"
                + verdict.judgement().map(found -> "\nCounters: " + found).orElse("");
    }
}
