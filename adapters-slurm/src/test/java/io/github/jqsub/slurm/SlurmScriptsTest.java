package io.github.jqsub.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmScriptsTest {
    private static JobScript read(String... options) {
        return JobScripts.parse("#!/bin/sh\n#SBATCH " + String.join("\n#SBATCH ", options) + "\ntrue\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -t 90                                    | 1 CPU, wall time 01:30:00
            --time=5:30                              | 1 CPU, wall time 00:05:30
            --time 100:00:01                         | 1 CPU, wall time 100:00:01
            -t1-2                                    | 1 CPU, wall time 26:00:00
            -t 1-2:3                                 | 1 CPU, wall time 26:03:00
            -t 1-2:3:4                               | 1 CPU, wall time 26:03:04
            -t UNLIMITED                             | 1 CPU
            --mem=2GB -c4                            | 4 threads, 2 GiB
            --mem=1025k                              | 1 CPU, 2 MiB
            --mem=0                                  | 1 CPU
            -n 8 --mem-per-cpu=1500                  | 8 MPI tasks, 1500 MiB per CPU
            -N 2 --tasks-per-node=3 --mem=1t         | 6 MPI tasks, 3 per node, 2 nodes, 1024 GiB per node
            -N 2-4 -n 16                             | 16 MPI tasks, 2-4 nodes
            -N 8 -n 4                                | 4 MPI tasks, 4 nodes
            -N 3 --exclusive                         | 3 whole nodes
            --exclusive -c 2                         | 2 threads, exclusive
            --gres=gpu                               | 1 CPU, 1 GPU
            --gres=gpu:a100                          | 1 CPU, 1 a100 GPU
            -N 2 --gres=gpu:2080ti:2,tmp:5G          | 2 MPI tasks, 2 nodes, 4 2080ti GPUs
            -n 3 --gpus-per-task=2 --mem-per-gpu=1G  | 3 MPI tasks, 6 GiB, 6 GPUs
            -G v100:2                                | 1 CPU, 2 v100 GPUs
            --cpus-per-t=2 # --mem=1G                | 2 threads
            """)
    void readsTheRequest(String options, String request) {
        assertThat(read(options).spec().resources()).hasToString(request);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            -J x stray                | got "stray"
            --time = 5                | got "5"
            --time=12h                | expected minutes
            --mem=1.5G                | whole number
            --mem=999999999999999T    | at most 1 EiB
            --mem-per-cpu=1G --mem=1G | exclude each other
            --tiem=5                  | did you mean --time
            --cpus_per_task=5         | did you mean --cpus-per-task
            --cpus=1                  | could be any of
            -Z                        | unknown option
            -n 0                      | from 1
            -n 9 -N 2 --ntasks-per-node=2 | do not fit
            -a 5-1                    | first <= last
            -J                        | needs a value
            -J "open                  | not closed
            --mail-type=ENDE          | mail types
            --begin=2030-13-01        | 2030-13-01
            hetjob                    | heterogeneous
            """)
    void refusesAMalformedDirectiveWithItsLine(String options, String cause) {
        assertThatThrownBy(() -> read("--qos=low", options))
                .isInstanceOf(MalformedScriptException.class)
                .hasMessageStartingWith("script:3: ")
                .hasMessageContaining(cause);
    }

    @Test
    void readsWhatIsNotAResource() {
        JobSpec spec = read(
                        "-HJ 'a #b' --part=long -A p1 --requeue -D /data --export=NONE",
                        "-a 0-4:2%2 -o out_%x_%3a.txt -e err%% -i in",
                        "--mail-user=me@example.org --mail-type=end --mail-type=BEGIN -t 10 --signal=B:USR1@30")
                .spec();
        assertThat(spec.name()).hasValue("a #b");
        assertThat(spec.queue()).hasValue("long");
        assertThat(spec.account()).hasValue("p1");
        assertThat(spec.isHeld() && spec.isRerunnable() && !spec.inheritsEnvironment())
                .isTrue();
        assertThat(spec.directory()).hasValue(Path.of("/data"));
        assertThat(spec.array()).hasValue(Indices.of(0, 2, 4));
        assertThat(spec.throttle()).hasValue(2);
        assertThat(spec.stdout()).hasValue(Path.of("out_a #b_{index}.txt"));
        assertThat(spec.stderr()).hasValue(Path.of("err%"));
        assertThat(spec.stdin()).hasValue(Path.of("in"));
        assertThat(spec.mail()).hasValue(new Mail("me@example.org", Set.of(Mail.Event.BEGIN, Mail.Event.END)));
        assertThat(spec.warningBefore()).hasValue(Duration.ofSeconds(30));
        assertThat(spec.options()).isEmpty();
    }

    @Test
    void keepsWhatOnlySlurmHasAndLeavesOutWhatSteersSbatch() {
        JobScript script = read("-C 'ib&fast' --comment \"two words\"", "--container-image=a.sqsh", "--wait");
        assertThat(script.spec().options())
                .extracting(NativeOption::value)
                .containsExactly("-C ib&fast", "--comment=\"two words\"", "--container-image=a.sqsh");
        assertThat(script.notes())
                .last()
                .hasToString("line 4: --wait is left out: it steers the submit command, not the job");
    }

    @Test
    void pointsOutDirectivesThatSbatchSkips() {
        JobScript script = JobScripts.parse("""
                #!/bin/sh
                  #SBATCH -c 2
                #sbatch -c 3
                  # a comment
                #SBATCH -J counts
                cat >next.sh <<EOF
                #SBATCH -c 4
                EOF
                #SBATCH -c 5
                """);
        assertThat(script.spec().name()).hasValue("counts");
        assertThat(script.spec().resources()).isEqualTo(ResourceRequest.serial());
        assertThat(script.notes())
                .allMatch(note -> note.kind() == JobScript.Kind.IGNORED)
                .extracting(JobScript.Note::line)
                .containsExactly(2, 3, 9);
    }
}
