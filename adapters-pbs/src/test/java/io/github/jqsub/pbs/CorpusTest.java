package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Observation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads other sites' output, from the directory that {@code JQSUB_CORPUS} names. */
@EnabledIfEnvironmentVariable(named = "JQSUB_CORPUS", matches = ".+")
class CorpusTest {
    private static List<Observation> rows(String file) throws IOException {
        String text = Files.readString(Path.of(System.getenv("JQSUB_CORPUS"), "outputs", file));
        return Fixtures.adapterOf(file).list(Replay.printing(text), JobFilter.all());
    }

    @ParameterizedTest
    @CsvSource({"pbspro/qstat-f.txt, 6", "torque/qstat-f-stray-newlines.txt, 10"})
    void readsEveryJobOfAWrappedListing(String file, int jobs) throws IOException {
        assertThat(rows(file)).hasSize(jobs).allSatisfy(row -> {
            assertThat(row.state()).isPresent();
            assertThat(row.user()).isNotEmpty();
            assertThat(row.usage().submitTime()).isPresent();
            assertThat(row.usage().hosts()).allMatch(host -> host.matches("[\\w.-]+"));
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pbspro/openpbs-23.06-qstat-f-x.json",
                "torque/qstat-x.xml",
                "torque/qstat.txt",
                "torque/qstat-q.txt"
            })
    void aFormatThatWasNotAskedForIsAFailedQuery(String file) {
        assertThatThrownBy(() -> rows(file)).isInstanceOf(SchedulerUnavailableException.class);
    }
}
