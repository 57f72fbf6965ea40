package io.github.jqsub.loadleveler;

import com.google.common.primitives.Ints;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import io.github.jqsub.format.Times;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * What a listing says of one step. Text that it does not give is empty.
 *
 * @param id the job as it was printed, and the task
 * @param nativeState the state's code or long name
 * @param completion the completion code
 * @param stepName the step's name
 * @param jobName the job's name
 * @param owner its user
 * @param jobClass its class
 * @param usage its times and hosts
 * @param wallLimit its hard limit, which only a long listing gives
 */
record Step(
        NativeId id,
        String nativeState,
        String completion,
        String stepName,
        String jobName,
        String owner,
        String jobClass,
        Usage usage,
        Optional<Duration> wallLimit) {

    int task() {
        return id.task().orElse(1);
    }

    boolean isIn(JobState meaning) {
        return State.of(nativeState).filter(state -> state.meaning == meaning).isPresent();
    }

    /** Returns whether it ran and may have been killed. No state tells the time limit from {@code llcancel}. */
    boolean mayHaveTimedOut() {
        boolean exited =
                State.of(nativeState).equals(Optional.of(State.C)) && exitCode().isPresent();
        return isIn(JobState.ENDED) && usage.startTime().isPresent() && !exited;
    }

    /** A completion code may be a wait status, so one from 1 to 255 could be an exit code as well as a signal. */
    private Optional<Integer> exitCode() {
        return Optional.ofNullable(Ints.tryParse(completion))
                .filter(code -> code >= 0 && code <= 0xff00 && code % 256 == 0)
                .map(code -> code / 256);
    }

    /** A step that is being removed has no completion date yet, and is ending now. */
    private boolean timedOut() {
        boolean ending = State.of(nativeState).equals(Optional.of(State.RP));
        return mayHaveTimedOut()
                && wallLimit.isPresent()
                && usage.endTime()
                        .or(() -> ending ? Optional.of(Instant.now()) : Optional.empty())
                        .filter(end ->
                                !end.isBefore(usage.startTime().orElseThrow().plus(wallLimit.get())))
                        .isPresent();
    }

    /** Returns a copy under another spelling of its job's id. */
    Step of(String job) {
        return new Step(
                NativeId.of(job, task()),
                nativeState,
                completion,
                stepName,
                jobName,
                owner,
                jobClass,
                usage,
                wallLimit);
    }

    Observation observe(boolean isTask) {
        Observation.Builder row = Observation.of(id.job(), nativeState)
                .token(CommandFile.token(stepName))
                .listedAs(jobName, owner, jobClass)
                .usage(usage);
        if (isTask) {
            row.tasks(Indices.of(task()));
        }
        State.of(nativeState).ifPresent(state -> {
            row.state(state.meaning).reason(state.reason);
            switch (state) {
                case S, HS -> row.stuck();
                case C -> completed(row);
                case CA, RM, RP -> row.ended(Outcome.CANCELLED);
                case NR -> row.ended(Outcome.DEPENDENCY_FAILED);
                case TX, SX -> row.ended(Outcome.FAILED);
                default -> {}
            }
        });
        if (timedOut()) {
            row.ended(Outcome.TIMED_OUT)
                    .reason("it reached its wall_clock_limit of " + Times.clock(wallLimit.orElseThrow()));
        }
        return row.build();
    }

    private void completed(Observation.Builder row) {
        if (exitCode().isPresent()) {
            int code = exitCode().get();
            row.exitCode(code).ended(code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED);
        } else if (Ints.tryParse(completion) != null) {
            row.ended(Outcome.FAILED).reason("completion code " + completion);
        }
    }
}
