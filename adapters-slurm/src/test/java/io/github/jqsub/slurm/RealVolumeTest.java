package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RealVolumeTest extends RealSlurm {
    /** A job that lets those of other tests go first. */
    private static JobSpec numbered(int n) {
        return JobSpec.shell("echo " + n + " $WORD; exit " + n % 3)
                .withName("n" + n)
                .withEnvironment("WORD", "w" + n)
                .withNativeOption("slurm", "--nice=1000");
    }

    private static List<JobSpec> held(int count) {
        return IntStream.range(0, count).mapToObj(n -> numbered(n).withHold()).toList();
    }

    private long commands() {
        return COMMANDS.stream().mapToLong(this::calls).sum();
    }

    @Test
    void aThousandDifferentJobsTakeOneSubmissionAndNoStatusCommand() throws IOException {
        standIn("squeue", UNREACHABLE);
        JobGroup group = connect()
                .submitAll(IntStream.range(0, 1000)
                        .mapToObj(RealVolumeTest::numbered)
                        .toList());
        own(group.jobs().get(0));
        List<JobResult> results = group.await();
        for (int n = 0; n < 1000; n++) {
            assertThat(results.get(n).outcome()).isEqualTo(n % 3 == 0 ? Outcome.SUCCEEDED : Outcome.FAILED);
            assertThat(results.get(n).exitCode()).hasValue(n % 3);
            assertThat(results.get(n).name()).contains("n" + n);
            assertThat(group.jobs().get(n).stdout()).isEqualTo(n + " w" + n + "\n");
        }
        assertThat(calls("sbatch")).isOne();
        assertThat(calls("sacct")).isZero();
    }

    @Test
    void manyJobsShareEachCommand() throws InterruptedException {
        Scheduler slurm = connect(builder -> builder.withPollInterval(Duration.ofHours(1)));
        JobGroup group = slurm.submitAll(held(500));
        own(group.jobs().get(0));
        assertThat(commands() - calls("squeue"))
                .as("six to read the cluster, and one to submit")
                .isLessThanOrEqualTo(7);
        until(() ->
                group.jobs().stream().allMatch(job -> job.status().nativeState().isPresent()));
        ends(submit(slurm, JobSpec.command("true")), Outcome.SUCCEEDED);
        ends(submit(slurm, JobSpec.command("false")), Outcome.FAILED);
        assertThat(calls("squeue")).isOne();
        group.cancel();
        assertThat(group.await()).extracting(JobResult::outcome).containsOnly(Outcome.CANCELLED);
        assertThat(calls("scancel")).isOne();
        assertThat(calls("sacct")).isZero();
    }

    @Test
    void jobsHandedOverOneAtATimeArePacked() {
        Scheduler slurm = connect();
        List<CompletableFuture<Job>> accepted =
                held(500).stream().map(slurm::submitAsync).toList();
        List<Job> jobs = accepted.stream().map(CompletableFuture::join).toList();
        jobs.forEach(this::own);
        assertThat(jobs).extracting(Job::nativeId).doesNotHaveDuplicates();
        assertThat(commands()).isLessThanOrEqualTo(10);
    }

    @Test
    void tensOfThousandsOfIdsCanBeAskedAbout() {
        List<JobId> ids = IntStream.range(60_000_000, 60_020_000)
                .mapToObj(n -> JobId.parse("" + n))
                .toList();
        Scheduler slurm = connect();
        assertThatThrownBy(() -> slurm.attachAll(ids))
                .isInstanceOf(NoSuchJobException.class)
                .hasMessageContaining("60000000");
        assertThat(calls("squeue")).isBetween(2L, 10L);
    }
}
