package io.github.jqsub.engine.state;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.launch.Wrapper;
import io.github.jqsub.engine.spool.ExitRecord;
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
 *
 * @param embedded whether the back end loses waiting jobs when its process ends
 * @param wallTime the job's limit, where known
 * @param cpuTime its limit on the time of all its CPUs together, if it has one
 * @param limitSignals the signals with which the scheduler warns of a limit
 */
public record OutcomeRules(
        Evidence evidence,
        Instant now,
        Duration grace,
        boolean cancelled,
        boolean foreign,

        boolean embedded,
        Optional<Duration> wallTime,
        Optional<Duration> cpuTime,
        Set<String> limitSignals) {

    /** 128 plus KILL, USR1, USR2, TERM and XCPU: the program may have had the scheduler's signal before the wrapper did. */
    private static final Set<Integer> SUSPECT_CODES = Set.of(137, 138, 140, 143, 152);

    /** A scheduler kills a job this soon after its limit. One that ran much longer by the clock was suspended, or had its limit extended. */
    private static final Duration KILLING = Duration.ofMinutes(5);

    private static final Set<Outcome> RETRIED =
            Sets.immutableEnumSet(Outcome.OUT_OF_MEMORY, Outcome.TIMED_OUT, Outcome.NODE_FAILED, Outcome.PREEMPTED);

    private static final String NOT_RERUNNABLE =
            "the scheduler interrupted it and started it again, but it is not rerunnable";

    public Verdict verdict() {
        ExitRecord record = evidence.record();
        if (record.skipped()) {
            return Verdict.End.of(Outcome.DEPENDENCY_FAILED);
        } else if (record.sealed() != null) {
            return Verdict.End.of(cancelled ? Outcome.CANCELLED : record.sealed());
        } else if (record.exit() != null) {
            return withExit(record.exit());
        } else if (evidence.goneSince() == null) {
            return cancelled ? Verdict.Open.ASK : Verdict.Open.ALIVE;
        }
        Observation seen = evidence.seen();
        return seen == null || seen.outcome().isEmpty()
                ? vanished()
                : byScheduler(seen, seen.outcome().get());
    }

    /** A lack of memory or of time explains any end, unless the job was then cancelled or requeued. */
    private Verdict withExit(ExitRecord.Exit exit) {
        Set<String> notes = exit.notes();
        Verdict.End own = notes.contains(ExitRecord.Exit.MISSING)
                ? Verdict.End.exited(exit.code()).lackingOutput()
                : Verdict.End.exited(exit.code());
        Verdict.End limit;
        if (evidence.record().next() != null) {
            // Whatever has happened since then has happened to the next attempt.
            return needingTime(own, notes);
        } else if (notes.contains(ExitRecord.Exit.OOM)) {
            limit = own.as(Outcome.OUT_OF_MEMORY);
        } else if ((notes.contains(ExitRecord.Exit.WARNED) || notes.contains(ExitRecord.Exit.MORE)) && !cancelled) {
            limit = needingTime(own, notes);
        } else {
            return byExitCode(exit, own);
        }
        if (cancelled || Collections.disjoint(notes, Set.of("TERM", ExitRecord.Exit.PREEMPTED))) {
            return limit;
        }
        Verdict verdict = byExitCode(exit, own);
        return verdict instanceof Verdict.End end && end.outcome() != Outcome.CANCELLED ? limit : verdict;
    }

    private static Verdict.End needingTime(Verdict.End own, Set<String> notes) {
        return notes.contains(ExitRecord.Exit.MORE)
                ? own.askingForTime()
                : own.as(Outcome.TIMED_OUT).because("it ended after the warning of its time limit");
    }

    private Verdict byExitCode(ExitRecord.Exit exit, Verdict.End own) {
        int code = exit.code();
        Set<String> notes = Sets.difference(exit.notes(), Set.of(ExitRecord.Exit.MISSING));
        Observation seen = evidence.seen();
        Optional<Outcome> imposed = evidence.outcome().filter(OutcomeRules::isImposed);
        if (notes.isEmpty() && !SUSPECT_CODES.contains(code)) {
            // A program's own exit 0 stands. Any other code may be its answer to a signal that the wrapper missed.
            return code != 0 && imposed.isPresent()
                    ? own.as(imposed.get())
                    : code != 0 && cancelled && evidence.goneSince() == null ? Verdict.Open.ASK : own;
        }
        if (evidence.goneSince() == null) {
            return Verdict.Open.ASK;
        }
        if (imposed.isPresent()) {
            return own.as(imposed.get());
        }
        if (cancelled) {
            return own.as(Outcome.CANCELLED);
        }
        if (notes.contains(ExitRecord.Exit.PREEMPTED)) {
            return own.as(Outcome.PREEMPTED);
        }
        if (seen != null && seen.exitCode().equals(OptionalInt.of(Wrapper.RERUN_REFUSED))) {
            return own.as(Outcome.NODE_FAILED).because(NOT_RERUNNABLE);
        }
        Set<String> unasked = Sets.difference(notes, evidence.signalled());
        if (!Collections.disjoint(unasked, limitSignals) || ranOutOfCpuTime(exit)) {
            return own.as(Outcome.TIMED_OUT);
        }
        if (evidence.outcome().isPresent()) {
            return own;
        }
        if (evidence.history() != Evidence.History.NOT_KEPT && !graceIsOver()) {
            return Verdict.Open.ASK;
        }
        if ((unasked.contains("TERM") || SUSPECT_CODES.contains(code)) && endedAtTimeLimit(exit.time())) {
            return own.as(Outcome.TIMED_OUT);
        }
        return unasked.contains("TERM") ? own.as(Outcome.CANCELLED) : own;
    }

    /** Returns whether a job that ended so is tried again, if its spec asks for retries. */
    public static boolean isRetried(Outcome outcome) {
        return RETRIED.contains(outcome);
    }

    private boolean hasStarted() {
        return evidence.record().start() != null;
    }

    /** The job has left the queue, and neither its record nor the scheduler has an end for it. */
    private Verdict vanished() {
        if (cancelled) {
            return Verdict.End.of(Outcome.CANCELLED);
        }
        if (embedded && !hasStarted() && !foreign) {
            return Verdict.Open.BOUNCED;
        }
        if (!embedded && !graceIsOver()) {
            return evidence.history() == Evidence.History.NOT_KEPT ? Verdict.Open.AWAIT_RECORD : Verdict.Open.ASK;
        }
        if (!hasStarted() && wasRemovedWhileWaiting()) {
            return Verdict.End.of(Outcome.CANCELLED, "someone removed it from the queue before it started");
        }
        return Verdict.End.of(Outcome.LOST);
    }

    /** The scheduler says how the job ended, and its record does not. */
    private Verdict byScheduler(Observation seen, Outcome outcome) {
        int code = seen.exitCode().orElse(-1);
        String report = "the scheduler reports " + seen.nativeState()
                + (seen.reason().isEmpty() ? "" : " (" + seen.reason() + ")");
        // The code is the wrapper's, and so not always the program's, unless the job has no wrapper.
        Verdict.End told = new Verdict.End(outcome, foreign ? seen.exitCode() : OptionalInt.empty(), seen.signal(), "");
        if (!foreign
                && !hasStarted()
                && !cancelled
                && (outcome == Outcome.DEPENDENCY_FAILED || code == Wrapper.PARENTS_UNKNOWN)) {
            return Verdict.Open.BOUNCED;
        }
        if (isImposed(outcome)) {
            return told.as(cancelled && outcome == Outcome.DEPENDENCY_FAILED ? Outcome.CANCELLED : outcome);
        }
        boolean killed = seen.signal().isPresent() || SUSPECT_CODES.contains(code);
        if (cancelled && outcome == Outcome.FAILED && (killed || !hasStarted())) {
            return told.as(Outcome.CANCELLED);
        }
        if (foreign) {
            return told.because(outcome == Outcome.SUCCEEDED ? "" : code > 0 ? exitCause(code) : report);
        }
        if (code == Wrapper.RERUN_REFUSED) {
            return Verdict.End.of(Outcome.NODE_FAILED, NOT_RERUNNABLE);
        }
        // Even the start of a record may be late, so only the wrapper's own word proves that there is none.
        boolean wrapperFinished = !killed
                && !seen.parked()
                && (outcome == Outcome.SUCCEEDED || (code > 0 && code != Wrapper.SPOOL_UNSEEN));
        if (wrapperFinished && !embedded && !graceIsOver()) {
            return Verdict.Open.AWAIT_RECORD;
        }
        if (evidence.isRecordSpoilt() && !cancelled && (outcome == Outcome.SUCCEEDED || !hasStarted())) {
            return Verdict.End.of(
                    Outcome.LOST, report + ", but its record in the spool is damaged, cleared or deleted");
        }
        if (outcome == Outcome.SUCCEEDED) {
            return unprovenSuccess(report);
        }
        if (!hasStarted()) {
            return told.because("its program did not start: " + report);
        }
        if (code == Wrapper.SPOOL_UNSEEN) {
            return Verdict.End.of(Outcome.LOST, "it ran, but its node could not write the end to the spool");
        }
        return wrapperFinished ? Verdict.End.exited(code) : told.because("it was killed: " + report);
    }

    /**
     * The wrapper exits with 0 only after it has recorded an end, or found another copy's claim. So the scheduler's 0 comes
     * from a node that crashed or could not launch the script, unless the record has been deleted.
     */
    private Verdict.End unprovenSuccess(String report) {
        if (cancelled) {
            return Verdict.End.of(Outcome.CANCELLED);
        } else if (embedded || (evidence.isUnsealable() && !hasStarted())) {
            return Verdict.End.of(Outcome.LOST, report + ", but the spool has no record of its end");
        }
        return Verdict.End.of(
                Outcome.NODE_FAILED,
                (hasStarted() ? "its node stopped before the program had ended" : "its node did not launch it")
                        + ", although " + report);
    }

    /** A history has every task that was started, but nothing of one that was cancelled out of a waiting array. */
    private boolean wasRemovedWhileWaiting() {
        Observation seen = evidence.seen();
        return evidence.isLeftOut()
                && evidence.history() != Evidence.History.NOT_KEPT
                && (seen == null || seen.state().filter(TrackedJob::isWaiting).isPresent());
    }

    private boolean graceIsOver() {
        Instant goneSince = evidence.goneSince();
        return goneSince != null
                && !now.isBefore(goneSince.plus(grace))
                && (evidence.history() != Evidence.History.FAILS
                        || evidence.outcome().isPresent());
    }

    /** OpenPBS leaves this limit to the kernel, which kills without a word. */
    private boolean ranOutOfCpuTime(ExitRecord.Exit exit) {
        return exit.code() == 128 + 9
                && cpuTime.flatMap(limit -> exit.cpuTime()
                                .filter(used -> used.plusSeconds(1).compareTo(limit) >= 0))
                        .isPresent();
    }

    private boolean endedAtTimeLimit(Instant end) {
        ExitRecord.Start start = evidence.record().start();
        return start != null
                && wallTime.map(start.time()::plus)
                        .filter(limit -> !end.plusSeconds(1).isBefore(limit) && end.isBefore(limit.plus(KILLING)))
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
