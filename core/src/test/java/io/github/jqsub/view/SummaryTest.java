package io.github.jqsub.view;

import static io.github.jqsub.api.Outcome.CANCELLED;
import static io.github.jqsub.api.Outcome.FAILED;
import static io.github.jqsub.api.Outcome.OUT_OF_MEMORY;
import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.api.Outcome.TIMED_OUT;
import static io.github.jqsub.view.Stubs.SPEC;
import static io.github.jqsub.view.Stubs.ended;
import static io.github.jqsub.view.Stubs.group;
import static io.github.jqsub.view.Stubs.live;
import static io.github.jqsub.view.Stubs.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SummaryTest {
    private static final ResourceRequest ASKED =
            ResourceRequest.threads(2).withMemory(Memory.gib(8)).withWallTime(Duration.ofHours(1));

    private static Job failed(String name, String explanation) {
        return ended(SPEC.withName(name), result(FAILED, 0, 1, 0, explanation));
    }

    private static Fit fit(ResourceRequest request, JobResult... results) {
        return Summary.of(group(Stream.of(results)
                        .map(result -> ended(SPEC.withResources(request), result))
                        .toList()))
                .fits()
                .get(0);
    }

    @Test
    void failuresThatDifferOnlyInNumbersAndPathsShareACause() {
        Summary summary = Summary.of(group(
                failed("a", "exit code 1:\njava.io.IOException: disk full\n\tat A.b(A.java:3)\n\t... 2 more"),
                failed("b", "exit code 1:\nreading\ncannot open /data/x for sample7"),
                failed("c", "exit code 1:\n\033[31mcannot open /data/y for sample12\033[0m\n"),
                ended(SPEC, result(CANCELLED, -1, 1)),
                live(JobState.PENDING)));
        assertThat(summary.toString()).startsWith("""
                5 jobs: 3 failed, 1 cancelled, 1 not ended

                Failures
                  2 failed: b, c
                    exit code 1: cannot open /data/x for sample7
                  1 failed: a
                    exit code 1: java.io.IOException: disk full
                  1 cancelled: job
                    no cause is known
                """);
    }

    @Test
    void theTextStaysShortAndSteersNoTerminal() {
        List<Job> jobs = IntStream.range(0, 26)
                .mapToObj(n -> failed("n", "bad\033]0;\007 " + ((char) ('a' + n) + "x").repeat(5000)))
                .toList();
        Summary summary = Summary.of(group(jobs));
        assertThat(summary.failures()).hasSize(26);
        assertThat(summary.toString())
                .contains("and 16 more")
                .hasSizeLessThan(3000)
                .doesNotContain("\033", "\007");
    }

    @Test
    void theFittingRequestIsAQuarterAboveTheMostUsed() {
        assertThat(fit(
                        ASKED,
                        result(SUCCEEDED, 0, 100, 300, ""),
                        result(SUCCEEDED, 0, 200, 400, ""),
                        result(FAILED, 0, 1, 5, "")))
                .hasToString("""
                        3 jobs asked for 2 threads, 8 GiB, wall time 01:00:00
                          time:   median 1 min 40 s, most 3 min 20 s (5% of the request)
                          memory: median 300 MiB, most 400 MiB (4% of the request)
                          would have fitted: 2 threads, 512 MiB, wall time 00:05:00
                          (2 jobs succeeded; memory was measured for 2)""");
    }

    @Test
    void aLimitThatWasHitIsDoubledAndNothingShrinks() {
        JobResult fine = result(SUCCEEDED, 0, 10, 10, "");
        assertThat(fit(ASKED, fine, result(TIMED_OUT, 0, 3610)).fitting())
                .isEqualTo(ASKED.withWallTime(Duration.ofHours(2)));
        assertThat(fit(ASKED, fine, result(OUT_OF_MEMORY, 0, 5)).fitting()).isEqualTo(ASKED.withMemory(Memory.gib(16)));
    }

    @Test
    void whatWasNotMeasuredIsKept() {
        assertThat(fit(ASKED, result(FAILED, 0, 1, 5, "")).fitting()).isEqualTo(ASKED);
        assertThat(fit(ASKED, result(SUCCEEDED, 0, 1)).fitting().memory()).isEqualTo(ASKED.memory());
        ResourceRequest spread = ResourceRequest.mpi(64).withMemoryPerCpu(Memory.gib(1));
        assertThat(fit(spread, result(SUCCEEDED, 0, 1, 5, "")).fitting().totalMemory())
                .contains(Memory.gib(64));
    }

    @Test
    void aJobThatDidNotSucceedShrinksNothing() {
        Fit fit = fit(ASKED, result(SUCCEEDED, 0, 100), result(CANCELLED, 0, 3, 5, ""));
        assertThat(fit.fitting()).isEqualTo(ASKED.withWallTime(Duration.ofMinutes(3)));
        assertThat(fit.toString()).endsWith("(1 job succeeded; memory was measured for 0)");
    }

    @Test
    void noAdviceIsBelowWhatAnotherJobHadAlreadyUsed() {
        assertThat(fit(ASKED, result(SUCCEEDED, 0, 10, 10, ""), result(CANCELLED, 0, 600, 900, ""))
                        .fitting())
                .isEqualTo(ASKED);
    }
}
