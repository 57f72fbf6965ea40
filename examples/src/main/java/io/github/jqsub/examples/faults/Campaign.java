package io.github.jqsub.examples.faults;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.OptionalInt;

/**
 * The jobs of a fault run, and how each must end. Each leaves its number in the file {@code marks}. Every seventh fails,
 * and every fifth waits for the success of the one before the last.
 */
final class Campaign {
    static final int CHUNK = 25;

    private static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(10));

    private Campaign() {}

    static int exitCode(int job) {
        return job % 7 == 3 ? 3 : 0;
    }

    static OptionalInt parent(int job) {
        return job % 5 == 4 ? OptionalInt.of(job - 2) : OptionalInt.empty();
    }

    static Outcome outcome(int job) {
        if (parent(job).stream().anyMatch(parent -> outcome(parent) != Outcome.SUCCEEDED)) {
            return Outcome.DEPENDENCY_FAILED;
        }
        return exitCode(job) == 0 ? Outcome.SUCCEEDED : Outcome.FAILED;
    }

    /** Returns the job without its parent. */
    static JobSpec spec(int job) {
        return JobSpec.shell("echo " + job + " >>marks; sleep " + job % 3 + "; echo " + job + "; exit " + exitCode(job))
                .withKey("job " + job)
                .withResources(SMALL);
    }

    /** Returns the line that the driver must report for a job. */
    static String expected(int job) {
        return job + " " + outcome(job) + " " + (outcome(job) == Outcome.DEPENDENCY_FAILED ? "" : job);
    }
}
