package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStuckException;
import io.github.jqsub.api.ListedJob;
import io.github.jqsub.api.NoSuchJobException;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealStatusTest extends RealSlurm {
    private static final JobSpec HELD = JobSpec.command("true").withHold();

    private static void scancel(Job job) {
        shell("scancel \"$1\"", job.nativeId().orElseThrow());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {UNREACHABLE, "echo '<h1>Bad gateway</h1>'; exit", "exit", "[ $n = 1 ] && exec sleep 300; exit 1"
            })
    void aFailedQueryChangesNothing(String failure) throws Exception {
        standIn("squeue", failure);
        Job job = submit(connect(), HELD);
        until(() -> calls("squeue") >= 2);
        assertThat(job.state()).isEqualTo(JobState.HELD);
        assertThat(calls("sacct")).isZero();
        standIn("squeue", "");
        scancel(job);
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void anIdThatSlurmDoesNotKnowIsNoOutage() {
        Scheduler slurm = connect();
        assertThatThrownBy(() -> slurm.attach(JobId.parse("60000000"))).isInstanceOf(NoSuchJobException.class);
    }

    @Test
    void aJobThatWasMovedToAHiddenPartitionIsStillSeenWhateverTheUsersFilters() throws Exception {
        standIn("squeue", "case $* in *--all*) ;; *) set -- \"$@\" --partition=short;; esac");
        environment.putAll(Map.of(
                "SQUEUE_PARTITION",
                "short",
                "SQUEUE_STATES",
                "RUNNING",
                "SQUEUE_FORMAT",
                "%j",
                "SQUEUE_NAMES",
                "x",
                "SCANCEL_STATE",
                "RUNNING",
                "SLURM_TIME_FORMAT",
                "relative",
                "SINFO_PARTITION",
                "bigmem"));
        Scheduler slurm = connect();
        Job job = submit(slurm, HELD.withName(directory.getFileName().toString()));
        shell("scontrol update job=\"$1\" partition=long", job.nativeId().orElseThrow());
        long before = calls("squeue");
        until(() -> calls("squeue") >= before + 2);
        assertThat(job.status().reason()).contains("JobHeldUser");
        assertThat(slurm.list())
                .filteredOn(
                        listed -> listed.name().equals(directory.getFileName().toString()))
                .extracting(ListedJob::queue)
                .containsExactly("long");
        job.cancel();
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void otherPeoplesArraysAndOddTextAreListed() {
        String array = sbatch("--hold --array=0-9:2,15,17,19,22,24,27,31,36,42,49,57,66%2 --wrap=true");
        String odd =
                sbatch("--hold --job-name=\"$(printf 'a\\377|b\\nc')\" --comment=\"$(printf 'x\\ny')\" --wrap=true");
        List<ListedJob> jobs = connect().list(JobFilter.all());
        assertThat(jobs)
                .filteredOn(job -> job.id().toString().startsWith(array + "_"))
                .hasSize(17);
        assertThat(jobs)
                .filteredOn(job -> job.id().toString().equals(odd))
                .extracting(ListedJob::name)
                .containsExactly("a\ufffd|b\nc");
    }

    @Test
    void anUnknownStateIsKeptAndEndsNothing() throws Exception {
        standIn("squeue", "\"$real\" \"$@\" | sed s/PENDING/PONDERING/; exit");
        Job job = submit(connect(), HELD);
        until(() -> job.status().nativeState().isPresent());
        assertThat(job.status().nativeState()).contains("PONDERING");
        job.release();
        ends(job, Outcome.SUCCEEDED);
    }

    @Test
    void aDoubtThatLastsIsLeftToTheRoutinePoll() throws Exception {
        standIn("scancel", "exit 0");
        submit(connect(builder -> builder.withPollInterval(Duration.ofSeconds(1))), HELD)
                .cancel();
        until(() -> calls("squeue") >= 8);
        Stopwatch watch = Stopwatch.createStarted();
        long before = calls("squeue");
        until(() -> calls("squeue") >= before + 14);
        assertThat(calls("squeue") - before)
                .as("at most one in each interval")
                .isLessThanOrEqualTo(watch.elapsed().toSeconds() + 4);
    }

    @Test
    void aJobThatCanNeverStartSaysSo() {
        Job job = submit(connect(), JobSpec.command("true").withNativeOption("slurm", "-p short --time=2:00:00"));
        assertThatThrownBy(job::await).isInstanceOf(JobStuckException.class).hasMessageContaining("PartitionTimeLimit");
    }
}
