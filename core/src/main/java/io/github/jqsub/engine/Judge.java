package io.github.jqsub.engine;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * The rules by which an attempt's end is read from its record and the scheduler's word.
 *
 * @param evidence what is known
 * @param now the time
 * @param grace how long records and history may lag
 * @param cancelled whether the caller cancelled the job
 * @param foreign whether the job has no wrapper
 * @param sole whether no other copy of the attempt can exist
 * @param embedded whether the back end loses waiting jobs when its process ends
 * @param wallTime the job's limit, where known
 * @param cpuTime its limit on the time of all its CPUs together, if it has one
 * @param limitSignals the signals with which the scheduler warns of a limit
 */
record Judge(
        Evidence evidence,
        Instant now,
        Duration grace,
        boolean cancelled,
        boolean foreign,
        boolean sole,
        boolean embedded,
        Optional<Duration> wallTime,
        Optional<Duration> cpuTime,
        Set<String> limitSignals) {

    /** 128 plus KILL, USR1, USR2, TERM and XCPU: the program may have had the scheduler's signal before the wrapper did. */
    private static final Set<Integer> SUSPECT_CODES = Set.of(137, 138, 140, 143, 152);

    Verdict verdict() {
        ExitRecord record = evidence.record;
        if (record.skipped()) {
            return Verdict.End.of(Outcome.DEPENDENCY_FAILED);
        }
        if (record.sealed()) {
            return Verdict.End.of(
                    cancelled ? Outcome.CANCELLED : Outcome.LOST, "a driver gave it up before it started");
        }
        return record.exit() != null ? withExit(record.exit()) : withoutExit();
    }

    private Verdict withExit(ExitRecord.Exit exit) {
        int code = exit.code();
        Verdict.End own = Verdict.End.exited(code);
        Set<String> notes = exit.notes();
        if (notes.contains(ExitRecord.Exit.OOM)) {
            return own.as(Outcome.OUT_OF_MEMORY);
        }
        if (notes.contains(ExitRecord.Exit.WARNED) && !cancelled) {
            return new Verdict.End(
                    Outcome.TIMED_OUT, own.exitCode(), own.signal(), "it ended after the warning of its time limit");
        }
        Optional<Outcome> imposed = evidence.outcome().filter(Judge::isImposed);
        if (notes.isEmpty() && !SUSPECT_CODES.contains(code)) {
            // A program's own exit 0 stands. Any other code may be its answer to a signal that the wrapper missed.
            return code != 0 && imposed.isPresent()
                    ? own.as(imposed.get())
                    : code != 0 && cancelled && evidence.goneSince == null ? Verdict.Open.ASK : own;
        }
        if (evidence.goneSince == null) {
            return Verdict.Open.ASK;
        }
        if (imposed.isPresent()) {
            return own.as(imposed.get());
        }
        if (cancelled) {
            return own.as(Outcome.CANCELLED);
        }
        Set<String> unasked = Sets.difference(notes, evidence.signalled);
        if (!Collections.disjoint(unasked, limitSignals) || ranOutOfCpuTime(exit)) {
            return own.as(Outcome.TIMED_OUT);
        }
        if (evidence.outcome().isPresent()) {
            return own;
        }
        if (!evidence.withoutHistory && !graceIsOver()) {
            return Verdict.Open.ASK;
        }
        if (ranOutOfTime(exit.time())) {
            return own.as(Outcome.TIMED_OUT);
        }
        return unasked.contains("TERM") ? own.as(Outcome.CANCELLED) : own;
    }

    private Verdict withoutExit() {
        Instant goneSince = evidence.goneSince;
        if (goneSince == null) {
            return cancelled ? Verdict.Open.ASK : Verdict.Open.ALIVE;
        }
        Observation seen = evidence.seen;
        boolean started = evidence.record.start() != null;
        Outcome outcome = evidence.outcome().orElse(null);
        if (seen == null || outcome == null) {
            if (cancelled) {
                return Verdict.End.of(Outcome.CANCELLED);
            }
            if (embedded && !started && !foreign) {
                return Verdict.Open.BOUNCED;
            }
            if (!embedded && !graceIsOver()) {
                return evidence.withoutHistory ? Verdict.Open.AWAIT_RECORD : Verdict.Open.ASK;
            }
            if (!started && wasRemovedWhileWaiting()) {
                return Verdict.End.of(Outcome.CANCELLED, "someone removed it from the queue before it started");
            }
            return Verdict.End.of(Outcome.LOST);
        }
        int code = seen.exitCode().orElse(-1);
        String reason = seen.reason().isEmpty() ? "" : " (" + seen.reason() + ")";
        Verdict.End told = new Verdict.End(
                outcome,
                foreign || outcome == Outcome.SUCCEEDED ? seen.exitCode() : OptionalInt.empty(),
                seen.signal(),
                "");
        if (!foreign
                && !started
                && !cancelled
                && (outcome == Outcome.DEPENDENCY_FAILED || code == Wrapper.PARENTS_UNKNOWN)) {
            return Verdict.Open.BOUNCED;
        }
        if (isImposed(outcome)) {
            return told.as(cancelled && outcome == Outcome.DEPENDENCY_FAILED ? Outcome.CANCELLED : outcome);
        }
        boolean killed = seen.signal().isPresent() || SUSPECT_CODES.contains(code);
        if (cancelled && outcome == Outcome.FAILED && (killed || !started)) {
            return told.as(Outcome.CANCELLED);
        }
        if (foreign) {
            return new Verdict.End(
                    outcome,
                    told.exitCode(),
                    told.signal(),
                    outcome == Outcome.SUCCEEDED
                            ? ""
                            : code > 0 ? exitCause(code) : "the scheduler reports " + seen.nativeState() + reason);
        }
        if (code == Wrapper.RERUN_REFUSED) {
            return Verdict.End.of(
                    Outcome.NODE_FAILED, "the scheduler interrupted it and started it again, but it is not rerunnable");
        }
        // Even the start of a record may be late, so only the wrapper's own word proves that there is none.
        boolean wrapperFinished = !killed
                && !seen.parked()
                && (outcome == Outcome.SUCCEEDED || (code > 0 && code != Wrapper.SPOOL_UNSEEN));
        if (wrapperFinished && !embedded && !graceIsOver()) {
            return Verdict.Open.AWAIT_RECORD;
        }
        if (outcome == Outcome.SUCCEEDED) {
            // A copy that finds the claim taken also exits with 0.
            return sole
                    ? new Verdict.End(outcome, OptionalInt.of(0), OptionalInt.empty(), "")
                    : Verdict.End.of(Outcome.LOST);
        }
        if (!started) {
            return new Verdict.End(
                    Outcome.FAILED,
                    OptionalInt.empty(),
                    seen.signal(),
                    "its program did not start: the scheduler reports " + seen.nativeState() + reason);
        }
        return wrapperFinished
                ? new Verdict.End(Outcome.FAILED, seen.exitCode(), OptionalInt.empty(), exitCause(code))
                : new Verdict.End(
                        Outcome.FAILED,
                        OptionalInt.empty(),
                        seen.signal(),
                        "it was killed: the scheduler reports " + seen.nativeState() + reason);
    }

    /** A history has every task that was started, but nothing of one that was cancelled out of a waiting array. */
    private boolean wasRemovedWhileWaiting() {
        Observation seen = evidence.seen;
        return evidence.leftOut
                && !evidence.withoutHistory
                && (seen == null || seen.state().filter(Run::isWaiting).isPresent());
    }

    private boolean graceIsOver() {
        return evidence.goneSince != null
                && !now.isBefore(evidence.goneSince.plus(grace))
                && (!evidence.historyFails || evidence.outcome().isPresent());
    }

    /** OpenPBS leaves this limit to the kernel, which kills without a word. */
    private boolean ranOutOfCpuTime(ExitRecord.Exit exit) {
        return exit.code() == 128 + 9
                && cpuTime.flatMap(limit -> exit.cpuTime()
                                .filter(used -> used.plusSeconds(1).compareTo(limit) >= 0))
                        .isPresent();
    }

    private boolean ranOutOfTime(Instant end) {
        ExitRecord.Start start = evidence.record.start();
        return start != null
                && wallTime.filter(limit ->
                                !end.plusSeconds(1).isBefore(start.time().plus(limit)))
                        .isPresent();
    }

    private static boolean isImposed(Outcome outcome) {
        return outcome != Outcome.SUCCEEDED && outcome != Outcome.FAILED;
    }

    static String exitCause(int code) {
        return code == 0
                ? ""
                : "exit code " + code
                        + (code == 127
                                ? " (a program was not found)"
                                : code == 126
                                        ? " (a program could not be run)"
                                        : code > 128 && code <= 128 + 64 ? " (signal " + (code - 128) + ")" : "");
    }

    static String cause(Outcome outcome) {
        return switch (outcome) {
            case SUCCEEDED -> "";
            case FAILED -> "it failed";
            case CANCELLED -> "it was cancelled";
            case TIMED_OUT -> "it reached its time limit";
            case OUT_OF_MEMORY -> "it ran out of memory";
            case NODE_FAILED -> "its node failed";
            case PREEMPTED -> "the scheduler ended it to make room for another job";
            case DEPENDENCY_FAILED -> "a job whose success it needed did not succeed";
            case LOST -> "it left the queue, and neither a record nor the scheduler says how it ended";
        };
    }
}
