package io.github.jqsub.sge;

import static io.github.jqsub.api.Memory.gib;
import static io.github.jqsub.api.ResourceRequest.chunks;
import static io.github.jqsub.api.ResourceRequest.mpi;
import static io.github.jqsub.api.ResourceRequest.serial;
import static io.github.jqsub.api.ResourceRequest.threads;
import static io.github.jqsub.api.ResourceRequest.wholeNodes;
import static io.github.jqsub.sge.Jobs.SGE;
import static io.github.jqsub.sge.Jobs.TOKEN;
import static io.github.jqsub.sge.Jobs.assertOptions;
import static io.github.jqsub.sge.Jobs.assertRefused;
import static io.github.jqsub.sge.Jobs.directives;
import static io.github.jqsub.sge.Jobs.job;
import static io.github.jqsub.sge.Jobs.request;
import static io.github.jqsub.sge.Jobs.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderTest {
    private static final Site BARE = Site.of("bare", "sge");

    private static Site ownSite() {
        Site site = Site.of("ours", "sge")
                .withProperty("sge.pe", "smp=$pe_slots, mpi=$fill_up, mpi16=16")
                .withProperty("sge.memory", "mem_free/job, h_vmem/slot")
                .withProperty("sge.gpus", "gpu/job");
        return site;
    }

    @Test
    void anArrayHasItsTokenParentsAndALogForEachTask() {
        assertThat(SGE.header(submission("1st run/é", 3, "/s/log", List.of(NativeId.of("7"), NativeId.of("8")))))
                .containsExactly(
                        "#$ -w e",
                        "#$ -r n",
                        "#$ -S /bin/sh",
                        "#$ -N j1st_run__." + TOKEN,
                        "#$ -t 1-3",
                        "#$ -hold_jid 7,8",
                        "#$ -wd /s/log",
                        "#$ -j y",
                        "#$ -o /s/log/" + TOKEN + ".$TASK_ID.log");
    }

    @Test
    void aPathThatNoDirectiveCanCarryIsLeftToTheShell() {
        assertThat(SGE.header(submission("a", 1, "/s/$HOME, x", List.of())))
                .endsWith("#$ -wd /", "#$ -j y", "#$ -o /dev/null", "exec >>'/s/$HOME, x/" + TOKEN + "'.log 2>&1");
    }

    @Test
    void everySettingHasItsDirective() {
        JobSpec spec = job(serial().withMemory(Memory.parse("1.5G")).withWallTime(Duration.ofMillis(100)))
                .withQueue("all.q")
                .withAccount("lab")
                .withMail("me@example.org", Mail.Event.FAIL, Mail.Event.BEGIN)
                .withStartTime(Instant.parse("2030-01-02T03:04:05.5Z"))
                .asRerunnable();
        assertThat(directives(request(BARE, spec)))
                .containsExactly(
                        "-q all.q",
                        "-l h_vmem=1536M",
                        "-l h_rt=00:00:01",
                        "-A lab",
                        "-M me@example.org",
                        "-m ba",
                        "-a 203001020404.06",
                        "-r y");
    }

    @Test
    void typedOptionsBecomeLimitsAndNameTheEnvironment() {
        JobSpec spec = JobSpec.command("./solve")
                .withResources(ResourceRequest.threads(8))
                .withOptions(GridEngine.parallelEnvironment("smp"), GridEngine.stack(Memory.mib(64)));
        Duration hour = Duration.ofHours(1);
        assertOptions(
                BARE,
                spec.withOptions(GridEngine.softWallTime(hour), GridEngine.hardCpuTime(hour)),
                "-pe smp 8 -l h_stack=64M,s_rt=01:00:00,h_cpu=01:00:00");
        assertThatThrownBy(() -> GridEngine.parallelEnvironment("smp 4 -V"))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> GridEngine.softWallTime(Duration.ZERO)).hasMessageContaining("s_rt");
    }

    @Test
    void aRawEnvironmentReplacesTheChosenOne() {
        assertOptions(BARE, job(threads(4).withMemory(gib(8))).withNativeOption("sge", "-pe smp 4-8"), "-l h_vmem=2G");
    }

    @Test
    void theSiteSaysHowMemoryAndGpusAreCounted() {
        assertOptions(ownSite(), threads(4).withMemory(gib(8)).withGpus(1), "-pe smp 4 -l mem_free=8G,h_vmem=2G,gpu=1");
        assertOptions(
                ownSite().withProperty("sge.memory", "m/host"),
                mpi(32).withNodes(2).withMemory(gib(8)),
                "-pe mpi16 32 -l m=4G");
        assertOptions(ownSite().withProperty("sge.exclusive", "excl"), wholeNodes(1), "-l excl=true");
        assertOptions(ownSite().omitting(Setting.MEMORY), serial().withMemory(gib(1)), "");
        Request request = request(ownSite(), job(threads(4).withMemory(gib(8))));
        Directives directives = new Directives("sge", request.placement());
        SGE.describe(request, directives);
        assertThat(directives.notes()).containsExactly("h_vmem counts per slot: 8 GiB over 4 slots is 2 GiB each.");
    }

    @Test
    void whatCannotBeExpressedIsRefusedByName() {
        assertRefused(BARE, threads(2), "parallel environment", "sge.pe");
        assertRefused(BARE, serial().withGpus(1), "GPUs", "sge.gpus");
        assertRefused(BARE, wholeNodes(1), "exclusive", "sge.exclusive");
        assertRefused(BARE, chunks(Chunk.of(1, 2), Chunk.of(2, 1)), "chunks");
        assertRefused(ownSite(), serial().withGpus(1, "a100"), "GPU type");
        assertRefused(ownSite(), mpi(8).withMemoryPerNode(gib(1)), "memory per node");
        assertRefused(
                ownSite().withProperty("sge.gpus", "gpu/slot"),
                threads(4).withGpus(1),
                "cannot be divided among 4 slots");
        assertRefused(
                ownSite().withProperty("sge.exclusive", "excl"),
                wholeNodes(1).withMemoryPerCpu(gib(1)),
                "unknown size");
        assertRefused(ownSite().withProperty("sge.pe", "smp"), threads(2), "sge.pe", "\"smp\"");
        assertRefused(
                ownSite().withProperty("sge.memory", "h_vmem"),
                serial().withMemory(gib(1)),
                "sge.memory",
                "\"h_vmem\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-t 1-4", "-sync y", "-l a=1 -b yes", "-w v", "-verify", "-clear"})
    void rawOptionsThatWouldLoseTheJobAreRefused(String option) {
        assertRefused(BARE, job(serial()).withNativeOption("sge", option), option);
    }

    @Test
    void anInteractiveLineSplitsRawOptionsAsQsubWould() {
        assertThat(SGE.interactive(request(BARE, job(serial())), List.of("-q '?ThC.q'  -ac a=\"b c\""), List.of()))
                .containsExactly("qrsh", "-q", "?ThC.q", "-ac", "a=b c", "-pty", "y", "bash");
    }
}
