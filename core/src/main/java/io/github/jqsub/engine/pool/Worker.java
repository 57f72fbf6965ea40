package io.github.jqsub.engine.pool;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Program;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/** One worker job of a pool. The lock of the workers guards it. */
final class Worker {
    /** Its round and its index in that, as in {@code 0.1}. */
    final String name;

    final TrackedJob job;
    final SharedLines trail;

    /** Whether a release before spool format 3 submitted it. It then serves only the blocks of its own round, and leaves no trail. */
    final boolean isLegacy;

    /** The batches in which its trail says it has a log. */
    final Set<String> batches = new HashSet<>();

    /** Whether it was found in the spool, and not submitted here. */
    boolean isFound;

    /** Whether a caller waited for its submission, and so hears if that fails. */
    boolean isForCaller;

    /** Whether its trail has begun. */
    boolean hasStarted;

    Instant startTime = Instant.EPOCH;

    /** Whether it has been told to take no more blocks. */
    boolean isRetired;

    /** Whether its end has been dealt with. */
    boolean isBuried;

    Worker(int round, TrackedJob job, ClusterFiles files, String pool) {
        this.job = job;
        name = round + "." + job.files().arrayIndex().orElseThrow();
        trail = new SharedLines(files, pool + "/trail." + name);
        isLegacy = !job.spec().environment().containsKey(Hiring.DIRECTORY);
    }

    /** Returns how a task ends that this worker was running when it ended. */
    Verdict.End takesWithIt() {
        JobResult last = job.result().orElseThrow();
        return last.succeeded() && job.spec().program() instanceof Program.Java
                ? Verdict.End.of(Outcome.FAILED, "its worker's JVM exited under it, as by System.exit(0) in a call")
                : Verdict.End.of(
                        last.succeeded() ? Outcome.LOST : last.outcome(), "its worker ended under it: " + last);
    }
}
