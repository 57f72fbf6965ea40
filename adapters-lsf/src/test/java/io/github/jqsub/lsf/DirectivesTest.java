package io.github.jqsub.lsf;

import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static io.github.jqsub.lsf.Fixtures.IBM;
import static io.github.jqsub.lsf.Fixtures.SITE;
import static io.github.jqsub.lsf.Fixtures.VOLCLAVA;
import static io.github.jqsub.lsf.Fixtures.describe;
import static io.github.jqsub.lsf.Fixtures.header;
import static io.github.jqsub.lsf.Fixtures.job;
import static io.github.jqsub.lsf.Fixtures.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.testkit.FakeScheduler;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DirectivesTest {
    private static final Memory GIB_8 = Memory.gib(8);
    private static final JobSpec PLAIN = JobSpec.command("true");

    private static String written(SchedulerAdapter adapter, Site site, ResourceRequest request) {
        return String.join(" ", describe(adapter, site, job(request)).lines())
                .replace(" -rn", "")
                .replace("\"", "");
    }

    static Stream<Arguments> requests() {
        return Stream.of(
                arguments(serial(), "-n 1"),
                arguments(threads(4).withMemory(GIB_8), "-n 4 -R span[hosts=1] -R rusage[mem=8192MB] -M 8192MB"),
                arguments(mpi(8).withMemory(GIB_8), "-n 8 -R rusage[mem=1024MB/task] -M 8192MB"),
                arguments(
                        mpi(8).withTasksPerNode(2).withMemory(GIB_8),
                        "-n 8 -R span[ptile=2] -R rusage[mem=2048MB] -M 8192MB"),
                arguments(hybrid(4, 3), "-n 12 -R span[block=3]"),
                arguments(
                        hybrid(4, 3).withNodes(2).withGpus(4, "V100"),
                        "-n 12 -R span[ptile=6] -gpu num=2:j_exclusive=yes:gmodel=V100"),
                arguments(mpi(4).withGpus(4), "-n 4 -gpu num=1/task:j_exclusive=yes"),
                arguments(
                        wholeNodes(3).withMemoryPerNode(GIB_8),
                        "-n 3 -R span[ptile=1] -x -R rusage[mem=8192MB] -M 24576MB"),
                arguments(
                        threads(2).withWallTime(Duration.ofSeconds(3601)).withCpuTime(Duration.ofMinutes(40)),
                        "-n 2 -R span[hosts=1] -W 1:01 -c 1:20"));
    }

    @ParameterizedTest
    @MethodSource("requests")
    void aRequestBecomesOptions(ResourceRequest request, String options) {
        assertThat(written(IBM, SITE, request)).isEqualTo(options);
    }

    @Test
    void whatCannotBeWrittenIsRefusedByName() {
        Map.of(
                        "mixed chunks", ResourceRequest.chunks(Chunk.of(1, 2), Chunk.of(2, 4)),
                        "evenly", mpi(4).withNodes(3),
                        "GPUs", mpi(4).withGpus(3),
                        "CPU time", wholeNodes(2).withCpuTime(Duration.ofHours(1)))
                .forEach((name, request) -> assertThatThrownBy(() -> written(IBM, SITE, request))
                        .isInstanceOf(JobRejectedException.class)
                        .hasMessageContaining(name));
        assertThatThrownBy(() -> written(VOLCLAVA, SITE, serial().withGpus(1)))
                .hasMessageContaining("GPUs on volclava");
    }

    @Test
    void theClusterSaysHowMemoryCountsAndThePlanShowsIt() {
        SchedulerAdapter perTask = IBM.connect(ScriptedTransport.printing(
                "IBM Spectrum LSF Standard 10.1.0.13, Apr 15 2022\n",
                "\tMAX_JOB_ARRAY_SIZE = 4000\n\tRESOURCE_RESERVE_PER_TASK = Y\n"));
        ResourceRequest request = threads(4).withMemory(GIB_8);
        assertThat(written(perTask, SITE, request.withGpus(1)))
                .endsWith("rusage[mem=2048MB] -M 8192MB -gpu num=1/host:j_exclusive=yes");
        assertThat(describe(perTask, SITE, job(request)).notes())
                .singleElement()
                .asString()
                .contains("for each task (read from the cluster)");
        assertThat(perTask.traits().arraySize()).isEqualTo(4000);
    }

    @ParameterizedTest
    @CsvSource({
        "'', 2048, 8192",
        "LSF_UNIT_FOR_LIMITS=GB, 2, 8",
        "'LSF_UNIT_FOR_LIMITS = \"g\"\r', 2, 8",
        "#LSF_UNIT_FOR_LIMITS=GB, 2048, 8192",
        "LSF_UNIT_FOR_LIMITS=KB, 2048, 8192"
    })
    void volclavaGetsBareNumbersInItsUnit(String setting, int reserved, int limit, @TempDir Path directory)
            throws IOException {
        Files.writeString(directory.resolve("lsf.conf"), "LSF_LOGDIR=/log\n" + setting + "\n");
        SchedulerAdapter adapter =
                IBM.connect(Fixtures.recorded("lsid", "bparams -l").withVariable("LSF_ENVDIR", directory.toString()));
        assertThat(written(adapter, SITE, threads(4).withMemory(GIB_8)))
                .endsWith("rusage[mem=" + reserved + "] -M " + limit);
        assertThat(adapter.traits().arraySize()).isEqualTo(300);
        assertThat(adapter.traits().waiting()).isEqualTo(Traits.Waiting.NOTHING);
    }

    @Test
    void aSiteFileOverridesHowMemoryCounts(@TempDir Path directory) throws IOException {
        Site site = Schedulers.site(
                Files.writeString(
                        directory.resolve("ours.properties"),
                        "dialect = lsf\nproperty.lsf.memory.unit = kb\nproperty.lsf.memory.reservation = Task\nproperty.lsf.memory.limit = task\n"));
        Plan plan = Schedulers.plan(site, job(threads(4).withMemory(Memory.mib(4000))));
        assertThat(plan.script()).contains("#BSUB -M 1024000\n", "#BSUB -R \"span[hosts=1] rusage[mem=1024000]\"\n");
        assertThat(plan.notes())
                .anyMatch(note -> note.contains("task (set for the site)") && note.contains("KB (set for the site)"));
        assertThatThrownBy(() -> written(IBM, SITE.withProperty("lsf.memory.unit", "lots"), serial().withMemory(GIB_8)))
                .hasMessageContainingAll("lsf.memory.unit", "lots");
    }

    @Test
    void aSubmissionAddsItsArrayParentsAndTokenToTheCallersOwn() {
        JobSpec spec = PLAIN.withName("a b[1]")
                .asArray(1, 3)
                .withThrottle(2)
                .withHold()
                .withAccount("p")
                .withQueue("a,b")
                .withMail("me@example.org", Mail.Event.BEGIN, Mail.Event.FAIL)
                .withNativeOption("lsf", "-w 'done(\"x\") || done(9)' -Jd mine");
        assertThat(IBM.header(submission(IBM, spec, 3, "/spool", List.of(NativeId.of("5"), NativeId.of("6", 2)))))
                .map(line -> line.substring("#BSUB ".length()))
                .containsExactly(
                        "-J \"a_b_1_[1-3]%2\"",
                        "-q \"a b\"",
                        "-n 1",
                        "-P p",
                        "-u me@example.org",
                        "-B",
                        "-Ne",
                        "-rn",
                        "-H",
                        "-w '(done(\"x\") || done(9)) && ended(5) && ended(6[2])'",
                        "-Jd \"mine jqsub:jqaaaaaaaaaaaa\"");
    }

    @Test
    void aStartTimeIsRoundedUpAndLeftOutOnceItHasPassed() {
        JobSpec far = PLAIN.withStartTime(Instant.parse("2100-12-31T23:59:01Z"));
        assertThat(header(IBM, far)).contains("-b 2101:01:01:00:00");
        assertThatThrownBy(() -> header(VOLCLAVA, far)).hasMessageContaining("360 days");
        assertThat(header(VOLCLAVA, PLAIN.withStartTime(Instant.now().plus(Duration.ofDays(1)))))
                .containsPattern("-b (\\d\\d:){3}\\d\\d ");
        assertThat(header(VOLCLAVA, PLAIN.withStartTime(Instant.now().minusSeconds(120))))
                .doesNotContain("-b");
    }

    @Test
    void aRawOptionTakesThePlaceOfTheDefault() {
        assertThat(Schedulers.plan(SITE, PLAIN.withNativeOption("lsf", "-n8 -R span[ptile=4] -J mine"))
                        .script())
                .contains("#BSUB -n8\n", "#BSUB -J \"mine\"\n")
                .doesNotContain("-n 1");
        assertThat(header(
                        IBM,
                        job(threads(4).withMemory(GIB_8))
                                .withNativeOption("lsf", "-R \"span[hosts=1] rusage[mem=9000]\" -M 9000")))
                .containsOnlyOnce("span")
                .containsOnlyOnce("rusage")
                .containsOnlyOnce("-M");
        assertThat(header(IBM, job(serial().withMemory(GIB_8)).withNativeOption("lsf", "-R rusage[tmp=5]")))
                .contains("-R \"rusage[mem=8192MB]\"", "-R rusage[tmp=5]");
    }

    @ParameterizedTest
    @CsvSource({
        "-n 8, contradicts",
        "-R span[ptile=2], contradicts",
        "-M 1GB, contradicts",
        "-oo log, withStdout",
        "-elog, withStderr",
        "-J a[1-3], asArray",
        "-K, Job.await",
        "-Is, interactive",
        "-cwd /tmp, withDirectory",
        "-G a\\, backslash",
        "-G \"a, not closed",
        "-x rm, expected an option"
    })
    void aRawOptionThatWouldDoHarmIsRefused(String option, String words) {
        assertThatThrownBy(() ->
                        Schedulers.plan(SITE, job(threads(4).withMemory(GIB_8)).withNativeOption("lsf", option)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(words);
    }

    @Test
    void anInteractiveJobIsOneWordForAShell() {
        assertThat(Schedulers.planInteractive(
                        SITE, job(threads(2).withExclusiveNodes()).withDirectory(Path.of("/w")), "echo", "a b"))
                .containsExactly(
                        "bsub",
                        "-Is",
                        "-n",
                        "2",
                        "-R",
                        "span[hosts=1]",
                        "-x",
                        Shell.join(List.of("/bin/sh", "-c", "cd /w && exec echo 'a b'")));
    }

    @Test
    void onAConnectionItFindsItsClusterWithoutAProfile() {
        assertThat(VOLCLAVA.interactive(Fixtures.request(SITE, PLAIN), List.of(), List.of()))
                .startsWith("env", "LSB_NTRIES=1", "LSF_ENVDIR=/etc/lsf", "bsub");
    }

    @ParameterizedTest
    @CsvSource({"0, INT, 130", "3, INT, 3", "0, USR1, 0"})
    void aProgramThatAnswersAKillWithZeroHasNotSucceeded(int code, String signal, String recorded) {
        String epilogue =
                IBM.nodeSteps(submission(IBM, PLAIN, 1, "/spool", List.of())).epilogue();
        String script =
                "jq_code=" + code + "; jq_noted() { [ $1 = " + signal + " ]; }\n" + epilogue + "\nprintf $jq_code";
        assertThat(Transport.local().run(Command.of("sh", "-c", script)).checkedStdout())
                .isEqualTo(recorded);
    }

    @Test
    void theFakeRefusesWhatLsfWould() {
        try (Scheduler fake = FakeScheduler.builder().withDialect(IBM).build()) {
            assertThat(fake.submit(job(threads(2))).await().outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThatThrownBy(() -> fake.submit(job(mpi(4).withNodes(3)))).hasMessageContainingAll("lsf", "evenly");
        }
    }

    @Test
    void aProgramKnowsItsJobAndAPlainJobHasNoIndex() {
        JobContext plain = JobContext.of(Map.of("LSB_JOBID", "7", "LSB_JOBINDEX", "0", "LSB_HOSTS", "a b b"));
        assertThat(plain.nativeId()).contains("7");
        assertThat(plain.arrayIndex()).isEmpty();
        assertThat(plain.hosts()).containsExactly("a", "b");
        assertThat(plain.cpus()).isOne();
        assertThat(JobContext.of(Map.of("LSB_JOBID", "7", "LSB_JOBINDEX", "3")).arrayIndex())
                .hasValue(3);
        assertThat(Stream.of("LSB_JOBNAME", "LS_SUBCWD", "LS_COLORS", "LSF_ENVDIR", "LSB_DEFAULTQUEUE")
                        .filter(IBM.traits().variables()::describesJob))
                .containsExactly("LSB_JOBNAME", "LS_SUBCWD");
    }
}
