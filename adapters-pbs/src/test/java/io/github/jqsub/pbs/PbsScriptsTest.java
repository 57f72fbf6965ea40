package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.ResourceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PbsScriptsTest {
    private static JobScript read(String... options) {
        return JobScripts.parse("#!/bin/sh\n#PBS " + String.join("\n#PBS ", options) + "\ncd $PBS_O_WORKDIR\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -l walltime=90                                  | pbspro | 1 CPU, wall time 00:01:30
            -l ncpus=4,mem=2GB,cput=4:00:00                 | pbspro | 4 threads, 2 GiB, CPU time 01:00:00
            -lselect=ncpus=2:mem=1mw:ngpus=1                | pbspro | 2 threads, 8 MiB, 1 GPU
            -l select=4:ncpus=2:mem=1gb                     | pbspro | 4 MPI tasks of 2 threads, 4 GiB
            -l select=2:ncpus=8:mpiprocs=4 -l place=scatter | pbspro | 8 MPI tasks of 2 threads, 4 per node
            -l select=4 -l place=pack                       | pbspro | 4 MPI tasks, 1 nodes
            -l select=2 -l place=scatter:exclhost           | pbspro | 2 whole nodes
            -l select=1:ncpus=2+2:ncpus=3                   | pbspro | 1 x (2 CPUs) + 2 x (3 CPUs)
            -l nodes=1:ppn=4,vmem=1048577                   | torque | 4 threads, 2 MiB
            -l nodes=2:ppn=4:gpus=1,pmem=1gb                | torque | 8 MPI tasks, 4 per node, 1 GiB per CPU, 2 GPUs
            -l nodes=n01:ppn=2 -l walltime=1:02:00:00       | torque | 2 threads, wall time 26:00:00
            -l procs=5 # select=1                           | torque | 5 MPI tasks
            -l nodes=1 -W x=NACCESSPOLICY:SINGLEJOB -E      | torque | 1 whole node
            -t 0-3                                          | torque | 1 CPU
            """)
    void readsTheDialectAndTheRequest(String options, String dialect, String request) {
        JobScript script = read(options);
        assertThat(script.dialect()).isEqualTo(dialect);
        assertThat(script.spec().resources()).hasToString(request);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -N x stray                  | got "stray"
            -l mem=1.5gb                | whole number
            -l walltime=1-00:00:00      | a time
            -l select=0:ncpus=1         | from 1
            -l select=2:big             | pieces
            -l select=1 -l nodes=1      | cannot be combined
            -l nodes=1:ppn=x            | whole number
            -J 1,3                      | a range
            -j yes                      | oe, eo or n
            -m me@example.org           | letters
            """)
    void refusesAMalformedDirectiveWithItsLine(String options, String cause) {
        assertThatThrownBy(() -> read("-V", options))
                .isInstanceOf(MalformedScriptException.class)
                .hasMessageStartingWith("script:3: ")
                .hasMessageContaining(cause);
    }

    @Test
    void readsWhatIsNotAResource() {
        JobSpec spec = read(
                        "-N n -q work@server -A p1 -hr y -v A=1 -M me \\\n -J 0-4:2%2",
                        "-e host:/o/^array_index^.log -j eo")
                .spec();
        assertThat(spec.queue()).hasValue("work@server");
        assertThat(spec.isHeld() && spec.isRerunnable() && spec.joinsOutput()).isTrue();
        assertThat(spec.environment()).isEqualTo(Map.of("A", "1"));
        assertThat(spec.mail()).hasValue(new Mail("me", Set.of(Mail.Event.FAIL)));
        assertThat(spec.array()).hasValue(Indices.of(0, 2, 4));
        assertThat(spec.throttle()).hasValue(2);
        assertThat(spec.stdout()).hasValue(Path.of("/o/{index}.log"));
    }

    @Test
    void torqueEndsATasksFileWithItsIndex() {
        assertThat(read("-t 1-2 -o out").spec().stdout()).hasValue(Path.of("out-{index}"));
    }

    @Test
    void oneNodesCpusAreRanksIfTheScriptStartsAny() {
        assertThat(JobScripts.parse("#PBS -l nodes=1:ppn=4\nmpirun ./a\n")
                        .spec()
                        .resources())
                .isEqualTo(ResourceRequest.mpi(4).withTasksPerNode(4));
    }

    @Test
    void theCallerCanNameTheDialect(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("job"), "#PBS -l select=1:ncpus=8\ncd /\n");
        JobScript script = JobScripts.read(file, "torque");
        assertThat(script.spec().resources()).isEqualTo(ResourceRequest.serial());
        assertThat(script.notes()).singleElement().asString().contains("Torque gives such a job one CPU");
    }
}
