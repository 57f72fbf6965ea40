package io.github.jqsub.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.format.Times;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The value types, under default locales that have other digits, separators and letter cases. */
@ParameterizedClass
@ValueSource(strings = {"en-US", "de-DE", "tr-TR", "ar-EG-u-nu-arab"})
class ValuesTest {
    private final Locale locale;
    private final Locale original = Locale.getDefault();

    ValuesTest(String tag) {
        locale = Locale.forLanguageTag(tag);
    }

    @BeforeEach
    void enterLocale() {
        Locale.setDefault(locale);
    }

    @AfterEach
    void leaveLocale() {
        Locale.setDefault(original);
    }

    private static void assertRefused(String cause, Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void memoryReadsUnitsInAnyCaseAndRoundsUp() {
        Map.of(
                        "512M", 512L, "1.5 GiB", 1536L, "2GIB", 2048L, " 2gb ", 2048L, ".5t", 524_288L, "1025k", 2L,
                        "1b", 1L, "13.4G", 13_722L)
                .forEach((text, mib) ->
                        assertThat(Memory.parse(text).toMib()).as(text).isEqualTo(mib));
        assertThat(Memory.mib(1536)).hasToString("1536 MiB");
        assertThat(Memory.mib(2048)).hasToString("2 GiB");
    }

    @Test
    void memoryRefusesWhatIsAmbiguousOrOutOfRange() {
        for (String text : List.of("", "1024", "1,5G", "-1G", "0G", "1e3M", "G", "2000P", "\u0661G")) {
            assertRefused('"' + text + '"', () -> Memory.parse(text));
        }
        assertRefused("got 0", () -> Memory.mib(0));
        assertRefused("1 EiB", () -> Memory.gib(Long.MAX_VALUE));
        assertRefused("1 EiB", () -> Memory.gib(2).times(Long.MAX_VALUE));
    }

    @Test
    void indicesAreSortedAndWithoutRepeats() {
        assertThat(Indices.parse("15, 0-9:4,4,5"))
                .isEqualTo(Indices.of(0, 4, 5, 8, 15))
                .hasToString("0,4-5,8,15");
        assertThat(Indices.range(Integer.MAX_VALUE - 2, Integer.MAX_VALUE, 2).stream())
                .containsExactly(Integer.MAX_VALUE - 2, Integer.MAX_VALUE);
    }

    @Test
    void indicesRefuseBadLists() {
        for (String text : List.of("", "1,", "a", "-1", "1-2-3", "\u0661")) {
            assertRefused("must look like", () -> Indices.parse(text));
        }
        assertRefused("5-1", () -> Indices.parse("5-1"));
        assertRefused("step", () -> Indices.parse("1-5:0"));
        assertRefused("at most 4000000", () -> Indices.parse("0-999999999"));
        assertRefused("empty", Indices::of);
    }

    @Test
    void jobIdsAreOwnOrNative() {
        JobId own = JobId.parse(" jqiiiiiiiiiiii-12\r\n");
        assertThat(own.isNative()).isFalse();
        assertThat(own.withIndex(1234)).hasToString("jqiiiiiiiiiiii-1234");
        for (String id : List.of("4711", "4711_3", "21[].node1", "57.3", "meso-d.16247.0")) {
            assertThat(JobId.parse(id)).hasToString(id).matches(JobId::isNative);
        }
        for (String id : List.of("", "all", "-u1", "1 2", "1*", "$(id)1")) {
            assertRefused("job id", () -> JobId.parse(id));
        }
        assertRefused("sibling", () -> JobId.parse("4711").withIndex(1));
    }

    @Test
    void timesRoundUpAndHaveAnyNumberOfHours() {
        assertThat(Times.clock(Duration.ofNanos(1))).isEqualTo("00:00:01");
        assertThat(Times.clock(Duration.ofMillis(3_599_001))).isEqualTo("01:00:00");
        assertThat(Times.clock(Duration.ofDays(60).plusSeconds(65))).isEqualTo("1440:01:05");
    }

    @Test
    void aRequestWorksOutItsTotals() {
        ResourceRequest request =
                ResourceRequest.hybrid(1000, 2).withTasksPerNode(300).withMemoryPerNode(Memory.gib(3));
        assertThat(request.totalCpus()).hasValue(2000);
        assertThat(request.nodes()).hasValue(4);
        assertThat(request.totalMemory()).hasValue(Memory.gib(12));
        assertThat(request.memoryPerCpu()).hasValue(Memory.mib(7));
        assertThat(request).hasToString("1000 MPI tasks of 2 threads, 300 per node, 3 GiB per node");
        assertThat(ResourceRequest.wholeNodes(2).withMemoryPerCpu(Memory.gib(1)).totalMemory())
                .isEmpty();
        ResourceRequest mixed = ResourceRequest.chunks(
                Chunk.of(2, 4).withMemory(Memory.gib(1)), Chunk.of(3, 1).withGpus(2));
        assertThat(mixed.totalCpus()).hasValue(11);
        assertThat(mixed.gpus()).isEqualTo(6);
        assertThat(mixed.totalMemory()).hasValue(Memory.gib(2));
    }

    @Test
    void aRequestRefusesContradictions() {
        assertRefused("threads must be positive, got -1", () -> ResourceRequest.threads(-1));
        assertRefused("too many CPUs", () -> ResourceRequest.hybrid(100_000, 100_000));
        assertRefused("too many CPUs", () -> ResourceRequest.wholeNodes(100_000).withTasksPerNode(100_000));
        assertRefused(
                "too many GPUs",
                () -> ResourceRequest.chunks(Chunk.of(100_000, 1).withGpus(100_000)));
        assertRefused(
                "must not exceed the 2 tasks", () -> ResourceRequest.mpi(2).withNodes(3));
        assertRefused("do not fit", () -> ResourceRequest.mpi(9).withNodes(2).withTasksPerNode(4));
        assertRefused("needs mpi", () -> ResourceRequest.threads(2).withTasksPerNode(1));
        assertRefused("wall time", () -> ResourceRequest.serial().withWallTime(Duration.ZERO));
        assertRefused("GPU type", () -> ResourceRequest.serial().withGpus(1, "a b"));
    }

    @Test
    void aSpecRefusesTextThatCannotArriveWhole() {
        JobSpec spec = JobSpec.command("true");
        assertRefused("NUL", () -> JobSpec.command("echo", "a\0b"));
        assertRefused("surrogate", () -> spec.withName("\ud800"));
        assertRefused("131071 bytes", () -> JobSpec.command("echo", "\u00e9".repeat(70_000)));
        assertRefused("blank", () -> JobSpec.shell(" \n"));
        assertRefused("variable name", () -> spec.withEnvironment("1A", ""));
        assertRefused("queue", () -> spec.withQueue("long\n#SBATCH --hold"));
        assertRefused("account", () -> spec.withAccount("-x"));
        assertRefused("mail address", () -> spec.withMail("me@example.org\nBcc: you"));
        assertRefused("line break", () -> spec.withNativeOption("slurm", "--a\n--b"));
        assertRefused("needs an array", () -> spec.withThrottle(2));
    }

    @Test
    void aSpecIsAValueThatHidesItsEnvironment() {
        JobSpec plain = JobSpec.command("true");
        JobSpec array = plain.asArray(0, 1999).withEnvironment("TOKEN", "secret");
        assertThat(plain.taskCount()).isEqualTo(1);
        assertThat(array)
                .isNotEqualTo(plain)
                .isEqualTo(plain.withEnvironment("TOKEN", "secret").asArray(0, 1999));
        assertThat(array.toString()).isEqualTo("true (1 CPU, 2000 tasks)");
    }
}
