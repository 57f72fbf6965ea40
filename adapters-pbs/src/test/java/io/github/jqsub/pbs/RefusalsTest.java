package io.github.jqsub.pbs;

import static io.github.jqsub.pbs.Fixtures.JOB;
import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.adapterOf;
import static io.github.jqsub.pbs.Fixtures.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which refusals of a site are final, and which are a full queue. */
class RefusalsTest {
    private static Throwable refusal(SchedulerAdapter adapter, ScriptedTransport replay, JobSpec spec) {
        return catchThrowable(() -> adapter.submit(replay, submission(adapter, spec), "script"));
    }

    private static Throwable overQuota(String recording, JobSpec spec) {
        String folder = recording.substring(0, recording.indexOf('/'));
        return refusal(
                adapterOf(recording),
                Replay.of(recording, folder + "/server-status", folder + "/queues-routing-and-quotas"),
                spec);
    }

    @ParameterizedTest
    @ValueSource(strings = {"openpbs/reject-hook", "torque/reject-filter"})
    void aSitesOwnRefusalIsFinalWhateverItSays(String recording) {
        assertThat(refusal(adapterOf(recording), Replay.of(recording), JOB))
                .isExactlyInstanceOf(JobRejectedException.class)
                .hasMessageContaining("Your allocation has timed out (internal ledger). Renew it and try again.");
    }

    @Test
    void aHookThatCannotReachItsOwnServerHasStillRefused() {
        assertThat(refusal(PRO, Replay.of().then(32, "", "qsub: cannot connect to server of the bank\n"), JOB))
                .isExactlyInstanceOf(JobRejectedException.class);
    }

    @Property(seed = "15", tries = 60)
    void aQuotaOnCpusIsAFullQueueUnlessOneTaskAloneExceedsIt(
            @ForAll @IntRange(min = 1, max = 4) int ranks,
            @ForAll @IntRange(min = 1, max = 3) int threads,
            @ForAll @IntRange(min = 1, max = 5) int tasks) {
        JobSpec spec = JOB.withQueue("cq").withResources(ResourceRequest.hybrid(ranks, threads));
        assertThat(overQuota("openpbs/reject-cpu-quota", spec.asArray(1, tasks)))
                .isExactlyInstanceOf(ranks * threads > 2 ? JobRejectedException.class : QueueFullException.class)
                .hasMessageContaining("would exceed per-user limit on resource ncpus in queue cq");
    }

    @Test
    void aQuotaOnOneUsersMemoryCountsAllChunks() {
        Function<Integer, Throwable> with = mib -> overQuota(
                "openpbs/reject-memory-quota",
                JOB.withQueue("cq").withResources(ResourceRequest.mpi(2).withMemoryPerCpu(Memory.mib(mib))));
        assertThat(with.apply(512)).isExactlyInstanceOf(QueueFullException.class);
        assertThat(with.apply(513))
                .isExactlyInstanceOf(JobRejectedException.class)
                .hasMessageContaining("max_queued_res.mem = [u:pbsuser=1gb]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"openpbs", "torque"})
    void aQuotaOfNoJobsIsARefusal(String folder) {
        assertThat(overQuota(folder + "/reject-submit-limit-zero", JOB.withQueue("none")))
                .isExactlyInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("qsub:", "The job alone exceeds");
        assertThat(overQuota(folder + "/reject-user-submit-limit", JOB.withQueue("limited")))
                .isExactlyInstanceOf(QueueFullException.class);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "would exceed limit on resource walltime in complex | max_queued_res.walltime = [o:PBS_ALL=01:00:00] | true",
                "would exceed limit on resource walltime in complex | max_queued_res.walltime = [o:PBS_ALL=02:00:00] | false",
                "would exceed per-group limit on resource ncpus in complex | max_queued_res.ncpus = [u:PBS_GENERIC=0] | false",
                "would exceed project p's limit on resource nodect in complex | max_queued_res.nodect = [p:p=1] | true",
                "would exceed per-user limit on resource ngpus in complex for jobs in 'Q' state | queued_jobs_threshold_res.ngpus = [u:PBS_GENERIC=0] | true",
                "Maximum number of jobs for group g already in complex | max_queued = [g:g=0] | true",
                "Maximum number of jobs for group g already in complex | max_queued = [g:g=1] | false"
            })
    void theWordsNameTheQuotaThatCounts(String words, String quota, boolean isFinal) {
        ScriptedTransport replay = Replay.of()
                .then(39, "", "qsub: " + words + "\n")
                .then(0, "Server: s\n    " + quota + "\n", "")
                .then(Replay.of("openpbs/queues-full"));
        assertThat(refusal(PRO, replay, JOB.withResources(ResourceRequest.mpi(2).withWallTime(Duration.ofHours(2)))))
                .isExactlyInstanceOf(isFinal ? JobRejectedException.class : QueueFullException.class);
    }

    @Test
    void aQuotaThatCannotBeReadIsAFullQueue() {
        assertThat(refusal(PRO, Replay.of("openpbs/reject-cpu-quota", "openpbs/server-down-status"), JOB))
                .isExactlyInstanceOf(QueueFullException.class);
    }
}
