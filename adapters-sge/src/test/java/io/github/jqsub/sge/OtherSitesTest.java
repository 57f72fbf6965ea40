package io.github.jqsub.sge;

import static io.github.jqsub.sge.Jobs.SGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads answers in the formats of other sites and versions. The README in {@code other-sites} says what each imitates. */
class OtherSitesTest {
    private static ScriptedTransport answering(String file) throws IOException {
        return new ScriptedTransport().when("", Files.readString(Path.of("src/test/resources/other-sites", file)));
    }

    @ParameterizedTest
    @CsvSource({"sge6-qstat.xml,3,61204,all.q", "sge-qstat-ext-urg.xml,2,930417,short.q", "sge6-qstat-r.xml,3,57,main.q"
    })
    void listings(String file, int size, String first, String queue) throws IOException {
        List<Observation> rows = SGE.list(answering(file), JobFilter.all());
        assertThat(rows).hasSize(size).allMatch(row -> row.state().isPresent());
        assertThat(rows.get(0)).extracting(Observation::job, Observation::queue).containsExactly(first, queue);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"sge6-qstat-j-unknown.xml", "univa-qstat-j.xml", "ogs-qstat-j.xml", "univa-qstat-array.txt"})
    void otherAnswersAreNotTakenForAnEmptyQueue(String file) throws IOException {
        ScriptedTransport answers = answering(file);
        assertThatThrownBy(() -> SGE.list(answers, JobFilter.all())).isInstanceOf(SchedulerException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "sge6-qacct-killed.txt,412,FAILED,2014-05-13T07:45:01Z,41",
        "univa-qacct-j.txt,2750290,SUCCEEDED,2021-02-09T13:58:41.352Z,211"
    })
    void accounting(String file, String job, Outcome outcome, Instant end, int mib) throws IOException {
        Observation row = SGE.history(answering(file), Set.of(job), Instant.EPOCH)
                .orElseThrow()
                .get(0);
        assertThat(row.outcome()).contains(outcome);
        assertThat(row.usage().endTime()).contains(end);
        assertThat(row.usage().peakMemory()).contains(Memory.mib(mib));
    }
}
