package io.github.jqsub.spi;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler says of a job, or of some tasks of an array. Text that it does not give is empty.
 *
 * @param job the id, as in {@link NativeId#job}
 * @param tasks the tasks meant; empty for a plain job, or for each task of an array that has no row of its own
 * @param state the state; empty for a word that the adapter does not know, which ends nothing
 * @param nativeState the scheduler's word
 * @param reason why it waits, or why it ended
 * @param stuck whether it can never start as things stand
 * @param expectedStart the scheduler's guess at its start
 * @param outcome how it ended; empty if the scheduler does not say, or if it has not
 * @param exitCode the script's exit code, where the scheduler gives one that means something
 * @param signal the signal that ended the script
 * @param parked whether it has failed but stays in the queue until cancelled, as in Grid Engine's {@code Eqw}
 * @param token the submission's token, where the row shows it, which tells a reused id apart
 * @param name the scheduler's name for it
 * @param user its owner
 * @param queue its queue
 * @param usage its times, hosts and consumption
 */
public record Observation(
        String job,
        Optional<Indices> tasks,
        Optional<JobState> state,
        String nativeState,
        String reason,
        boolean stuck,
        Optional<Instant> expectedStart,
        Optional<Outcome> outcome,
        OptionalInt exitCode,
        OptionalInt signal,
        boolean parked,
        String token,
        String name,
        String user,
        String queue,
        Usage usage) {

    /** Starts an observation of a job in a native state. */
    public static Builder of(String job, String nativeState) {
        return new Builder(job, nativeState);
    }

    /** Returns whether the scheduler is done with the job. */
    public boolean hasEnded() {
        return state.equals(Optional.of(JobState.ENDED));
    }

    /** Returns this as a status, with {@code otherwise} in place of an unknown state. */
    public JobStatus status(JobState otherwise) {
        return new JobStatus(
                state.orElse(otherwise),
                Optional.of(nativeState),
                Optional.of(reason).filter(text -> !text.isEmpty()),
                expectedStart,
                stuck);
    }

    /** Gathers the parts, each as the record describes it. */
    public static final class Builder {
        private final String job;
        private final String nativeState;
        private @Nullable Indices tasks;
        private @Nullable JobState state;
        private String reason = "";
        private boolean stuck;
        private @Nullable Instant expectedStart;
        private @Nullable Outcome outcome;
        private OptionalInt exitCode = OptionalInt.empty();
        private OptionalInt signal = OptionalInt.empty();
        private boolean parked;
        private String token = "";
        private String name = "";
        private String user = "";
        private String queue = "";
        private Usage usage = Usage.UNKNOWN;

        private Builder(String job, String nativeState) {
            this.job = job;
            this.nativeState = nativeState;
        }

        /** Sets the tasks meant. */
        public Builder tasks(Indices tasks) {
            this.tasks = tasks;
            return this;
        }

        /** Sets the state. */
        public Builder state(JobState state) {
            this.state = state;
            return this;
        }

        /** Sets the reason. */
        public Builder reason(String reason) {
            this.reason = reason;
            return this;
        }

        /** Says that it can never start as things stand. */
        public Builder stuck() {
            stuck = true;
            return this;
        }

        /** Sets the expected start. */
        public Builder expectedStart(Instant time) {
            expectedStart = time;
            return this;
        }

        /** Sets the outcome, and the state to ended. */
        public Builder ended(Outcome outcome) {
            this.outcome = outcome;
            return state(JobState.ENDED);
        }

        /** Says that it has failed but stays in the queue until it is cancelled. */
        public Builder parked() {
            parked = true;
            return ended(Outcome.FAILED);
        }

        /** Sets the exit code. */
        public Builder exitCode(int code) {
            exitCode = OptionalInt.of(code);
            return this;
        }

        /** Sets the signal. */
        public Builder signal(int number) {
            signal = OptionalInt.of(number);
            return this;
        }

        /** Sets the token. */
        public Builder token(String token) {
            this.token = token;
            return this;
        }

        /** Sets what a listing shows. */
        public Builder listedAs(String name, String user, String queue) {
            this.name = name;
            this.user = user;
            this.queue = queue;
            return this;
        }

        /** Sets the usage. */
        public Builder usage(Usage usage) {
            this.usage = usage;
            return this;
        }

        /** Returns the observation. */
        public Observation build() {
            return new Observation(
                    job,
                    Optional.ofNullable(tasks),
                    Optional.ofNullable(state),
                    nativeState,
                    reason,
                    stuck,
                    Optional.ofNullable(expectedStart),
                    Optional.ofNullable(outcome),
                    exitCode,
                    signal,
                    parked,
                    token,
                    name,
                    user,
                    queue,
                    usage);
        }
    }
}
