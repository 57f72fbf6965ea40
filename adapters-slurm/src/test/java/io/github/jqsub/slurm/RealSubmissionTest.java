package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.SubmissionInDoubtException;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealSubmissionTest extends RealSlurm {
    private static final JobSpec COUNTED = JobSpec.shell("echo ran >>runs");
    private static final String TIMED_OUT =
            "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1";

    private void runsOnce(Job job, int submissions) {
        ends(job, Outcome.SUCCEEDED);
        assertThat(directory.resolve("runs")).hasContent("ran");
        assertThat(calls("sbatch")).isEqualTo(submissions);
        assertThat(show(job)).contains("Comment=jqsub:");
    }

    @ParameterizedTest
    @ValueSource(strings = {TIMED_OUT, "exec sleep 300", "echo 3; echo 4; exit", "echo 'that went well'; exit"})
    void aJobWhoseAnswerWasLostIsFoundAndNotSubmittedAgain(String then) throws IOException {
        standIn("sbatch", "\"$real\" \"$@\" >/dev/null; " + then);
        runsOnce(submit(connect(), COUNTED), 1);
    }

    @Test
    void aJobThatLeftTheQueueBeforeMidnightIsFoundInTheAccounts() throws IOException {
        assumeAccounting();
        // Today has only just begun: a search that starts today, as it does by default, finds nothing.
        standIn("sacct", """
                case $* in *--starttime=$(date +%F)*) exit;; *--starttime=* | *-nXPj*) ;; *) exit;; esac""");
        standIn("squeue", FORGETFUL);
        standIn(
                "sbatch",
                "id=$(\"$real\" \"$@\"); until sacct -nXPj $id -o comment | grep -q jqsub; do sleep 1; done; "
                        + TIMED_OUT);
        runsOnce(submit(connect(), COUNTED), 1);
    }

    @Test
    void aPackedJobsRecordNamesItsOwnTask() {
        for (Job job : connect()
                .submitAll(List.of(JobSpec.command("true"), JobSpec.command("echo")))
                .jobs()) {
            ends(job, Outcome.SUCCEEDED);
            assertThat(directory.resolve(
                            ".jqsub/jobs/" + job.id().token() + "/" + job.id().index() + ".1"))
                    .content()
                    .contains(" " + job.nativeId().orElseThrow() + " ");
        }
    }

    @Test
    void aSecondCopyDoesNotRun() throws IOException {
        standIn(
                "sbatch",
                "script=$(cat); echo \"$script\" | \"$real\" --wait \"$@\" >/dev/null; echo \"$script\" | \"$real\" --wait \"$@\"; exit");
        runsOnce(submit(connect(), COUNTED), 1);
    }

    @Test
    void whenTheSearchFailsTooTheSubmissionIsInDoubt() throws IOException {
        standIn("sbatch", "\"$real\" --hold \"$@\" >" + directory.resolve("id") + "; " + TIMED_OUT);
        standIn("squeue", UNREACHABLE);
        Scheduler slurm = connect(builder -> builder.withPatience(Duration.ofSeconds(1)));
        SubmissionInDoubtException doubt =
                catchThrowableOfType(SubmissionInDoubtException.class, () -> slurm.submit(COUNTED));
        standIn("squeue", "");
        shell("scontrol release $(cat \"$1\")", directory.resolve("id").toString());
        runsOnce(slurm.attachAll(doubt.ids()).jobs().get(0), 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {UNREACHABLE, TIMED_OUT, "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"})
    void aPassingFailureIsWaitedOut(String failure) throws IOException {
        standIn("sbatch", "if [ $n = 1 ]; then " + failure + "; fi");
        runsOnce(submit(connect(), COUNTED), 2);
    }

    @Test
    void aRefusalIsNotRepeatedAndCarriesSlurmsWords() {
        Scheduler slurm = connect();
        assertThatThrownBy(() -> slurm.submit(COUNTED.withNativeOption("slurm", "--constraint=nope")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("Invalid feature specification");
        assertThat(calls("sbatch")).isOne();
    }

    @Test
    void aJobThatEndsBeforeItsSubmitCommandKeepsTheWarning() throws IOException {
        standIn(
                "sbatch",
                "echo 'sbatch: Warning: low on quota' >&2; [ $n = 1 ] || { \"$real\" --wait \"$@\"; sleep 3; exit; }");
        Scheduler cluster = connect();
        submit(cluster, JobSpec.command("true").withHold());
        Job job = submit(cluster, COUNTED);
        ends(job, Outcome.SUCCEEDED);
        assertThat(job.submitWarning().orElseThrow()).contains("low on quota");
    }

    @Test
    void aWordyAnswerAmidMegabytesOfChatterIsReadAndItsWarningKept() throws IOException {
        standIn("sbatch", """
                yes 'Welcome to cluster 3' | head -n 100000
                yes 'sbatch: Warning: low on quota' | head -n 100000 >&2
                echo "Submitted batch job $("$real" "$@")"; exit""");
        Job job = submit(connect(), COUNTED);
        runsOnce(job, 1);
        assertThat(job.submitWarning().orElseThrow()).contains("low on quota");
    }

    @Test
    void aJobOnANamedClusterIsFollowedAndCancelledThere() throws InterruptedException {
        assumeAccounting();
        Job job =
                submit(connect(), JobSpec.shell("echo up; sleep 200").withNativeOption("slurm", "--clusters=testbed"));
        until(() -> job.state() == JobState.RUNNING);
        assertThat(job.nativeId().orElseThrow()).matches("\\d+;testbed");
        job.cancel();
        ends(job, Outcome.CANCELLED);
    }

    @Test
    void aSiteCanDropADirectiveThatItsFilterForbids() throws IOException {
        standIn("sbatch", """
                script=$(cat)
                case $script in *'#SBATCH --mem'*) echo 'Nodes are whole here: no --mem.' >&2; exit 1;; esac
                printf '%s\\n' "$script" | "$real" "$@"; exit""");
        JobSpec spec = COUNTED.withResources(ResourceRequest.serial().withMemory(Memory.mib(100)));
        Scheduler plain = connect();
        assertThat(catchThrowableOfType(JobRejectedException.class, () -> plain.submit(spec))
                        .output())
                .isEqualTo("Nodes are whole here: no --mem.");
        runsOnce(
                submit(
                        connect(builder ->
                                builder.withSite(Site.of("here", "slurm").omitting(Setting.MEMORY))),
                        spec),
                2);
    }

    @Test
    void aMissingOutputFolderIsMade() {
        ends(submit(connect(), JobSpec.command("echo", "hi").withStdout(Path.of("new/folder/out"))), Outcome.SUCCEEDED);
        assertThat(directory.resolve("new/folder/out")).hasContent("hi");
    }

    @Test
    void aLaunchThatFailsGivesSlurmsReasonAndThePath() throws IOException {
        standIn("sbatch", "set -- \"$@\" --output=/proc/none/log");
        assertThat(ends(
                                submit(connect(builder -> builder.withGracePeriod(Duration.ofSeconds(2))), COUNTED),
                                Outcome.FAILED)
                        .explanation())
                .contains("JobLaunchFailure", directory.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b&c,d #e", "100%j 'x' \"y\" $z", "back\\slash%j", "two\nlines"})
    void anyPathServesAsDirectoryAndSpool(String name) throws IOException {
        Path odd = Files.createDirectory(directory.resolve(name)).toRealPath();
        Job array = submit(
                connect(builder -> builder.withDirectory(odd)),
                JobSpec.command("pwd").asArray(1, 2));
        assertThat(output(array)).isEqualTo((odd + "\n").repeat(2));
    }

    @Test
    void valuesWithCommasArriveWhole() {
        JobSpec spec = JobSpec.command("printenv", "A", "B")
                .withEnvironment("A", "1,2=3")
                .withEnvironment("B", "'x', \"y\"");
        assertThat(output(submit(connect(), spec))).isEqualTo("1,2=3\n'x', \"y\"\n");
    }

    @Test
    void whatTheCallerAsksForOutranksTheEnvironmentWhoseOtherDefaultsStay() {
        environment.putAll(Map.of(
                "SBATCH_TIMELIMIT",
                "9",
                "SBATCH_MEM_PER_CPU",
                "77",
                "SBATCH_ARRAY_INX",
                "1-5",
                "SBATCH_WAIT",
                "1",
                "SBATCH_PARTITION",
                "long"));
        ResourceRequest request =
                ResourceRequest.serial().withMemory(Memory.parse("0.5G")).withWallTime(Duration.ofSeconds(29));
        assertThat(show(submit(connect(), COUNTED.withResources(request).withHold())))
                .contains("TimeLimit=00:01:00", "MinMemoryNode=512M", "Partition=long", "Requeue=0")
                .doesNotContain("ArrayTaskId");
    }

    @Test
    void ranksOfAJobSubmittedFromAJobGetTheirOwnCpus() {
        environment.putAll(Map.of(
                "SLURM_JOB_ID",
                "1",
                "SLURM_ARRAY_JOB_ID",
                "1",
                "SLURM_CPU_BIND",
                "quiet,mask_cpu:0x8000",
                "SLURM_NTASKS",
                "7",
                "SLURM_CPUS_PER_TASK",
                "5",
                "SRUN_CPUS_PER_TASK",
                "5",
                "SLURM_MEM_PER_NODE",
                "999999"));
        JobSpec spec =
                JobSpec.command("sh", "-c", "echo $SLURM_CPUS_PER_TASK").withResources(ResourceRequest.hybrid(2, 2));
        assertThat(output(submit(connect(), spec))).isEqualTo("2\n2\n");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void stepsSeeTheJobsEnvironmentWhateverItInherits(boolean inherits) {
        environment.putAll(Map.of("SBATCH_EXPORT", "NONE", "DRIVERS", "d"));
        JobSpec spec = JobSpec.command("sh", "-c", "echo $OWN$DRIVERS")
                .withEnvironment("OWN", "o")
                .withResources(ResourceRequest.mpi(2));
        assertThat(output(submit(connect(), inherits ? spec : spec.withoutInheritedEnvironment())))
                .isEqualTo(inherits ? "od\nod\n" : "o\no\n");
    }

    @Test
    void aFailurePartWayHandsOverTheJobsThatWentIn() {
        Scheduler slurm = connect();
        List<JobSpec> specs = List.of(COUNTED, COUNTED.withNativeOption("slurm", "--constraint=nope"));
        List<Job> jobs = catchThrowableOfType(JobRejectedException.class, () -> slurm.submitAll(specs))
                .submitted();
        assertThat(jobs).hasSize(1);
        runsOnce(jobs.get(0), 2);
    }

    @Test
    void aPolicyThatNeverClearsIsARefusal() throws IOException {
        standIn("sbatch", """
                echo 'sbatch: error: QOSMaxWallDurationPerJobLimit' >&2
                echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)" >&2
                exit 1""");
        Scheduler slurm = connect();
        assertThatThrownBy(() -> slurm.submit(COUNTED))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("QOSMaxWall");
        assertThat(calls("sbatch")).isOne();
    }

    @Test
    void anOutageThatLastsEndsTheCall() throws IOException {
        standIn("sbatch", UNREACHABLE);
        Scheduler slurm = connect(builder -> builder.withPatience(Duration.ofSeconds(2)));
        assertThatThrownBy(() -> slurm.submit(COUNTED)).isInstanceOf(SchedulerUnavailableException.class);
        assertThat(calls("sbatch")).isBetween(2L, 5L);
    }

    @Test
    void packedJobsWhoseAnswerWasLostAreEachFound() throws IOException {
        standIn("sbatch", "\"$real\" \"$@\" >/dev/null; " + TIMED_OUT);
        List<Job> jobs = connect()
                .submitAll(List.of(COUNTED.withHold(), JobSpec.command("false").withHold()))
                .jobs();
        own(jobs.get(0));
        jobs.get(1).cancel();
        jobs.get(0).release();
        ends(jobs.get(1), Outcome.CANCELLED);
        runsOnce(jobs.get(0), 1);
    }

    @Test
    void aCopyThatArrivesAfterTheSearchIsFollowedIfItStartsFirst() throws Exception {
        Path late = directory.resolve("late");
        standIn(
                "sbatch",
                "if [ $n = 1 ]; then cat >" + late + "; " + TIMED_OUT + "; fi; set -- \"$@\" --begin=now+3600");
        Job job = submit(connect(), COUNTED);
        String second = job.nativeId().orElseThrow();
        String first = sbatch(late.toString());
        runsOnce(job, 2);
        assertThat(job.nativeId()).contains(first);
        until(() -> shell("scontrol show job \"$1\"", second).contains("JobState=CANCELLED"));
    }

    @Test
    void jobsGoInAsTheQuotaHasRoom() throws IOException {
        standIn("sbatch", """
                script=$(cat)
                case $script in *--array=1-[3-9]*) echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1;; esac
                printf '%s\\n' "$script" | "$real" "$@"; exit""");
        Job array = submit(connect(), JobSpec.command("printenv", "JQSUB_INDEX").asArray(1, 7));
        assertThat(output(array)).isEqualTo("1\n2\n3\n4\n5\n6\n7\n");
    }
}
