package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.QueueFullException;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Descriptions, refusals and the answers of {@code condor_submit}. */
class SubmitTest {
    static final Site ANYWHERE = Site.of("any", "htcondor");
    private static final JobSpec TRUE = JobSpec.command("true");

    @TempDir
    Path directory;

    private Accepted submit(SchedulerAdapter adapter, Transport transport, String spool) {
        Request request = new Request(TRUE, ANYWHERE, ANYWHERE.place(TRUE), "/work", ZoneOffset.UTC);
        Submission.Tracking tracking = new Submission.Tracking("jtoken00000001", spool, name -> false);
        return adapter.submit(
                transport,
                new Submission(
                        request,
                        List.of(),
                        "a b",
                        Submission.indicesFor(3),
                        OptionalInt.empty(),
                        false,
                        List.of(),
                        List.of(),
                        Optional.of(tracking)),
                "script");
    }

    private Accepted submit(Transport transport) {
        return submit(HtCondor.adapter(), transport, directory.toString());
    }

    @Test
    void aPlanShowsTheDescription() {
        JobSpec spec = TRUE.withName("fit")
                .asArray(1, 3)
                .withHold()
                .withResources(ResourceRequest.threads(4)
                        .withMemory(Memory.gib(2))
                        .withGpus(1)
                        .withWallTime(Duration.ofHours(1)))
                .withAccount("physics")
                .withMail("me@example.org", Mail.Event.FAIL)
                .withStartTime(Instant.ofEpochSecond(2_000_000_000L, 1))
                .withNativeOption("htcondor", "REQUIREMENTS= a || b");
        assertThat(Schedulers.plan(ANYWHERE, spec).script()).startsWith("""
                #!/bin/sh
                # batch_name = fit
                # request_cpus = 4
                # request_memory = 2048
                # request_gpus = 1
                # allowed_job_duration = 3600
                # accounting_group = physics
                # notify_user = me@example.org
                # notification = Error
                # requirements = (time() >= 2000000001) && (NumJobStarts == 0) && (a || b)
                # periodic_remove = (JobStatus == 5 && !member(HoldReasonCode, {1, 15})) || (JobStatus == 1 && NumJobStarts > 0)
                # hold = true
                # queue 3
                """);
        assertThat(Schedulers.plan(ANYWHERE, TRUE.asRerunnable()).script()).doesNotContain("NumJobStarts");
    }

    static Stream<Arguments> refusals() {
        ResourceRequest serial = ResourceRequest.serial();
        return Stream.of(
                Arguments.of(TRUE.withQueue("long"), "a queue"),
                Arguments.of(TRUE.withResources(ResourceRequest.mpi(8).withNodes(2)), "several machines"),
                Arguments.of(TRUE.withResources(ResourceRequest.mpi(8).withTasksPerNode(4)), "several machines"),
                Arguments.of(TRUE.withResources(ResourceRequest.wholeNodes(1)), "no other job shares"),
                Arguments.of(TRUE.withResources(serial.withGpus(1, "a100")), "GPU type"),
                Arguments.of(TRUE.withResources(serial.withCpuTime(Duration.ofHours(1))), "CPU time"),
                Arguments.of(TRUE.withMail("me", Mail.Event.BEGIN), "when a job begins"),
                Arguments.of(TRUE.withNativeOption("htcondor", "queue 5"), "keyword = value"),
                Arguments.of(TRUE.withNativeOption("htcondor", "a = b \\"), "keyword = value"),
                Arguments.of(TRUE.withNativeOption("htcondor", "Executable = x"), "Executable = x"),
                Arguments.of(TRUE.withNativeOption("htcondor", "max_retries = 3"), "max_retries"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void whatCannotBeWrittenIsRefusedByName(JobSpec spec, String words) {
        assertThatThrownBy(() -> Schedulers.plan(ANYWHERE, spec))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(words);
        try (FakeScheduler fake =
                FakeScheduler.builder().withDialect(HtCondor.adapter()).build()) {
            assertThatThrownBy(() -> fake.submit(spec)).hasMessageContaining(words);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theScriptGoesToTheSpoolAndTheDescriptionToTheCommand(Recording real) {
        ScriptedTransport transport = real.answers("submit");
        assertThat(submit(transport)).isEqualTo(new Accepted("2", ""));
        assertThat(directory.resolve("jtoken00000001.sh")).hasContent("script");
        assertThat(transport.commands().get(0).input())
                .contains("initialdir = " + directory + "\n", "batch_name = a_b\n")
                .endsWith("queue 3\n");
        assertThat(submit(real.answers("submit-warning")).warning()).contains("'bogus = 1' was unused");
    }

    @ParameterizedTest
    @EnumSource
    void aFailureSaysNoMoreThanIsKnown(Recording real) {
        Map.of(
                        "submit-malformed", JobRejectedException.class,
                        "submit-against-rule", JobRejectedException.class,
                        "submit-too-many", JobRejectedException.class,
                        "submit-over-quota", QueueFullException.class,
                        "down-submit", SchedulerUnavailableException.class)
                .forEach((answer, kind) -> assertThatThrownBy(() -> submit(real.answers(answer)))
                        .as(answer)
                        .isExactlyInstanceOf(kind));
    }

    @Test
    void anUnclearAnswerLeavesDoubt() {
        Stream.of(
                        ScriptedTransport.failing(1, "\nERROR: Failed to commit job submission into the queue.\n"),
                        ScriptedTransport.failing(
                                ScriptedTransport.TIMES_OUT, "ERROR: Can't find address of local schedd"),
                        new ScriptedTransport().then(1, "2.0 - 2.2\n", "ERROR: something"),
                        ScriptedTransport.printing(""))
                .forEach(transport ->
                        assertThatThrownBy(() -> submit(transport)).isExactlyInstanceOf(SchedulerException.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/a$$(b)", "/a\nqueue 9"})
    void aSpoolThatCannotBeNamedIsRefused(String spool) {
        assertThatThrownBy(() -> submit(HtCondor.adapter(), new ScriptedTransport(), spool))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("path of the spool");
    }

    @Test
    void rootIsToldWhy() {
        assertThatThrownBy(() -> submit(new ScriptedTransport().as("root")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("no jobs from root");
    }

    @ParameterizedTest
    @EnumSource
    void byDefaultNoJobSeesASpoolUnderTmp(Recording real) {
        SchedulerAdapter adapter = HtCondor.adapter().connect(real.answers("default-settings", "slots"));
        for (String spool : List.of("/tmp/.jqsub/jobs/a", "/var/tmp/x")) {
            assertThatThrownBy(() -> submit(adapter, new ScriptedTransport(), spool))
                    .isInstanceOf(JobRejectedException.class)
                    .hasMessageContaining("MOUNT_UNDER_SCRATCH");
        }
    }

    @ParameterizedTest
    @EnumSource
    void onlyMachinesThatShareTheFilesCount(Recording real) {
        String slots =
                real.stdout("slots") + real.stdout("slots").replace("localhost", "LocalHost") + "other\t128\t9000\t0\n";
        SchedulerAdapter adapter =
                HtCondor.adapter().connect(real.answers("settings").then(0, slots, ""));
        assertThat(adapter.discover(new ScriptedTransport()).queues().get(0).nodes())
                .containsExactly(NodeKind.of(2, 16, Memory.mib(64_000)).withGpus(2, ""));
        assertThat(adapter.arrayLimit(new ScriptedTransport())).isEqualTo(20_000);
    }

    @Test
    void aPoolWithoutMachinesOrACollectorTakesJobs() {
        for (ScriptedTransport status :
                List.of(ScriptedTransport.printing(""), ScriptedTransport.failing(1, "Error: communication error"))) {
            SchedulerAdapter adapter =
                    HtCondor.adapter().connect(Recording.V23.answers("settings").then(status));
            assertThat(submit(adapter, Recording.V23.answers("submit"), directory.toString())
                            .job())
                    .isEqualTo("2");
            assertThat(Schedulers.plan(
                                    adapter.discover(ScriptedTransport.printing("")),
                                    TRUE.withResources(ResourceRequest.threads(99)))
                            .script())
                    .contains("request_cpus = 99");
        }
    }

    @Test
    void aDriverInAJobHandsDownOnlyTheWayToThePool() {
        assertThat(Stream.of(
                                "_CONDOR_JOB_AD",
                                "_CONDOR_SLOT",
                                "JQSUB_CONDOR_ID",
                                "MKL_NUM_THREADS",
                                "CONDOR_CONFIG",
                                "_CONDOR_SCHEDD_HOST")
                        .filter(Predicate.not(Node.VARIABLES::describesJob)))
                .containsExactly("CONDOR_CONFIG", "_CONDOR_SCHEDD_HOST");
    }

    @Test
    void aProgramReadsItsJobsAd() throws IOException {
        Path ad = Files.writeString(
                directory.resolve(".job.ad"),
                "AutoClusterId = 7\nClusterId = 8\nMemoryProvisioned = 128\nProcId = 3\nRequestCpus = 1\nRequestMemory = max({1,2})\n");
        JobContext job = JobContext.of(Map.of("_CONDOR_JOB_AD", ad.toString()));
        assertThat(List.of(job.nativeId(), job.arrayIndex(), job.cpus(), job.memory()))
                .containsExactly(Optional.of("8"), OptionalInt.of(3), 1, Memory.mib(128));
        assertThat(JobContext.of(Map.of("_CONDOR_JOB_AD", ad + ".gone")).isInJob())
                .isFalse();
    }
}
