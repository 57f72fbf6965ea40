package io.github.jqsub.qcdoc.controller;

import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.RecoveryController.State;
import io.github.jqsub.qcdoc.Verdict;
import java.util.Optional;

/**
 * The words in which a controller tells people what it does. Its states and events are named after QCDOC, which was
 * booted and power-cycled. An ordinary node is neither, so the same steps need other words there.
 */
public interface Wording {
    /** The controller's own terms, which are those of QCDOC. */
    Wording QCDOC = new QcdocWording();

    /** Returns the noun for what the user runs. */
    String program();

    /** Returns the noun for the test that follows a success. */
    String test();

    /** Returns the noun for what is done to the machine between two starts. */
    String reset();

    /** Returns the reason of a verdict for a cancel in this state. */
    String cancelled(State state);

    /** Returns what happened, in one sentence. */
    String summary(Event event);

    /** Returns a step's line in the job's log, or empty if the step means nothing on this machine. */
    Optional<String> line(Verdict.Step step);

    /** Returns the end of the job's log. */
    String conclusion(Verdict verdict);
}
