package io.github.jqsub.sge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GridEngineScriptsTest {
    private static JobScript read(String... options) {
        return JobScripts.parse("#!/bin/sh\n#$ " + String.join("\n#$ ", options) + "\ntrue\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -l h_rt=100::                              | 1 CPU, wall time 100:00:00
            -l h_rt=10 -l h_rt=:30:                    | 1 CPU, wall time 00:30:00
            -l s_rt=90,s_cpu=60                        | 1 CPU, wall time 00:01:30, CPU time 00:01:00
            -l h_rt=INFINITY,h_vmem=0                  | 1 CPU
            -l h_vmem=4g                               | 1 CPU, 3815 MiB per CPU
            -pe smp 4 -l mem_free=1G,h_vmem=1.5G       | 4 threads, 1536 MiB per CPU
            -pe mthread 3 -l mres=10G,h_vmem=3414M     | 3 threads, 10 GiB
            -pe openmp 2-8                             | 2 threads
            -pe openmpi-fillup 40                      | 40 MPI tasks
            -pe openmpi-10perhost 40                   | 40 MPI tasks, 10 per node
            -pe mpi1 3 -l exclusive                    | 3 whole nodes
            -l gpu=2                                   | 1 CPU, 2 GPUs
            -soft -l h_rt=10 -hard -l h_vmem=1G        | 1 CPU, 1 GiB per CPU
            -pe smp 4 -clear -l h_rt=1                 | 1 CPU, wall time 00:00:01
            """)
    void readsTheRequest(String options, String request) {
        assertThat(read(options).spec().resources()).hasToString(request);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -N x stray            | got "stray"
            -l h_rt=10, h_vmem=1G | got "h_vmem=1G"
            -l h_rt=10:00         | hours:minutes:seconds
            -l h_vmem=lots        | a size
            -pe smp               | needs a value
            -pe smp many          | slots
            -t 0-3                | from 1
            -tc 2                 | needs an array
            -j maybe              | y or n
            -m me@example.org     | letters
            -bogus                | unknown option
            """)
    void refusesAMalformedDirectiveWithItsLine(String options, String cause) {
        assertThatThrownBy(() -> read("-cwd", options))
                .isInstanceOf(MalformedScriptException.class)
                .hasMessageStartingWith("script:3: ")
                .hasMessageContaining(cause);
    }

    @Test
    void readsWhatIsNotAResource() {
        JobSpec spec = read(
                        "-N n -q a.q -q b.q -A p1 -h -r yes -wd /data -S /bin/bash -v A=1,B",
                        "-t 9-1:4 -tc 2 -o $JOB_NAME_$TASK_ID.out -j y -M me -m b -m a -l h_rt=100,s_rt=70")
                .spec();
        assertThat(spec.queue()).hasValue("a.q,b.q");
        assertThat(spec.isHeld() && spec.isRerunnable() && spec.joinsOutput()).isTrue();
        assertThat(spec.directory()).hasValue(Path.of("/data"));
        assertThat(spec.program()).isEqualTo(new Program.Script(List.of("/bin/bash"), "true\n"));
        assertThat(spec.environment()).isEqualTo(Map.of("A", "1"));
        assertThat(spec.array()).hasValue(Indices.of(1, 5, 9));
        assertThat(spec.stdout()).hasValue(Path.of("n_{index}.out"));
        assertThat(spec.mail()).hasValue(new Mail("me", Set.of(Mail.Event.BEGIN, Mail.Event.FAIL)));
        assertThat(spec.warningBefore()).hasValue(Duration.ofSeconds(30));
    }

    @Test
    void anEnvironmentOfUnknownKindHoldsRanksIfTheScriptStartsAny() {
        assertThat(JobScripts.parse("#$ -pe blue 4\nmpirun ./a\n").spec().resources())
                .isEqualTo(ResourceRequest.mpi(4));
        JobSpec threads = JobScripts.parse("#$ -pe blue 4\n./a\n").spec();
        assertThat(threads.resources()).isEqualTo(ResourceRequest.threads(4));
        assertThat(threads.options()).containsExactly(NativeOption.raw("sge", "-pe blue 4"));
    }

    @Test
    void directivesCountAfterCommandsButNotWhenIndented() {
        JobScript script = JobScripts.parse("#$ -cwd\ntrue\n#$ -N late\n  #$ -N indented\n");
        assertThat(script.spec().name()).hasValue("late");
        assertThat(script.notes()).extracting(JobScript.Note::line).containsExactly(4);
    }

    @Test
    void saysThatAJobNoLongerStartsAtHome() {
        assertThat(read("-N n").notes()).singleElement().asString().contains("not in the home directory");
    }
}
