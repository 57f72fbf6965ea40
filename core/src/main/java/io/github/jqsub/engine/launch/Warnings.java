package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Signal;
import java.time.Duration;

/** The shell text by which a job's program gets its time warning, and by which its shell outlasts that. */
public final class Warnings {
    private Warnings() {}

    /** Returns the signal that is sent. A supervisor always gets the same, and passes the chosen one on. */
    public static Signal signal(JobSpec spec) {
        return spec.supervisor().isEmpty() ? spec.warningSignal() : Signal.USR1;
    }

    /** Returns the wrapper's assignments for a warning that its own timer sends. */
    static String timer(JobSpec spec, Duration lead) {
        return " jq_lead=" + lead.toSeconds() + " jq_warn_signal=" + signal(spec);
    }

    /**
     * Returns the traps for bash. It runs a trap only once its current command has ended, so that command has the time to save its state. A
     * signal that can also mean a cancel must not let the next command start.
     */
    static String traps(JobSpec spec) {
        Signal chosen = spec.warningSignal();
        String warning = spec.warningBefore().isEmpty()
                ? ""
                : chosen == Signal.USR1 || chosen == Signal.USR2
                        ? "trap : " + chosen + "; "
                        : "trap 'exit 143' " + chosen + "; ";
        return warning + (spec.retry().filter(Retry::continues).isPresent() ? "trap 'exit 143' TERM; " : "");
    }
}
