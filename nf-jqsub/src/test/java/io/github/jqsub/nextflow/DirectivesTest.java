package io.github.jqsub.nextflow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.site.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import nextflow.processor.TaskConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a scheduler is asked for, given a process's directives. */
class DirectivesTest {
    private static final Map<String, Object> USUAL =
            Map.of("cpus", 4, "memory", "8 GB", "time", "2h", "queue", "short", "penv", "shared");

    private static String script(Directives mapping, Map<String, Object> more) {
        Map<String, Object> all = new HashMap<>(USUAL);
        all.putAll(more);
        JobSpec spec = mapping.apply(new TaskConfig(all), JobSpec.command("true"));
        return Schedulers.plan(Site.of("anywhere", mapping.dialect()), spec).script();
    }

    private static String script(String dialect, Map<String, Object> more) {
        return script(new Directives(dialect, Optional.empty(), false), more);
    }

    @Test
    void theUsualDirectivesReachSlurm() {
        assertThat(script("slurm", Map.of("accelerator", Map.of("request", 2, "type", "a100"))))
                .contains("--cpus-per-task=4", "--mem=8G", "--time=02:00:00", "--partition=short", "--gres=gpu:a100:2");
        assertThat(script(new Directives("slurm", Optional.of("lab"), true), Map.of("queue", "short,long")))
                .contains("--mem-per-cpu=2G", "--account=lab", "--partition=short,long");
    }

    @Test
    void gridEngineGetsTheParallelEnvironment() {
        assertThat(script("sge", Map.of())).contains("-pe shared 4");
        assertThat(script("sge", Map.of("cpus", 1))).contains("-pe shared 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm  | --mem 9420M                     | 8G                | --time=02:00:00
            slurm  | --mem-per-cpu=8000              | --mem=            | --cpus-per-task=4
            slurm  | -p core -n 1 -t 7-00:00:00      | 02:00:00          | --cpus-per-task=4
            slurm  | --qos=long -p long              | short             | --mem=8G
            slurm  | -c 8                            | --cpus-per-task=4 | --mem=8G
            slurm  | --nodes=2 --ntasks-per-node=4   | --ntasks=1        | --cpus-per-task=4
            slurm  | --ntasks=8                      | --nodes=1         | --mem=8G
            slurm  | --exclusive                     | --mem-per-cpu     | --cpus-per-task=4
            sge    | -S /bin/bash -V -l h_vmem=16G   | h_vmem=2          | h_rt=
            sge    | -pe mpi 16                      | shared            | h_rt=
            pbspro | -l select=1:ncpus=6:mem=62gb    | ncpus=4           | walltime=02:00:00
            lsf    | -q long                         | short             | -n 4
            """)
    void clusterOptionsHaveTheLastWord(String dialect, String options, String absent, String kept) {
        assertThat(script(dialect, Map.of("clusterOptions", options)))
                .contains(options, kept)
                .doesNotContain(absent);
    }

    @Test
    void twoAccountsAreRefused() {
        assertThatThrownBy(() -> script(
                        new Directives("slurm", Optional.of("lab"), false), Map.of("clusterOptions", "-A other")))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("other", "lab");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -V -j y -o output.log -l a=1     | -V   -l a=1
            --output=a.log --error b.log -H  | -H
            -o "a b" --comment="x -o y"      | --comment="x -o y"
            --no-o x --exclusive             | --no-o x --exclusive
            """)
    void redirectionsAreLeftOut(String options, String rest) {
        assertThat(new ClusterOptions("sge", options).toOptions()).containsExactly(NativeOption.raw("sge", rest));
    }

    @Provide
    Arbitrary<String> breaks() {
        return Arbitraries.of("\n", "\r\n", " \n\n\t", "\n#SBATCH ", "\r\n  #SBATCH\t");
    }

    @Provide
    Arbitrary<List<String>> options() {
        return Arbitraries.of("--qos=a", "-C 'a&b'", "--comment=\"a;  $b\"", "--exclusive -H")
                .list()
                .ofMaxSize(4);
    }

    @Property(seed = "1")
    void linesAndListsReadAlike(@ForAll("options") List<String> options, @ForAll("breaks") String between) {
        NativeOption[] expected =
                options.stream().map(text -> NativeOption.raw("slurm", text)).toArray(NativeOption[]::new);
        assertThat(new ClusterOptions("slurm", options).toOptions()).isEqualTo(expected);
        assertThat(new ClusterOptions("slurm", String.join(between, options) + between).toOptions())
                .isEqualTo(expected);
    }
}
