package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@OnRealScheduler("htcondor")
class RealSubmissionTest extends RealPool {
    private static final JobSpec TRUE = JobSpec.command("true");

    /** Prints what a program learns of its job. */
    static final class Context {
        private Context() {}

        public static void main(String[] args) {
            JobContext job = JobContext.current();
            System.out.println(job.nativeId().orElse("-") + " " + job.cpus() + " "
                    + job.memory().toMib() + " " + job.arrayIndex().orElse(-1) + " "
                    + job.scratchDirectory().equals(Path.of(System.getenv("_CONDOR_SCRATCH_DIR"))));
        }
    }

    private Scheduler connectWith(String address, String variable, String value) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put(variable, value);
        return Schedulers.builder(address)
                .withDirectory(directory)
                .withTransport(Transport.local(environment))
                .connect();
    }

    @Test
    void autoFindsIt() {
        Path clients = Path.of(run("sh", "-c", "command -v condor_q")).getParent();
        try (Scheduler auto = connectWith("auto", "PATH", clients.toString())) {
            assertThat(auto.dialect()).isEqualTo("htcondor");
        }
    }

    @Test
    void aJobThatNoMachineFitsIsRefused() {
        assertThat(scheduler.queues())
                .singleElement()
                .extracting(QueueInfo::nodes)
                .isEqualTo(List.of(NodeKind.of(1, 16, Memory.mib(64_000)).withGpus(2, "")));
        assertThatThrownBy(() -> scheduler.submit(TRUE.withResources(ResourceRequest.threads(99))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("the largest has 16");
    }

    @Test
    void aPoolThatSharesNoFilesIsRefused() {
        try (Scheduler apart = connectWith("htcondor", "_CONDOR_FILESYSTEM_DOMAIN", "apart.example")) {
            assertThatThrownBy(() -> apart.submit(TRUE))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("FILESYSTEM_DOMAIN is apart.example");
        }
    }

    @Test
    void aSpoolInAJobsPrivateFolderIsRefused() {
        try (Scheduler hidden = connectWith("htcondor", "_CONDOR_MOUNT_UNDER_SCRATCH", "\"/none," + directory + "\"")) {
            assertThatThrownBy(() -> hidden.submit(TRUE))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("a " + directory + " of its own");
        }
    }

    @Test
    void aSpoolsPathStaysText() {
        try (Scheduler odd = builder()
                .withSpool(Path.of("it's \"$(Cluster)\" $ENV(HOME) $ #1, a\\b = c"))
                .connect()) {
            assertThat(printed(odd.submit(JobSpec.command("echo", "ran").asArray(1, 2))))
                    .isEqualTo("ran\nran\n");
        }
    }

    @Test
    void settingsReachTheJobsAd() {
        Job job = scheduler.submit(TRUE.withHold()
                .withResources(ResourceRequest.hybrid(2, 3)
                        .withMemoryPerCpu(Memory.mib(100))
                        .withGpus(1)
                        .withWallTime(Duration.ofHours(1)))
                .withAccount("physics")
                .withMail("me@example.org", Mail.Event.END)
                .withNativeOption("htcondor", "+Project = \"x y\"")
                .withNativeOption("htcondor", "Requirements = Machine =!= \"slow\""));
        assertThat(run(
                        "condor_q",
                        id(job),
                        "-af",
                        "RequestCpus",
                        "RequestMemory",
                        "RequestGpus",
                        "AllowedJobDuration",
                        "AcctGroup",
                        "NotifyUser",
                        "JobNotification",
                        "Project"))
                .isEqualTo("6 600 1 3600 physics me@example.org 2 x y");
        assertThat(run("condor_q", id(job), "-af:r", "Requirements"))
                .contains("NumJobStarts == 0", "\"slow\"", "FileSystemDomain");
    }

    @Test
    void aBadExpressionIsRefusedInHtCondorsWords() {
        JobSpec bad = TRUE.withNativeOption("htcondor", "request_disk = 1 +");
        assertThat(scheduler.verify(TRUE).accepted()).isTrue();
        assertThat(scheduler.verify(bad).accepted()).isFalse();
        assertThatThrownBy(() -> scheduler.submit(bad))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("Parse error");
    }

    @Test
    void aJobThatInheritsNothingHasALoginsVariables() {
        Job job = scheduler.submit(JobSpec.command("printenv", "HOME", "PATH").withoutInheritedEnvironment());
        assertThat(printed(job)).startsWith(System.getenv("HOME") + "\n").contains("/usr/bin");
    }

    @Test
    void aTokenIsFoundInTheQueueAndInTheHistory() {
        Instant since = Instant.now().minusSeconds(600);
        Job job = scheduler.submit(TRUE.withHold());
        String token = run("condor_q", id(job), "-af", "JqsubToken");
        assertThat(HtCondor.adapter().find(Transport.local(), token, since)).contains(id(job));
        job.cancel();
        until(() -> run("condor_q", id(job), "-af", "JobStatus").isEmpty());
        assertThat(HtCondor.adapter().find(Transport.local(), token, since)).contains(id(job));
        assertThat(HtCondor.adapter().find(Transport.local(), "jnosuchtoken00", since))
                .isEmpty();
    }

    @Test
    void aProgramKnowsItsJob() {
        Job job = scheduler.submit(JobSpec.java(Context.class)
                .withResources(ResourceRequest.serial().withMemory(Memory.mib(512))));
        assertThat(printed(job)).isEqualTo(id(job) + " 1 512 -1 true\n");
    }

    @Test
    void jobsOfOtherToolsCanBeAttachedAndKnowThemselves() throws IOException {
        String cluster = submitBare("""
                executable = %s/bin/java
                arguments = "-cp '%s' '%s'"
                should_transfer_files = NO
                transfer_executable = false
                request_memory = 384
                output = out.$(Process)
                hold = true
                queue 2
                """.formatted(
                System.getProperty("java.home"), System.getProperty("java.class.path"), Context.class.getName()));
        List<Job> jobs = scheduler
                .attachAll(List.of(JobId.parse(cluster + ".0"), JobId.parse(cluster + ".1")))
                .jobs();
        jobs.get(0).cancel();
        jobs.get(1).release();
        ends(Outcome.CANCELLED, jobs.get(0));
        assertThat(ends(Outcome.SUCCEEDED, jobs.get(1)).exitCode()).hasValue(0);
        assertThat(Files.readString(directory.resolve("out.1"))).isEqualTo(cluster + " 1 384 1 true\n");
    }

    @Test
    void aSubmitFileRunsAsUnderCondorSubmit() throws IOException {
        SubmitFilesTest.prepare(directory);
        ends(Outcome.SUCCEEDED, scheduler.attach(JobId.parse(submitBare(SubmitFilesTest.SWEEP))));
        SubmitFilesTest.assertRan(directory);

        Path twin = Files.createDirectory(directory.resolve("twin"));
        SubmitFilesTest.prepare(twin);
        try (Scheduler there = builder().withDirectory(twin).connect()) {
            ends(
                    Outcome.SUCCEEDED,
                    there.submit(JobScripts.parse(SubmitFilesTest.SWEEP).spec()));
        }
        SubmitFilesTest.assertRan(twin);
    }

    @Test
    void aSubmitFileGetsItsRealCluster() {
        Job job = scheduler.submit(JobScripts.parse(
                        "executable = /bin/echo\narguments = $(Cluster).$(Process)\noutput = o$(Cluster)\nqueue")
                .spec());
        assertThat(printed(job)).isEqualTo(id(job) + ".0\n");
        assertThat(directory.resolve("o" + id(job))).exists();
    }

    @Test
    void jobsWithDifferentResourcesShareACluster() {
        List<Job> jobs = scheduler
                .submitAll(IntStream.rangeClosed(1, 3)
                        .mapToObj(i -> JobSpec.shell(
                                        "echo " + i
                                                + " $(grep -E '^(Request(Cpus|Memory)|AllowedJobDuration) ' $_CONDOR_JOB_AD | sort | cut -d= -f2)")
                                .withResources(ResourceRequest.threads(i)
                                        .withMemory(Memory.mib(128L * i))
                                        .withWallTime(Duration.ofMinutes(10 - i))))
                        .toList())
                .jobs();
        assertThat(jobs).map(RealPool::printed).containsExactly("1 540 1 128\n", "2 480 2 256\n", "3 420 3 384\n");
        String cluster = id(jobs.get(0)).replace(".0", "");
        assertThat(jobs).map(RealPool::id).containsExactly(cluster + ".0", cluster + ".1", cluster + ".2");
    }

    @Test
    void aThrottledArrayCanBeHeldAndLoseATask() {
        Job array = scheduler.submit(JobSpec.shell("mkdir lock && sleep 0.5 && rmdir lock")
                .asArray(1, 4)
                .withThrottle(1)
                .withHold());
        List<Job> tasks = array.tasks().jobs();
        tasks.get(1).cancel();
        array.release();
        ends(Outcome.CANCELLED, tasks.get(1));
        Stream.of(0, 2, 3).forEach(task -> ends(Outcome.SUCCEEDED, tasks.get(task)));
    }
}
