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
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads other versions' output from the directory that {@code JQSUB_CORPUS} names. */
@EnabledIfEnvironmentVariable(named = "JQSUB_CORPUS", matches = ".+")
class OtherSitesTest {
    private static ScriptedTransport answering(String file) throws IOException {
        return new ScriptedTransport()
                .when("", Files.readString(Path.of(System.getenv("JQSUB_CORPUS"), "outputs", "sge", file)));
    }

    @ParameterizedTest
    @CsvSource({
        "sge6-qstat.xml,9,583111,all.q",
        "sge-qstat-ext-urg.xml,3,1212299,serial.q",
        "sge6-qstat-r.xml,4,88,general.q"
    })
    void listings(String file, int size, String first, String queue) throws IOException {
        List<Observation> rows = SGE.list(answering(file), JobFilter.all());
        assertThat(rows).hasSize(size).allMatch(row -> row.state().isPresent());
        assertThat(rows.get(0)).extracting(Observation::job, Observation::queue).containsExactly(first, queue);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sge6-qstat-j-unknown.xml",
                "univa-8.6.6-qstat-j.xml",
                "ogs-qstat-j-parallel.xml",
                "univa-qstat-array.txt"
            })
    void otherAnswersAreNotTakenForAnEmptyQueue(String file) throws IOException {
        ScriptedTransport answers = answering(file);
        assertThatThrownBy(() -> SGE.list(answers, JobFilter.all())).isInstanceOf(SchedulerException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "sge6-qacct-killed.txt,1072,FAILED,2018-10-25T13:22:30Z,25",
        "univa-qacct-j.txt,6436107,SUCCEEDED,2017-03-06T17:49:57.464Z,323"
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
