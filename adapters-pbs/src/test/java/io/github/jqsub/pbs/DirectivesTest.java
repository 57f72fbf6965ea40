package io.github.jqsub.pbs;

import static io.github.jqsub.api.ResourceRequest.chunks;
import static io.github.jqsub.api.ResourceRequest.hybrid;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static io.github.jqsub.pbs.Fixtures.JOB;
import static io.github.jqsub.pbs.Fixtures.PRO;
import static io.github.jqsub.pbs.Fixtures.TORQUE;
import static io.github.jqsub.pbs.Fixtures.anywhere;
import static io.github.jqsub.pbs.Fixtures.describe;
import static io.github.jqsub.pbs.Fixtures.options;
import static io.github.jqsub.pbs.Fixtures.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.base.Splitter;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Shell;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DirectivesTest {
    private static final String WHOLE = " -W x=NACCESSPOLICY:SINGLEJOB -E";

    static Stream<Arguments> requests() {
        return Stream.of(
                arguments(serial(), "-l select=1:ncpus=1", "-l nodes=1:ppn=1"),
                arguments(
                        threads(4).withMemory(Memory.parse("1.5G")),
                        "-l select=1:ncpus=4:mem=1536mb",
                        "-l nodes=1:ppn=4 -l mem=1536mb"),
                arguments(
                        mpi(3).withMemory(Memory.mib(100)), "-l select=3:ncpus=1:mem=34mb", "-l procs=3 -l mem=100mb"),
                arguments(
                        hybrid(4, 2).withMemoryPerCpu(Memory.gib(1)),
                        "-l select=4:ncpus=2:mem=2gb",
                        "-l nodes=4:ppn=2 -l mem=8gb"),
                arguments(
                        hybrid(8, 2).withTasksPerNode(4).withMemoryPerNode(Memory.gib(3)),
                        "-l select=2:ncpus=8:mpiprocs=4:ompthreads=2:mem=3gb -l place=scatter",
                        "-l nodes=2:ppn=8 -l mem=6gb"),
                arguments(
                        mpi(5).withNodes(2).withGpus(2),
                        "-l select=1:ncpus=3:mpiprocs=3:ompthreads=1:ngpus=1+1:ncpus=2:mpiprocs=2:ompthreads=1:ngpus=1 -l place=scatter",
                        "-l nodes=1:ppn=3:gpus=1+1:ppn=2:gpus=1"),
                arguments(wholeNodes(1), "-l select=1:ncpus=1 -l place=exclhost", "-l nodes=1" + WHOLE),
                arguments(
                        wholeNodes(2).withMemory(Memory.gib(8)),
                        "-l select=2:ncpus=1:mem=4gb -l place=scatter:exclhost",
                        "-l nodes=2 -l mem=8gb" + WHOLE),
                arguments(
                        chunks(
                                Chunk.of(1, 1).withMemory(Memory.gib(1)),
                                Chunk.of(2, 4).withMemory(Memory.gib(4))),
                        "-l select=1:ncpus=1:mem=1gb+2:ncpus=4:mpiprocs=4:ompthreads=1:mem=4gb",
                        "-l nodes=1:ppn=1+2:ppn=4 -l mem=9gb"),
                arguments(
                        threads(2)
                                .withWallTime(Duration.ofDays(5).plusMillis(1))
                                .withCpuTime(Duration.ofMinutes(45)),
                        "-l select=1:ncpus=2 -l walltime=120:00:01 -l cput=01:30:00",
                        "-l nodes=1:ppn=2 -l walltime=120:00:01 -l cput=01:30:00"));
    }

    @ParameterizedTest
    @MethodSource("requests")
    void writesEachDialectsResources(ResourceRequest request, String pro, String torque) {
        assertThat(options(PRO, anywhere(PRO), request)).isEqualTo(pro);
        assertThat(options(TORQUE, anywhere(TORQUE), request)).isEqualTo(torque);
    }

    static Stream<Arguments> inexpressible() {
        return Stream.concat(
                Stream.of(PRO, TORQUE)
                        .flatMap(adapter -> Stream.of(
                                arguments(adapter, serial().withGpus(1, "a100"), "type of GPU"),
                                arguments(adapter, wholeNodes(1).withMemoryPerCpu(Memory.gib(1)), "memory"),
                                arguments(adapter, wholeNodes(1).withCpuTime(Duration.ofHours(1)), "CPU time"))),
                Stream.of(
                        arguments(PRO, mpi(4).withMemoryPerNode(Memory.gib(1)), "memory"),
                        arguments(
                                TORQUE,
                                chunks(Chunk.of(1, 1).withMemory(Memory.gib(9)), Chunk.of(1, 1)),
                                "differ in memory")));
    }

    @ParameterizedTest
    @MethodSource("inexpressible")
    void refusesByNameWhatItCannotExpress(SchedulerAdapter adapter, ResourceRequest request, String setting) {
        assertThatThrownBy(() -> options(adapter, anywhere(adapter), request))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(setting);
    }

    @Property(seed = "11", tries = 300)
    void chunksAddUpToTheRequest(
            @ForAll @IntRange(min = 1, max = 200) int tasks,
            @ForAll @IntRange(min = 1, max = 8) int threads,
            @ForAll @IntRange(min = 1, max = 200) int nodes,
            @ForAll @IntRange(max = 300) int gpus,
            @ForAll @IntRange(min = 1, max = 100_000) int mib) {
        int used = Math.min(nodes, tasks);
        ResourceRequest request =
                hybrid(tasks, threads).withNodes(used).withGpus(gpus).withMemory(Memory.mib(mib));
        String select = describe(PRO, anywhere(PRO), JOB.withResources(request))
                .lines()
                .get(0)
                .substring("-l select=".length());
        Map<String, Long> sums = new HashMap<>();
        for (String chunk : Splitter.on('+').split(select)) {
            List<String> parts = Splitter.on(':').limit(2).splitToList(chunk);
            long count = Long.parseLong(parts.get(0));
            sums.merge("nodes", count, Long::sum);
            Splitter.on(':')
                    .withKeyValueSeparator('=')
                    .split(parts.get(1))
                    .forEach((name, value) -> sums.merge(
                            name,
                            count * (name.equals("mem") ? Memory.parse(value).toMib() : Long.parseLong(value)),
                            Long::sum));
        }
        assertThat(sums).containsEntry("nodes", (long) used).containsEntry("ncpus", (long) tasks * threads);
        assertThat(sums.getOrDefault("ngpus", 0L)).isEqualTo(gpus);
        assertThat(sums.get("mem")).isBetween((long) mib, (long) mib + used);
    }

    @Test
    void knownNodesAreFilled() {
        List<QueueInfo> queues = List.of(
                QueueInfo.named("batch").withDefault(true).withNodes(List.of(NodeKind.of(9, 8, Memory.gib(16)))));
        Site torque = Site.discovered("torque", queues);
        assertThat(options(TORQUE, torque, mpi(16))).isEqualTo("-l nodes=2:ppn=8");
        assertThat(options(TORQUE, torque, mpi(16).withMemoryPerCpu(Memory.gib(4))))
                .isEqualTo("-l nodes=4:ppn=4 -l mem=64gb");
        assertThat(options(TORQUE, torque, mpi(16).withNodes(4, 8))).isEqualTo("-l nodes=4:ppn=4");
        assertThat(options(PRO, Site.discovered("pbspro", queues), wholeNodes(1)))
                .isEqualTo("-l select=1:ncpus=8 -l place=exclhost");
    }

    @Test
    void torqueBeforeThreeHasNoExclusiveFlagAndThePlanSaysSo() {
        SchedulerAdapter old = TORQUE.connect(Replay.of().then(0, "", "version: 2.5.12\n"));
        Directives directives = describe(old, anywhere(old), JOB.withResources(wholeNodes(1)));
        assertThat(directives.lines()).containsExactly("-l nodes=1", "-W x=NACCESSPOLICY:SINGLEJOB");
        assertThat(directives.notes()).singleElement().asString().contains("cpuset");
        assertThat(old.header(submission(old, JOB.asArray(1, 5))))
                .contains("#PBS -t 1-5")
                .doesNotContain("#PBS -i 5");
    }

    @Test
    void aSiteMayForbidWhatStandsInsideAChunk() {
        Site site =
                anywhere(PRO).omitting(Setting.MEMORY).omitting(Setting.GPUS).omitting(Setting.EXCLUSIVE);
        assertThat(options(
                        PRO,
                        site,
                        threads(2).withMemory(Memory.gib(1)).withGpus(1).withExclusiveNodes()))
                .isEqualTo("-l select=1:ncpus=2");
    }

    @Test
    void typedOptionsJoinEveryPiece() {
        JobSpec spec = JOB.withResources(mpi(3).withNodes(2));
        assertThat(describe(PRO, anywhere(PRO), spec.withOptions(PbsPro.chunkResource("model", "sky")))
                        .lines())
                .contains("-l select=1:ncpus=2:mpiprocs=2:ompthreads=1:model=sky+1:ncpus=1:model=sky");
        assertThat(describe(TORQUE, anywhere(TORQUE), spec.withOptions(Torque.nodeProperty("ib")))
                        .lines())
                .contains("-l nodes=1:ppn=2:ib+1:ppn=1:ib");
        assertThatThrownBy(() -> PbsPro.chunkResource("a", "b -q other")).hasMessageContaining("b -q other");
        assertThatThrownBy(() -> Torque.nodeProperty("a+9")).hasMessageContaining("a+9");
    }

    @Test
    void writesTheWholeHeader() {
        JobSpec spec = JOB.withName("7 runs/é")
                .withQueue("long")
                .withAccount("p1")
                .withHold()
                .asArray(1, 9)
                .withThrottle(2)
                .withMail("me@example.org", Mail.Event.BEGIN, Mail.Event.FAIL);
        NativeId[] parents = {NativeId.of("1.s"), NativeId.of("2[].s")};
        assertThat(PRO.header(submission(PRO, spec, parents)))
                .containsExactly(
                        "#PBS -N j7_runs__",
                        "#PBS -J 1-9%2",
                        "#PBS -h",
                        "#PBS -W depend=afterany:1.s:2[].s",
                        "#PBS -q long",
                        "#PBS -l select=1:ncpus=1",
                        "#PBS -A p1",
                        "#PBS -M me@example.org",
                        "#PBS -m ba");
        assertThat(TORQUE.header(submission(TORQUE, spec, parents)))
                .contains("#PBS -t 1-9%2", "#PBS -i 9", "#PBS -r n", "#PBS -W depend=afterany:1.s,afteranyarray:2[].s");
    }

    @Test
    void rerunAndMailAreOffUnlessAskedFor() {
        for (SchedulerAdapter adapter : List.of(PRO, TORQUE)) {
            assertThat(adapter.header(submission(adapter, JOB))).contains("#PBS -r n", "#PBS -m n");
            assertThat(adapter.header(submission(adapter, JOB.asRerunnable())))
                    .contains("#PBS -r y")
                    .doesNotContain("#PBS -r n");
        }
    }

    @Test
    void anOldPbsProGetsAShortNameAndRefusesAThrottle() {
        SchedulerAdapter old = PRO.connect(Replay.printing("pbs_version = PBSPro_11.3.0.121723\n"));
        assertThat(old.header(submission(old, JOB.withName("a".repeat(40))))).contains("#PBS -N " + "a".repeat(15));
        assertThatThrownBy(() -> old.header(submission(old, JOB.asArray(1, 4).withThrottle(2))))
                .hasMessageContaining("throttle");
        SchedulerAdapter recent = PRO.connect(Replay.printing("pbs_version = 2021.1.3.20220217134230\n"));
        assertThat(recent.header(submission(recent, JOB.asArray(1, 4).withThrottle(2))))
                .contains("#PBS -J 1-4%2");
    }

    @Property(seed = "12", tries = 200)
    void anyNameBecomesOneThatPbsTakes(@ForAll @StringLength(max = 300) @CharRange(from = 1, to = 0x3000) String name) {
        assertThat(PRO.header(submission(PRO, JOB.withName(name + "x"))).get(0))
                .matches("#PBS -N [A-Za-z][\\w.+-]{0,229}");
    }

    @Test
    void aDirectiveThatQsubWouldCutOrJoinToTheNextIsRefused() {
        for (String directive : List.of("-A x\\", "-A " + "x".repeat(3000))) {
            assertThatThrownBy(() -> TORQUE.header(submission(TORQUE, JOB.withNativeOption("torque", directive))))
                    .isInstanceOf(JobRejectedException.class);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2030-01-02T03:04:05.1Z, 203001020404.06",
        "2030-10-27T00:30:00Z, 203010270230.00",
        "2030-10-27T01:30:00Z, 203010270300.00"
    })
    void aStartTimeIsLocalAndNeverEarly(Instant time, String written) {
        assertThat(describe(PRO, anywhere(PRO), JOB.withStartTime(time)).lines())
                .contains("-a " + written);
    }

    @Test
    void anInteractiveJobTakesItsDirectivesAsWords() {
        Request request = Fixtures.request(anywhere(PRO), JOB);
        List<String> directives = List.of("-l select=1:ncpus=2", "-A \"a b\"  -v 'X=$1',Y=c\\ d");
        assertThat(PRO.interactive(request, directives, List.of()))
                .containsExactly("qsub", "-I", "-l", "select=1:ncpus=2", "-A", "a b", "-v", "X=$1,Y=c d");
        assertThat(PRO.interactive(request, List.of(), List.of("echo", "a b")))
                .containsExactly("qsub", "-I", "--", "/bin/sh", "-c", "cd /home/me && exec echo 'a b'");
        assertThat(TORQUE.interactive(request, List.of(), List.of("echo", "a b")))
                .startsWith("sh", "-c")
                .endsWith("/bin/sh -c " + Shell.quote("cd /home/me && exec echo 'a b'"), "qsub", "-I", "-x");
    }
}
