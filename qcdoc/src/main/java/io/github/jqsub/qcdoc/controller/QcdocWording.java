package io.github.jqsub.qcdoc.controller;

import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.RecoveryController.State;
import io.github.jqsub.qcdoc.Verdict;
import java.util.Optional;

/** Lets steps, events and verdicts speak for themselves. */
final class QcdocWording implements Wording {
    @Override
    public String program() {
        return "script";
    }

    @Override
    public String test() {
        return "checksum test";
    }

    @Override
    public String reset() {
        return "power cycle";
    }

    @Override
    public String cancelled(State state) {
        return "Cancelled in state " + state;
    }

    @Override
    public String summary(Event event) {
        return event.summary();
    }

    @Override
    public Optional<String> line(Verdict.Step step) {
        return Optional.of(step.toString());
    }

    @Override
    public String conclusion(Verdict verdict) {
        return verdict.toString();
    }
}
