package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of Slurm's rows is a job's. */
class RealIdentityTest extends RealSlurm {
    private static final JobSpec HELD = JobSpec.command("true").withName("mine").withHold();

    @ParameterizedTest
    @ValueSource(strings = {"--nice", "--job-name=\"a raw name\""})
    void aJobWhoseCommentWasRewrittenIsFollowedAndCancelled(String raw) throws Exception {
        environment.put("SBATCH_JOB_NAME", "from-the-login");
        standIn("sbatch", "set -- \"$@\" --comment=billed");
        Job job = submit(connect(), HELD.withNativeOption("slurm", raw));
        until(() -> job.status().reason().isPresent());
        assertThat(job.status().reason()).contains("JobHeldUser");
        job.cancel();
        ends(job, Outcome.CANCELLED);
        assertThat(show(job)).contains("Comment=billed", "JobState=CANCELLED");
    }

    /** The stand-ins answer as a controller that has lost its state, and has given the job's number to another. */
    @ParameterizedTest
    @CsvSource({
        "COMPLETED,(null),other,0",
        "COMPLETED,jqsub:jqvfy2lx6gy5cb,mine,0",
        "RUNNING,(null),other,0",
        "RUNNING,(null),mine,86400"
    })
    void aReusedIdIsNeitherJudgedByNorCancelled(String state, String comment, String name, long later)
            throws IOException, InterruptedException {
        standIn("sacct", NO_ACCOUNTING);
        Scheduler slurm = connect(builder -> builder.withGracePeriod(Duration.ofSeconds(5)));
        Job job = submit(slurm, HELD);
        long submitted = Instant.now().getEpochSecond() + later;
        String row = String.join(
                "|",
                job.nativeId().orElseThrow(),
                state + "|None|0:0|" + submitted + "|" + submitted + "|" + submitted + "|n1|root|short|N/A",
                comment,
                name);
        standIn("squeue", "printf %s " + Shell.quote(Answers.squeue(row)) + "; exit");
        if (state.equals("COMPLETED")) {
            ends(job, Outcome.LOST);
        } else {
            long before = calls("squeue");
            until(() -> calls("squeue") > before + 1 || job.state() == JobState.ENDED);
            assertThat(job.state()).isNotEqualTo(JobState.RUNNING);
            job.cancel();
            assertThat(job.await().outcome()).isIn(Outcome.LOST, Outcome.CANCELLED);
        }
        assertThat(calls("scancel")).isZero();
    }

    @Test
    void aHeterogeneousJobIsFoundByTheIdThatSbatchPrinted() {
        Job job = connect().attach(JobId.parse(sbatch("--hold --ntasks=1 : --ntasks=1 --wrap='exit 3'")));
        assertThat(job.state()).isEqualTo(JobState.HELD);
        job.release();
        assertThat(ends(job, Outcome.FAILED).exitCode()).hasValue(3);
    }
}
