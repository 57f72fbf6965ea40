package io.github.jqsub.qcdoc;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How a protected job ended, and how it got there.
 *
 * @param status the conclusion
 * @param reason why, for people
 * @param scriptExitCode the program's exit code, if its last start ended by itself
 * @param judgement what the counters of that start say
 * @param powerCycles how many power cycles there were
 * @param reruns how often the program was run again for a bad verdict
 * @param history everything that happened, oldest first
 */
public record Verdict(
        Status status,
        String reason,
        OptionalInt scriptExitCode,
        Optional<Judgement> judgement,
        int powerCycles,
        int reruns,
        List<Step> history) {
    /** The ways in which a job can end. */
    public enum Status {
        /** The program succeeded, and its results can be trusted. */
        OK(0),
        /** The program succeeded and nothing speaks against its results, but the hardware keeps too few counters, or the job has other nodes. */
        UNCHECKED(0),
        /** The program succeeded, but a counter passed its limit or the checksum test failed. */
        RERUN_ADVISED(75),
        /** The program succeeded, but counters, limits or a test that should vouch for it could not be had. */
        UNKNOWN(76),
        /** The program exited with a code other than 0. */
        SCRIPT_FAILED(1),
        /** Faults went on after the last power cycle. */
        BROKEN(69),
        /** The program was never started: it is missing, or the machine is not allocated. */
        REFUSED(78),
        /** The controller was cancelled or interrupted, or the process was told to end. */
        CANCELLED(143);

        private final int exitCode;

        Status(int exitCode) {
            this.exitCode = exitCode;
        }

        int exitCode() {
            return exitCode;
        }
    }

    /**
     * One entry of the history.
     *
     * @param time when it happened
     * @param state the controller's state
     * @param powerCycles how many power cycles came before
     * @param bootAttempt the attempt to boot in this cycle, 1 or 2; 0 before the first
     * @param note what happened; empty for the entry into the state
     * @param event the event, if people were told
     */
    public record Step(
            Instant time,
            RecoveryController.State state,
            int powerCycles,
            int bootAttempt,
            String note,
            Optional<Event> event) {
        @Override
        public String toString() {
            return (time.truncatedTo(ChronoUnit.MILLIS) + " " + state + " " + powerCycles + "." + bootAttempt + " "
                            + note)
                    .strip();
        }
    }

    /** Copies the history. */
    public Verdict {
        history = List.copyOf(history);
    }

    /** Returns whether the program succeeded and its results can be trusted. */
    public boolean isTrusted() {
        return status == Status.OK;
    }

    /** Returns the events, oldest first. */
    public List<Event> events() {
        return history.stream().flatMap(step -> step.event().stream()).toList();
    }

    /** Returns the code with which a job exits for this verdict: the program's own if it failed. */
    public int exitCode() {
        return status == Status.SCRIPT_FAILED ? scriptExitCode.orElse(status.exitCode()) : status.exitCode();
    }

    /** Returns the status, the reason and the judgement, without the history. */
    @Override
    public String toString() {
        return status + ": " + reason + " (power cycles: " + powerCycles + (reruns > 0 ? ", re-runs: " + reruns : "")
                + ")" + judgement.map(found -> "\nCounters: " + found).orElse("");
    }
}
