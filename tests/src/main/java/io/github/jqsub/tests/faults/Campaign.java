package io.github.jqsub.tests.faults;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import java.time.Duration;
import java.util.OptionalInt;

/**
 * The jobs of a fault run, and how each must end. Each attempt leaves a file in {@code marks}. Every seventh job fails,
 * and every fifth waits for the success of the one before the last. Every third chunk is a farm. Where the cluster
 * preempts, one parent in each other chunk runs until it is preempted, exits with 0, and does its work in a later attempt.
 */
record Campaign(boolean preempts) {
    static final int CHUNK = 25;
    private static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(10));

    /** {@code srun} fails if the controller is killed just as it asks for its step. That is no fault of jqsub's, so it asks again. */
    private static final String PATIENT_SRUN =
            "while srun \"$@\"; code=$?; [ $code != 0 ] && ! ls \"$0.$JQSUB_ATTEMPT\".* >/dev/null 2>&1; do sleep 1; done; exit $code";

    static int exitCode(int job) {
        return job % 7 == 3 ? 3 : 0;
    }

    static boolean isFarmed(int job) {
        return job / CHUNK % 3 == 2;
    }

    boolean isPreempted(int job) {
        return preempts && !isFarmed(job) && job % CHUNK == 7;
    }

    static OptionalInt parent(int job) {
        return job % 5 == 4 && !isFarmed(job) ? OptionalInt.of(job - 2) : OptionalInt.empty();
    }

    static Outcome outcome(int job) {
        if (parent(job).stream().anyMatch(parent -> outcome(parent) != Outcome.SUCCEEDED)) {
            return Outcome.DEPENDENCY_FAILED;
        }
        return exitCode(job) == 0 ? Outcome.SUCCEEDED : Outcome.FAILED;
    }

    /** Returns the job without its parent. */
    JobSpec spec(int job) {
        String work = "mktemp marks/" + job + ".$JQSUB_ATTEMPT.XXXXXX >/dev/null; "
                + (isPreempted(job)
                        ? "trap 'exit 0' TERM; [ $JQSUB_ATTEMPT != 1 ] || { sleep 600 & wait; }; "
                        : "sleep " + job % 3 + "; ")
                + "echo " + job + "; exit " + exitCode(job);
        JobSpec spec = isPreempted(job)
                ? JobSpec.command("sh", "-c", work)
                        .withResources(ResourceRequest.mpi(1).withWallTime(Duration.ofMinutes(10)))
                        .withLauncher("sh", "-c", PATIENT_SRUN, "marks/" + job)
                        .withQueue(Testbed.SCAVENGE)
                        .withRetry(Retry.upTo(10))
                : JobSpec.shell(work).withResources(isFarmed(job) ? ResourceRequest.serial() : SMALL);
        return spec.withKey("job " + job);
    }

    /** Returns the line that the driver must report for a job. */
    static String expected(int job) {
        return job + " " + outcome(job) + " " + (outcome(job) == Outcome.DEPENDENCY_FAILED ? "" : job);
    }
}
