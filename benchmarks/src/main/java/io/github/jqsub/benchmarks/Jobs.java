package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The jobs that the benchmarks submit. */
final class Jobs {
    static final ResourceRequest SMALL = ResourceRequest.serial().withWallTime(Duration.ofMinutes(10));

    private Jobs() {}

    /** Returns a trivial job whose command, name and environment are its own. */
    static JobSpec different(int i) {
        return JobSpec.command("/bin/echo", Integer.toString(i))
                .withName("case" + i)
                .withEnvironment("CASE", Integer.toString(i))
                .withResources(SMALL);
    }

    /** Returns a request whose wall time and memory no other of the first million has. */
    static ResourceRequest unique(int i, int threads) {
        return ResourceRequest.threads(threads)
                .withWallTime(Duration.ofMinutes(10 + i / 1000))
                .withMemory(Memory.mib(100 + i % 1000));
    }

    static <T> List<T> join(List<CompletableFuture<T>> futures) {
        return futures.stream().map(CompletableFuture::join).toList();
    }

    static JobSpec held(int i) {
        return different(i).withHold();
    }

    static List<JobSpec> list(int count, IntFunction<JobSpec> job) {
        return IntStream.range(0, count).mapToObj(job).toList();
    }

    /** Throws unless there are this many results, all with this outcome: a fast wrong run must not count. */
    static void expect(List<JobResult> results, int count, Outcome outcome) {
        checkState(results.size() == count, "Expected %s results, got %s", count, results.size());
        for (JobResult result : results) {
            checkState(result.outcome() == outcome, "Expected %s, got %s", outcome, result);
        }
    }
}
