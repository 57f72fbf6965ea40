package io.github.jqsub.qcdoc.controller;

import com.google.common.base.Joiner;
import io.github.jqsub.qcdoc.Counters;
import io.github.jqsub.qcdoc.Diagnostics;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.Failure;
import io.github.jqsub.qcdoc.Judgement;
import io.github.jqsub.qcdoc.Machine;
import io.github.jqsub.qcdoc.MachineLostException;
import io.github.jqsub.qcdoc.QueueHold;
import io.github.jqsub.qcdoc.RecoveryController.State;
import io.github.jqsub.qcdoc.Verdict;
import io.github.jqsub.qcdoc.Verdict.Status;
import io.github.jqsub.qcdoc.support.Waiting;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/** The state machine of one job: a method for each state, which does its work and returns the next. */
public final class Recovery {
    private static final int BOOT_ATTEMPTS = 2;

    private final RecoverySetup setup;
    private final Machine machine;
    private final Wording words;
    private final List<Outbox> outboxes;
    private final List<Verdict.Step> history = new ArrayList<>();

    private State state = State.PRECHECK;
    private int powerCycles;
    private int bootAttempt;
    private int reruns;
    private boolean restart;

    /** The latest fault, or at the end the reason for the status. */
    private String reason = "";

    private Status status = Status.CANCELLED;
    private OptionalInt exitCode = OptionalInt.empty();
    private Optional<Judgement> judgement = Optional.empty();

    public Recovery(RecoverySetup setup) {
        this.setup = setup;
        machine = setup.machine();
        words = setup.wording();
        outboxes = setup.notifiers().stream()
                .map(notifier -> new Outbox(notifier, this::note))
                .toList();
    }

    public Verdict run() {
        try {
            runToTheEnd();
            outboxes.forEach(outbox -> outbox.flush(setup.notifierTimeout()));
        } catch (RuntimeException e) {
            if (!Thread.currentThread().isInterrupted()) {
                throw e;
            } else if (state != State.DONE) {
                end(Status.CANCELLED, words.cancelled(state));
            }
        } finally {
            outboxes.forEach(Outbox::close);
        }
        return new Verdict(status, reason, exitCode, judgement, powerCycles, reruns, history);
    }

    private void runToTheEnd() {
        try {
            while (state != State.DONE) {
                stopIfCancelled();
                note("");
                state = step();
            }
        } finally {
            machine.disconnect();
        }
    }

    private State step() {
        try {
            return switch (state) {
                case PRECHECK -> precheck();
                case CONNECT -> connect();
                case BOOT -> boot();
                case RUN -> runProgram();
                case KILL -> kill();
                case DECIDE -> decide();
                case POWER_CYCLE -> powerCycle();
                case HOLD -> hold();
                case FINISH -> finish();
                case DONE -> State.DONE;
            };
        } catch (MachineLostException e) {
            String loss = String.valueOf(e.getMessage());
            if (state == State.BOOT) {
                tell(new Event.BootFailed(new Failure(loss, "")));
            } else {
                note(loss);
            }
            if (state == State.PRECHECK) {
                return end(Status.REFUSED, loss);
            }
            reason = state == State.KILL ? reason + "; then " + loss : loss;
            return State.DECIDE;
        }
    }

    private State precheck() {
        Optional<Event.Refusal> refusal = machine.precheck(diagnostics());
        if (refusal.isPresent()) {
            tell(refusal.get());
            return end(Status.REFUSED, refusal.get().summary());
        }
        if (setup.watch().isEmpty()) {
            warn("There is no file to watch (IDLEFILE), so a hang will go unnoticed");
        }
        setup.limits().fault().ifPresent(fault -> warn("The results cannot be judged: " + fault));
        return State.CONNECT;
    }

    private State connect() {
        machine.connect(diagnostics());
        bootAttempt = 1;
        return State.BOOT;
    }

    private State boot() {
        Optional<Failure> failure = machine.boot(diagnostics());
        if (failure.isEmpty()) {
            return State.RUN;
        }
        tell(new Event.BootFailed(failure.get()));
        reason = failure.get().summary();
        if (bootAttempt == BOOT_ATTEMPTS) {
            return State.DECIDE;
        }
        bootAttempt++;
        return State.BOOT;
    }

    private State runProgram() {
        Optional<IdleWatcher> watcher = setup.watch()
                .map(watch ->
                        new IdleWatcher(watch, setup.clock(), Transport.local().files(), restart));
        restart = true;
        CompletableFuture<Integer> end = machine.start(diagnostics());
        Optional<Event.Idle> idle = watcher.isPresent() ? watcher.get().await(end) : Optional.empty();
        if (idle.isPresent()) {
            tell(idle.get());
            reason = idle.get().summary();
            return State.KILL;
        }
        exitCode = OptionalInt.of(Waiting.forExitCode(end));
        return State.FINISH;
    }

    private State kill() {
        machine.kill(diagnostics());
        return State.DECIDE;
    }

    private State decide() {
        machine.disconnect();
        if (powerCycles < setup.maxPowerCycles()) {
            return State.POWER_CYCLE;
        }
        tell(new Event.MaximumReached(powerCycles, reason));
        return setup.hold().isPresent() ? State.HOLD : end(Status.BROKEN, reason);
    }

    private State powerCycle() {
        tell(new Event.PowerCycling(powerCycles + 1, setup.maxPowerCycles(), reason));
        Optional<String> failure;
        try {
            failure = machine.powerCycle(diagnostics()).map(Failure::summary);
        } catch (MachineLostException e) {
            failure = Optional.of(String.valueOf(e.getMessage()));
        }
        failure.ifPresent(why -> warn("The " + words.reset() + " failed: " + why));
        powerCycles++;
        bootAttempt = 0;
        return State.CONNECT;
    }

    private State hold() {
        QueueHold.Result result;
        try {
            result = setup.hold().orElseThrow().hold(setup.job());
        } catch (RuntimeException e) {
            result = new QueueHold.Result(List.of(), List.of("any job: " + e.getMessage()));
        }
        tell(new Event.JobsHeld(result, reason));
        result.failures().forEach(failure -> warn("Not held: " + failure));
        return end(Status.BROKEN, reason);
    }

    private State finish() {
        boolean succeeded = exitCode.orElseThrow() == 0;
        Optional<Failure> checksums = Optional.empty();
        Optional<String> untested = Optional.empty();
        try {
            checksums = succeeded ? machine.testChecksums(diagnostics()) : Optional.empty();
        } catch (MachineLostException e) {
            untested = Optional.of("The " + words.test() + " gave no answer: " + e.getMessage());
        }
        if (checksums.isPresent()) {
            tell(new Event.ChecksumFailed(checksums.get()));
        }
        Judgement found = closingChecks();
        if (!succeeded) {
            return end(Status.SCRIPT_FAILED, "The " + words.program() + " exited with " + exitCode.orElseThrow());
        } else if (checksums.isPresent()) {
            return rerunOrEnd(
                    "The " + words.test() + " failed: " + checksums.get().summary());
        } else if (found.trust() == Judgement.Trust.RERUN) {
            return rerunOrEnd(Joiner.on("; ").join(found.exceeded()));
        } else if (untested.isPresent() || !found.unknown().isEmpty()) {
            return end(
                    Status.UNKNOWN,
                    untested.orElse("The " + words.program() + " succeeded, but its results cannot be judged"));
        } else if (found.trust() == Judgement.Trust.UNKNOWN) {
            return end(
                    Status.UNCHECKED,
                    "The " + words.program() + " succeeded, but not all hardware errors could be counted");
        }
        return end(Status.OK, "The " + words.program() + " succeeded, and its results can be trusted");
    }

    private Judgement closingChecks() {
        Counters counters;
        try {
            counters = machine.readCounters(diagnostics());
        } catch (MachineLostException e) {
            counters = Counters.unknown("cannot read the counters: " + e.getMessage());
        }
        Judgement found = setup.limits().judge(counters);
        judgement = Optional.of(found);
        tell(new Event.HardwareReport(counters, found));
        try {
            machine.detach(diagnostics());
        } catch (MachineLostException e) {
            warn("Cannot detach: " + e.getMessage());
        }
        return found;
    }

    private State rerunOrEnd(String cause) {
        if (reruns == setup.maxReruns()) {
            return end(Status.RERUN_ADVISED, cause);
        }
        warn("Running the " + words.program() + " again: " + cause);
        machine.disconnect();
        reruns++;
        bootAttempt = 0;
        exitCode = OptionalInt.empty();
        judgement = Optional.empty();
        return State.CONNECT;
    }

    private State end(Status status, String reason) {
        this.status = status;
        this.reason = reason;
        state = State.DONE;
        note(status.name());
        return state;
    }

    private Diagnostics diagnostics() {
        Path directory = setup.directory().resolve(setup.job().id());
        return new Diagnostics(
                reruns == 0 ? directory : directory.resolve("rerun-" + reruns), setup.job(), powerCycles, bootAttempt);
    }

    /** What a signal to the whole job has killed is no fault to report. */
    private void tell(Event event) {
        stopIfCancelled();
        record(words.summary(event), Optional.of(event));
        outboxes.forEach(outbox -> outbox.post(setup.job(), event));
    }

    private void warn(String warning) {
        note("Warning: " + warning);
    }

    private void note(String note) {
        record(note, Optional.empty());
    }

    private void record(String note, Optional<Event> event) {
        Verdict.Step step = new Verdict.Step(setup.clock().now(), state, powerCycles, bootAttempt, note, event);
        history.add(step);
        setup.listener().accept(step);
    }

    private static void stopIfCancelled() {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException();
        }
    }
}
