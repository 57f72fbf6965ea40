package io.github.jqsub.nextflow;

import io.github.jqsub.api.JobResult;
import java.util.Optional;

/**
 * How a task ended, in Nextflow's terms.
 *
 * @param exitStatus what the pipeline's {@code errorStrategy} finds in {@code task.exitStatus}
 * @param cause why, unless the task's script simply exited with that status
 */
record Ending(int exitStatus, Optional<String> cause) {
    /** Nextflow's exit status for a task that has none. */
    static final int NO_STATUS = Integer.MAX_VALUE;

    /** Pipelines commonly retry the statuses from 130 to 145, so whatever the cluster did to a job gets one of those. */
    static Ending of(JobResult result) {
        return switch (result.outcome()) {
            case SUCCEEDED -> new Ending(0, Optional.empty());
            case FAILED ->
                result.exitCode().orElse(0) != 0
                        ? new Ending(result.exitCode().getAsInt(), Optional.empty())
                        : because(NO_STATUS, result);
            case OUT_OF_MEMORY -> because(137, result);
            case TIMED_OUT -> because(140, result);
            case CANCELLED, PREEMPTED, NODE_FAILED, LOST, DEPENDENCY_FAILED -> because(143, result);
        };
    }

    /** Returns the ending of a task that never ran. */
    static Ending refused(String why) {
        return new Ending(NO_STATUS, Optional.of("The job cannot run: " + why));
    }

    private static Ending because(int status, JobResult result) {
        // The rest of the explanation is the end of the log, which Nextflow shows itself.
        String detail = result.explanation()
                .lines()
                .findFirst()
                .map(line -> ": " + line)
                .orElse("");
        return new Ending(
                status,
                Optional.of("The job ended as " + result.outcome()
                        + (status == NO_STATUS ? "" : " (exit status " + status + ")") + detail));
    }
}
