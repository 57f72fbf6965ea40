package io.github.jqsub.loadleveler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadLevelerScriptsTest {
    private static JobScript read(String keywords) {
        return JobScripts.parse("#!/bin/sh\n# @ " + keywords.replace(" / ", "\n# @ ") + "\n# @ queue\ntrue\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            wall_clock_limit = 30:00,25:00                                     | 1 CPU, wall time 00:30:00
            Wall_Clock_Limit=unlimited                                         | 1 CPU
            resources = ConsumableCpus(4) ConsumableMemory(1.5 GB)             | 4 threads, 1536 MiB
            resources = ConsumableCpus(2) / job_cpu_limit = 1:00:00            | 2 threads, CPU time 00:30:00
            job_type = parallel / total_tasks = 6 / blocking = unlimited       | 6 MPI tasks
            job_type = parallel / node = 2 / total_tasks = 6                   | 6 MPI tasks, 2 nodes
            job_type = parallel / task_geometry = {(0,1)(2)}                   | 3 MPI tasks, 2 nodes
            job_type = parallel / node = 2 / node_usage = not_shared           | 2 whole nodes
            job_type = MPICH / node = 2 / node_resources = ConsumableMemory(9) | 2 MPI tasks, 2 nodes, 9 MiB per node
            chips = 64 / job_type = BLUEGENE / bg_size = $(chips)              | 64 whole nodes
            job_type = bluegene / bg_shape = 1x2x1                             | 1024 whole nodes
            """)
    void readsTheRequest(String keywords, String request) {
        assertThat(read(keywords).spec().resources()).hasToString(request);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            class serial                                          | 2 | keyword = value
            wall_clock_limit = 1h                                 | 2 | a time
            resources = ConsumableCpus 4                          | 2 | items such as
            notification = sometimes                              | 2 | always, complete
            node = 2                                              | 2 | job_type = parallel
            job_type = parallel / total_tasks = 4 / tasks_per_node = 2 | 3 | exclude each other
            class = a / queue / class = b                         | 4 | differs from the first
            step_name = prepare / queue / step_name = run         | 2 | differs from the first
            step_name = s1 / queue / step_name = s2 / dependency = (s1 == 0) | 5 | differs from the first
            """)
    void refusesAMalformedKeywordWithItsLine(String keywords, int line, String cause) {
        assertThatThrownBy(() -> read(keywords))
                .isInstanceOf(MalformedScriptException.class)
                .hasMessageStartingWith("script:" + line + ": ")
                .hasMessageContaining(cause);
    }

    @Test
    void needsAQueueStatementAndIgnoresWhatFollowsTheLast() {
        assertThatThrownBy(() -> JobScripts.parse("# @ class = a\ntrue\n")).hasMessageContaining("must end with");
        JobScript script = JobScripts.parse("# @ queue\ntrue\n# @ class = a\n");
        assertThat(script.spec().queue()).isEmpty();
        assertThat(script.notes()).extracting(JobScript.Note::line).containsExactly(3);
    }

    @Test
    void pointsOutAMisspeltKeyword() {
        assertThat(read("wall_clok = 10:00").notes())
                .singleElement()
                .matches(note -> note.kind() == JobScript.Kind.IGNORED);
    }

    @Test
    void anExecutableReplacesTheScript() {
        JobSpec spec =
                read("executable = /bin/sim / arguments = -args \"a b\" \\\n -n 2 / environment = COPY_ALL; A=\"x y\"")
                        .spec();
        assertThat(spec.program()).isEqualTo(new Program.Script(List.of("/bin/sh"), "/bin/sim -args 'a b' -n 2"));
        assertThat(spec.environment()).isEqualTo(Map.of("A", "x y"));
    }

    @Test
    void stepsThatAreAlikeFormAnArray() {
        JobSpec spec = read("output = out.$(stepid) / queue / queue").spec();
        assertThat(spec.array()).hasValue(Indices.of(0, 1, 2));
        assertThat(spec.stdout()).hasValue(Path.of("out.{index}"));
    }

    @Test
    void variablesCannotGrowWithoutBound() {
        assertThatThrownBy(() -> read("a = xx" + " / a = $(a)$(a)".repeat(40))).hasMessageContaining("expand to over");
    }

    @Test
    void aBlueGeneScriptKeepsItsPartitionAtJubl() {
        JobScript script = read("job_type = bluegene / bg_shape = 1x2x1 / bg_rotate = FALSE");
        assertThat(JobScripts.translate(script, "jubl").text())
                .containsOnlyOnce("# @ bg_shape = 1x2x1\n")
                .contains("# @ bg_connection = TORUS\n", "# @ bg_rotate = FALSE\n");
    }
}
