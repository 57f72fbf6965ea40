package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.JobState;
import java.util.Optional;

/** LoadLeveler's states of a step, by their codes. */
enum State {
    I("Idle", JobState.PENDING, ""),
    NQ("Not Queued", JobState.PENDING, "it waits for an earlier step, or for room under a limit on queued steps"),
    D("Deferred", JobState.PENDING, "it is deferred"),
    V("Vacated", JobState.PENDING, "it was taken off its node"),
    VP("Vacate Pending", JobState.PENDING, "it is being taken off its node"),
    X("Rejected", JobState.PENDING, "a node rejected it"),
    XP("Reject Pending", JobState.PENDING, "a node rejected it"),
    H("User Hold", JobState.HELD, ""),
    S("System Hold", JobState.HELD, "a system hold, which only an administrator can lift"),
    HS("User and System Hold", JobState.HELD, "a user hold, and a system hold which only an administrator can lift"),
    P("Pending", JobState.RUNNING, ""),
    ST("Starting", JobState.RUNNING, ""),
    R("Running", JobState.RUNNING, ""),
    CK("Checkpointing", JobState.RUNNING, ""),
    CP("Complete Pending", JobState.RUNNING, ""),
    E("Preempted", JobState.SUSPENDED, "it is preempted"),
    EP("Preempt Pending", JobState.SUSPENDED, "it is being preempted"),
    MP("Resume Pending", JobState.SUSPENDED, ""),
    C("Completed", JobState.ENDED, ""),
    CA("Canceled", JobState.ENDED, ""),
    RM("Removed", JobState.ENDED, ""),
    RP("Remove Pending", JobState.ENDED, ""),
    NR("Not Run", JobState.ENDED, "its dependency on an earlier step was false"),
    TX("Terminated", JobState.ENDED, "LoadLeveler terminated it"),
    SX("Submission Error", JobState.ENDED, "LoadLeveler reports a submission error");

    private static final ImmutableMap<String, State> BY_WORD = byWord();

    private final String longName;
    final JobState meaning;
    final String reason;

    State(String longName, JobState meaning, String reason) {
        this.longName = longName;
        this.meaning = meaning;
        this.reason = reason;
    }

    /** Reads a code or a long name; empty for an unknown one. */
    static Optional<State> of(String word) {
        return Optional.ofNullable(BY_WORD.get(folded(word)));
    }

    private static ImmutableMap<String, State> byWord() {
        ImmutableMap.Builder<String, State> states = ImmutableMap.builder();
        for (State state : values()) {
            states.put(state.name(), state).put(folded(state.longName), state);
        }
        return states.buildOrThrow();
    }

    private static String folded(String word) {
        return Ascii.toUpperCase(word).replace(" ", "");
    }
}
