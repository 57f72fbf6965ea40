package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderTest {
    private static final JobSpec JOB = JobSpec.command("true");

    private static String options(ResourceRequest request) {
        return String.join(" ", Submissions.describe(JOB.withResources(request)))
                .replace(" --no-requeue", "");
    }

    static Stream<Arguments> requests() {
        String one = "--nodes=1 --ntasks=1";
        ResourceRequest serial = ResourceRequest.serial();
        return Stream.of(
                Arguments.of(serial, one),
                Arguments.of(
                        ResourceRequest.threads(8).withMemory(Memory.gib(32)), one + " --cpus-per-task=8 --mem=32G"),
                Arguments.of(serial.withMemory(Memory.parse("2.5G")), one + " --mem=2560M"),
                Arguments.of(serial.withMemory(Memory.parse("1k")), one + " --mem=1M"),
                Arguments.of(ResourceRequest.mpi(3).withMemory(Memory.gib(10)), "--ntasks=3 --mem-per-cpu=3414M"),
                Arguments.of(
                        ResourceRequest.mpi(17).withTasksPerNode(16).withMemory(Memory.gib(17)),
                        "--nodes=2 --ntasks=17 --ntasks-per-node=16 --mem-per-cpu=1G"),
                Arguments.of(
                        ResourceRequest.hybrid(8, 2).withNodes(2, 4).withMemoryPerNode(Memory.gib(8)),
                        "--nodes=2-4 --ntasks=8 --cpus-per-task=2 --mem=8G"),
                Arguments.of(
                        ResourceRequest.wholeNodes(2).withMemory(Memory.gib(100)), "--nodes=2 --exclusive --mem=50G"),
                Arguments.of(serial.withGpus(2, "a100"), one + " --gres=gpu:a100:2"),
                Arguments.of(ResourceRequest.wholeNodes(2).withGpus(8), "--nodes=2 --exclusive --gres=gpu:4"),
                Arguments.of(ResourceRequest.mpi(4).withGpus(3), "--ntasks=4 --gpus=3"),
                Arguments.of(serial.withWallTime(Duration.ofSeconds(29)), one + " --time=00:01:00"),
                Arguments.of(serial.withWallTime(Duration.ofDays(5)), one + " --time=120:00:00"));
    }

    @ParameterizedTest
    @MethodSource("requests")
    void writesTheRequest(ResourceRequest request, String expected) {
        assertThat(options(request)).isEqualTo(expected);
    }

    private static List<String> onWholeNodes(ResourceRequest request) {
        return Submissions.describe(
                JOB.withResources(request),
                Site.of("here", "slurm")
                        .withQueue(QueueInfo.unnamed()
                                .withWholeNodes(true)
                                .withNodes(List.of(NodeKind.of(40, 16, Memory.mib(64000))))));
    }

    static Stream<Arguments> wholeNodeRequests() {
        return Stream.of(
                Arguments.of(ResourceRequest.threads(2), "--nodes=1 --ntasks=1 --cpus-per-task=2 --mem=16000M"),
                Arguments.of(ResourceRequest.mpi(4), "--ntasks=4 --mem=32000M"),
                Arguments.of(ResourceRequest.mpi(20), "--ntasks=20 --ntasks-per-node=8 --mem=64000M"),
                Arguments.of(ResourceRequest.mpi(4).withNodes(2), "--nodes=2 --ntasks=4 --mem=16000M"),
                Arguments.of(
                        ResourceRequest.mpi(5).withNodes(2), "--nodes=2 --ntasks=5 --ntasks-per-node=3 --mem=24000M"),
                Arguments.of(
                        ResourceRequest.mpi(5).withTasksPerNode(4),
                        "--nodes=2 --ntasks=5 --ntasks-per-node=4 --mem=32000M"));
    }

    @ParameterizedTest
    @MethodSource("wholeNodeRequests")
    void onWholeNodesMemoryCountsOnlyTheCpusThatWereAskedFor(ResourceRequest request, String expected) {
        assertThat(String.join(" ", onWholeNodes(request.withMemoryPerCpu(Memory.mib(8000)))))
                .isEqualTo(expected + " --no-requeue");
    }

    @Property(seed = "7")
    void theFullestWholeNodeHoldsItsRanksMemory(
            @ForAll @IntRange(min = 1, max = 40) int tasks, @ForAll @IntRange(min = 1, max = 64000) int mib) {
        Map<String, String> written =
                Options.read(onWholeNodes(ResourceRequest.mpi(tasks).withMemoryPerCpu(Memory.mib(mib))));
        long fullest = Long.parseLong(written.getOrDefault("ntasks-per-node", Integer.toString(tasks)));
        assertThat(Memory.parse(written.getOrDefault("mem", "")).toMib())
                .isEqualTo(fullest * mib)
                .isLessThanOrEqualTo(64000);
    }

    @Property(seed = "1")
    void wallTimeRoundsUpByLessThanAMinute(@ForAll @LongRange(min = 1, max = 90L * 86_400_000) long millis) {
        Duration asked = Duration.ofMillis(millis);
        String written = Options.read(List.of(options(ResourceRequest.serial().withWallTime(asked))))
                .get("time");
        assertThat(written).matches("\\d{2,}:\\d\\d:00");
        assertThat(Fields.duration(written).orElseThrow()).isBetween(asked, asked.plusMillis(59_999));
    }

    @Property(seed = "2")
    void ranksGetAtLeastTheirMemory(
            @ForAll @IntRange(min = 2, max = 500) int tasks, @ForAll @IntRange(min = 1, max = 1 << 22) int mib) {
        String each = Options.read(List.of(options(ResourceRequest.mpi(tasks).withMemory(Memory.mib(mib)))))
                .get("mem-per-cpu");
        assertThat(each).matches("[1-9]\\d*[MG]");
        assertThat(Memory.parse(each).toMib() * tasks).isBetween((long) mib, mib + tasks - 1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"de-DE", "tr-TR", "ar-EG-u-nu-arab"})
    void theDefaultLocaleChangesNothing(String tag) {
        JobSpec spec = JOB.withResources(
                        ResourceRequest.threads(2).withMemory(Memory.mib(1500)).withWallTime(Duration.ofMinutes(90)))
                .withMail("ada@example.org", Mail.Event.BEGIN, Mail.Event.FAIL)
                .withAccount("p7")
                .withStartTime(Instant.parse("2030-01-02T03:04:05Z"))
                .asRerunnable();
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.forLanguageTag(tag));
        try {
            assertThat(String.join(" ", Submissions.describe(spec)))
                    .isEqualTo(
                            "--nodes=1 --ntasks=1 --cpus-per-task=2 --mem=1500M --time=01:30:00 --account=p7"
                                    + " --mail-user=ada@example.org --mail-type=BEGIN,FAIL --begin=2030-01-02T04:04:05 --requeue");
            ScriptedTransport sbatch = ScriptedTransport.printing("1");
            Slurm.adapter().submit(sbatch, Submissions.of(spec), "");
            assertThat(sbatch.commands().get(0).hidden()).accepts("SBATCH_TIMELIMIT");
        } finally {
            Locale.setDefault(before);
        }
    }

    @Test
    void aStartInTheRepeatedHourIsNeverEarly() {
        assertThat(Submissions.describe(JOB.withStartTime(Instant.parse("2030-10-27T01:30:00Z"))))
                .contains("--begin=2030-10-27T03:00:00");
    }

    @Test
    void refusesByNameWhatSlurmCannotExpress() {
        assertThatThrownBy(() -> options(ResourceRequest.serial().withCpuTime(Duration.ofHours(1))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("CPU time limit (01:00:00)");
        assertThatThrownBy(() -> options(ResourceRequest.chunks(Chunk.of(1, 8), Chunk.of(2, 4))))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("mixed chunks");
    }

    @ParameterizedTest
    @CsvSource({"-a 1-3,asArray", "--qos=x --output=log,withStdout", "-eerr.txt,withStderr", "--wait,await"})
    void refusesRawOptionsThatWouldLoseTheJob(String option, String advice) {
        assertThatThrownBy(() -> Submissions.describe(JOB.withNativeOption("slurm", option)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(advice);
    }

    @Test
    void theHeaderHasNameArrayHoldParentsAndToken() {
        Submission submission = Submissions.of(
                JOB.withName("7 a\n#SBATCH -t 1").asArray(1, 9).withThrottle(2).withHold(),
                "/spool",
                List.of(NativeId.of("5"), NativeId.of("6;east", 2)),
                List.of(NativeId.of("7")));
        assertThat(Slurm.adapter().header(submission))
                .containsExactly(
                        "#SBATCH --job-name=j7_a__SBATCH_-t_1",
                        "#SBATCH --nodes=1",
                        "#SBATCH --ntasks=1",
                        "#SBATCH --no-requeue",
                        "#SBATCH --array=1-9%2",
                        "#SBATCH --hold",
                        "#SBATCH --dependency=afterok:5:6_2,afterany:7",
                        "#SBATCH --kill-on-invalid-dep=yes",
                        "#SBATCH --comment=jqsub:" + Submissions.TOKEN);
    }

    @Test
    void theCallersCommentAndDependencyAreKept() {
        JobSpec spec = JOB.withNativeOption("slurm", "--comment 'a \"b\"' -d singleton");
        assertThat(Options.read(
                        Header.directives(Submissions.of(spec, "/spool", List.of(NativeId.of("5")), List.of()))))
                .containsEntry("comment", "a \"b\" jqsub:" + Submissions.TOKEN)
                .containsEntry("dependency", "singleton,afterok:5");
    }

    @Property(seed = "3")
    void aQuotedWordIsReadBack(
            @ForAll @Chars({'a', ' ', '"', '\'', '\\', '#', 'é'}) @StringLength(min = 1, max = 12) String text) {
        assertThat(Options.words("-x " + Options.quote(text) + " # remark")).containsExactly("-x", text);
    }

    @Test
    void anInteractiveJobHasATerminalUnlessItStartsRanks() {
        SchedulerAdapter slurm = Slurm.adapter();
        List<String> directives = List.of("--ntasks=2", "-C 'ib&avx'");
        Request ranks = Submissions.request(JOB.withResources(ResourceRequest.mpi(2)));
        assertThat(slurm.interactive(ranks, directives, List.of()))
                .containsExactly("srun", "--ntasks=2", "-C", "ib&avx", "--pty", "bash");
        assertThat(slurm.interactive(ranks, directives, List.of("./a out")))
                .containsExactly(
                        "srun",
                        "--ntasks=2",
                        "-C",
                        "ib&avx",
                        "/bin/sh",
                        "-c",
                        "cd " + ranks.directory() + " && exec './a out'");
    }
}
