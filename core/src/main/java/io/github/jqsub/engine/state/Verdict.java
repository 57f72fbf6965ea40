package io.github.jqsub.engine.state;

import io.github.jqsub.api.Outcome;
import java.util.OptionalInt;

/** Decides from the evidence how an attempt ended, or what is needed to tell. */
public sealed interface Verdict {
    /** The attempt has not been shown to have ended. */
    enum Open implements Verdict {
        /** As far as anyone knows, it waits or runs. */
        ALIVE,
        /** The scheduler must be asked, soon. */
        ASK,
        /** The scheduler is done with it, and its record may be late. */
        AWAIT_RECORD,
        /** It left the scheduler without running and through no fault of its own, and must be submitted again. */
        BOUNCED
    }

    /**
     * The attempt has ended.
     *
     * @param outcome how
     * @param exitCode the program's code
     * @param signal the signal that ended it
     * @param cause why, in words
     */
    record End(Outcome outcome, OptionalInt exitCode, OptionalInt signal, String cause) implements Verdict {
        /** Returns an end with the outcome's usual cause. */
        public static End of(Outcome outcome) {
            return of(outcome, OutcomeRules.cause(outcome));
        }

        public static End of(Outcome outcome, String cause) {
            return new End(outcome, OptionalInt.empty(), OptionalInt.empty(), cause);
        }

        /** Returns the end that a program's own exit code means. */
        public static End exited(int code) {
            return new End(
                    code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED,
                    OptionalInt.of(code),
                    code > 128 && code <= 128 + 64 ? OptionalInt.of(code - 128) : OptionalInt.empty(),
                    OutcomeRules.exitCause(code));
        }

        /** Returns the end of a program that exited with 0 without having written all its declared outputs. */
        public End lackingOutput() {
            return as(Outcome.FAILED).because("it exited with 0, but a declared output or input is missing");
        }

        /** Returns the end of a program whose exit code, or else whose test, says that its work is not done. */
        public End askingForTime() {
            return as(Outcome.TIMED_OUT)
                    .because(
                            exitCode.orElse(0) == 0
                                    ? "it exited with 0, but its test says that it is not done"
                                    : "it asked for more time with exit code " + exitCode.getAsInt());
        }

        public End because(String other) {
            return new End(outcome, exitCode, signal, other);
        }

        public End as(Outcome other) {
            return new End(other, exitCode, signal, OutcomeRules.cause(other));
        }
    }
}
