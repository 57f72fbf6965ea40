package io.github.jqsub.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobContextTest {
    @TempDir
    Path directory;

    private static JobContext context(String variables) {
        return new JobContext(
                Splitter.on(';').omitEmptyStrings().withKeyValueSeparator('=').split(variables), 32, () -> 64_000);
    }

    private String file(String text) throws IOException {
        return Files.writeString(directory.resolve("hosts"), text).toString();
    }

    @Test
    void outsideAJobItIsTheMachine() {
        JobContext context = context("JOB_ID=7;NCPUS=2");
        assertThat(context.isInJob()).isFalse();
        assertThat(context.cpus()).isEqualTo(32);
        assertThat(context.memory()).isEqualTo(Memory.mib(64_000));
        assertThat(context.timeLeft()).isEmpty();
        assertThat(context.hosts()).hasSize(1);
    }

    @Test
    void slurm() {
        JobContext context = context(
                "SLURM_JOB_ID=9;SLURM_ARRAY_TASK_ID=0;SLURM_CPUS_ON_NODE=4;SLURM_MEM_PER_CPU=500;SLURM_JOB_NODELIST=n[08-09];SLURM_JOB_END_TIME=5;TMPDIR=/scratch/9");
        assertThat(List.of(
                        context.jobId().orElseThrow().toString(),
                        context.arrayIndex(),
                        context.cpus(),
                        context.memory(),
                        context.hosts(),
                        context.timeLeft().orElseThrow(),
                        context.scratchDirectory()))
                .isEqualTo(List.of(
                        "9",
                        OptionalInt.of(0),
                        4,
                        Memory.mib(2000),
                        List.of("n08", "n09"),
                        Duration.ZERO,
                        Path.of("/scratch/9")));
    }

    @Test
    void gridEngineCountsTheSlotsOfThisNode() throws IOException {
        JobContext context =
                context("JOB_ID=9;SGE_TASK_ID=undefined;NSLOTS=10;JQSUB_CPUS=10;JQSUB_MEMORY_MIB=1000;PE_HOSTFILE="
                        + file("a 4 q@a UNDEFINED\r\n\r\nb 6 q@b UNDEFINED\r\n"));
        assertThat(List.of(context.arrayIndex(), context.cpus(), context.memory(), context.hosts()))
                .isEqualTo(List.of(OptionalInt.empty(), 4, Memory.mib(400), List.of("a", "b")));
    }

    @Test
    void anExclusiveNodeIsWholeWhateverTheNodeFileLists() throws IOException {
        String torque = "PBS_JOBID=9.server;PBS_NUM_PPN=1;PBS_NODEFILE=" + file("a\n");
        assertThat(context(torque).cpus()).isEqualTo(1);
        assertThat(context(torque + ";JQSUB_EXCLUSIVE=1").cpus()).isEqualTo(32);
    }

    @ParameterizedTest
    @CsvSource({
        "NCPUS=8;JQSUB_MEMORY_MIB=2048, a, 2048",
        "NCPUS=8;JQSUB_MEMORY_MIB=2048, a b, 1024",
        "NCPUS=2;JQSUB_CPUS=2;JQSUB_MEMORY_MIB=2048, a, 2048",
        "NCPUS=1;JQSUB_CPUS=4;JQSUB_MEMORY_MIB=2048, a b b b, 512",
        "PBS_NUM_PPN=2;JQSUB_CPUS=4;JQSUB_MEMORY_MIB=2048, a a a a b b b b, 1024",
        "NCPUS=8, a, 64000"
    })
    void aJobThatHasItsNodesToItselfKeepsToItsOwnLimitOnMemory(String variables, String slots, long mib)
            throws IOException {
        String job = "PBS_JOBID=9.s;JQSUB_EXCLUSIVE=1;PBS_NODEFILE=" + file(slots.replace(' ', '\n'));
        assertThat(context(job + ";" + variables).memory()).isEqualTo(Memory.mib(mib));
    }

    @ParameterizedTest
    @CsvSource({
        "PBS_JOBID=9.s;NCPUS=8, 8",
        "PBS_JOBID=9.s;NCPUS=64, 32",
        "LOADL_STEP_ID=h.1.0;LOADL_PROCESSOR_LIST=a a b, 2",
        "LOADL_STEP_ID=h.1.0;LOADL_PROCESSOR_LIST=a;JQSUB_CPUS=6, 6",
        "SLURM_JOB_ID=9;SLURM_CPUS_ON_NODE=16;JQSUB_CPUS=2, 2"
    })
    void cpusAreTheLeastOfRequestGrantAndCpuset(String variables, int cpus) {
        assertThat(context(variables).cpus()).isEqualTo(cpus);
    }

    @Test
    void aPackedJobIsNoTaskOfAnArray() {
        assertThat(context("JQSUB_JOB_ID=jqaaaaaaaaaaaa-4;SLURM_JOB_ID=9;SLURM_ARRAY_TASK_ID=5")
                        .arrayIndex())
                .isEmpty();
    }
}
